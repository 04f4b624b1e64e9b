package providertest

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// newZone describes a zone under the session's, with a name server in it for a store that has none.
func (s *session) newZone(label string) dnsprovider.NewZone {
	zone := dnsprovider.NewZone{Name: s.name(label)}
	if !s.Provider.Traits().Completed().AssignsNameServers {
		zone.NameServers = map[string][]netip.Addr{"ns1." + zone.Name: {netip.MustParseAddr("192.0.2.53")}}
	}
	return zone
}

// createZone returns a session on a new zone, whose answers are not checked.
func (s *session) createZone(wanted dnsprovider.NewZone) *session {
	s.Helper()
	zone, err := need[dnsprovider.ZoneCreator](s).CreateZone(s.Context(), wanted)
	s.must("CreateZone", err)
	return &session{tester: s.tester, Store: Store{Provider: s.Provider, Zone: zone}}
}

// markedZone returns a session on an empty zone that dnsctl created.
func (s *session) markedZone() *session {
	s.Helper()
	if _, ok := s.Provider.(dnsprovider.ZoneCreator); ok {
		return s.createZone(s.newZone("new"))
	}
	zone := s.reread()
	if !zone.Marked {
		s.Skip("the provider is no ZoneCreator, and Store.Zone is not Marked")
	}
	return &session{tester: s.tester, Store: Store{Provider: s.Provider, Zone: zone}}
}

func (s *session) requireZonesNamed(name string, count int, when string) {
	s.Helper()
	if zones := s.zones(dnsprovider.ZoneQuery{Name: name}); len(zones) != count {
		s.Fatalf("%s there are %d zones named %s, want %d", when, len(zones), name, count)
	}
}

func createsZone(s *session) {
	creator, wanted := need[dnsprovider.ZoneCreator](s), s.newZone("new")
	_, wanted.ForeignParent = s.Provider.(dnsprovider.Browser)
	s.must("CheckZone", creator.CheckZone(s.Context(), wanted))
	s.requireZonesNamed(wanted.Name, 0, "after CheckZone")
	_, err := creator.CreateZone(s.cancelled(), wanted)
	s.mustFailForCertain("CreateZone with a context that had ended", err)
	s.requireZonesNamed(wanted.Name, 0, "after a cancelled CreateZone")

	created := s.createZone(wanted)
	for _, zone := range []dnsprovider.Zone{created.Zone, created.reread()} {
		if zone.Name != wanted.Name || !zone.Marked || zone.Private || zone.ForeignParent != wanted.ForeignParent {
			s.Fatalf("the zone is %+v, want a marked one for %+v", zone, wanted)
		}
		if len(zone.NameServers) == 0 || wanted.NameServers != nil && !slices.Equal(zone.NameServers, []string{"ns1." + zone.Name}) {
			s.Fatalf("the name servers are %q, for %+v", zone.NameServers, wanted)
		}
	}
	isCreated := func(zone dnsprovider.Zone) bool { return zone.ID == created.Zone.ID }
	if all := s.zones(dnsprovider.ZoneQuery{}); !slices.ContainsFunc(all, isCreated) {
		s.Fatalf("the new zone %s is not among all zones, %+v", created.Zone.ID, all)
	}

	created.apply(create(created.set("api", "A", "192.0.2.1")))
	s.must("CheckZone of a zone that exists", creator.CheckZone(s.Context(), wanted))
	if again := s.createZone(wanted).Zone; !isCreated(again) {
		s.Fatalf("a second CreateZone gives the zone %s, want %s", again.ID, created.Zone.ID)
	}
	created.record(nil, true)
}

func keepsExistingZone(s *session) {
	need[dnsprovider.ZoneCreator](s)
	before := s.reread()
	s.apply(create(s.set("api", "A", "192.0.2.1")))
	if after := s.createZone(dnsprovider.NewZone{Name: before.Name}).Zone; after.ID != before.ID || after.Marked != before.Marked {
		s.Fatalf("CreateZone gives %+v, want %+v", after, before)
	}
	s.record(nil, true)
}

func createsOneZoneInRace(s *session) {
	creator, wanted := need[dnsprovider.ZoneCreator](s), s.newZone("new")
	zones, results := make([]dnsprovider.Zone, 4), make([]error, 4)
	var creators sync.WaitGroup
	for i := range zones {
		creators.Go(func() { zones[i], results[i] = creator.CreateZone(s.Context(), wanted) })
	}
	creators.Wait()
	s.must("CreateZone", errors.Join(results...))
	s.requireZonesNamed(wanted.Name, 1, "after the race")
	for _, zone := range zones {
		if zone.ID != zones[0].ID {
			s.Fatalf("one caller got the zone %s, and another %s", zones[0].ID, zone.ID)
		}
	}
}

