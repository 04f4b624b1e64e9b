package dnscheck

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
)

// flaw is one thing that is wrong with the zone's servers.
type flaw struct {
	verdict             Verdict
	headline, seen, fix string
}

func (s *survey) nameservers() Check {
	if len(s.Servers) == 0 {
		return Check{Status: Skip, Message: "the zone's servers are not known"}
	}
	flaws := slices.Concat(s.outage(), s.glueFlaws(), s.deadNameFlaws(), s.servedSetFlaws(), s.copyFlaws(), s.ownAddressFlaws(),
		s.serverFlaws())
	if len(flaws) == 0 {
		return Check{Status: Pass}
	}
	order := []Verdict{Fail, Unknown, Warn}
	slices.SortStableFunc(flaws, func(a, b flaw) int { return slices.Index(order, a.verdict) - slices.Index(order, b.verdict) })
	var seen []string
	for _, f := range flaws {
		if f.seen != "" && !slices.Contains(seen, f.seen) {
			seen = append(seen, f.seen)
		}
	}
	return Check{
		Status:  flaws[0].verdict,
		Message: contrast(flaws[0].headline, "answers with authority, over UDP and TCP, from "+listOf(s.Servers), seen...),
		Fix:     flaws[0].fix,
	}
}

func (s *survey) serverFix() string {
	return "have each of them serve " + s.Name + " on UDP and TCP, or take it out of the NS set, here and in the parent"
}

const addressFix = "give each server's name an A or AAAA record of its own, in the zone that holds that name"

// outage is the flaw of a zone none of whose servers works. serverFlaws gives the details.
func (s *survey) outage() []flaw {
	if len(s.reachedAddresses()) > 0 {
		return nil
	}
	var failures []error
	for _, name := range s.Servers {
		if err := s.hosts[name].Err; err != nil {
			failures = append(failures, err)
		}
	}
	for _, addr := range s.expectedAddresses() {
		if err := s.probes[addr].err; !s.lacksFamily(addr, err) {
			failures = append(failures, err)
		}
	}
	// Silence may be a firewall on this side. The resolver, which asks from elsewhere, is a second witness.
	unsure := len(failures) == 0 || slices.ContainsFunc(failures, dnswalk.Unasked)
	silence := "the servers of " + s.Name + " are silent"
	if slices.ContainsFunc(failures, func(err error) bool { return !dnswalk.Unasked(err) }) {
		silence = "the servers of " + s.Name + " that are not lame are silent"
	}
	cause, fix := "; they are down, or a firewall is in the way", s.serverFix()
	// Resolvers have limits of their own, so one that gets past dnsctl's does not speak for the others.
	isPastLimit := slices.ContainsFunc(failures, func(err error) bool { return errors.Is(err, dnswalk.ErrLimit) })
	if isPastLimit {
		silence, cause = "the servers of "+s.Name+" are out of reach", "; the way to them is "+dnswalk.ErrLimit.Error()
		fix = "give the zone servers whose addresses take fewer lookups, or have glue"
	}
	switch {
	case !unsure && len(s.expectedAddresses()) == 0 && dnsname.Within(s.Servers[0], s.Name) && len(s.ends()) > 0:
		parent := dnswalk.Display(s.ends()[0].Parent)
		return []flaw{{Fail, parent + " has no glue for " + listOf(s.Servers), "",
			s.delegationFix(parent, "set the NS set and its glue to")}}
	case !unsure && len(s.expectedAddresses()) == 0:
		return []flaw{{Fail, "the name servers of " + s.Name + " do not resolve", "", addressFix}}
	case !unsure:
		return []flaw{{Fail, "the delegation is lame: no server of " + s.Name + " serves it", "", s.serverFix()}}
	case s.resolver.hasZone() && !isPastLimit:
		headline := "no server of " + s.Name + " answers this machine, though the resolver gets answers"
		return []flaw{{Warn, headline, "", "let this machine send DNS queries, or use --recursive-only"}}
	case s.delegation().Status == Fail, s.dnssec().Status == Fail:
		// The resolver fails for that reason too, so it is no witness, and the verdict does not depend on this.
		return []flaw{{Warn, silence + cause, "", fix}}
	case s.resolver.blamesZone():
		return []flaw{{Fail, silence + ", to this machine and to the resolver", s.resolver.testimony(), fix}}
	}
	return []flaw{{Unknown, silence + cause, "", fix}}
}

