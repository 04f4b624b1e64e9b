package providertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// tester is the part of testing.T that the cases use.
type tester interface {
	Helper()
	Context() context.Context
	Errorf(format string, args ...any)
	Fatal(args ...any)
	Fatalf(format string, args ...any)
	Skip(args ...any)
	Skipf(format string, args ...any)
}

// session is one case, with a model of what the store should hold.
type session struct {
	tester
	Store
	// under is the name that the case keeps below in a zone that is in use, and otherwise "".
	under string
	names []string
	model []dnsprovider.RecordSet
}

// domain returns the name that all of the case's names are below.
func (s *session) domain() string { return cmp.Or(s.under, s.Zone.Name) }

func (s *session) name(relative string) string { return relative + "." + s.domain() }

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
	if errors.Is(err, dnsprovider.ErrUncertain) {
		// The model can't say what the store should hold now.
		s.Fatalf("Apply: %v", err)
	}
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
	// The model leaves out what the zone was created with.
	held := zonemark.WithoutRequired(s.Zone, s.get(s.names...))
	if listing(held) != listing(s.model) {
		s.Fatalf("the store holds\n%s\nin place of\n%s", notIn(held, s.model), notIn(s.model, held))
	}
	if t, ok := s.tester.(*testing.T); ok && s.Served != nil {
		s.Served(t, s.names, s.model)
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

// notIn lists the sets that others lack, so that a failure shows only what differs.
func notIn(sets, others []dnsprovider.RecordSet) string {
	rest := slices.Clone(sets)
	for _, other := range others {
		if i := slices.IndexFunc(rest, func(set dnsprovider.RecordSet) bool { return set.Equal(&other) }); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return cmp.Or(listing(rest), "nothing")
}

func create(set *dnsprovider.RecordSet) dnsprovider.Change { return dnsprovider.Change{New: set} }

// everything is the limit that stands for all sets.
const everything = 1 << 30

func (s *session) must(method string, err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%s: %v", method, err)
	}
}

// mustFailForCertain requires an error that does not wrap ErrUncertain.
func (s *session) mustFailForCertain(what string, err error) {
	s.Helper()
	if err == nil || errors.Is(err, dnsprovider.ErrUncertain) {
		s.Fatalf("%s = %v, want an error that does not wrap ErrUncertain", what, err)
	}
}

// cancelled returns a context that has ended.
func (s *session) cancelled() context.Context {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	return ctx
}

func (s *session) zones(query dnsprovider.ZoneQuery) []dnsprovider.Zone {
	s.Helper()
	zones, err := s.Provider.Zones(s.Context(), query)
	s.must(fmt.Sprintf("Zones(%+v)", query), err)
	return zones
}

// reread returns the session's zone as the store has it now.
func (s *session) reread() dnsprovider.Zone {
	s.Helper()
	zones := s.zones(dnsprovider.ZoneQuery{ID: s.Zone.ID})
	if len(zones) != 1 {
		s.Fatalf("Zones by the ID %s = %+v, want one zone", s.Zone.ID, zones)
	}
	return zones[0]
}

func (s *session) same(what string, got, want []dnsprovider.RecordSet) {
	s.Helper()
	if listing(got) != listing(want) {
		s.Fatalf("%s returned\n%s\nwant\n%s", what, listing(got), listing(want))
	}
}

// need returns the provider as an optional interface, or skips the case.
func need[Optional any](s *session) Optional {
	s.Helper()
	optional, ok := s.Provider.(Optional)
	if !ok {
		s.Skipf("the provider is no %v", reflect.TypeFor[Optional]())
	}
	return optional
}
