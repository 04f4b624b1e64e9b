//go:build e2e

package surprise

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// verdict has the faults of one command, and the reasons for which other answers were allowed to change.
type verdict struct {
	faults  []string
	reasons []situation
}

func (v verdict) String() string {
	const shown = 12
	faults := lists.SortedSet(v.faults)
	return fmt.Sprintf("%s\n%d in all", strings.Join(faults[:min(len(faults), shown)], "\n"), len(faults))
}

// judge holds a command's plan against the answers. Where data changes, the plan must account both for what
// went and for what came: a new record at a name does not excuse the loss of a wildcard's answer there.
// done is what the command itself printed. It only narrows the plan down to what was carried out.
func judge(planned, done report, before, after answers, isPlain bool) verdict {
	r := planned
	r.Changes = lists.Filter(done.Changes, func(c change) bool { return c.Applied && slices.ContainsFunc(planned.Changes, c.isAsPlanned) })
	past, present := side{r, before, false, isPlain}, side{r, after, true, isPlain}
	asked := maps.Clone(before)
	maps.Copy(asked, after)

	var v verdict
	var changed []string
	for q := range asked {
		if before[q].equal(after[q]) {
			continue
		}
		changed = append(changed, q.name)
		reasons := []situation{past.explain(q), present.explain(q)}
		if before[q].isDenial() && after[q].isDenial() {
			reasons = []situation{r.explainOtherDenial(q.name)}
		}
		if slices.Contains(reasons, unexplained) {
			v.faults = append(v.faults, fmt.Sprintf("SURPRISE %s %s at %s: was %s, is %s", q.name, q.kind, q.at, before[q], after[q]))
		}
		v.reasons = append(v.reasons, reasons...)
	}

	for _, c := range r.Changes {
		if c.After != nil && !c.Delegation && !after.have(c.After) {
			v.faults = append(v.faults, fmt.Sprintf("UNSERVED %s %s was written, and is not the answer", c.Name, c.Type))
		}
	}
	for _, e := range done.Effects {
		wasWritten := slices.ContainsFunc(r.Changes, func(c change) bool { return c.Cluster == e.Cluster })
		// A wildcard further down may take over with the same data. Only the name itself then shows the change.
		isTakenOver := slices.Contains(changed, e.Name) && after.haveDataAt("*."+e.Name)
		if isPlain && wasWritten && e.Kind != "uncovered" && !slices.Contains(changed, unused+"."+e.Name) && !isTakenOver {
			v.faults = append(v.faults, fmt.Sprintf("FALSE WARNING %s %s, and the names below it answer as before", e.Kind, e.Name))
		}
	}
	return v
}

// have reports whether a set is the answer for its name at some address.
func (all answers) have(set *dnsprovider.RecordSet) bool {
	for q, a := range all {
		if q.name == set.Name && a.is(set) {
			return true
		}
	}
	return false
}

func (all answers) haveDataAt(name string) bool {
	for q, a := range all {
		if q.name == name && a.status == data {
			return true
		}
	}
	return false
}

// side is the answers before a command or those after it.
type side struct {
	report
	answers          answers
	isAfter, isPlain bool
}

// either returns what holds before, or what holds after.
func either[T any](s side, before, after T) T {
	if s.isAfter {
		return after
	}
	return before
}

// explain says why an answer may be given on this side only.
func (s side) explain(q question) situation {
	switch a := s.answers[q]; {
	case a.isDenial():
		return denied
	case a.status == data:
		return s.explainData(q, a)
	case a.status == referral:
		return s.explainReferral(q.name, a)
	case a.status == unserved && s.isInZoneThatComesOrGoes(q.name):
		return shownZone
	case a.status == failure && slices.ContainsFunc(s.Changes, func(c change) bool { return s.failsAround(c, q) }):
		return shownZone
	case a.status == failure && a.isDelegated && s.hasShownDelegation(q.name):
		// It leads to a port where a block of the user's own fails. Data on the other side still needs a reason.
		return shownDelegation
	}
	return unexplained
}

// hasShownDelegation reports whether the plan shows an NS set over the name that exists on this side.
func (s side) hasShownDelegation(name string) bool {
	return slices.ContainsFunc(s.Changes, func(c change) bool {
		return c.Type == "NS" && either(s, c.Before, c.After) != nil && dnsname.Within(name, c.Name)
	})
}

// lacksZone reports whether the change is about a zone that does not exist on this side.
func (s side) lacksZone(c change) bool { return c.Action == either(s, "create-zone", "delete-zone") }

// failsAround reports whether the name's zone is absent, and the block above has no answer beside it either.
func (s side) failsAround(c change, q question) bool {
	beside := question{q.at, unused + "." + dnsname.Parent(c.Name), q.kind}
	return s.lacksZone(c) && dnsname.Within(q.name, c.Name) && s.answers[beside].status == failure
}

