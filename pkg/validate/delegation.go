package validate

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
)

// kinOfEnd says where a server of the parent sends resolvers.
func (s *survey) kinOfEnd(end dnswalk.Step) kinship {
	switch end.Outcome {
	case dnswalk.Denies:
		return foreign
	case dnswalk.Serves:
		if s.isReplica(end.Addr) {
			return ours
		}
		return s.kinOfAddresses([]netip.Addr{end.Addr})
	}
	kin := ours
	for _, host := range end.Hosts {
		kin = max(kin, s.kinOfHost(host))
	}
	return kin
}

func (s *survey) endsOfKin(kin kinship) []dnswalk.Step {
	return slices.DeleteFunc(s.ends(), func(end dnswalk.Step) bool { return s.kinOfEnd(end) != kin })
}

func (s *survey) isDelegated() bool {
	verdict := s.delegation().Status
	return verdict == Pass || verdict == Warn
}

func (s *survey) delegation() Check {
	broken, certain := s.brokenLevel()
	switch wrong := s.endsOfKin(foreign); {
	case len(wrong) > 0:
		return s.misdirected(wrong)
	case certain:
		return s.brokenChain(broken, Fail)
	case len(s.ends()) == 0 && broken != nil:
		return s.brokenChain(broken, Unknown)
	case len(s.ends()) == 0 || len(s.endsOfKin(uncertain)) > 0:
		return Check{Status: Unknown, Fix: "try again, or from a network that lets DNS through", Message: contrast(
			"the parent names other servers, and their addresses could not be compared with this zone's", listOf(s.servers), s.seenAt(s.ends())...)}
	}
	return s.fragility(broken)
}

// brokenLevel returns the steps at a zone on the way none of whose servers is usable, and whether
// each of them showed that, rather than staying silent.
func (s *survey) brokenLevel() (broken []dnswalk.Step, certain bool) {
	levels := map[string][]dnswalk.Step{}
	for _, step := range s.steps {
		levels[step.Level] = append(levels[step.Level], step)
	}
	for _, referral := range s.steps {
		if referral.Outcome != dnswalk.Refers {
			continue
		}
		names := dnswalk.Names(referral.Hosts)
		tried := slices.DeleteFunc(slices.Clone(levels[referral.Cut]), func(step dnswalk.Step) bool { return !slices.Contains(names, step.Host) })
		if len(tried) == 0 || slices.ContainsFunc(tried, func(step dnswalk.Step) bool { return step.Outcome != dnswalk.Failed }) {
			continue
		}
		broken = tried
		asked := slices.DeleteFunc(slices.Clone(tried), func(step dnswalk.Step) bool { return s.lacksIPv6(step.Addr, step.Err) })
		if len(asked) > 0 && !slices.ContainsFunc(asked, func(step dnswalk.Step) bool { return dnswalk.Unasked(step.Err) }) {
			return asked, true
		}
	}
	return broken, false
}

func failures(steps []dnswalk.Step) []string {
	lines := make([]string, len(steps))
	for i, step := range steps {
		lines[i] = fmt.Sprintf("%s %v", step.Server(), step.Err)
	}
	return slices.Compact(lines)
}

func (s *survey) brokenChain(broken []dnswalk.Step, verdict Verdict) Check {
	level := broken[0].Level
	headline := fmt.Sprintf("the chain breaks above %s: no server of %s serves it", s.name, level)
	if verdict == Unknown {
		headline = fmt.Sprintf("no server of %s could be asked", level)
	}
	return Check{
		Status:  verdict,
		Message: contrast(headline, "a referral to "+s.name+" from the servers of "+level, failures(broken)...),
		Fix:     fmt.Sprintf("bring up the servers of %s, or mend its NS set in the zone above it (for a registered domain, at the registrar)", level),
	}
}

func (s *survey) misdirected(wrong []dnswalk.Step) Check {
	first, ends := wrong[0], s.ends()
	parent := dnswalk.Display(first.Parent)
	check := Check{Status: Fail, Fix: s.delegationFix("in " + parent + ", replace the NS set with")}
	var headline string
	switch strangers := s.strangers(first); {
	case len(wrong) < len(ends):
		headline = fmt.Sprintf("the servers of %s disagree about %s", parent, s.name)
		check.Fix = "wait for them to catch up, or mend the zone transfer to " + first.Server() + "; " + s.delegationFix("each must have")
	case first.Outcome == dnswalk.Denies:
		headline, check.Fix = s.undelegated(first)
	case first.Outcome == dnswalk.Serves:
		headline = fmt.Sprintf("the servers of %s hold another zone called %s, and answer from it", parent, s.name)
		check.Fix = s.delegationFix("remove that zone from them, and in " + parent + " set the NS set to")
	case len(strangers) < len(first.Hosts):
		headline = fmt.Sprintf("the NS set in %s is partly old: it also names %s", parent, listOf(dnswalk.Names(strangers)))
	case slices.ContainsFunc(strangers, s.answersForZone):
		headline = fmt.Sprintf("%s points at another zone called %s", parent, s.name)
	case !slices.ContainsFunc(strangers, func(host dnswalk.Host) bool { return len(host.Glue)+len(s.hosts[host.Name].Addresses) > 0 }):
		headline = fmt.Sprintf("%s points at name servers that do not resolve", parent)
	default:
		headline = fmt.Sprintf("%s points at other servers, which do not serve %s", parent, s.name)
	}
	check.Message = contrast(headline, listOf(s.servers), s.seenAt(ends)...)
	return check
}

