package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds and judges a zone of which no provider tells.

// NamedServersCaveat is what a verdict lacks that rests on the servers that the user named.
const NamedServersCaveat = "only the named servers were asked; whether resolvers reach them was not checked"

// ErrNobodyToAsk is for a private zone that has no store to be judged by, and no server either.
var ErrNobodyToAsk = errors.New("the zone is private; --nameserver or --resolver says whom to ask about it")

// ServersInPlaceOfRoot returns whom to ask where a walk from the root is not wanted: the servers
// that the user named, or for a private zone the spec's, or the resolver that the user named.
func (c *Client) ServersInPlaceOfRoot(ctx context.Context, zone Zone) []Server {
	switch {
	case len(c.NameServers) > 0:
		return c.NamedServers()
	case zone.HasOwnServers:
		return c.PrivateServers(ctx, zone)
	case zone.Private && c.Resolver.IsValid():
		return []Server{{Name: "the resolver", Address: c.Resolver}}
	}
	return nil
}

// WalksFromRoot reports whether questions about a zone like this one go to the root.
func (c *Client) WalksFromRoot(ctx context.Context, like Zone) bool {
	return c.wantsWalk(like) && c.canWalk(ctx)
}

func (c *Client) wantsWalk(like Zone) bool { return !like.Private && len(c.NameServers) == 0 }

// FindZone returns the name of the zone, like this one, that answers for a domain, or of the one
// at which the way there breaks off.
func (c *Client) FindZone(ctx context.Context, like Zone, domain string) (string, error) {
	// A name that will never exist is the one whose absence a resolver may safely remember.
	name := ProbeLabel + domain
	if _, err := dnsname.Parse(name); err != nil {
		name = domain
	}
	if c.wantsWalk(like) {
		if zone, isWalked := c.walkToZone(ctx, name, domain); isWalked {
			return zone, nil
		}
	}
	servers := c.ServersInPlaceOfRoot(ctx, like)
	switch {
	case len(servers) == 0 && like.Private:
		return "", ErrNobodyToAsk
	case len(servers) == 0:
		address, err := c.ResolverAddress(ctx)
		servers = []Server{{Name: "the resolver", Address: address, Err: err}}
	}
	var failure error
	for _, server := range servers {
		zone, err := c.zoneAt(ctx, server, name)
		if err == nil {
			return zone, nil
		}
		failure = cmp.Or(failure, fmt.Errorf("%s %w", server.Label(), err))
	}
	return "", fmt.Errorf("the zone of %s was not found: %w", domain, failure)
}

// walkToZone learns from the walk itself whether the root can be reached.
func (c *Client) walkToZone(ctx context.Context, name, domain string) (zone string, isWalked bool) {
	zone = c.ZoneOf(ctx, name, dns.TypeTXT).Name
	// Only a server that refers every question on has a cut at a name that was made up.
	if zone == ProbeLabel+domain {
		zone = c.ZoneOf(ctx, domain, dns.TypeTXT).Name
	}
	return zone, c.canWalk(ctx)
}

// zoneAt climbs from a name until the server shows an SOA. If it failed on names below that, the
// highest of those is the zone, since the one above must not pass in its place.
func (c *Client) zoneAt(ctx context.Context, server Server, name string) (string, error) {
	if server.Err != nil {
		return "", server.Err
	}
	var broken string
	var failure error
	for _, node := range dnsname.PathBelow(name, "") {
		reply := c.Ask(ctx, dnswalk.Question{Server: server.Address, Name: node, Type: dns.TypeSOA, Recursive: true})[0]
		// After a CNAME, the SOA is that of the zone where the chain ends.
		if reply.Err == nil && dnswalk.HasCNAME(reply.Answer, node) {
			continue
		}
		if reply.usable() {
			if soa := dnswalk.SOAOf(reply.Msg, "", node); soa != nil {
				return cmp.Or(broken, dnsname.Canonical(soa.Hdr.Name)), nil
			}
		}
		broken, failure = node, cmp.Or(failure, reply.Failure())
	}
	return "", cmp.Or(failure, errors.New("gives no SOA for it, nor for any name above"))
}