func (s side) explainReferral(name string, a answer) situation {
	cut := a.set
	for _, c := range s.Changes {
		set := either(s, c.Before, c.After)
		isToOwnServers := slices.Contains(cut.Values, hoster) || slices.Contains(cut.Values, nameServerIn(c.Name))
		switch {
		case !dnsname.Within(name, c.Name):
		case c.Type == "NS" && set != nil && (a.isDelegated || cut.Name == c.Name && slices.Equal(cut.Values, set.Values)):
			return shownDelegation
		case s.lacksZone(c) && cut.Name == c.Name && isToOwnServers:
			return shownZone
		}
	}
	for _, e := range s.Effects {
		// A delegation inside the zone is one of the records that a file loses.
		isFromFile := (e.Source == "file" || e.Source == "auto") && dnsname.Within(dnsname.Parent(cut.Name), e.Name)
		switch {
		case !dnsname.Within(name, e.Name):
		case e.Kind == "uncovered" && s.isAfter:
			return warnedOfUncovering
		case e.Kind == either(s, "source-stops", "source-resumes") && (e.Source == cut.Name || isFromFile):
			return warnedOfReferral
		}
	}
	return unexplained
}

func (s side) explainData(q question, a answer) situation {
	for _, c := range s.Changes {
		if reason := s.explainByChange(c, q.name, a); reason != unexplained {
			return reason
		}
	}
	for _, e := range s.Effects {
		// A wildcard's own name gets its data, which shows that the warning names the right one.
		isFromSource := a.is(s.answers[question{q.at, e.Source, q.kind}].set)
		switch {
		case !dnsname.Within(q.name, e.Name):
		case e.Kind == either(s, "wildcard-stops", "wildcard-resumes") && isFromSource:
			return either(s, warnedOfStop, warnedOfResumption)
		case e.Kind == "uncovered" && s.isAfter:
			return warnedOfUncovering
		case e.Kind == either(s, "source-stops", "source-resumes") && s.mayComeFrom(e.Source, q):
			return either(s, warnedOfTakeover, warnedOfReturn)
		}
	}
	// Unlike RFC 4592, CoreDNS lets a wildcard answer for a name that has only names below it.
	isShown := slices.ContainsFunc(s.Changes, func(c change) bool { return c.Name == q.name })
	if !s.isPlain && isShown && a.is(s.answers[question{q.at, "*." + dnsname.Parent(q.name), q.kind}].set) {
		return shownOverWildcard
	}
	return unexplained
}

// mayComeFrom reports whether an answer fits the source that a warning names. A wildcard, a DNAME and the forwarder
// can be told by their data.
func (s side) mayComeFrom(source string, q question) bool {
	a := s.answers[q]
	switch {
	case dnsname.IsWildcard(source):
		return a.is(s.answers[question{q.at, source, q.kind}].set)
	case dnsname.Within(source, top):
		return a.set.Values[0] == strings.TrimSuffix(q.name, source)+redirection
	}
	return (source == "forward") == (a.set.Values[0] == forwarded)
}

func (s side) explainByChange(c change, name string, a answer) situation {
	set := either(s, c.Before, c.After)
	isWithin := dnsname.Within(name, c.Name)
	switch {
	case c.Name == name && a.is(set):
		return shownRecord
	case dnsname.IsWildcard(c.Name) && isUnderWildcard(name, c.Name) && a.is(set):
		return either(s, shownOldWildcard, shownNewWildcard)
	case c.Type == "NS" && set != nil && isWithin && a.isDelegated:
		return shownDelegation
	case c.Type == "NS" && isWithin && a.isInventory():
		// A cluster that moves to its own zone has an inventory in each, and no client reads them.
		return shownDelegation
	case c.Action == either(s, "delete-zone", "create-zone") && name == nameServerIn(c.Name):
		return shownZone
	}
	return unexplained
}

// explainOtherDenial says why NXDOMAIN may have become NODATA, or the reverse.
func (r report) explainOtherDenial(name string) situation {
	isAbove := func(c change) bool { return dnsname.Within(c.Name, name) }
	isMatched := func(c change) bool { return dnsname.IsWildcard(c.Name) && isUnderWildcard(name, c.Name) }
	isWarnedOf := func(e effect) bool { return dnsname.Within(name, e.Name) }
	switch {
	case slices.ContainsFunc(r.Changes, isAbove):
		return emptyNonTerminal
	case slices.ContainsFunc(r.Changes, isMatched), slices.ContainsFunc(r.Effects, isWarnedOf), r.isInZoneThatComesOrGoes(name):
		return denied
	}
	return unexplained
}

// isInZoneThatComesOrGoes also counts a zone whose delegation does.
func (r report) isInZoneThatComesOrGoes(name string) bool {
	return slices.ContainsFunc(r.Changes, func(c change) bool {
		return (c.Action == "create-zone" || c.Action == "delete-zone" || c.Type == "NS") && dnsname.Within(name, c.Name)
	})
}

func isUnderWildcard(name, wildcard string) bool {
	return dnsname.Within(dnsname.Parent(name), dnsname.Parent(wildcard))
}