// serverFlaws are mostly warnings, because a resolver moves on from a server that gives it nothing.
func (s *survey) serverFlaws() []flaw {
	var flaws []flaw
	for _, name := range s.Servers {
		resolution := s.hosts[name]
		// For a server inside the zone, the cause is the glue, which has a flaw of its own.
		if resolution.Err != nil && (!dnsname.Within(name, s.Name) || len(s.workingAddresses()) > 0 || !s.assumed) {
			headline := name + " does not resolve"
			flaws = append(flaws, flaw{Warn, headline, fmt.Sprintf("%s: %v", headline, resolution.Err), addressFix})
		}
		if resolution.Aliased {
			seen := name + " is a CNAME"
			flaws = append(flaws, flaw{Warn, seen + ", which some resolvers do not follow for a name server", seen, addressFix})
		}
		if resolution.Views != nil {
			flaws = append(flaws, s.viewsFlaw(name, resolution))
		}
		for _, addr := range resolution.Addresses {
			if found, ok := s.addressFlaw(name, addr); ok {
				flaws = append(flaws, found)
			}
		}
	}
	return flaws
}

// addressFlaw returns what is wrong with how a server answers at one of its addresses, if anything is.
func (s *survey) addressFlaw(name string, addr netip.Addr) (flaw, bool) {
	result, probed := s.probes[addr]
	if !probed || s.lacksFamily(addr, result.err) {
		return flaw{}, false
	}
	found := flaw{verdict: Warn, seen: fmt.Sprintf("%s (%s) %v", name, addr, result.err), fix: s.serverFix()}
	switch {
	case errors.Is(result.err, errDenies):
		found.verdict = Fail
		found.headline = name + " tells resolvers that " + s.Name + " does not exist"
	case errors.Is(result.err, dnswalk.ErrLimit):
		found.verdict, found.headline = Unknown, fmt.Sprint(name, " ", result.err)
	case dnswalk.Unasked(result.err):
		found.headline = name + " is silent, so lookups may be slow"
	case errors.Is(result.err, dnswalk.ErrOtherQuestion):
		found.headline = fmt.Sprint(name, " ", result.err)
	case result.err != nil:
		found.headline = name + " is lame: it does not serve the zone"
	case result.tcpErr != nil:
		found.headline = name + " has no TCP, which large answers need"
		found.seen = fmt.Sprintf("%s (%s) %v over TCP", name, addr, result.tcpErr)
	default:
		return flaw{}, false
	}
	return found, true
}

// copyFlaws looks for servers that have the right names and another zone, or another version of it.
func (s *survey) copyFlaws() []flaw {
	var flaws []flaw
	working := s.workingAddresses()
	knowsItsServers := func(addr netip.Addr) bool {
		return slices.ContainsFunc(s.probes[addr].servers, func(name string) bool { return slices.Contains(s.Servers, name) })
	}
	for _, addr := range working {
		result := s.probes[addr]
		hasOtherSOA := s.SOA != nil && !s.SerialIsClock && rdata.Value(s.SOA) != rdata.Value(result.soa)
		if len(result.servers) > 0 && !knowsItsServers(addr) && (hasOtherSOA || slices.ContainsFunc(working, knowsItsServers)) {
			flaws = append(flaws, flaw{
				verdict:  Fail,
				headline: fmt.Sprintf("%s answers from another zone called %s", addr, s.Name),
				seen:     fmt.Sprintf("the NS set %s at %s", listOf(result.servers), addr),
				fix:      "remove that address from the name server's records, or load this zone there",
			})
		}
		stale := s.SerialCounts && s.SOA != nil && s.SOA.Serial != result.soa.Serial
		hasOtherSerial := func(other netip.Addr) bool { return s.probes[other].soa.Serial != result.soa.Serial }
		if stale || !s.SerialIsClock && slices.ContainsFunc(working, hasOtherSerial) {
			seen := fmt.Sprintf("%s has the serial %d", addr, result.soa.Serial)
			if stale {
				seen += fmt.Sprintf(", and the provider %d", s.SOA.Serial)
			}
			flaws = append(flaws, flaw{
				verdict:  Warn,
				headline: "the servers do not all have the current version of the zone",
				seen:     seen,
				fix:      "wait for them to catch up; if it lasts, see which file or primary they load it from",
			})
		}
	}
	return flaws
}

