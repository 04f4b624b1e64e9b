//go:build e2e

package worlds

import (
	"fmt"
	"slices"
	"strings"
)

// The exit codes of a verdict.
const (
	exitOK      = 0
	exitUnknown = 1
	exitFailed  = 3
)

// judgeValidate holds validate to the way to the zone. What the names in it hold is for status to judge.
func judgeValidate(t *tree, r report) []string {
	soa, failed := t.predict().soa, r.checksWith("fail")
	switch {
	case soa == specAnswer && len(failed) > 0:
		return []string{"false alarm: " + strings.Join(failed, " and ") + " failed"}
	case soa == specAnswer && r.code != exitOK:
		return []string{fmt.Sprintf("exit %d with %v unknown, want 0", r.code, r.checksWith("unknown"))}
	case soa == specAnswer && t.isFragile() && len(r.checksWith("warn")) == 0:
		return []string{"no warning of a lame, silent or bogus server"}
	case soa == specAnswer:
		return nil
	case r.code == exitOK:
		return []string{"false pass"}
	case r.code == exitFailed && len(failed) > 0:
		return nil
	case r.code == exitUnknown && t.isCutOffAboveZone():
		return nil
	default:
		return []string{fmt.Sprintf("exit %d with %v unknown, want a failure", r.code, r.checksWith("unknown"))}
	}
}

// judgeValidateFromDNS allows for what only the provider could tell: which of two copies of the zone is the old one.
// Where resolvers meet both, that has to be said.
func judgeValidateFromDNS(t *tree, r report) []string {
	switch soa := t.predict().soa; {
	case r.code == exitOK && soa == oldAnswer:
		return nil
	case r.code == exitOK && soa == oldAnswer|specAnswer && len(r.checksWith("warn")) > 0:
		return nil
	case r.code == exitUnknown && soa == oldAnswer|timeOut:
		// The old copy passes for the zone, which leaves only silence on the other paths.
		return nil
	}
	return judgeValidate(t, r)
}

// judgeValidateOfName has no spec that gives the cluster a zone of its own. So where no resolver gets that far, it may
// pass the zone at which they all end, if it names that.
func judgeValidateOfName(t *tree, r report) []string {
	if r.code != exitOK || t.predict().soa.has(specAnswer|oldAnswer) {
		return judgeValidateFromDNS(t, r)
	}
	for z := t.clusterZone().parent; z != nil; z = z.parent {
		namesZone := func(c check) bool {
			return strings.Contains(c.Message, "DNS leads to "+strings.TrimSuffix(z.name, ".")+";")
		}
		if slices.ContainsFunc(r.Checks, namesZone) && t.lookUp(z, specAnswer, specAnswer) == specAnswer {
			return nil
		}
	}
	return judgeValidateFromDNS(t, r)
}

// isFragile reports whether a zone on the way to the cluster's names, below the root, has a server to move on from.
func (t *tree) isFragile() bool {
	for z := t.clusterZone(); z.parent != nil; z = z.parent {
		if t.hasDeadServer(z) || t.hasBogusServer(z) {
			return true
		}
	}
	return false
}

// isCutOffAboveZone reports whether silence keeps the zone's own servers from being found. Silence of those servers
// themselves is a failure, since the parent's answer shows that the network works.
func (t *tree) isCutOffAboveZone() bool {
	z := t.clusterZone()
	return t.reach(z.parent).stops.has(timeOut) || z.serversIn != nil && t.reach(z.serversIn).stops.has(timeOut)
}

func judgeStatusOfSpec(t *tree, r report) []string { return judgeStatus(t, r, true) }
func judgeStatusOfName(t *tree, r report) []string { return judgeStatus(t, r, false) }

func judgeStatus(t *tree, r report, hasSpec bool) []string {
	predicted := t.predict()
	var problems, all []string
	for _, name := range []struct {
		label, name string
		outcomes    outcomes
	}{{"api", apiName, predicted.api}, {"api.internal", internalName, predicted.internal}} {
		states := r.states(name.name)
		all = append(all, states...)
		problem := judgeStates(states, allowedStates(name.outcomes, hasSpec))
		if problem != "" {
			problems = append(problems, name.label+" "+problem)
		}
	}
	if len(problems) > 0 {
		// The second name mostly shares the first one's fate.
		return problems[:1]
	}
	switch {
	case !slices.Contains(allowedExits(all), r.code):
		return []string{fmt.Sprintf("exit %d with the states %v", r.code, all)}
	case r.code == exitOK && len(r.Warnings) == 0 && predicted.api.has(targetTimeOut):
		return []string{"no warning of a CNAME target that can't be asked about"}
	case r.code == exitOK && len(r.Warnings) == 0 && predicted.api == specAnswer && t.isFragile():
		return []string{"no warning of a lame, silent or bogus server"}
	default:
		return nil
	}
}

func judgeStates(states, allowed []string) string {
	if len(states) == 0 {
		return "is not reported"
	}
	for _, state := range states {
		if !slices.Contains(allowed, state) {
			return fmt.Sprintf("is %s, want %s", state, strings.Join(allowed, "/"))
		}
	}
	return ""
}

// allowedStates is the guarantee: live if every resolver gets the spec's answer, and not if one can end up without it.
func allowedStates(o outcomes, hasSpec bool) []string {
	if o == specAnswer {
		return []string{"live"}
	}
	states := []string{"missing", "wrong"}
	if o.has(specAnswer) {
		states = append(states, "propagating")
	}
	if o.has(timeOut) {
		states = append(states, "unknown")
	}
	// Two things can't be seen: what a silent server holds for a CNAME's target, and with no spec, that the only
	// answer there is, is an old one.
	if o&^specAnswer == targetTimeOut || o == oldAnswer && !hasSpec {
		states = append(states, "live")
	}
	return states
}

func allowedExits(states []string) []int {
	var codes []int
	for _, state := range states {
		switch state {
		case "live":
		case "unknown":
			codes = append(codes, exitUnknown)
		default:
			codes = append(codes, exitFailed)
		}
	}
	if len(codes) == 0 {
		return []int{exitOK}
	}
	return codes
}
