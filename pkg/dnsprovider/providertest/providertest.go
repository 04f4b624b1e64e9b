// Package providertest is the conformance suite that every dnsprovider.Provider passes.
package providertest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// Store is a provider with one empty public zone.
type Store struct {
	Provider dnsprovider.Provider
	Zone     dnsprovider.Zone
	// Served, if not nil, is called after each write with every name that the test has touched and
	// the sets that they should now hold, to check what a DNS server answers.
	Served func(t *testing.T, names []string, sets []dnsprovider.RecordSet)
}

// Run tests a provider. Each case calls open for a store of its own.
func Run(t *testing.T, open func(*testing.T) Store) {
	t.Helper()
	for _, c := range []struct {
		name string
		run  func(*session)
	}{
		{"the zone is found by name", findsZone},
		{"every kind of set reads back as written", roundTrips},
		{"a read returns exactly the names asked for", readsExactNames},
		{"a stale old is refused", refusesStale},
		{"a failed batch changes nothing", isAtomic},
		{"addresses and a CNAME swap in one batch", swapsTypes},
		{"a CNAME cannot join other records", refusesMixedCNAME},
		{"of racing writers exactly one wins", hasOneWinner},
		{"a cluster's life leaves other records, and planning again finds nothing", livesWholeLife},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.run(&session{T: t, Store: open(t)})
		})
	}
}

// session is one case, with a model of what the store should hold.
type session struct {
	*testing.T
	Store
	names []string
	model []dnsprovider.RecordSet
}

func (s *session) name(relative string) string { return relative + "." + s.Zone.Name }

func (s *session) set(relative, recordType string, values ...string) *dnsprovider.RecordSet {
	slices.Sort(values)
	return &dnsprovider.RecordSet{Name: s.name(relative), Type: recordType, TTL: 60, Values: values}
}

func (s *session) get(names ...string) []dnsprovider.RecordSet {
	s.Helper()
	sets, err := s.Provider.Get(s.Context(), s.Zone, names)
	if err != nil {
		s.Fatalf("Get(%v): %v", names, err)
	}
	return sets
}

// read returns a set as the store gives it, which is what a caller passes as Old.
func (s *session) read(want *dnsprovider.RecordSet) *dnsprovider.RecordSet {
	s.Helper()
	sets := s.get(want.Name)
	i := slices.IndexFunc(sets, func(set dnsprovider.RecordSet) bool { return set.Equal(want) })
	if i < 0 {
		s.Fatalf("the store holds\n%s\nwant %s", listing(sets), listing([]dnsprovider.RecordSet{*want}))
	}
	return &sets[i]
}

func (s *session) try(changes ...dnsprovider.Change) error {
	s.Helper()
	_, err := s.Provider.Apply(s.Context(), s.Zone, changes)
	s.record(changes, err == nil)
	return err
}

// record updates the model and checks the store against it.
func (s *session) record(changes []dnsprovider.Change, applied bool) {
	s.Helper()
	for _, change := range changes {
		if !slices.Contains(s.names, change.Set().Name) {
			s.names = append(s.names, change.Set().Name)
		}
		if applied {
			s.model = slices.DeleteFunc(s.model, func(set dnsprovider.RecordSet) bool { return set.Equal(change.Old) })
			if change.New != nil {
				s.model = append(s.model, *change.New)
			}
		}
	}
	if got, want := listing(s.get(s.names...)), listing(s.model); got != want {
		s.Fatalf("the store holds\n%s\nwant\n%s", got, want)
	}
	if s.Served != nil {
		s.Served(s.T, s.names, s.model)
	}
}

func (s *session) apply(changes ...dnsprovider.Change) {
	s.Helper()
	if err := s.try(changes...); err != nil {
		s.Fatalf("Apply: %v", err)
	}
}

func (s *session) refuse(why string, changes ...dnsprovider.Change) {
	s.Helper()
	if err := s.try(changes...); !errors.Is(err, dnsprovider.ErrConflict) {
		s.Fatalf("%s: Apply = %v, want ErrConflict", why, err)
	}
}

