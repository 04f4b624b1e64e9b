// Package scan reads whole zones, each once, and keeps of them only what list, audit and prune need.
// It writes nothing and sends no DNS query.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// everySet is a limit that no zone reaches.
const everySet = 1 << 30

// Store is a provider's zones as they were read.
type Store struct {
	Provider dnsprovider.Provider
	// Zones are in the order of their names. One that could not be found or read has only an Err.
	Zones []*Zone

	listing func() ([]dnsprovider.Zone, error)
}

// Read scans the zones that match any of the queries, or with none all. progress may be nil.
func Read(ctx context.Context, provider dnsprovider.Provider, queries []dnsprovider.ZoneQuery, progress func(string)) (*Store, error) {
	s := &Store{Provider: provider}
	s.listing = sync.OnceValues(func() ([]dnsprovider.Zone, error) { return provider.Zones(ctx, dnsprovider.ZoneQuery{}) })
	if err := s.choose(ctx, queries); err != nil {
		return nil, err
	}

	unread := s.Sound()
	tick := parallel.Counter(len(unread), "read %d of %d zones", progress)
	parallel.Each(unread, observe.ParallelZones, func(zone *Zone) {
		zone.Err = zone.read(ctx, provider)
		tick()
	})
	return s, context.Cause(ctx)
}

// Sound returns the zones that have not failed.
func (s *Store) Sound() []*Zone {
	return lists.Filter(s.Zones, func(zone *Zone) bool { return zone.Err == nil })
}

// AllZones returns every zone of the provider, read or not. It asks once.
func (s *Store) AllZones() ([]dnsprovider.Zone, error) { return s.listing() }

func (s *Store) choose(ctx context.Context, queries []dnsprovider.ZoneQuery) error {
	var chosen []dnsprovider.Zone
	switch {
	case len(queries) > 0:
		for _, query := range queries {
			chosen = append(chosen, s.find(ctx, query)...)
		}
	case s.Provider.Traits().ImplicitZones:
		chosen = []dnsprovider.Zone{{}}
	default:
		all, err := s.AllZones()
		if err != nil {
			return err
		}
		// A zone that only forwards or peers holds no records.
		chosen = lists.Filter(all, func(zone dnsprovider.Zone) bool { return zone.Unusable == "" })
	}

	if s.Provider.Traits().ImplicitZones {
		// There a domain is all that is under it, so one inside another would be read twice.
		all := chosen
		chosen = lists.Filter(all, func(zone dnsprovider.Zone) bool {
			return !slices.ContainsFunc(all, func(other dnsprovider.Zone) bool {
				return other.Name != zone.Name && dnsname.Within(zone.Name, other.Name)
			})
		})
	}
	for _, same := range lists.GroupBy(chosen, func(zone dnsprovider.Zone) string { return zone.ID }) {
		s.Zones = append(s.Zones, &Zone{Zone: same[0]})
	}
	slices.SortFunc(s.Zones, func(a, b *Zone) int { return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID)) })
	return nil
}

// find notes a query that fails or matches nothing as a zone with an Err.
func (s *Store) find(ctx context.Context, query dnsprovider.ZoneQuery) []dnsprovider.Zone {
	found, err := s.Provider.Zones(ctx, query)
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("%s has no such zone", s.Provider.Traits().Name)
		if s.Provider.Traits().FixedZones {
			err = fmt.Errorf("%w; %s", err, observe.FixedZonesAdvice)
		}
	}
	if err != nil {
		s.Zones = append(s.Zones, &Zone{Zone: dnsprovider.Zone{ID: query.ID, Name: query.Name}, Err: err})
		return nil
	}
	return found
}

func eachSet(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, visit func(dnsprovider.RecordSet)) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	switch store := provider.(type) {
	case dnsprovider.Lister:
		return store.List(ctx, zone, visit)
	case dnsprovider.Browser:
		sets, err := store.Below(ctx, zone, zone.Name, everySet)
		for _, set := range sets {
			visit(set)
		}
		return err
	}
	return fmt.Errorf("%s cannot list a zone's records", provider.Traits().Name)
}