func marksForeignParent(s *session) {
	marker := need[dnsprovider.ParentMarker](s)
	if before := s.reread(); !before.Marked {
		s.must("MarkForeignParent of someone else's zone", marker.MarkForeignParent(s.Context(), before))
		if after := s.reread(); after.Marked || after.ForeignParent {
			s.Fatalf("someone else's zone has become %+v", after)
		}
	}

	s = s.markedZone()
	s.apply(create(s.set("api", "A", "192.0.2.1")))
	for range 2 {
		s.must("MarkForeignParent", marker.MarkForeignParent(s.Context(), s.Zone))
		if zone := s.reread(); !zone.Marked || !zone.ForeignParent {
			s.Fatalf("the zone is %+v, want Marked and ForeignParent", zone)
		}
	}
	s.record(nil, true)
}

func (s *session) contents(limit int) []dnsprovider.RecordSet {
	s.Helper()
	sets, err := need[dnsprovider.ZoneDeleter](s).Contents(s.Context(), s.Zone, limit)
	s.must("Contents", err)
	return sets
}

func (s *session) deleteZone() error {
	s.Helper()
	_, err := need[dnsprovider.ZoneDeleter](s).DeleteZone(s.Context(), s.Zone)
	return err
}

func deletesOnlyEmptyZone(s *session) {
	deleter := need[dnsprovider.ZoneDeleter](s)
	s = s.markedZone()
	s.same("Contents of a new zone", s.contents(everything), nil)

	// A set at the apex must not pass for one that the zone was created with.
	apex := &dnsprovider.RecordSet{Name: s.Zone.Name, Type: "TXT", TTL: 60, Values: []string{"ours"}}
	for _, set := range []*dnsprovider.RecordSet{apex, s.set("api", "A", "192.0.2.1")} {
		s.apply(create(set))
		s.same("Contents with a limit of 1", s.contents(1), s.model)
		s.mustFailForCertain("DeleteZone of a zone that holds "+set.Name, s.deleteZone())
		s.apply(dnsprovider.Change{Old: s.read(set)})
	}
	_, err := deleter.DeleteZone(s.cancelled(), s.Zone)
	s.mustFailForCertain("DeleteZone with a context that had ended", err)
	s.requireZonesNamed(s.Zone.Name, 1, "after a cancelled DeleteZone")

	s.must("DeleteZone", s.deleteZone())
	s.requireGone()
	s.must("a second DeleteZone", s.deleteZone())
}

// requireGone requires that the zone is not found, and does not pass for an empty one.
func (s *session) requireGone() {
	s.Helper()
	if zones := s.zones(dnsprovider.ZoneQuery{ID: s.Zone.ID}); len(zones) > 0 {
		s.Fatalf("Zones by the ID of a deleted zone = %+v", zones)
	}
	if _, err := s.Provider.Get(s.Context(), s.Zone, []string{s.name("api")}); err == nil {
		s.Fatal("Get in a deleted zone is no error")
	}
	_, err := s.Provider.Apply(s.Context(), s.Zone, []dnsprovider.Change{create(s.set("api", "A", "192.0.2.1"))})
	s.mustFailForCertain("Apply in a deleted zone", err)
	s.requireZonesNamed(s.Zone.Name, 0, "after DeleteZone")
}

func keepsUnmarkedZone(s *session) {
	need[dnsprovider.ZoneDeleter](s)
	s.Zone = s.reread()
	if s.Zone.Marked {
		s.Skip("Store.Zone is Marked")
	}
	s.mustFailForCertain("DeleteZone", s.deleteZone())
	s.requireZonesNamed(s.Zone.Name, 1, "after a refused DeleteZone")
}

// losesNoRacingWrite starts a write at several points of a deletion, to hit any gap between the
// deletion's look at the zone and its end.
func losesNoRacingWrite(s *session) {
	deleter, timed := need[dnsprovider.ZoneDeleter](s), s.createZone(s.newZone("timed"))
	start := time.Now()
	s.must("DeleteZone", timed.deleteZone())
	duration := time.Since(start)

	const races = 5
	for race := range races {
		raced := s.createZone(s.newZone(fmt.Sprint("race", race)))
		changes := []dnsprovider.Change{create(raced.set("api", "A", "192.0.2.1"))}
		deletion := make(chan error)
		go func() {
			_, err := deleter.DeleteZone(s.Context(), raced.Zone)
			deletion <- err
		}()
		time.Sleep(duration * time.Duration(race) / races)
		_, writeErr := s.Provider.Apply(s.Context(), raced.Zone, changes)
		deleteErr := <-deletion
		if writeErr == nil && deleteErr == nil {
			s.Fatal("Apply and DeleteZone both succeeded, so the zone went with a set in it")
		}
		if writeErr == nil {
			raced.record(changes, true)
		}
	}
}
