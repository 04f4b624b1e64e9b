package namestatus

import (
	"cmp"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
)

// This file turns the states of single names into the rows of a cluster.

// judgeAll returns the states of one cluster's names, each name and type once.
func judgeAll(names []evidence, opts Options) []Result {
	results := make([]Result, len(names))
	// addressOf has a result, for each name that has an address of either family.
	addressOf := map[string]*Result{}
	for i, e := range names {
		results[i] = e.judge(opts.Goal)
		if results[i].State != Missing && e.isAddressOrCNAME() && !e.isInert() && e.current() != nil {
			addressOf[e.Name] = &results[i]
		}
	}

	var reported []Result
	seen := map[rrset.Key]bool{}
	for i, e := range names {
		result := results[i]
		key := rrset.Key{Name: result.Name, Type: result.Type}
		if seen[key] || e.isNeedless(result.State, addressOf[e.Name] != nil) {
			continue
		}
		seen[key] = true
		if e.isInert() && result.State == Live {
			result = besideOtherFamily(result, addressOf[e.Name])
		}
		reported = append(reported, e.allowForTheWay(result, opts))
	}
	return reported
}

// isInert reports whether the set is an AAAA alias to a load balancer that has no IPv6 address.
func (e evidence) isInert() bool {
	return e.Stored != nil && e.Stored.Alias != nil && e.Stored.Type == "AAAA" && slices.ContainsFunc(e.answers, answer.isEmpty)
}

// besideOtherFamily judges an inert alias, which is live only if the name has an A record that is.
func besideOtherFamily(result Result, other *Result) Result {
	switch {
	case other == nil:
		result.State, result.Message = Wrong, "is an alias to a load balancer that has no IPv6 address, and the name has no A record"
		result.Fix = "give the load balancer IPv6, or allow IPv4 in spec.api.ipFamilies"
	case other.State == Wrong:
		result.State, result.Message, result.Fix = other.State, other.Message, other.Fix
	}
	return result
}

// allowForTheWay overrules what the zone's own servers say of a name, if resolvers do not get that far.
func (e evidence) allowForTheWay(result Result, opts Options) Result {
	obstacle := cmp.Or(e.Unreachable, e.obstacle, e.rejection)
	if e.Unreachable == nil && e.rejection != nil && e.rejection.Status == dnscheck.Fail && obstacle.Status == dnscheck.Unknown {
		obstacle = e.rejection
	}
	isMeantToBeAbsent := e.HasStore && e.Stored == nil
	hasNearerFault := result.State == Wrong || result.State == Placeholder || result.State == Missing && e.HasStore && !e.isUnanswered()
	switch {
	case obstacle == nil || isMeantToBeAbsent || hasNearerFault:
	case opts.IgnoreChain && obstacle != e.Unreachable:
		result.Warnings = append(result.Warnings, obstacle.Headline())
	case obstacle.Status == dnscheck.Fail:
		result.State, result.Message, result.Fix = Missing, "does not resolve: "+obstacle.Message, obstacle.Fix
	case result.State == Live || result.State == Unasked:
		result.State, result.Message, result.Fix = Unasked, obstacle.Message, obstacle.Fix
	}
	return result
}

// isNeedless reports whether the cluster can do without the set: the other family of a name that has
// an address, or a default name that is not in use.
func (e evidence) isNeedless(state State, nameHasAddress bool) bool {
	otherFamily := state == Missing && e.isAddressOrCNAME() && e.Want == nil && nameHasAddress
	unusedGuess := e.Optional && (state == Missing || state == Unasked)
	return otherFamily || unusedGuess
}
