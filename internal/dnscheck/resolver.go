package dnscheck

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// resolverView is what the recursive resolver says of a zone.
type resolverView struct {
	zone    string
	address netip.AddrPort
	// The NS set may come from the parent's referral; the SOA shows that the zone itself answered.
	ns, soa Reply
}

func (c *Client) askResolver(ctx context.Context, zone string) *resolverView {
	address, err := c.ResolverAddress()
	if err != nil {
		return &resolverView{zone: zone, ns: Reply{Err: err}, soa: Reply{Err: err}}
	}
	replies := Ask(ctx, c.Walker(zone),
		dnswalk.Question{Server: address, Name: zone, Type: dns.TypeNS, Recursive: true},
		dnswalk.Question{Server: address, Name: zone, Type: dns.TypeSOA, Recursive: true})
	return &resolverView{zone, address, replies[0], replies[1]}
}

func (v *resolverView) hasZone() bool {
	return v != nil && v.soa.Failure() == nil && len(dnswalk.Records[*dns.SOA](v.soa.Answer, v.zone)) > 0
}

func (v *resolverView) failed() bool {
	return v != nil && v.soa.Err == nil && v.soa.Rcode == dns.RcodeServerFailure
}

// problem says why the resolver's reply tells nothing of the zone, or returns "".
func (v *resolverView) problem() string {
	err := v.ns.Failure()
	switch {
	case !v.address.IsValid():
		return err.Error()
	case err != nil:
		return fmt.Sprintf("the resolver %s %v", v.address, err)
	case !v.ns.RecursionAvailable && !v.ns.Authoritative && len(v.ns.Answer) == 0:
		return fmt.Sprintf("%s is not a recursive resolver", v.address)
	}
	return ""
}

func (v *resolverView) servers() []string { return dnswalk.NameServers(v.ns.Answer, v.zone) }

func (v *resolverView) seen() string {
	return fmt.Sprintf("%s  (at the resolver %s)", listOf(v.servers()), v.address)
}

// agreement never fails: a resolver that differs has a stale cache or a view of its own.
func (v *resolverView) agreement(known []string) Check {
	if problem := v.problem(); problem != "" {
		return Check{Status: Warn, Message: problem, Fix: "mend the resolver, or name another with --resolver"}
	}
	seen := v.servers()
	if len(seen) > 0 && (len(known) == 0 || isSubset(seen, known)) {
		return Check{Status: Pass}
	}
	return Check{
		Status:  Warn,
		Message: contrast("the resolver sees "+v.zone+" differently: a stale cache, or a split horizon", listOf(known), v.seen()),
		Fix:     "flush " + v.zone + " from its cache or wait for it to expire, unless it is meant to have a zone of its own",
	}
}

func isSubset[T comparable](items, of []T) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !slices.Contains(of, item) })
}

func (s *survey) resolverCheck() Check {
	if s.resolver == nil {
		return Check{Status: Skip, Message: "not asked until the zone is delegated, as it would remember the wrong answer"}
	}
	known := slices.Concat(s.Servers, s.servedNameServers())
	for _, end := range s.ends() {
		known = append(known, dnswalk.Names(end.Hosts)...)
	}
	return s.resolver.agreement(lists.SortedSet(known))
}

// checkThroughResolver is the shallower check, for when the resolver is all there is to ask.
func (c *Client) checkThroughResolver(ctx context.Context, zone Zone, why string) Checks {
	checks := SkipAll(why)
	checks.NegativeTTL = negativeTTL(zone.SOA)
	view := c.askResolver(ctx, zone.Name)
	caveat := "only the resolver was asked, as " + why + "; that proves less than asking every server"

	if problem := view.problem(); problem != "" {
		checks.Delegation = Check{
			Status:  Unknown,
			Message: why + ", and " + problem,
			Fix:     "name a working resolver with --resolver, or set DNS_IGNORE_NS_CHECK=1 to go on without this check",
		}
		if c.rejectsForDNSSEC(ctx, view) {
			checks.Delegation, checks.DNSSEC = Check{Status: Warn, Message: caveat}, view.dnssecFailure()
		}
		return checks
	}

	headline := "the resolver finds other name servers for " + zone.Name
	seen := view.servers()
	switch {
	case len(seen) == 0:
		headline = "the resolver finds no delegation for " + zone.Name
	case len(zone.Servers) == 0 || isSubset(seen, zone.Servers) || c.sameServers(ctx, view, zone):
		checks.Delegation, checks.Resolver = Check{Status: Warn, Message: caveat}, Check{Status: Pass}
		return checks
	}
	checks.Delegation = Check{
		Status: Fail, Message: contrast(headline, listOf(zone.Servers), view.seen()) + "\n" + caveat,
		Fix: zone.delegationFix("in the parent zone, set the NS set to"),
	}
	return checks
}

