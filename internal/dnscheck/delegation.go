package dnscheck

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// matchOfEnd says where a server of the parent sends resolvers. They move on from a host that gives
// them nothing, so that is foreign only if there is no other.
func (s *survey) matchOfEnd(end dnswalk.Step) serverMatch {
	switch end.Outcome {
	case dnswalk.Denies:
		return foreign
	case dnswalk.Serves:
		if s.isReplica(end.Addr) {
			return ours
		}
		return s.matchOfAddresses([]netip.Addr{end.Addr})
	}
	match, leadsAnywhere := ours, false
	for _, host := range end.Hosts {
		own := s.matchOfHost(host)
		if own == foreign && !s.hostMisleads(host) {
			leadsAnywhere = leadsAnywhere || s.answersForZone(host)
			continue
		}
		match, leadsAnywhere = max(match, own), true
	}
	if !leadsAnywhere {
		return foreign
	}
	return match
}

func (s *survey) endsThatAre(match serverMatch) []dnswalk.Step {
	return lists.Filter(s.ends(), func(end dnswalk.Step) bool { return s.matchOfEnd(end) == match })
}

func (s *survey) isDelegated() bool {
	verdict := s.delegation().Status
	return verdict == Pass || verdict == Warn
}

func (s *survey) delegation() Check {
	broken, certain := s.brokenLevel()
	wrong := s.endsThatAre(foreign)
	gamble, isGamble := s.gambleOnTheWay()
	switch {
	case len(wrong) > 0:
		return s.misdirected(wrong)
	case isGamble && gamble.Status == Fail && len(s.ends()) > 0:
		return gamble
	case certain:
		return brokenChain(s.Name, broken, Fail)
	case len(s.ends()) == 0 && s.witness.blamesZone():
		check := brokenChain(s.Name, broken, Fail)
		check.Message += "\n" + s.witness.testimony()
		return check
	case len(s.ends()) == 0:
		return brokenChain(s.Name, broken, Unknown)
	case isGamble:
		return gamble
	case len(s.endsThatAre(uncertain)) > 0:
		const headline = "the parent names other servers, and their addresses could not be compared with this zone's"
		return Check{
			Status:  Unknown,
			Message: contrast(headline, listOf(s.Servers), s.seenAt(s.ends())...),
			Fix:     "try again, or from a network that lets DNS through",
		}
	}
	return s.fragility(broken)
}

func (s *survey) misdirected(wrong []dnswalk.Step) Check {
	first, ends := wrong[0], s.ends()
	parent := dnswalk.Display(first.Parent)
	check := Check{Status: Fail, Fix: s.delegationFix(parent, "replace the NS set with")}
	var headline string
	foreignHosts := s.foreignHosts(first)
	switch {
	// A server further up that has the zone itself is not one of the parent's.
	case slices.ContainsFunc(ends, func(end dnswalk.Step) bool { return end.Level == first.Level && s.matchOfEnd(end) != foreign }):
		headline = fmt.Sprintf("the servers of %s disagree about %s", parent, s.Name)
		check.Fix = "wait for them to catch up, or mend the zone transfer to " + first.Server() + "; each must " +
			"have\n" + s.delegationRecords()
	case first.Outcome == dnswalk.Denies:
		headline, check.Fix = s.undelegated(first)
	case first.Outcome == dnswalk.Serves:
		headline = fmt.Sprintf("the servers of %s hold another zone called %s, and answer from it", parent, s.Name)
		check.Fix = "remove that zone from them, and " + s.delegationFix(parent, "set the NS set to")
	case len(foreignHosts) < len(first.Hosts):
		headline = fmt.Sprintf("the NS set in %s is partly old: it also names %s", parent, listOf(dnswalk.Names(foreignHosts)))
		check.Fix += "\nif those are a second provider's that has the same records, add them to the zone's own NS set instead"
	case slices.ContainsFunc(foreignHosts, s.answersForZone):
		headline = fmt.Sprintf("%s points at another zone called %s", parent, s.Name)
	case !slices.ContainsFunc(foreignHosts, s.hasAddress):
		headline = fmt.Sprintf("%s points at name servers that do not resolve", parent)
	default:
		headline = fmt.Sprintf("%s points at other servers, which do not serve %s", parent, s.Name)
	}
	expected := listOf(s.Servers)
	if len(s.Servers) == 0 {
		expected = "an NS set for " + s.Name
	}
	check.Message = contrast(headline, expected, s.seenAt(ends)...)
	return check
}

