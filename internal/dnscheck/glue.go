package dnscheck

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// glueFlaws checks the way in that each referral offers.
func (s *survey) glueFlaws() []flaw {
	var flaws []flaw
	for _, end := range s.endsThatAre(ours) {
		if end.Outcome != dnswalk.Delegates {
			continue
		}
		var found []flaw
		for _, host := range end.Hosts {
			found = append(found, s.glueFlawsOf(host, end)...)
		}
		flaws = append(flaws, s.ifNoWayIn(found, end)...)
	}
	return flaws
}

func (s *survey) glueFlawsOf(host dnswalk.Host, end dnswalk.Step) []flaw {
	parent := dnswalk.Display(end.Parent)
	fix := s.delegationFix(parent, "set the NS set and its glue to")
	if dnsname.Within(host.Name, s.Name) && len(host.Glue) == 0 {
		return []flaw{{Warn, parent + " has no glue for " + host.Name, fmt.Sprintf("no glue for %s at %s", host.Name, end.Server()), fix}}
	}
	var flaws []flaw
	for _, addr := range host.Glue {
		if s.matchOfAddresses([]netip.Addr{addr}) != foreign || s.matchOfHost(host) == foreign {
			continue
		}
		seen := fmt.Sprintf("glue %s for %s at %s, where its address is %s", addr, host.Name, end.Server(),
			listOf(s.hosts[host.Name].Addresses))
		bad := flaw{Warn, parent + " has bad glue for " + host.Name, seen, fix}
		if !dnsname.Within(host.Name, s.Name) {
			bad.fix = fmt.Sprintf("in %s, set the glue of %s to %s", parent, host.Name, listOf(s.hosts[host.Name].Addresses))
		}
		if s.misleads(addr) {
			bad.verdict = Fail
			bad.headline += ", which leads to another server"
		}
		flaws = append(flaws, bad)
	}
	return flaws
}

// wayIn returns where a resolver that has only this referral looks for a host: at its glue, and if that
// fails, at what its name resolves to. It has no means to look up a name inside the zone.
func (s *survey) wayIn(host dnswalk.Host) dnswalk.Resolution {
	if dnsname.Within(host.Name, s.Name) || slices.ContainsFunc(host.Glue, s.works) {
		return dnswalk.Resolution{Addresses: host.Glue}
	}
	return s.hosts[host.Name]
}

// ifNoWayIn makes a referral's flaws fatal when the zone works and the referral need not lead to it.
func (s *survey) ifNoWayIn(found []flaw, end dnswalk.Step) []flaw {
	isSure := func(host dnswalk.Host) bool { return s.wayIn(host).Always(s.works) }
	if len(s.workingAddresses()) == 0 || slices.ContainsFunc(end.Hosts, isSure) {
		return found
	}
	if gamble, isGamble := s.gambleAmong(end.Hosts); isGamble {
		return append(found, gamble)
	}
	isSilent := false
	for _, host := range end.Hosts {
		wayIn := s.wayIn(host)
		isSilent = isSilent || dnswalk.Unasked(wayIn.Err)
		if s.mayWorkForOthers(wayIn.Addresses) {
			return found
		}
	}
	if len(found) > 0 {
		found[0].verdict = Fail
		found[0].headline += ", so resolvers cannot reach the zone"
		return found
	}
	verdict := Fail
	if isSilent {
		verdict = Unknown
	}
	parent := dnswalk.Display(end.Parent)
	return []flaw{{verdict, parent + " names only servers that do not answer for the zone", "",
		s.delegationFix(parent, "set the NS set to")}}
}

// mayWorkForOthers reports whether a host is one of the zone's on a version of IP that this machine lacks.
// With no provider to vouch for such an address, a dead one beside it counts against it.
func (s *survey) mayWorkForOthers(addresses []netip.Addr) bool {
	unreachable := lists.Filter(addresses, func(addr netip.Addr) bool {
		return s.lacksFamily(addr, s.probes[addr].err) && s.matchOfAddresses([]netip.Addr{addr}) == ours
	})
	return len(unreachable) > 0 && (!s.assumed || len(unreachable) == len(addresses))
}
