package dnsprovider_test

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// Memory is a provider that keeps its zones in memory. One lock makes each method a single step. A
// real store needs a transaction or a conditional request for that, since other processes write too.
type Memory struct {
	mu    sync.Mutex
	zones map[string]*memoryZone // by name, which is also the ID
}

type memoryZone struct {
	dnsprovider.Zone
	sets map[nameAndType]dnsprovider.RecordSet
}

type nameAndType struct{ name, recordType string }

// dnsctl finds the optional interfaces at run time, so let the compiler check them.
var _ interface {
	dnsprovider.Provider
	dnsprovider.Browser
	dnsprovider.ZoneCreator
	dnsprovider.ZoneDeleter
} = (*Memory)(nil)

func NewMemory() *Memory {
	return &Memory{zones: map[string]*memoryZone{}}
}

func (*Memory) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "memory", AssignsNameServers: true}
}

func (m *Memory) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []dnsprovider.Zone
	for _, zone := range m.zones {
		if query == (dnsprovider.ZoneQuery{}) || query.ID == zone.ID || query.Name == zone.Name {
			found = append(found, zone.Zone)
		}
	}
	return found, ctx.Err()
}

// open needs the lock. A zone that is missing is an error, so that it cannot pass for an empty one.
func (m *Memory) open(ctx context.Context, zone dnsprovider.Zone) (*memoryZone, error) {
	stored := m.zones[zone.ID]
	if stored == nil {
		return nil, fmt.Errorf("there is no zone %s", zone.ID)
	}
	return stored, ctx.Err()
}

// list returns copies of the sets at the names that are wanted.
func (m *Memory) list(ctx context.Context, zone dnsprovider.Zone, wanted func(name string) bool) ([]dnsprovider.RecordSet, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stored, err := m.open(ctx, zone)
	if err != nil {
		return nil, err
	}
	var sets []dnsprovider.RecordSet
	for _, set := range stored.sets {
		if wanted(set.Name) {
			set.Values = slices.Clone(set.Values)
			sets = append(sets, set)
		}
	}
	return sets, nil
}

func (m *Memory) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	return m.list(ctx, zone, func(name string) bool { return slices.Contains(names, name) })
}

// Below may return more sets than the limit, so a store that has them all at hand can ignore it.
func (m *Memory) Below(ctx context.Context, zone dnsprovider.Zone, top string, _ int) ([]dnsprovider.RecordSet, error) {
	return m.list(ctx, zone, func(name string) bool { return name == top || strings.HasSuffix(name, "."+top) })
}

func (*Memory) Check(changes []dnsprovider.Change) error {
	for _, change := range changes {
		if set := change.New; set != nil && set.Alias != nil {
			return fmt.Errorf("%s %s is an alias, which this store cannot hold", set.Name, set.Type)
		}
	}
	return nil
}

// Apply edits a copy of the zone, and keeps it only if every change went through. It sends no
// request, so it never has cause for ErrUncertain.
func (m *Memory) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if err := m.Check(changes); err != nil {
		return dnsprovider.Receipt{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	stored, err := m.open(ctx, zone)
	if err != nil {
		return dnsprovider.Receipt{}, err
	}
	sets := maps.Clone(stored.sets)
	for _, change := range changes {
		if err := replaceSet(sets, change); err != nil {
			return dnsprovider.Receipt{}, err
		}
	}
	// Only the end result counts, since a CNAME may take the place of addresses in one batch.
	for key := range sets {
		if _, hasCNAME := sets[nameAndType{key.name, "CNAME"}]; hasCNAME && key.recordType != "CNAME" {
			return dnsprovider.Receipt{}, fmt.Errorf("%w: %s would hold a CNAME beside other records", dnsprovider.ErrConflict, key.name)
		}
	}
	stored.sets = sets
	return dnsprovider.Receipt{}, nil
}

func replaceSet(sets map[nameAndType]dnsprovider.RecordSet, change dnsprovider.Change) error {
	key := nameAndType{change.Set().Name, change.Set().Type}
	var current *dnsprovider.RecordSet
	if set, ok := sets[key]; ok {
		current = &set
	}
	if !current.Equal(change.Old) {
		return fmt.Errorf("%w: %s %s", dnsprovider.ErrConflict, key.name, key.recordType)
	}
	delete(sets, key)
	if change.New != nil {
		set := *change.New
		set.Values = slices.Clone(set.Values)
		sets[key] = set
	}
	return nil
}

func (*Memory) CheckZone(context.Context, dnsprovider.NewZone) error {
	return nil
}

func (m *Memory) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return dnsprovider.Zone{}, err
	}
	if m.zones[zone.Name] == nil {
		created := dnsprovider.Zone{
			ID: zone.Name, Name: zone.Name, Marked: true, ForeignParent: zone.ForeignParent,
			NameServers: []string{"ns1.example.net"},
		}
		m.zones[zone.Name] = &memoryZone{created, map[nameAndType]dnsprovider.RecordSet{}}
	}
	return m.zones[zone.Name].Zone, nil
}

// Contents has nothing to leave out, since this store keeps no SOA or NS set for a zone.
func (m *Memory) Contents(ctx context.Context, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	return m.Below(ctx, zone, zone.Name, limit)
}

func (m *Memory) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return dnsprovider.Receipt{}, err
	}
	if stored := m.zones[zone.ID]; stored != nil && (!stored.Marked || len(stored.sets) > 0) {
		return dnsprovider.Receipt{}, fmt.Errorf("%s is not an empty zone that dnsctl created", zone.Name)
	}
	delete(m.zones, zone.ID)
	return dnsprovider.Receipt{}, nil
}

// This is a whole provider, and a cluster's records applied to it. Its test is:
//
//	func TestMemory(t *testing.T) {
//		providertest.Run(t, func(t *testing.T) providertest.Store {
//			provider := NewMemory()
//			zone, err := provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: "example.com"})
//			if err != nil {
//				t.Fatal(err)
//			}
//			return providertest.Store{Provider: provider, Zone: zone}
//		})
//	}
func Example() {
	ctx, provider := context.Background(), NewMemory()
	zone, err := provider.CreateZone(ctx, dnsprovider.NewZone{Name: "example.com"})
	if err != nil {
		log.Fatal(err)
	}
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(`
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec: {api: {target: [192.0.2.1]}}
`))
	if err != nil {
		log.Fatal(err)
	}

	plans := plan.Make(ctx, []plan.Cluster{{Spec: specs[0], Provider: provider}}, plan.Options{Goal: plan.Converge})
	plan.Apply(ctx, plans)
	if err := plans[0].Err; err != nil {
		log.Fatal(err)
	}

	sets, err := provider.Get(ctx, zone, []string{"api.c1.example.com"})
	if err != nil {
		log.Fatal(err)
	}
	for _, set := range sets {
		fmt.Println(set.Name, set.TTL, set.Type, set.Data())
	}
	// Output: api.c1.example.com 60 A 192.0.2.1
}
