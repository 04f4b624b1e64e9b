package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// These are all the requests to a provider beyond those that make the plans.

type zoneKey struct {
	provider dnsprovider.Provider
	id       string
	private  bool
}

func keyOf(p *plan.Plan) zoneKey { return zoneKey{p.Provider, p.Zone.ID, p.Zone.Private} }

// readZone returns the zone as its provider has it. Where that names no servers, the spec's stand in.
func readZone(ctx context.Context, p *plan.Plan) (dnscheck.Zone, error) {
	found, err := p.Provider.Zones(ctx, dnsprovider.ZoneQuery{ID: p.Zone.ID})
	if err != nil {
		return dnscheck.Zone{}, err
	}
	if len(found) != 1 {
		return dnscheck.Zone{}, fmt.Errorf("the zone %s has just been deleted", p.Zone.Name)
	}
	traits := p.Provider.Traits().Completed()
	zone := dnscheck.Zone{
		Name:          p.Zone.Name,
		Private:       p.Zone.Private,
		Servers:       found[0].NameServers,
		SerialCounts:  traits.SerialCounts,
		SerialIsClock: traits.SerialIsClock,
	}
	if len(zone.Servers) == 0 || slices.Equal(zone.Servers, []string{"localhost"}) {
		zone.Servers = slices.Sorted(maps.Keys(p.Spec.Zone.NameServers))
		zone.Addresses = p.Spec.Zone.NameServers
		return zone, nil
	}
	inside := lists.Filter(zone.Servers, func(name string) bool { return dnsname.Within(name, zone.Name) })
	sets, err := p.Provider.Get(ctx, p.Zone, append(inside, zone.Name))
	return zone.WithRecords(sets), err
}

// readInventory returns the inventory of a cluster that is known by name alone, or nil.
func readInventory(ctx context.Context, p *plan.Plan) (*dnsprovider.RecordSet, error) {
	if !p.Spec.NameOnly {
		return nil, nil
	}
	sets, err := p.Provider.Get(ctx, p.Zone, []string{model.InventoryName(p.Spec.Name)})
	return lists.Find(sets, func(set dnsprovider.RecordSet) bool { return set.Type == "TXT" }), err
}

func readSets(ctx context.Context, p *plan.Plan, names []string) (rrset.ByName, error) {
	sets, err := p.Provider.Get(ctx, p.Zone, lists.SortedSet(names))
	return rrset.Index(sets), err
}