func (s *survey) foreignHosts(end dnswalk.Step) []dnswalk.Host {
	return lists.Filter(end.Hosts, func(host dnswalk.Host) bool { return s.matchOfHost(host) == foreign })
}

// hostAddresses returns where a resolver may look for a host: at its glue, or at what its name resolves to.
func (s *survey) hostAddresses(host dnswalk.Host) []netip.Addr {
	return dnswalk.Union(host.Glue, s.hosts[host.Name].Addresses)
}

func (s *survey) hasAddress(host dnswalk.Host) bool { return len(s.hostAddresses(host)) > 0 }

func (s *survey) answersForZone(host dnswalk.Host) bool {
	return slices.ContainsFunc(s.hostAddresses(host), s.works)
}

func (s *survey) hostMisleads(host dnswalk.Host) bool {
	return slices.ContainsFunc(s.hostAddresses(host), s.misleads)
}

func (s *survey) undelegated(denial dnswalk.Step) (headline, fix string) {
	parent, path := dnswalk.Display(denial.Parent), dnsname.PathBelow(s.Name, denial.Parent)
	top := path[len(path)-1]
	headline = fmt.Sprintf("%s has no delegation for %s", parent, s.Name)
	fix = s.delegationFix(parent, "add")
	switch registered := registeredDomain(s.Name); {
	case registered != s.Name && len(registered) > len(denial.Parent) && denial.Parent != "":
		headline = fmt.Sprintf("the chain breaks above %s: %s has no delegation for %s", s.Name, parent, registered)
		fix = fmt.Sprintf("register %s, or set its name servers at its registrar; then, %s", registered,
			s.delegationFix(registered, "add"))
	case registered != s.Name && top != s.Name:
		headline += ", nor for " + top + " above it"
		fix += fmt.Sprintf("\nif %s is a zone of its own, delegate that from %s instead, and put these in it", top, parent)
	}
	switch {
	case s.inTheWay.dname != "":
		headline += "; its DNAME at " + s.inTheWay.dname + " sends the zone's names elsewhere"
		fix = s.delegationFix(parent, "remove the DNAME at "+s.inTheWay.dname+", and add")
	case s.inTheWay.wildcard:
		headline += "; a wildcard there answers for its names, which hides this"
	case s.inTheWay.cname:
		headline += "; it has a CNAME there"
		fix = s.delegationFix(parent, "replace the CNAME at "+s.Name+" with")
	}
	return headline, fix
}

// seenAt has a line for each different thing that the parent's servers say.
func (s *survey) seenAt(ends []dnswalk.Step) []string {
	var order []string
	servers := map[string][]string{}
	for _, end := range ends {
		said := listOf(dnswalk.Names(end.Hosts))
		switch end.Outcome {
		case dnswalk.Denies:
			said = "no NS set"
		case dnswalk.Serves:
			said = "its own copy of the zone, with " + said
		}
		if servers[said] == nil {
			order = append(order, said)
		}
		servers[said] = append(servers[said], end.Host+" "+end.Addr.String())
	}
	for i, said := range order {
		order[i] = fmt.Sprintf("%s  (at %s)", said, listOf(servers[said]))
	}
	return order
}

