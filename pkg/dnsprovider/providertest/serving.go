package providertest

import (
	"errors"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// These cases are for a provider that looks at its DNS server's configuration.

func configures(s *session) {
	configurer := need[dnsprovider.ZoneConfigurer](s)
	require := func(zone dnsprovider.Zone, create, wantChanges bool) {
		s.Helper()
		changes, err := configurer.PlanConfig(s.Context(), zone, create)
		s.must("PlanConfig", err)
		if (len(changes) > 0) != wantChanges {
			s.Fatalf("PlanConfig(%+v, %v) = %+v", zone, create, changes)
		}
		s.requireDiffs(changes)
	}
	// A plan that had written would leave the second with nothing to show.
	planned := dnsprovider.Zone{Name: s.name("new")}
	require(planned, true, true)
	require(planned, true, true)

	created := s.createZone(s.newZone("new"))
	require(created.Zone, false, true)
	require(created.Zone, false, true)
	if _, deletes := s.Provider.(dnsprovider.ZoneDeleter); deletes {
		s.must("DeleteZone", created.deleteZone())
		require(created.Zone, false, false)
	}
}

func reviewsServing(s *session) {
	reviewer := need[dnsprovider.ServingReviewer](s)
	for _, query := range []dnsprovider.ServingQuery{
		{Zone: s.Zone, Sets: []dnsprovider.RecordSet{{Name: s.name("api"), Type: "A"}}},
		{Zone: dnsprovider.Zone{Name: s.name("new")}, Sets: []dnsprovider.RecordSet{{Name: s.name("api.new"), Type: "A"}}},
	} {
		review, err := reviewer.ReviewServing(s.Context(), query)
		s.must("ReviewServing", err)
		if len(review.Displaced)+len(review.Hidden) > 0 {
			s.Fatalf("ReviewServing(%+v) = %+v", query, review)
		}
	}
}

func checksRoom(s *session) {
	checker := need[dnsprovider.RoomChecker](s)
	fresh, stale := s.set("fresh", "A", "192.0.2.1"), s.set("stale.new", "A", "192.0.2.2")
	errs := checker.CheckRoom(s.Context(), []dnsprovider.ZoneChanges{
		{Zone: dnsprovider.NewZone{Name: s.Zone.Name}, Changes: []dnsprovider.Change{create(fresh)}},
		{Zone: s.newZone("new"), Changes: []dnsprovider.Change{{Old: stale}}},
	})
	s.must("CheckRoom", errors.Join(errs...))
	if len(errs) != 2 {
		s.Fatalf("CheckRoom gives %d answers for two zones", len(errs))
	}
	// This would conflict if CheckRoom had made the change.
	s.apply(create(fresh))
}

func advisesOnAbsence(s *session) {
	if advice := need[dnsprovider.AbsenceAdviser](s).AbsenceAdvice(s.Context(), []string{s.name("absent")}); advice != "" {
		s.Fatalf("the advice is %q", advice)
	}
}
