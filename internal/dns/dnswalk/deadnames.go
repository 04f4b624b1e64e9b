package dnswalk

import (
	"cmp"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds the name servers that a resolver may look up in vain. Each costs it a part of its patience.

// MaxDeadNames is how many of those Unbound bears in one question, whichever zones and CNAMEs they belong to.
const MaxDeadNames = 5

// DeadNames are the name servers on one way that do not resolve.
type DeadNames struct {
	// Counted are those that can make a resolver give up.
	Counted []string
	// besideGlue are those of a last referral that has working glue. Unbound looks them up as well, but does not wait
	// for them, so they matter only if it meets more further on.
	besideGlue []string
}

// Then returns the names of this way and of one that follows it.
func (d DeadNames) Then(next DeadNames) DeadNames {
	met := slices.Concat(d.Counted, d.besideGlue)
	isNew := func(name string) bool { return !slices.Contains(met, name) }
	if !slices.ContainsFunc(next.Counted, isNew) && !slices.ContainsFunc(next.besideGlue, isNew) {
		return DeadNames{lists.SortedSet(slices.Concat(d.Counted, next.Counted)), d.besideGlue}
	}
	return DeadNames{lists.SortedSet(slices.Concat(met, next.Counted)), next.besideGlue}
}

// MostDeadNames picks among the referrals to one zone, of which a resolver gets only one.
func MostDeadNames(referrals []DeadNames) DeadNames {
	if len(referrals) == 0 {
		return DeadNames{}
	}
	return slices.MaxFunc(referrals, func(a, b DeadNames) int {
		return cmp.Or(len(a.Counted)-len(b.Counted), len(a.besideGlue)-len(b.besideGlue))
	})
}

// DeadNamesOn returns those of the worst of these paths.
func DeadNamesOn(paths []Step) DeadNames {
	var dead DeadNames
	referrals := lists.Filter(paths, func(step Step) bool { return step.Outcome == Refers })
	for _, toOneZone := range lists.GroupBy(referrals, func(step Step) string { return step.Cut }) {
		dead = dead.Then(MostDeadNames(lists.Map(toOneZone, func(step Step) DeadNames { return step.deadNames })))
	}
	return dead
}

// DeadNamesAmong returns those of one referral. Without working glue, the ones that its lookups meet count too.
func DeadNamesAmong(hosts []Host, hasWorkingGlue func(Host) bool, lookUp func(host string) Resolution) DeadNames {
	isDead := func(host Host) bool { return kindOf(lookUp(host.Name).Err) == proven && !hasWorkingGlue(host) }
	dead := Names(lists.Filter(hosts, isDead))
	if slices.ContainsFunc(hosts, hasWorkingGlue) {
		return DeadNames{besideGlue: dead}
	}
	for _, host := range hosts {
		dead = append(dead, DeadNamesOn(lookUp(host.Name).Paths).Counted...)
	}
	return DeadNames{Counted: lists.SortedSet(dead)}
}

func (r results) deadNamesAfter(referral Step) DeadNames {
	hasWorkingGlue := func(host Host) bool { return hasGlue(host) && r.failureAt(referral.Cut, host.Name, host.Glue) == nil }
	lookUp := func(host string) Resolution { return r.lookedUp[visit{level: referral.Cut, host: host}] }
	return DeadNamesAmong(referral.Hosts, hasWorkingGlue, lookUp)
}