func (v *resolverView) dnssecFailure() Check {
	seen := fmt.Sprintf("SERVFAIL  (at the resolver %s)", v.address)
	return Check{
		Status:  Fail,
		Message: contrast("the resolver rejects "+v.zone+" unless DNSSEC checking is off", "an answer", seen),
		Fix:     "for " + v.zone + " and each zone above it, see that the parent's DS names a key that signs it, or remove that DS",
	}
}

// rejectsForDNSSEC reports whether the resolver fails, and answers once it is told not to validate.
func (c *Client) rejectsForDNSSEC(ctx context.Context, view *resolverView) bool {
	if !view.failed() {
		return false
	}
	question := dnswalk.Question{Server: view.address, Name: view.zone, Type: dns.TypeSOA, Recursive: true, Unchecked: true}
	unchecked := *view
	unchecked.soa = Ask(ctx, c.Walker(view.zone), question)[0]
	return unchecked.hasZone()
}

// sameServers reports whether each server that the resolver names has only the provider's addresses.
func (c *Client) sameServers(ctx context.Context, view *resolverView, zone Zone) bool {
	resolve := func(host string) []netip.Addr {
		if known := zone.Addresses[host]; len(known) > 0 {
			return known
		}
		var addresses []netip.Addr
		for _, answer := range Ask(ctx, c.Walker(zone.Name),
			dnswalk.Question{Server: view.address, Name: host, Type: dns.TypeA, Recursive: true},
			dnswalk.Question{Server: view.address, Name: host, Type: dns.TypeAAAA, Recursive: true}) {
			if answer.Failure() == nil {
				addresses = append(addresses, dnswalk.Addresses(answer.Answer, host)...)
			}
		}
		return addresses
	}
	expected := slices.Concat(parallel.Map(zone.Servers, resolve)...)
	seen := view.servers()
	return len(seen) <= MaxProbes && !slices.ContainsFunc(parallel.Map(seen, resolve), func(addresses []netip.Addr) bool {
		return len(addresses) == 0 || !isSubset(addresses, expected)
	})
}

// checkPrivate asks only whom the user named. A cloud's private zones are served by its resolvers,
// which claim no authority.
func (c *Client) checkPrivate(ctx context.Context, zone Zone) Checks {
	checks := SkipAll("the zone is private")
	checks.NegativeTTL = negativeTTL(zone.SOA)
	if len(c.NameServers) > 0 {
		checks.NameServers = Check{Status: Pass}
	}
	results := parallel.Map(c.NameServers, func(server netip.AddrPort) Check { return c.checkPrivateServer(ctx, server, zone.Name) })
	for _, found := range results {
		if found.Status != Pass && checks.NameServers.Status != Fail {
			checks.NameServers = found
		}
	}
	if c.Resolver.IsValid() && checks.NameServers.Status != Fail {
		checks.Resolver = c.askResolver(ctx, zone.Name).agreement(zone.Servers)
	}
	return checks
}

func (c *Client) checkPrivateServer(ctx context.Context, server netip.AddrPort, zone string) Check {
	soa := Ask(ctx, c.Walker(zone), dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA, Recursive: true})[0]
	verdict, seen := Fail, "has no such zone"
	switch {
	case soa.Err != nil:
		verdict, seen = Unknown, soa.Err.Error()
	case !soa.usable():
		seen = soa.Failure().Error()
	case len(dnswalk.Records[*dns.SOA](soa.Answer, zone)) > 0:
		return Check{Status: Pass}
	}
	return Check{
		Status:  verdict,
		Message: contrast(fmt.Sprintf("%s does not answer for %s", server, zone), "the zone's SOA", fmt.Sprint(server, " ", seen)),
		Fix:     "have it serve the zone, or attach the zone to its network",
	}
}

// negativeTTL is the lesser of the SOA's TTL and its last field (RFC 2308).
func negativeTTL(soa *dns.SOA) Check {
	if soa == nil {
		return Check{Status: Skip, Message: "the zone's SOA is not known"}
	}
	seconds := min(soa.Hdr.Ttl, soa.Minttl)
	span := strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace((time.Duration(seconds) * time.Second).String())
	if seconds >= 60 {
		span += fmt.Sprintf(" (%d s)", seconds)
	}
	return Check{Status: Pass, Message: "a lookup made too early stays cached for " + span + "; run precreate first"}
}
