package dnscheck

import (
	"context"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// This file tells a PTR record that is missing from one that has no zone to be in.

// IsRegistryReverseZone reports whether a zone on the way to a PTR record is a registry's, which is a /8 at the longest.
func IsRegistryReverseZone(zone string) bool {
	return strings.Count(zone, ".") <= 2 && !dnsname.IsPrivateReverse(zone)
}

// LacksReverseZone reports whether each named server, or else the resolver, denies a PTR record on the
// word of a registry's zone or of a stand-in.
func (c *Client) LacksReverseZone(ctx context.Context, name string) bool {
	servers := c.NamedServers()
	if len(servers) == 0 {
		address, err := c.ResolverAddress(ctx)
		servers = []Server{{Address: address, Err: err}}
	}
	mayHaveZone := func(server Server) bool {
		if server.Err != nil {
			return true
		}
		reply := c.Ask(ctx, dnswalk.Question{Server: server.Address, Name: name, Type: dns.TypePTR, Recursive: true})[0]
		if !reply.usable() {
			return true
		}
		soa := dnswalk.SOAOf(reply.Msg, "", name)
		return soa == nil || !IsRegistryReverseZone(dnsname.Canonical(soa.Hdr.Name)) && !isStandIn(soa)
	}
	return !slices.ContainsFunc(servers, mayHaveZone)
}

// isStandIn knows the empty zones by which resolvers (RFC 6303) and AS112 answer for private addresses.
func isStandIn(soa *dns.SOA) bool {
	// BIND gives the root as the mailbox.
	return slices.Contains([]string{"nobody.invalid", ""}, dnsname.Canonical(soa.Mbox)) || dnsname.Canonical(soa.Ns) == "prisoner.iana.org"
}
