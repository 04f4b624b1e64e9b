package dnswalk

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds the name servers that a resolver may look up in vain. Each costs it a part of its patience.
// The numbers are Unbound's.

const (
	// maxVainLookups is how many it bears in one question, whichever zones and CNAMEs they belong to.
	maxVainLookups = 5
	// lookupsAtOnce is how many it starts on getting a referral, needed or not. It stops doing so after the first denial.
	lookupsAtOnce = 3
	// lookupsOfChase is how many more it starts while it chases a missing address: the AAAA of a server that has only A glue,
	// say. If that server is named inside its zone, the chase meets the same referral. It goes on after the question has moved on.
	lookupsOfChase = 2
)

// DeadNames are the name servers that do not resolve, for each referral on one way.
type DeadNames []deadInReferral

type deadInReferral struct {
	names []string
	// hasGlue says that a resolver can go on without any lookup.
	hasGlue bool
	// chases counts the servers inside the zone whose glue lacks IPv4 or IPv6.
	chases int
	// listings say where the names stand. That is not the referral, for those that are met on the way to its servers.
	listings []Listing
}

// Listing is a name server in a zone's NS set.
type Listing struct{ Zone, Host string }

// Listings returns the NS records that have these names, from the root down.
func (d DeadNames) Listings(names []string) []Listing {
	var listings []Listing
	for _, referral := range d {
		listings = append(listings, lists.Filter(referral.listings, func(l Listing) bool { return slices.Contains(names, l.Host) })...)
	}
	return eachOnce(listings)
}

func eachOnce(listings []Listing) []Listing {
	alike := lists.GroupBy(listings, func(listing Listing) Listing { return listing })
	return lists.Map(alike, func(same []Listing) Listing { return same[0] })
}

// Then returns the names of this way and of one that follows it.
func (d DeadNames) Then(next DeadNames) DeadNames { return slices.Concat(d, next) }

// TooMany returns the names after which a resolver may give up, or nil if it cannot.
func (d DeadNames) TooMany() []string {
	if waited, _ := d.tally(); waited.lookups > maxVainLookups {
		return lists.SortedSet(waited.names)
	}
	return nil
}

// vainLookups are those of a part of the way.
type vainLookups struct {
	names   []string
	lookups int
}

// tally counts up to the last referral at which a resolver has to wait for a vain lookup, and over the whole way.
// Only at such a referral can it give up.
//
// Take three referrals with one working server each: one dead name beside A glue, two beside A glue, and one with no glue. At
// the second, two lookups of the question's own are under way, two of that chase and one of the first chase. The last name makes six.
func (d DeadNames) tally() (waited, all vainLookups) {
	ofChases := 0
	// A denial is cached, so a name that was looked up does not count again at a later referral.
	var cached []string
	for i, referral := range d {
		fresh := lists.Filter(referral.names, func(name string) bool { return !slices.Contains(cached, name) })
		switch {
		case len(fresh) == 0:
			continue
		case !referral.hasGlue:
			all = vainLookups{slices.Concat(all.names, fresh), all.lookups + len(fresh)}
			waited, cached = all, append(cached, fresh...)
		default:
			own, ofItsChases := referral.lookupsBesideGlue(len(fresh))
			ofChases += ofItsChases
			cached = append(cached, d[i+1:].unmetFirst(fresh)[:own]...)
			// It starts these only if it has not yet heard of a dead name, so they do not add to the count so far.
			all = vainLookups{slices.Concat(all.names, fresh), max(all.lookups, own+ofChases)}
		}
	}
	return waited, all
}

// unmetFirst puts first those of the names that this way does not have. At worst, a resolver looks those up beside glue,
// and so has still to hear of the others.
func (d DeadNames) unmetFirst(names []string) []string {
	isMet := func(name string) bool {
		return slices.ContainsFunc(d, func(referral deadInReferral) bool { return slices.Contains(referral.names, name) })
	}
	return append(slices.DeleteFunc(slices.Clone(names), isMet), lists.Filter(names, isMet)...)
}

// lookupsBesideGlue returns how many of so many dead names the question itself looks up at worst, and how many its chases do.
func (r deadInReferral) lookupsBesideGlue(names int) (own, ofChases int) {
	if r.chases == 0 {
		return min(names, lookupsAtOnce), 0
	}
	// The first chase takes the place of one of the question's own lookups. The other chases may be started by that one.
	return min(names, lookupsAtOnce-1), r.chases * min(names, lookupsOfChase)
}

// MostDeadNames picks among the referrals to one zone, of which a resolver gets only one.
func MostDeadNames(referrals []DeadNames) DeadNames {
	if len(referrals) == 0 {
		return nil
	}
	return slices.MaxFunc(referrals, func(a, b DeadNames) int {
		waitedInA, allInA := a.tally()
		waitedInB, allInB := b.tally()
		return cmp.Or(waitedInA.lookups-waitedInB.lookups, allInA.lookups-allInB.lookups)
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

// DeadNamesAmong returns those of one referral to a zone. Without working glue, the ones that its lookups meet count too.
func DeadNamesAmong(zone string, hosts []Host, hasWorkingGlue func(Host) bool, lookUp func(host string) Resolution) DeadNames {
	isDead := func(host Host) bool { return kindOf(lookUp(host.Name).Err) == proven && !hasWorkingGlue(host) }
	dead := Names(lists.Filter(hosts, isDead))
	listings := lists.Map(dead, func(host string) Listing { return Listing{zone, host} })
	if glued := lists.Filter(hosts, hasWorkingGlue); len(glued) > 0 {
		chased := lists.Filter(glued, func(host Host) bool { return hasOneFamily(host) && dnsname.Within(host.Name, zone) })
		return DeadNames{{names: dead, hasGlue: true, chases: len(chased), listings: listings}}
	}
	for _, host := range hosts {
		onTheWay := DeadNamesOn(lookUp(host.Name).Paths)
		waited, _ := onTheWay.tally()
		dead, listings = append(dead, waited.names...), append(listings, onTheWay.Listings(waited.names)...)
	}
	return DeadNames{{names: lists.SortedSet(dead), listings: eachOnce(listings)}}
}

func hasOneFamily(host Host) bool {
	return !slices.ContainsFunc(host.Glue, netip.Addr.Is4) || !slices.ContainsFunc(host.Glue, netip.Addr.Is6)
}

func (r results) deadNamesAfter(referral Step) DeadNames {
	hasWorkingGlue := func(host Host) bool { return hasGlue(host) && r.failureAt(referral.Cut, host.Name, host.Glue) == nil }
	lookUp := func(host string) Resolution { return r.lookedUp[visit{level: referral.Cut, host: host}] }
	return DeadNamesAmong(referral.Cut, referral.Hosts, hasWorkingGlue, lookUp)
}
