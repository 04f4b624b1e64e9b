package providertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func findsZone(s *session) {
	zones, err := s.Provider.Zones(s.Context(), dnsprovider.ZoneQuery{Name: s.Zone.Name})
	if s.under != "" {
		// A real account may have other zones of this name.
		zones = slices.DeleteFunc(zones, func(zone dnsprovider.Zone) bool { return zone.Name == s.Zone.Name && zone.ID != s.Zone.ID })
	}
	if err != nil || len(zones) != 1 || zones[0].ID != s.Zone.ID || zones[0].Name != s.Zone.Name {
		s.Fatalf("Zones by name = %v, %v; want only %v", zones, err, s.Zone)
	}
	zones, err = s.Provider.Zones(s.Context(), dnsprovider.ZoneQuery{ID: s.Zone.ID})
	if err != nil || len(zones) != 1 || zones[0].Name != s.Zone.Name {
		s.Fatalf("Zones by ID = %v, %v; want only %v", zones, err, s.Zone)
	}
}

func roundTrips(s *session) {
	required := []*dnsprovider.RecordSet{
		s.set("a", "A", "192.0.2.10", "192.0.2.2"),
		s.set("a", "AAAA", "2001:db8::1", "fd00:dead:add::"),
		s.set("alias", "CNAME", "lb.example.net"),
		s.set("text", "TXT", `say "hi"; it's C:\dir $ORIGIN`, "Größe\tünd\nmehr", strings.Repeat("0123456789", 60)),
		s.set("_etcd._tcp", "SRV", "0 10 2380 etcd-0.example.net", "1 20 2380 etcd-1.example.net"),
	}
	alias := &dnsprovider.Alias{DNSName: "x-1.elb.eu-west-1.amazonaws.com", ZoneID: "ZLB"}
	if s.under != "" {
		// A real service refuses an alias to a load balancer that does not exist.
		alias = &dnsprovider.Alias{DNSName: s.name("a"), ZoneID: s.Zone.ID}
	}
	// A store may lack these, but then Check must say so, or a plan would promise them.
	optional := []*dnsprovider.RecordSet{
		s.set("*.apps", "A", "192.0.2.20"),
		s.set("caa", "CAA", `0 issue "ca.example.net; account=1"`),
		s.set("pointer", "PTR", "api.example.net", "api.internal.example.net"),
		{Name: s.name("zero"), Type: "A", Values: []string{"192.0.2.30"}},
		{Name: s.name("lb"), Type: "A", Alias: alias},
	}
	for _, set := range append(required, optional...) {
		if err := s.Provider.Check([]dnsprovider.Change{create(set)}); err != nil {
			promised := slices.Contains(required, set) || set.Alias != nil && s.Provider.Traits().Aliases
			if promised || s.try(create(set)) == nil {
				s.Fatalf("Check refuses %s %s: %v", set.Name, set.Type, err)
			}
			continue
		}
		s.apply(create(set))
	}
	// The last goes first, so that the alias never lacks its target.
	for len(s.model) > 0 {
		s.apply(dnsprovider.Change{Old: s.read(&s.model[len(s.model)-1])})
	}
}

func readsExactNames(s *session) {
	for i, name := range []string{"api", "api2", "api-b", "x.api", "ap"} {
		s.apply(create(s.set(name, "A", fmt.Sprintf("192.0.2.%d", i+1))))
	}
	api := s.set("api", "A", "192.0.2.1")
	s.same("Get", s.get(api.Name, s.name("absent"), api.Name), []dnsprovider.RecordSet{*api})
	s.apply(dnsprovider.Change{Old: s.read(s.set("x.api", "A", "192.0.2.4"))})
	s.apply(dnsprovider.Change{Old: s.read(api)})
}

func refusesStale(s *session) {
	first := s.set("api", "A", "192.0.2.1")
	second := s.set("api", "A", "192.0.2.1", "192.0.2.2")
	third := s.set("api", "A", "192.0.2.3")
	s.apply(create(first))
	s.refuse("creating what exists", create(third))
	s.refuse("creating the same again", create(first))

	stale := s.read(first)
	s.apply(dnsprovider.Change{Old: stale, New: second})
	s.refuse("updating from old values", dnsprovider.Change{Old: stale, New: third})
	s.refuse("deleting old values", dnsprovider.Change{Old: stale})

	stale, longer := s.read(second), *second
	longer.TTL++
	s.apply(dnsprovider.Change{Old: stale, New: &longer})
	s.refuse("deleting an old TTL", dnsprovider.Change{Old: stale})

	stale = s.read(&longer)
	s.apply(dnsprovider.Change{Old: stale})
	s.refuse("deleting twice", dnsprovider.Change{Old: stale})
}

