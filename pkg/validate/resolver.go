package validate

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// resolverView is what the recursive resolver says of a zone.
type resolverView struct {
	zone    string
	address netip.AddrPort
	// The NS set may come from the parent's referral; the SOA shows that the zone itself answered.
	ns, soa reply
}

func (r *round) askResolver(ctx context.Context, zone string) *resolverView {
	address, err := r.resolverAddress()
	if err != nil {
		return &resolverView{zone: zone, ns: reply{err: err}, soa: reply{err: err}}
	}
	replies := ask(ctx, r.walker(zone),
		dnswalk.Question{Server: address, Name: zone, Type: dns.TypeNS, Recursive: true},
		dnswalk.Question{Server: address, Name: zone, Type: dns.TypeSOA, Recursive: true})
	return &resolverView{zone, address, replies[0], replies[1]}
}

func (v *resolverView) hasZone() bool {
	return v != nil && v.soa.failure() == nil && len(dnswalk.Records[*dns.SOA](v.soa.Answer, v.zone)) > 0
}

func (v *resolverView) failed() bool {
	return v != nil && v.soa.err == nil && v.soa.Rcode == dns.RcodeServerFailure
}

// problem says why the resolver's reply tells nothing of the zone, or returns "".
func (v *resolverView) problem() string {
	switch err := v.ns.failure(); {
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
	if seen := v.servers(); len(seen) > 0 && (len(known) == 0 || isSubset(seen, known)) {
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
	known := slices.Concat(s.servers, s.servedNameServers())
	for _, end := range s.ends() {
		known = append(known, dnswalk.Names(end.Hosts)...)
	}
	return s.resolver.agreement(sortedSet(known))
}

// checkThroughResolver is the shallower check, for when the resolver is all there is to ask.
func (r *round) checkThroughResolver(ctx context.Context, zone providedZone, why string) dnsChecks {
	checks := skipAll(why)
	checks.negativeTTL = negativeTTL(zone.soa)
	view := r.askResolver(ctx, zone.name)
	caveat := "only the resolver was asked, as " + why + "; that proves less than asking every server"

	if problem := view.problem(); problem != "" {
		checks.delegation = Check{Status: Unknown, Message: why + ", and " + problem, Fix: "name a working resolver with --resolver, or set DNS_IGNORE_NS_CHECK=1 to go on without this check"}
		if r.rejectsForDNSSEC(ctx, view) {
			checks.delegation, checks.dnssec = Check{Status: Warn, Message: caveat}, view.dnssecFailure()
		}
		return checks
	}

	headline := "the resolver finds other name servers for " + zone.name
	switch seen := view.servers(); {
	case len(seen) == 0:
		headline = "the resolver finds no delegation for " + zone.name
	case len(zone.servers) == 0 || isSubset(seen, zone.servers) || r.sameServers(ctx, view, zone):
		checks.delegation, checks.resolver = Check{Status: Warn, Message: caveat}, Check{Status: Pass}
		return checks
	}
	checks.delegation = Check{
		Status: Fail, Message: contrast(headline, listOf(zone.servers), view.seen()) + "\n" + caveat,
		Fix: zone.delegationFix("in the parent zone, set the NS set to"),
	}
	return checks
}

func (v *resolverView) dnssecFailure() Check {
	return Check{
		Status:  Fail,
		Message: contrast("the resolver rejects "+v.zone+" unless DNSSEC checking is off", "an answer", fmt.Sprintf("SERVFAIL  (at the resolver %s)", v.address)),
		Fix:     "for " + v.zone + " and each zone above it, see that the parent's DS names a key that signs it, or remove that DS",
	}
}

// rejectsForDNSSEC reports whether the resolver fails, and answers once it is told not to validate.
func (r *round) rejectsForDNSSEC(ctx context.Context, view *resolverView) bool {
	if !view.failed() {
		return false
	}
	unchecked := *view
	unchecked.soa = ask(ctx, r.walker(view.zone), dnswalk.Question{Server: view.address, Name: view.zone, Type: dns.TypeSOA, Recursive: true, Unchecked: true})[0]
	return unchecked.hasZone()
}

// sameServers reports whether each server that the resolver names has only the provider's addresses.
func (r *round) sameServers(ctx context.Context, view *resolverView, zone providedZone) bool {
	resolve := func(host string) []netip.Addr {
		if known := zone.addresses[host]; len(known) > 0 {
			return known
		}
		var addresses []netip.Addr
		for _, answer := range ask(ctx, r.walker(zone.name),
			dnswalk.Question{Server: view.address, Name: host, Type: dns.TypeA, Recursive: true},
			dnswalk.Question{Server: view.address, Name: host, Type: dns.TypeAAAA, Recursive: true}) {
			if answer.failure() == nil {
				addresses = append(addresses, dnswalk.Addresses(answer.Answer, host)...)
			}
		}
		return addresses
	}
	expected := slices.Concat(inParallel(zone.servers, resolve)...)
	seen := view.servers()
	return len(seen) <= maxProbes && !slices.ContainsFunc(inParallel(seen, resolve), func(addresses []netip.Addr) bool {
		return len(addresses) == 0 || !isSubset(addresses, expected)
	})
}

// checkPrivate asks only whom the user named. A cloud's private zones are served by its resolvers,
// which claim no authority.
func (r *round) checkPrivate(ctx context.Context, zone providedZone) dnsChecks {
	checks := skipAll("the zone is private")
	checks.negativeTTL = negativeTTL(zone.soa)
	if len(r.NameServers) > 0 {
		checks.nameservers = Check{Status: Pass}
	}
	for i, soa := range inParallel(r.NameServers, func(server netip.AddrPort) reply {
		return ask(ctx, r.walker(zone.name), dnswalk.Question{Server: server, Name: zone.name, Type: dns.TypeSOA, Recursive: true})[0]
	}) {
		verdict, seen := Fail, "has no such zone"
		if err := soa.failure(); err != nil {
			if seen = err.Error(); soa.err != nil {
				verdict = Unknown
			}
		} else if len(dnswalk.Records[*dns.SOA](soa.Answer, zone.name)) > 0 {
			continue
		}
		if checks.nameservers.Status != Fail {
			checks.nameservers = Check{
				Status: verdict, Fix: "have it serve the zone, or attach the zone to its network",
				Message: contrast(fmt.Sprintf("%s does not answer for %s", r.NameServers[i], zone.name), "the zone's SOA", fmt.Sprint(r.NameServers[i], " ", seen)),
			}
		}
	}
	if r.Resolver.IsValid() && checks.nameservers.Status != Fail {
		checks.resolver = r.askResolver(ctx, zone.name).agreement(zone.servers)
	}
	return checks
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
