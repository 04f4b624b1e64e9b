package dnscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

const whyRecursiveOnly = "--recursive-only was given"

// resolverView is what the recursive resolver says of a zone.
type resolverView struct {
	zone    string
	address netip.AddrPort
	// The NS set may come from the parent's referral; the SOA shows that the zone itself answered.
	ns, soa Reply
	// parent is its reply about the name above, which tells a broken zone from a broken resolver.
	parent Reply
	// unchecked is its SOA reply with validation off. It is asked for only after a SERVFAIL.
	unchecked Reply
	// failedOnce is set if a SERVFAIL did not come again.
	failedOnce bool
}

func (c *Client) askResolver(ctx context.Context, zone string) *resolverView {
	address, err := c.ResolverAddress(ctx)
	if err != nil {
		return &resolverView{zone: zone, ns: Reply{Err: err}, soa: Reply{Err: err}, parent: Reply{Err: err}}
	}
	ns := dnswalk.Question{Server: address, Name: zone, Type: dns.TypeNS, Recursive: true}
	soa, parent := ns, ns
	soa.Type = dns.TypeSOA
	parent.Name, parent.Type = dnsname.Parent(zone), dns.TypeSOA
	replies := c.Ask(ctx, ns, soa, parent)
	view := &resolverView{zone: zone, address: address, ns: replies[0], soa: replies[1], parent: replies[2]}
	if !view.ns.isServerFailure() && !view.soa.isServerFailure() {
		return view
	}

	unchecked := soa
	unchecked.Unchecked = true
	view.unchecked = c.Ask(ctx, unchecked)[0]
	c.askAgain(ctx, view)
	view.failedOnce = view.ns.usable() && view.soa.usable()
	return view
}

func (c *Client) askAgain(ctx context.Context, view *resolverView) {
	replies := c.Ask(ctx,
		dnswalk.Question{Server: view.address, Name: view.zone, Type: dns.TypeNS, Recursive: true, Repeated: true},
		dnswalk.Question{Server: view.address, Name: view.zone, Type: dns.TypeSOA, Recursive: true, Repeated: true})
	view.ns, view.soa = replies[0], replies[1]
}

func (r Reply) isServerFailure() bool { return r.Err == nil && r.Rcode == dns.RcodeServerFailure }

func (r Reply) hasSOA(zone string) bool {
	return r.Msg != nil && r.usable() && len(dnswalk.Records[*dns.SOA](r.Answer, zone)) > 0
}

func (v *resolverView) hasZone() bool { return v != nil && v.soa.hasSOA(v.zone) }

// blamesZone reports whether the resolver gets nothing for the zone, though it works for the name above.
// One that is silent is still trying the zone's servers.
func (v *resolverView) blamesZone() bool {
	return v != nil && v.parent.usable() && (v.soa.isServerFailure() || errors.Is(v.soa.Err, dnswalk.ErrSilent))
}

func (v *resolverView) testimony() string {
	return fmt.Sprintf("the resolver %s %v for %s, though it answers for %s",
		v.address, v.soa.Failure(), v.zone, dnswalk.Display(dnsname.Parent(v.zone)))
}

// rejectsForDNSSEC reports whether the resolver keeps failing, and answers once it is told not to validate.
func (v *resolverView) rejectsForDNSSEC() bool {
	return v != nil && v.soa.isServerFailure() && v.unchecked.hasSOA(v.zone)
}

// problem says why the resolver's reply tells nothing of the zone, or returns "".
func (v *resolverView) problem() string {
	err := cmp.Or(v.ns.Failure(), v.soa.Failure())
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
	if v.failedOnce {
		return Check{Status: Warn, Message: fmt.Sprintf("the resolver %s answered SERVFAIL once, and then as it should", v.address)}
	}
	seen := v.servers()
	// A zone that has no NS set of its own has been reported as such.
	if len(seen) > 0 && (len(known) == 0 || isSubset(seen, known)) || len(seen) == 0 && v.hasZone() {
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
	// With no word from the servers themselves, a lookup that is only slow gets a second turn.
	if view.blamesZone() && view.soa.Err != nil {
		c.askAgain(ctx, view)
	}
	caveat := resolverCaveat(why)

	switch problem := view.problem(); {
	case view.rejectsForDNSSEC():
		checks.Delegation, checks.DNSSEC = Check{Status: Warn, Message: caveat}, view.dnssecFailure()
		return checks
	case view.blamesZone():
		headline := "the delegation is lame: the resolver gets no answer from the servers of " + zone.Name
		checks.Delegation = Check{
			Status: Fail, Message: contrast(headline, "the zone's SOA", view.testimony()) + "\n" + caveat,
			Fix: "bring up the zone's servers; or, " + zone.delegationFix("the parent zone", "set the NS set to"),
		}
		return checks
	case problem != "":
		checks.Delegation = Check{
			Status:  Unknown,
			Message: why + ", and " + problem,
			Fix:     "name a working resolver with --resolver; validate and --wait go on without this check if DNS_IGNORE_NS_CHECK=1",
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
		Fix: zone.delegationFix("the parent zone", "set the NS set to"),
	}
	return checks
}

func resolverCaveat(why string) string {
	return "only the resolver was asked, as " + why + "; that proves less than asking every server"
}

func (v *resolverView) dnssecFailure() Check {
	seen := fmt.Sprintf("SERVFAIL  (at the resolver %s)", v.address)
	return Check{
		Status:  Fail,
		Message: contrast("the resolver rejects "+v.zone+" unless DNSSEC checking is off", "an answer", seen),
		Fix:     "for " + v.zone + " and each zone above it, see that the parent's DS names a key that signs it, or remove that DS",
	}
}

// sameServers reports whether each server that the resolver names has only the provider's addresses.
func (c *Client) sameServers(ctx context.Context, view *resolverView, zone Zone) bool {
	resolve := func(host string) []netip.Addr {
		if known := zone.Addresses[host]; len(known) > 0 {
			return known
		}
		return c.AskResolverForAddresses(ctx, host)
	}
	expected := slices.Concat(parallel.Map(zone.Servers, resolve)...)
	seen := view.servers()
	return len(seen) <= maxProbes && !slices.ContainsFunc(parallel.Map(seen, resolve), func(addresses []netip.Addr) bool {
		return len(addresses) == 0 || !isSubset(addresses, expected)
	})
}

// AskResolverForAddresses returns what a client of the resolver gets for a host, through any CNAMEs.
func (c *Client) AskResolverForAddresses(ctx context.Context, host string) []netip.Addr {
	resolver, err := c.ResolverAddress(ctx)
	if err != nil {
		return nil
	}
	var addresses []netip.Addr
	for _, reply := range c.Ask(ctx,
		dnswalk.Question{Server: resolver, Name: host, Type: dns.TypeA, Recursive: true},
		dnswalk.Question{Server: resolver, Name: host, Type: dns.TypeAAAA, Recursive: true}) {
		if reply.usable() {
			addresses = dnswalk.Union(addresses, dnswalk.Addresses(reply.Answer, dnswalk.EndOfChain(reply.Answer, host)))
		}
	}
	return addresses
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
	return Check{Status: Pass, Message: "a lookup made too early stays cached for " + span}
}