// ownAddressFlaws checks the addresses that the zone gives the servers inside it. A resolver starts
// with the parent's glue, and may then go by these.
func (s *survey) ownAddressFlaws() []flaw {
	var flaws []flaw
	for _, name := range slices.Sorted(maps.Keys(s.ownAddresses)) {
		for _, own := range s.ownAddresses[name] {
			// The delegation's check tells of a host that is not the zone's.
			if !s.works(own.Server) || s.matchOfHost(dnswalk.Host{Name: name}) == foreign {
				continue
			}
			found := flaw{verdict: Warn, seen: fmt.Sprintf("%s for %s at %s", listOf(own.Addresses), name, own.Server)}
			switch {
			case len(own.Addresses) == 0:
				found.headline = "the zone has no address for its server " + name + ", so resolvers such as BIND fail once they " +
					"look that up"
				found.fix = cmp.Or(s.ApexFix, "inside "+s.Name+", give "+name+" the addresses that the parent has as glue")
			case s.matchOfAddresses(own.Addresses) == foreign:
				found.headline = "the zone as it is served sends resolvers to other addresses for " + name
				found.seen += ", where the provider has " + listOf(s.hosts[name].Addresses)
				found.fix = "have the servers load the provider's zone"
				if slices.ContainsFunc(own.Addresses, s.misleads) {
					found.verdict = Fail
				}
			default:
				continue
			}
			flaws = append(flaws, found)
		}
	}
	return flaws
}

// servedSetFlaws checks the NS set inside the zone, which many resolvers prefer to the parent's.
func (s *survey) servedSetFlaws() []flaw {
	var flaws []flaw
	for _, addr := range s.workingAddresses() {
		if s.probes[addr].lacksNS {
			flaws = append(flaws, flaw{
				verdict:  Warn,
				headline: "the zone has no NS set of its own, so resolvers such as BIND fail once they look that up",
				seen:     fmt.Sprintf("no NS set at %s", addr),
				fix:      cmp.Or(s.ApexFix, "inside "+s.Name+", set the NS set to "+listOf(s.Servers)),
			})
		}
		for _, name := range s.probes[addr].servers {
			if s.assumed || s.matchOfHost(dnswalk.Host{Name: name}) != foreign {
				continue
			}
			found := flaw{
				verdict:  Fail,
				headline: "the zone's own NS set sends resolvers to " + name + ", which is not one of its servers",
				seen:     fmt.Sprintf("the NS set %s at %s", listOf(s.probes[addr].servers), addr),
				fix: "inside " + s.Name + ", set the NS set to " + listOf(s.Servers) +
					"; if it is that already, these servers hold another copy of the zone",
			}
			// A name that leads nowhere costs resolvers time, until they fall back on the parent's set.
			switch host := (dnswalk.Host{Name: name}); {
			case s.hostMisleads(host):
			case s.answersForZone(host):
				found.verdict = Warn
			default:
				found.verdict, found.headline = Warn, "the zone's own NS set names "+name+", which does not serve it"
			}
			flaws = append(flaws, found)
		}
	}
	return flaws
}

// parentLacksName reports whether a server that has both zones holds nothing for the child in the
// parent. A DS question is the one that it answers from the parent's side.
func (s *survey) parentLacksName(end dnswalk.Step) bool {
	return slices.ContainsFunc(s.nodes[len(s.nodes)-1].DS, func(r dnssec.Reply) bool {
		return r.Server == end.Addr && r.Err == nil && r.Msg.Rcode == dns.RcodeNameError
	})
}