func isAtomic(s *session) {
	kept, taken := s.set("kept", "A", "192.0.2.1"), s.set("taken", "A", "192.0.2.2")
	s.apply(create(kept), create(taken))
	s.refuse("a batch whose last change is stale",
		create(s.set("fresh", "A", "192.0.2.3")), dnsprovider.Change{Old: s.read(kept)}, create(s.set("taken", "A", "192.0.2.4")))
}

func swapsTypes(s *session) {
	v4, v6, alias := s.set("api", "A", "192.0.2.1"), s.set("api", "AAAA", "2001:db8::1"), s.set("api", "CNAME", "lb.example.net")
	s.apply(create(v4), create(v6))
	s.apply(create(alias), dnsprovider.Change{Old: s.read(v4)}, dnsprovider.Change{Old: s.read(v6)})
	s.apply(create(v4), dnsprovider.Change{Old: s.read(alias)})
}

func refusesMixedCNAME(s *session) {
	s.apply(create(s.set("address", "A", "192.0.2.1")), create(s.set("alias", "CNAME", "lb.example.net")))
	s.refuse("a CNAME beside an address", create(s.set("address", "CNAME", "lb.example.net")))
	s.refuse("an address beside a CNAME", create(s.set("alias", "A", "192.0.2.1")))
}

func hasOneWinner(s *session) {
	changes, results := make([]dnsprovider.Change, 8), make([]error, 8)
	var writers sync.WaitGroup
	for i := range changes {
		changes[i] = create(s.set("api", "A", fmt.Sprintf("192.0.2.%d", i+1)))
		writers.Go(func() { _, results[i] = s.Provider.Apply(s.Context(), s.Zone, changes[i:i+1]) })
	}
	writers.Wait()
	var won []dnsprovider.Change
	for i, err := range results {
		if err == nil {
			won = append(won, changes[i])
		} else if !errors.Is(err, dnsprovider.ErrConflict) {
			s.Errorf("a loser got %v, want ErrConflict", err)
		}
	}
	if len(won) != 1 {
		s.Fatalf("%d writers won", len(won))
	}
	s.record(won, true)
}

func takesEmptyBatch(s *session) {
	s.must("Check of no changes", s.Provider.Check(nil))
	_, err := s.Provider.Apply(s.Context(), s.Zone, nil)
	s.must("Apply of no changes", err)
}

func takesOldFromSavedPlan(s *session) {
	// This set was never read, so it has no Stored.
	set := s.set("api", "A", "192.0.2.1", "192.0.2.2")
	s.apply(create(set))
	s.apply(dnsprovider.Change{Old: set})
}

func sendsNothingOnceCancelled(s *session) {
	changes := []dnsprovider.Change{create(s.set("api", "A", "192.0.2.1"))}
	_, err := s.Provider.Apply(s.cancelled(), s.Zone, changes)
	s.mustFailForCertain("Apply with a context that had ended", err)
	s.record(changes, false)
}

func reachesBelowCut(s *session) {
	// A server answers for these names with a referral.
	s.Served = nil
	hidden, cut := s.set("api.dev", "A", "192.0.2.1"), s.set("dev", "NS", "ns1.example.net")
	browser, canBeParent := s.Provider.(dnsprovider.Browser)
	if err := s.Provider.Check([]dnsprovider.Change{create(cut)}); err != nil && !canBeParent {
		s.Skipf("the store holds no NS sets: %v", err)
	}
	s.apply(create(hidden))
	s.apply(create(cut))
	if canBeParent {
		s.same("Below", s.below(browser, cut.Name, everything), s.model)
	}
	s.apply(dnsprovider.Change{Old: s.read(hidden)})
	s.apply(dnsprovider.Change{Old: s.read(cut)})
}
