package plan

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

const parallelZones = 4

// eachZone groups the selected plans by zone and works on the groups side by side.
func eachZone(plans []*Plan, selected func(*Plan) bool, work func(group []*Plan)) {
	type zoneKey struct {
		provider dnsprovider.Provider
		id, name string
		private  bool
	}
	var order []zoneKey
	groups := map[zoneKey][]*Plan{}
	for _, p := range plans {
		if !selected(p) {
			continue
		}
		key := zoneKey{p.Provider, p.Zone.ID, p.Zone.Name, p.Zone.Private && p.Provider.Traits().Visibility}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], p)
	}
	var workers errgroup.Group
	workers.SetLimit(parallelZones)
	for _, key := range order {
		workers.Go(func() error {
			work(groups[key])
			return nil
		})
	}
	_ = workers.Wait() // Failures are kept in the plans.
}

func (p *Plan) namesToRead() []string {
	if p.intent != nil {
		return p.intent.namesToRead()
	}
	var names []string
	for _, change := range p.batch() {
		names = append(names, change.Set().Name)
		names = append(names, dnsname.PathBelow(change.Set().Name, p.Zone.Name)...)
	}
	return names
}

// read gets what the plans of one zone depend on: their own names, and then any others that their
// inventories list.
func read(ctx context.Context, group []*Plan) (records, error) {
	existing := records{}
	provider, zone := group[0].Provider, group[0].Zone
	if zone.ID == "" {
		return existing, nil
	}
	var names []string
	for _, p := range group {
		names = append(names, p.namesToRead()...)
	}
	if err := existing.fill(ctx, provider, zone, names); err != nil {
		return nil, err
	}

	names = nil
	for _, p := range group {
		if err := p.findNeighbours(ctx, existing); err != nil {
			return nil, err
		}
		if p.intent != nil {
			names = append(names, p.intent.neighbours...)
		}
		if set := existing.plain(setKey{model.InventoryName(p.Spec.Name), "TXT"}); set != nil {
			// The planner reports an inventory that can't be decoded.
			inv, _ := decodeInventory(set, p.Spec.Name)
			for key := range inv.entries {
				names = append(names, key.name)
			}
		}
	}
	return existing, existing.fill(ctx, provider, zone, names)
}

// findNeighbours looks under each name that a wildcard seems to answer for, since a record
// anywhere there makes the name exist and turns the wildcard off. Few zones need this.
func (p *Plan) findNeighbours(ctx context.Context, existing records) error {
	browser, ok := p.Provider.(dnsprovider.Browser)
	if !ok || p.intent == nil || p.Goal() == Remove {
		return nil
	}
	searched := map[string]bool{}
	for _, placeholder := range p.intent.placeholders {
		for _, node := range dnsname.PathBelow(placeholder.Set.Name, p.Spec.Name) {
			wildcard := "*." + dnsname.Parent(node)
			planned := slices.ContainsFunc(p.intent.sets, func(set dnsprovider.RecordSet) bool { return set.Name == wildcard })
			if searched[node] || len(existing[wildcard]) == 0 && !planned {
				continue
			}
			searched[node] = true
			sets, err := browser.Below(ctx, p.Zone, node, sampleSize)
			if err != nil {
				return err
			}
			for _, set := range sets[:min(len(sets), sampleSize)] {
				p.intent.neighbours = append(p.intent.neighbours, set.Name)
			}
		}
	}
	return nil
}

// fill reads the names that have not been read yet.
func (r records) fill(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, names []string) error {
	unread := records{}
	for _, name := range names {
		if _, known := r[name]; !known && dnsname.Within(name, zone.Name) {
			unread[name] = nil
		}
	}
	if len(unread) == 0 {
		return nil
	}
	sets, err := provider.Get(ctx, zone, slices.Sorted(maps.Keys(unread)))
	if err != nil {
		return err
	}
	for _, set := range sets {
		unread[set.Name] = append(unread[set.Name], set)
	}
	maps.Copy(r, unread)
	return nil
}
