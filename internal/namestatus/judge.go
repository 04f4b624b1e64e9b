package namestatus

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// evidence is a query and what the servers said to it.
type evidence struct {
	Query
	answers []answer
	// wildcard is set when the answers came from a wildcard above the cluster's name.
	wildcard bool
}

// judgeAll returns the states of one cluster's names, each name and type once. brokenChain, if not
// empty, says why resolvers do not reach the zone.
func judgeAll(names []evidence, goal Goal, brokenChain string) []Result {
	results := make([]Result, len(names))
	hasAddress := map[string]bool{}
	for i, e := range names {
		results[i] = e.judge(goal)
		if results[i].State != Missing && e.isAddressOrCNAME() {
			hasAddress[e.Name] = true
		}
	}

	var reported []Result
	seen := map[rrset.Key]bool{}
	for i, e := range names {
		result := results[i]
		key := rrset.Key{Name: result.Name, Type: result.Type}
		if seen[key] || e.isNeedless(result.State, hasAddress[e.Name]) {
			continue
		}
		seen[key] = true
		why := cmp.Or(e.Unreachable, brokenChain)
		if why != "" && goal == Resolves && (result.State == Live || result.State == Unasked) {
			result.State = Missing
			result.Message = "does not resolve: " + why
			result.Fix = "dnsctl validate prints the fix"
		}
		reported = append(reported, result)
	}
	return reported
}

// isNeedless reports whether the cluster can do without the set: the other family of a name that has
// an address, or a default name that is not in use.
func (e evidence) isNeedless(state State, nameHasAddress bool) bool {
	otherFamily := state == Missing && e.isAddressOrCNAME() && e.Want == nil && nameHasAddress
	unusedGuess := e.Optional && (state == Missing || state == Unasked)
	return otherFamily || unusedGuess
}

func (e evidence) judge(goal Goal) Result {
	current := e.current()
	result := Result{Name: e.Name, Type: e.Type, Expected: e.expected(), Servers: e.describeAnswers()}
	if e.Want == nil && current != nil {
		result.Type = current.Type
	}
	result.State, result.Message, result.Fix = e.state(current, goal)
	return result
}

// state gives the first thing that stands between the name and the goal.
func (e evidence) state(current *dnsprovider.RecordSet, goal Goal) (state State, message, fix string) {
	var behind, unasked []string
	for _, a := range e.answers {
		if a.err != nil {
			unasked = append(unasked, fmt.Sprint(a.label(), " ", a.err))
		} else if !e.serves(a, current) {
			behind = append(behind, a.label()+" has "+data(a.set))
		}
	}
	nobodyAnswered := len(unasked) > 0 && len(unasked) == len(e.answers)
	mustResolve := goal == Resolves

	switch {
	case goal == CaughtUp && current == nil && e.Deleted == nil:
		return Live, "", ""
	case !e.HasStore && nobodyAnswered:
		return Unasked, strings.Join(unasked, "; "), ""
	case mustResolve && current == nil:
		return Missing, e.whyMissing(), e.Writer.advice("creates")
	case mustResolve && isReal(current) && e.Want != nil && !sameData(current, e.Want):
		return Wrong, fmt.Sprintf("holds %s, and the spec wants %s", rrset.Describe(current), e.Want.Data()), e.Writer.advice("mends")
	case len(behind) > 0:
		message = fmt.Sprintf("should be %s, but %s", data(current), strings.Join(behind, "; "))
		return Propagating, message, "give it time with --wait; if it lasts, see that those servers load the zone"
	case mustResolve && !isReal(current):
		return Placeholder, "still holds the placeholder " + current.Data(), e.Writer.advice("replaces")
	case len(unasked) > 0:
		return Unasked, strings.Join(unasked, "; "), ""
	case mustResolve && e.TargetErr != nil:
		return Unasked, "its target is not known: " + e.TargetErr.Error(), ""
	}
	return Live, data(current), ""
}

// current is what the name holds: the provider's set, or else the furthest that any server has come.
func (e evidence) current() *dnsprovider.RecordSet {
	if e.HasStore {
		return e.Stored
	}
	var best *dnsprovider.RecordSet
	for _, a := range e.answers {
		if a.set != nil && (best == nil || sameData(a.set, e.Want) || isReal(a.set) && !isReal(best)) {
			best = a.set
		}
	}
	return best
}

// serves reports whether an answer shows that the server has the current set.
func (e evidence) serves(a answer, current *dnsprovider.RecordSet) bool {
	switch {
	case current == nil:
		// A wildcard may answer now, so only the deleted values count as old.
		return e.Deleted == nil || !sameData(a.set, e.Deleted)
	case current.Alias != nil && current.Type == "AAAA" && a.set == nil:
		// The load balancer has no IPv6 address.
		return a.nameExists
	case current.Alias != nil || current.Policy != "" || !e.HasStore && e.Want == nil && isReal(current):
		// These answers change from one question to the next.
		return isReal(a.set) && a.set.Type == current.Type
	}
	return sameData(a.set, current)
}

func (e evidence) expected() []string {
	switch {
	case e.Want == nil:
		return []string{}
	case e.Want.Alias != nil:
		return []string{e.Want.Data()}
	}
	return append([]string{}, e.Want.Values...)
}

func (e evidence) describeAnswers() []Answer {
	answers := make([]Answer, len(e.answers))
	for i, a := range e.answers {
		answers[i] = Answer{Server: a.name, Values: []string{}}
		if a.address.IsValid() {
			answers[i].Address = a.address.String()
		}
		if a.err != nil {
			answers[i].Error = a.err.Error()
		}
		if a.set != nil {
			answers[i].Values = a.set.Values
		}
	}
	return answers
}

func (e evidence) whyMissing() string {
	if e.wildcard || slices.ContainsFunc(e.answers, answer.hasSet) {
		return "does not exist; the answer that lookups get is a wildcard's, or an old one"
	}
	return "does not exist"
}

// sameData compares what two sets answer. TTLs count down in caches and are left out.
func sameData(a, b *dnsprovider.RecordSet) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.Alias != nil || b.Alias != nil:
		return a.Alias != nil && b.Alias != nil && a.Type == b.Type && a.Alias.Host() == b.Alias.Host()
	}
	return a.Type == b.Type && a.Policy == b.Policy && slices.Equal(a.Values, b.Values)
}

func isReal(set *dnsprovider.RecordSet) bool { return set != nil && !precreate.IsPlaceholder(set) }

func data(set *dnsprovider.RecordSet) string {
	if set == nil {
		return "nothing"
	}
	return set.Data()
}
