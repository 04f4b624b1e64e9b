package dnscheck

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// deadNames returns the name servers that a resolver may look up in vain before it reaches the zone.
func (s *survey) deadNames() dnswalk.DeadNames {
	hasWorkingGlue := func(host dnswalk.Host) bool { return slices.ContainsFunc(host.Glue, s.works) }
	lookUp := func(host string) dnswalk.Resolution { return s.hosts[host] }
	var delegations []dnswalk.DeadNames
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Delegates {
			delegations = append(delegations, dnswalk.DeadNamesAmong(s.Name, end.Hosts, hasWorkingGlue, lookUp))
		}
	}
	return dnswalk.DeadNamesOn(s.steps).Then(dnswalk.MostDeadNames(delegations))
}

// deadNameFlaws is empty for a zone that no resolver reaches anyway.
func (s *survey) deadNameFlaws() []flaw {
	found := tooManyDead(s.Name, s.deadNames())
	if found == nil || len(s.reachedAddresses()) == 0 {
		return nil
	}
	return []flaw{*found}
}

// TooManyDeadNames returns nil unless a resolver may give up on a name after looking up these name servers.
func TooManyDeadNames(name string, dead dnswalk.DeadNames) *Check {
	found := tooManyDead(name, dead)
	if found == nil {
		return nil
	}
	return &Check{Status: found.verdict, Message: contrast(found.headline, "an address for each name server", found.seen), Fix: found.fix}
}

func tooManyDead(name string, onTheWay dnswalk.DeadNames) *flaw {
	dead := onTheWay.TooMany()
	if dead == nil {
		return nil
	}
	const why = "; a resolver bears five vain lookups, and may make several for one name"
	return &flaw{
		verdict: Fail,
		headline: fmt.Sprintf("%d name servers on the way to %s do not resolve, and resolvers may give up before they find one that does",
			len(dead), name),
		seen: "no address for " + listOf(dead) + why,
		fix:  deadNamesFix(onTheWay.Listings(dead)),
	}
}

func deadNamesFix(listings []dnswalk.Listing) string {
	lines := []string{"take these out of the NS set of each zone, and out of its delegation:"}
	for _, ofZone := range lists.GroupBy(listings, func(listing dnswalk.Listing) string { return listing.Zone }) {
		hosts := lists.Map(ofZone, func(listing dnswalk.Listing) string { return listing.Host })
		lines = append(lines, ofZone[0].Zone+": "+strings.Join(hosts, ", "))
	}
	return strings.Join(lines, "\n")
}
