package dnscheck

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file asks the servers on the way for their keys and DS sets.

// maxWitnesses is how many servers of the root or of a registry stand for all those that gave the same referral.
const maxWitnesses = 4

// askNodes gets the DS sets and the keys of the root and of each name down to this one. It asks at
// every label, since a server that has the zones on both sides of a cut gives no referral there.
func (c *Client) askNodes(ctx context.Context, steps []dnswalk.Step, name string) []dnssec.Node {
	names := append(dnsname.PathBelow(name, ""), "")
	slices.Reverse(names)
	return parallel.Map(names, func(name string) dnssec.Node {
		isCut := slices.ContainsFunc(steps, func(step dnswalk.Step) bool { return step.Cut == name || step.Parent == name })
		node := dnssec.Node{Name: name, IsCut: isCut}
		together(
			func() { node.Keys = c.askEach(ctx, c.serversSpanning(steps, name), name, dns.TypeDNSKEY) },
			func() {
				if name != "" {
					node.DS = c.askEach(ctx, c.serversSpanning(steps, dnsname.Parent(name)), name, dns.TypeDS)
				}
			})
		return node
	})
}

// serversSpanning returns the servers on the way that may answer for a name.
func (c *Client) serversSpanning(steps []dnswalk.Step, name string) []netip.Addr {
	var witnesses []dnswalk.Step
	spanning := lists.Filter(steps, func(step dnswalk.Step) bool { return step.Spans(name) })
	for _, ofLevel := range lists.GroupBy(spanning, func(step dnswalk.Step) string { return step.Level }) {
		slices.SortFunc(ofLevel, func(a, b dnswalk.Step) int { return a.Addr.Compare(b.Addr) })
		if level := ofLevel[0].Level; dnsname.Parent(level) == "" || isRegistry(level) {
			ofLevel = c.witnessesOfRegistry(ofLevel)
		}
		witnesses = append(witnesses, ofLevel...)
	}
	addresses := dnswalk.Union(lists.Map(witnesses, func(step dnswalk.Step) netip.Addr { return step.Addr }))
	return addresses[:min(len(addresses), dnswalk.MaxServers)]
}

// witnessesOfRegistry takes a few of the servers that gave each different referral. A referral has the DS set, or
// the proof that there is none, with its signatures. So a server with an old copy of the zone stands out by it.
func (c *Client) witnessesOfRegistry(steps []dnswalk.Step) []dnswalk.Step {
	authority := func(step dnswalk.Step) string {
		return strings.Join(lists.SortedSet(lists.Map(step.Reply.Ns, dns.RR.String)), "\n")
	}
	var witnesses []dnswalk.Step
	for _, agreeing := range lists.GroupBy(steps, authority) {
		count := min(len(agreeing), maxWitnesses)
		if c.walker.IsGlance() {
			count = 1
			c.walker.TakeForAll(agreeing[0].Addr, agreeing[0].Level)
		}
		witnesses = append(witnesses, agreeing[:count]...)
	}
	return witnesses
}

func (c *Client) askEach(ctx context.Context, servers []netip.Addr, name string, qtype uint16) []dnssec.Reply {
	return parallel.Map(servers, func(addr netip.Addr) dnssec.Reply {
		return c.Ask(ctx, dnswalk.Question{Server: c.walker.At(addr), Name: name, Type: qtype})[0].from(addr)
	})
}