func (s *survey) strangers(end dnswalk.Step) []dnswalk.Host {
	return slices.DeleteFunc(slices.Clone(end.Hosts), func(host dnswalk.Host) bool { return s.kinOfHost(host) != foreign })
}

func (s *survey) answersForZone(host dnswalk.Host) bool {
	return slices.ContainsFunc(dnswalk.Union(host.Glue, s.hosts[host.Name].Addresses), s.works)
}

func (s *survey) undelegated(denial dnswalk.Step) (headline, fix string) {
	parent, path := dnswalk.Display(denial.Parent), dnsname.PathBelow(s.name, denial.Parent)
	top := path[len(path)-1]
	headline, fix = fmt.Sprintf("%s has no delegation for %s", parent, s.name), s.delegationFix("in "+parent+", add")
	switch {
	case top != s.name && !strings.Contains(denial.Parent, "."):
		headline = fmt.Sprintf("the chain breaks above %s: %s has no delegation for %s", s.name, parent, top)
		fix = s.delegationFix(fmt.Sprintf("register %s, or set its name servers at the registrar; then, in its zone, add", top))
	case top != s.name:
		headline += ", nor for " + top + " above it"
		fix += fmt.Sprintf("\nif %s is a zone of its own, delegate that from %s instead, and put these in it", top, parent)
	}
	if s.aliased {
		headline, fix = headline+"; it has a CNAME there", s.delegationFix("in "+parent+", replace the CNAME at "+s.name+" with")
	}
	if s.wildcard {
		headline += "; a wildcard there answers for its names, which hides this"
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

// delegationFix gives the records that the parent needs, glue included.
func (z providedZone) delegationFix(lead string) string {
	if len(z.servers) == 0 {
		return "name the zone's servers in spec.zone.nameServers, or set spec.zone.private: true if it is not for the Internet"
	}
	lines := []string{lead}
	for _, server := range z.servers {
		lines = append(lines, fmt.Sprintf("  %s. 300 IN NS %s.", z.name, server))
	}
	for _, server := range z.servers {
		for _, addr := range z.addresses[server] {
			if dnsname.Within(server, z.name) {
				lines = append(lines, fmt.Sprintf("  %s. 300 IN %s %s", server, rdata.AddressType(addr), addr))
			}
		}
	}
	return strings.Join(lines, "\n") + "\nor let dnsctl do it: apply --delegate=URL, with the URL of the parent's provider"
}

// fragility looks for what is weak in a delegation that works.
func (s *survey) fragility(broken []dnswalk.Step) Check {
	ends := s.ends()
	parent := dnswalk.Display(ends[0].Parent)
	var notes, fixes []string
	if s.assumed {
		notes = append(notes, "the provider names no servers, so dnsctl cannot tell whether "+listOf(s.servers)+" serve this zone")
		fixes = append(fixes, providedZone{}.delegationFix(""))
	}
	if failed := s.failedParentServers(ends, broken); len(failed) > 0 {
		notes = append(notes, "some servers on the way to "+s.name+" are not usable, so lookups may be slow")
		notes, fixes = append(notes, failures(failed)...), append(fixes, "bring them up, or take them out of their zone's NS set")
	}
	if i := slices.IndexFunc(ends, func(end dnswalk.Step) bool {
		return end.Outcome == dnswalk.Serves && s.kinOfAddresses([]netip.Addr{end.Addr}) != ours
	}); i >= 0 {
		notes = append(notes, fmt.Sprintf("%s answers from a copy of %s, which is current now", ends[i].Server(), s.name))
		fixes = append(fixes, "see that it follows the zone's changes, or remove the copy")
	}
	for _, end := range ends {
		if left := s.leftOut(end); len(left) > 0 {
			notes = append(notes, fmt.Sprintf("%s leaves out %s, at %s", parent, listOf(left), end.Server()))
		} else if end.Outcome == dnswalk.Serves && s.parentLacksName(end) {
			notes = append(notes, fmt.Sprintf("%s has no NS set for %s, which works only while %s serves both", parent, s.name, end.Server()))
		} else {
			continue
		}
		fixes = append(fixes, s.delegationFix("in "+parent+", set the NS set to"))
		break
	}
	if len(notes) == 0 {
		return Check{Status: Pass}
	}
	return Check{Status: Warn, Message: strings.Join(notes, "\n"), Fix: strings.Join(fixes, "\n")}
}

func (s *survey) failedParentServers(ends, broken []dnswalk.Step) []dnswalk.Step {
	return slices.DeleteFunc(slices.Clone(s.steps), func(step dnswalk.Step) bool {
		near := slices.ContainsFunc(slices.Concat(ends, broken), func(end dnswalk.Step) bool { return end.Level == step.Level })
		return !near || step.Outcome != dnswalk.Failed || s.lacksIPv6(step.Addr, step.Err)
	})
}

// leftOut returns the provider's servers that a referral has under no name.
func (s *survey) leftOut(end dnswalk.Step) []string {
	return slices.DeleteFunc(slices.Clone(s.servers), func(server string) bool {
		return end.Outcome != dnswalk.Delegates || slices.ContainsFunc(end.Hosts, func(host dnswalk.Host) bool {
			return host.Name == server || slices.ContainsFunc(dnswalk.Union(host.Glue, s.hosts[host.Name].Addresses), func(addr netip.Addr) bool {
				return slices.Contains(s.hosts[server].Addresses, addr)
			})
		})
	})
}