// BelowRegistries returns the zone that a domain needs, given the one that answers for it now. Nobody
// puts a cluster's records in the root or in a registry's zone, so there it is the next name down.
func BelowRegistries(zone, domain string) string {
	path := dnsname.PathBelow(domain, zone)
	if len(path) == 0 || zone != "" && !isRegistry(zone) {
		return zone
	}
	if registered := registeredDomain(domain); len(registered) > len(zone) {
		return registered
	}
	return path[len(path)-1]
}

// PastRegistry returns the zone that a name needs, given the one that answers for it. If that is a registry's and denies
// the whole domain, what is missing is the domain's delegation, and the registry's own zone needs no checks.
func (c *Client) PastRegistry(ctx context.Context, zone Zone, name string) Zone {
	domain := BelowRegistries(zone.Name, name)
	// A reverse zone may be cut at any label, so no one domain is the missing one.
	if c.RecursiveOnly || domain == zone.Name || dnsname.Within(name, "arpa") {
		return zone
	}
	// The delegation may have arrived since the zone was found, or the server that was asked may be the odd one out.
	trace := c.walker.Trace(ctx, domain)
	isDelegated := slices.ContainsFunc(trace, func(step dnswalk.Step) bool { return step.Outcome == dnswalk.Delegates })
	if isDelegated || lacksDelegation(trace) {
		zone.Name = domain
	}
	return zone
}

// lacksDelegation reports whether some of the parent's servers deny the traced zone, and none has records in its place.
func lacksDelegation(trace []dnswalk.Step) bool {
	denials := lists.Filter(trace, denies)
	mayHaveRecords := func(step dnswalk.Step) bool {
		return step.Reply.Rcode != dns.RcodeNameError || len(step.Reply.Answer) > 0
	}
	return len(denials) > 0 && !slices.ContainsFunc(denials, mayHaveRecords)
}

func denies(step dnswalk.Step) bool { return step.Outcome == dnswalk.Denies }

// CheckFromDNS is CheckZone for a zone of which no provider tells.
func (c *Client) CheckFromDNS(ctx context.Context, zone Zone) Checks {
	zone.FromDNS = true
	servers := c.ServersInPlaceOfRoot(ctx, zone)
	if len(servers) == 0 && !zone.Private {
		return c.CheckZone(ctx, zone)
	}

	checks := c.checkPrivate(ctx, zone)
	switch {
	case !zone.Private:
		checks.Delegation = Check{Status: Warn, Message: NamedServersCaveat}
		checks.DNSSEC = Check{Status: Skip, Message: "only the named servers were asked"}
		if checks.Resolver.Status == Skip {
			checks.Resolver = checks.DNSSEC
		}
	case len(servers) == 0:
		checks.NameServers = Check{Status: Unknown, Message: ErrNobodyToAsk.Error()}
	case checks.NameServers.Status == Skip:
		// With no store to go by, the resolver's word is the verdict.
		checks.NameServers = worstOf(c.checkPrivateServers(ctx, servers, zone.Name))
	}
	checks.NegativeTTL = negativeTTL(c.soaAt(ctx, servers, zone.Name))
	return checks
}

// soaAt returns the zone's SOA as the first of these servers has it that has one, or nil.
func (c *Client) soaAt(ctx context.Context, servers []Server, zone string) *dns.SOA {
	for _, server := range lists.Filter(servers, func(server Server) bool { return server.Err == nil }) {
		reply := c.Ask(ctx, dnswalk.Question{Server: server.Address, Name: zone, Type: dns.TypeSOA, Recursive: true})[0]
		// A cache counts the TTL down, so only an authority's will do.
		if soa, err := authority(reply, zone); err == nil {
			return soa
		}
	}
	return nil
}
