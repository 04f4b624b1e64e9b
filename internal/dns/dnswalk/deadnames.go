package dnswalk

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds the name servers that a resolver may look up in vain. Each costs it a part of its patience.

// MaxDeadNames is how many of those Unbound bears in one question, whichever zones and CNAMEs they belong to.
const MaxDeadNames = 5

// DeadNames returns those of all the referrals on these paths.
func DeadNames(paths []Step) []string {
	return lists.SortedSet(slices.Concat(lists.Map(paths, func(step Step) []string { return step.deadNames })...))
}

// DeadNamesAmong returns those of a referral that has no working glue, with the ones that its lookups meet.
func DeadNamesAmong(hosts []Host, lookUp func(host string) Resolution) []string {
	var dead []string
	for _, host := range hosts {
		resolution := lookUp(host.Name)
		if kindOf(resolution.Err) == proven {
			dead = append(dead, host.Name)
		}
		dead = append(dead, DeadNames(resolution.Paths)...)
	}
	return lists.SortedSet(dead)
}

func (r results) deadNamesAfter(referral Step) []string {
	hasWorkingGlue := func(host Host) bool { return hasGlue(host) && r.failureAt(referral.Cut, host.Name, host.Glue) == nil }
	if slices.ContainsFunc(referral.Hosts, hasWorkingGlue) {
		return nil
	}
	return DeadNamesAmong(referral.Hosts, func(host string) Resolution { return r.lookedUp[visit{level: referral.Cut, host: host}] })
}