func listing(sets []dnsprovider.RecordSet) string {
	lines := make([]string, len(sets))
	for i, set := range sets {
		lines[i] = fmt.Sprintf("%s %d %s %s", set.Name, set.TTL, set.Type, set.Data())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func create(set *dnsprovider.RecordSet) dnsprovider.Change { return dnsprovider.Change{New: set} }

func findsZone(s *session) {
	zones, err := s.Provider.Zones(s.Context(), dnsprovider.ZoneQuery{Name: s.Zone.Name})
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
	// A store may lack these, but then Check must say so, or a plan would promise them.
	optional := []*dnsprovider.RecordSet{
		s.set("*.apps", "A", "192.0.2.20"),
		s.set("caa", "CAA", `0 issue "ca.example.net; account=1"`),
		{Name: s.name("zero"), Type: "A", Values: []string{"192.0.2.30"}},
		{Name: s.name("lb"), Type: "A", Alias: &dnsprovider.Alias{DNSName: "x-1.elb.eu-west-1.amazonaws.com", ZoneID: "ZLB"}},
	}
	for _, set := range append(required, optional...) {
		if err := s.Provider.Check([]dnsprovider.Change{create(set)}); err != nil {
			if slices.Contains(required, set) || set.Alias != nil && s.Provider.Traits().Aliases || s.try(create(set)) == nil {
				s.Fatalf("Check refuses %s %s: %v", set.Name, set.Type, err)
			}
			continue
		}
		s.apply(create(set))
	}
	for len(s.model) > 0 {
		s.apply(dnsprovider.Change{Old: s.read(&s.model[0])})
	}
}

func readsExactNames(s *session) {
	for i, name := range []string{"api", "api2", "api-b", "x.api", "ap"} {
		s.apply(create(s.set(name, "A", fmt.Sprintf("192.0.2.%d", i+1))))
	}
	api := s.set("api", "A", "192.0.2.1")
	if got, want := listing(s.get(api.Name, s.name("absent"), api.Name)), listing([]dnsprovider.RecordSet{*api}); got != want {
		s.Fatalf("Get returned\n%s\nwant\n%s", got, want)
	}
	s.apply(dnsprovider.Change{Old: s.read(s.set("x.api", "A", "192.0.2.4"))})
	s.apply(dnsprovider.Change{Old: s.read(api)})
}

func refusesStale(s *session) {
	first, second, third := s.set("api", "A", "192.0.2.1"), s.set("api", "A", "192.0.2.1", "192.0.2.2"), s.set("api", "A", "192.0.2.3")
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

func livesWholeLife(s *session) {
	s.apply(create(s.set("www", "A", "192.0.2.80")), create(s.set("mail.c1", "TXT", "not dnsctl's")))
	start := listing(s.model)
	for _, step := range []struct {
		goal plan.Goal
		spec string
	}{
		{plan.Precreate, ""},
		{plan.Converge, "api: {target: [192.0.2.1, 192.0.2.2, '2001:db8::1']}, records: [{name: note.c1.ZONE, type: TXT, values: [one]}]"},
		{plan.Converge, "api: {target: [192.0.2.1], publicName: k8s.c1.ZONE}"},
		{plan.Converge, "api: {target: lb.example.net}"},
		{plan.Remove, ""},
	} {
		document := "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.ZONE}, spec: {zone: {name: ZONE}, " + step.spec + "}}"
		specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(strings.ReplaceAll(document, "ZONE", s.Zone.Name)))
		if err != nil {
			s.Fatal(err)
		}
		clusters, opts := []plan.Cluster{{Spec: specs[0], Provider: s.Provider}}, plan.Options{Goal: step.goal}
		plans := plan.Make(s.Context(), clusters, opts)
		if !plans[0].Writable() {
			s.Fatalf("%q: nothing to write: %v %v", step.spec, plans[0].Err, plans[0].Conflicts)
		}
		plan.Apply(s.Context(), plans)
		var changes []dnsprovider.Change
		for _, change := range plans[0].Changes {
			changes = append(changes, dnsprovider.Change{Old: change.Before, New: change.After})
		}
		s.record(changes, true)

		again := plan.Make(s.Context(), clusters, opts)[0]
		if err := cmp.Or(plans[0].Err, again.Err); err != nil || len(again.Changes)+len(again.Conflicts) > 0 {
			s.Fatalf("%q: planning again gives %+v, %+v, %v", step.spec, again.Changes, again.Conflicts, err)
		}
	}
	if end := listing(s.model); end != start {
		s.Fatalf("after delete the store holds\n%s\nwant\n%s", end, start)
	}
}
