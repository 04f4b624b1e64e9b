// Package providertest is the conformance suite that every dnsprovider.Provider passes. It holds a
// provider to each optional interface that it implements, and skips the cases for the others.
//
// It cannot break a store's connections. So test for yourself that a write whose reply is lost wraps
// dnsprovider.ErrUncertain.
package providertest

import (
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Store is a provider with one empty public zone.
type Store struct {
	Provider dnsprovider.Provider
	Zone     dnsprovider.Zone
	// Served, if not nil, is called after each write with every name that the test has touched and
	// the sets that they should now hold, to check what a DNS server answers.
	Served func(t *testing.T, names []string, sets []dnsprovider.RecordSet)
	// Networks are two networks that a private zone can be on. Without them, the cases for private
	// zones are skipped.
	Networks []dnsprovider.Network
	// SameStore is the same store opened with other options, and OtherStore a different one of its
	// kind. Each that is not nil is compared with a Provider that is a Locator. SameStore is asked
	// for the zone first, and OtherStore gets no request.
	SameStore, OtherStore dnsprovider.Provider
}

// Run tests a provider. Each case calls open for a store of its own.
//
// A ZoneCreator is made to create zones under the name of Store.Zone, and a ZoneServer to serve them.
// Those zones are left for the cleanup that open registers.
func Run(t *testing.T, open func(*testing.T) Store) {
	t.Helper()
	for _, c := range slices.Concat(RecordCases(), storeCases()) {
		t.Run(c.Name, func(t *testing.T) {
			c.run(&session{tester: t, Store: open(t)})
		})
	}
}

// Case is one part of the suite.
type Case struct {
	// Name says what must hold.
	Name string
	run  func(*session)
}

// RecordCases returns the cases that write only record sets, and so can be tried in a zone that is in use.
func RecordCases() []Case {
	return []Case{
		{"the zone is found by name", findsZone},
		{"every kind of set reads back as written", roundTrips},
		{"a read returns exactly the names asked for", readsExactNames},
		{"a stale old is refused", refusesStale},
		{"a failed batch changes nothing", isAtomic},
		{"addresses and a CNAME swap in one batch", swapsTypes},
		{"a CNAME cannot join other records", refusesMixedCNAME},
		{"of racing writers exactly one wins", hasOneWinner},
		{"a cluster's life leaves other records, and planning again finds nothing", livesWholeLife},
		{"an empty batch is no error", takesEmptyBatch},
		{"an old set need not have been read", takesOldFromSavedPlan},
		{"a batch is not sent once the context has ended", sendsNothingOnceCancelled},
		{"sets below an NS cut are read and deleted", reachesBelowCut},
		{"Browser lists a name and all under it", browses},
		{"Scanner reads as Get does, and its glimpses miss no name that they cover", scans},
		{"Waiter takes every receipt", waits},
	}
}

// storeCases need a store of their own.
func storeCases() []Case {
	return []Case{
		{"Lister gives each set of the zone once", listsWhole},
		{"ZoneCreator creates a marked zone once", createsZone},
		{"ZoneCreator leaves a zone that exists", keepsExistingZone},
		{"ZoneCreator makes one zone in a race", createsOneZoneInRace},
		{"ZoneBatcher sets up new zones, and leaves one that exists", setsUpZones},
		{"ZoneDeleter deletes a zone only when it is empty", deletesOnlyEmptyZone},
		{"ZoneDeleter leaves a zone that is not marked", keepsUnmarkedZone},
		{"ZoneDeleter loses no racing write", losesNoRacingWrite},
		{"ZoneBatchDeleter deletes the empty zones, and leaves one that is not", deletesZones},
		{"ParentMarker marks only a zone that dnsctl created", marksForeignParent},
		{"NetworkAttacher adds a network and keeps the others", attachesNetwork},
		{"ZoneServer does what it plans, and DeleteZone undoes it", servesZone},
		{"Reviewer writes nothing and takes any batch", reviews},
		{"ZoneConfigurer shows a zone's coming and going, and writes nothing", configures},
		{"ServingReviewer finds nothing in the way of a plain zone", reviewsServing},
		{"RoomChecker answers for each zone, and writes nothing", checksRoom},
		{"AbsenceAdviser has no advice on a zone that no server has", advisesOnAbsence},
		{"ApexAdviser names each address", advises},
		{"Locator tells stores apart", locates},
	}
}