// fragility looks for what is weak in a delegation that works.
func (s *survey) fragility(broken []dnswalk.Step) Check {
	ends := s.ends()
	parent := dnswalk.Display(ends[0].Parent)
	var notes, fixes []string
	if s.assumed && !s.FromDNS {
		notes = append(notes, "the provider names no servers, so dnsctl cannot tell whether "+listOf(s.Servers)+" serve this zone")
		fixes = append(fixes, unknownServersFix)
	}
	if failed := s.failedParentServers(ends, broken); len(failed) > 0 {
		notes = append(notes, "some servers on the way to "+s.Name+" are not usable, so lookups may be slow")
		notes = append(notes, failures(failed)...)
		fixes = append(fixes, "bring them up, or take them out of their zone's NS set")
	}
	if end := lists.Find(ends, s.servesACopy); end != nil {
		notes = append(notes, fmt.Sprintf("%s answers from a copy of %s, which is current now", end.Server(), s.Name))
		fixes = append(fixes, "see that it follows the zone's changes, or remove the copy")
	}
	for _, end := range ends {
		if gap := s.gapInNSSet(parent, end); gap != "" {
			notes = append(notes, gap)
			fixes = append(fixes, s.gapFix(parent, end))
			break
		}
	}
	if len(notes) == 0 {
		return Check{Status: Pass}
	}
	return Check{Status: Warn, Message: strings.Join(notes, "\n"), Fix: strings.Join(fixes, "\n")}
}

// gapFix must not send resolvers to a hidden primary in the place of the servers that work.
func (s *survey) gapFix(parent string, end dnswalk.Step) string {
	if len(s.workingAddresses()) == 0 && len(s.reachedAddresses()) > 0 {
		return "inside " + s.Name + ", set the NS set to " + listOf(dnswalk.Names(end.Hosts))
	}
	return s.delegationFix(parent, "set the NS set to")
}

// servesACopy reports whether a server of the parent answers for the zone without being one of the provider's.
func (s *survey) servesACopy(end dnswalk.Step) bool {
	return end.Outcome == dnswalk.Serves && s.matchOfAddresses([]netip.Addr{end.Addr}) != ours
}

// gapInNSSet says what a server of the parent lacks of the zone's NS set, or returns "".
func (s *survey) gapInNSSet(parent string, end dnswalk.Step) string {
	if left := s.leftOut(end); len(left) > 0 {
		return fmt.Sprintf("%s leaves out %s, at %s", parent, listOf(left), end.Server())
	}
	if extra := s.foreignHosts(end); len(extra) > 0 && end.Outcome == dnswalk.Delegates {
		what := "does not serve " + s.Name + "; whoever comes to run it could answer for the zone"
		if s.answersForZone(extra[0]) {
			what = "has a copy of " + s.Name + " that is current now"
		}
		return fmt.Sprintf("%s also names %s, which %s (at %s)", parent, extra[0].Name, what, end.Server())
	}
	if end.Outcome == dnswalk.Serves && s.parentLacksName(end) {
		return fmt.Sprintf("%s has no NS set for %s, which works only while %s serves both", parent, s.Name, end.Server())
	}
	return ""
}

func (s *survey) failedParentServers(ends, broken []dnswalk.Step) []dnswalk.Step {
	levels := map[string]bool{}
	// The root and the registries further up have servers to spare, and are not the user's to mend.
	for _, step := range s.referrals() {
		levels[step.Level] = step.Level != "" && !isRegistry(step.Level)
	}
	for _, step := range slices.Concat(ends, broken) {
		levels[step.Level] = true
	}
	// One server may have the parent and the zone above it.
	levels[ends[0].Parent] = true
	return lists.Filter(s.steps, func(step dnswalk.Step) bool {
		return levels[step.Level] && step.Outcome == dnswalk.Failed && !s.lacksFamily(step.Addr, step.Err)
	})
}

// leftOut returns the provider's servers that a referral has under no name.
func (s *survey) leftOut(end dnswalk.Step) []string {
	if end.Outcome != dnswalk.Delegates {
		return nil
	}
	return lists.Filter(s.Servers, func(server string) bool {
		return !slices.ContainsFunc(end.Hosts, func(host dnswalk.Host) bool { return s.leadsTo(host, server) })
	})
}

// leadsTo reports whether a host of a referral is this server, by its name or by one of its addresses.
func (s *survey) leadsTo(host dnswalk.Host, server string) bool {
	isServers := func(addr netip.Addr) bool { return slices.Contains(s.hosts[server].Addresses, addr) }
	return host.Name == server || slices.ContainsFunc(s.hostAddresses(host), isServers)
}
