package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// searchesWorthListing is the number of pages in a listing of Route 53's default quota of zones.
const searchesWorthListing = 5

// ErrZoneDeleted is the error for a zone that was there earlier in the run.
var ErrZoneDeleted = errors.New("has just been deleted")

// catalogue asks each provider each question about its zones once.
type catalogue struct {
	answers memo.Map[zoneQuestion, []dnsprovider.Zone]
	names   memo.Map[dnsprovider.Provider, map[string]bool]
	// searches counts the clusters that do not name their zone. For many, one listing costs less.
	searches map[dnsprovider.Provider]int
}

type zoneQuestion struct {
	provider dnsprovider.Provider
	query    dnsprovider.ZoneQuery
}

func (c *catalogue) ask(ctx context.Context, provider dnsprovider.Provider, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	zones, err := c.answers.Get(zoneQuestion{provider, query}, func() ([]dnsprovider.Zone, error) {
		return provider.Zones(ctx, query)
	})
	return slices.Clone(zones), err
}

// detail returns the zone with its name servers and networks.
func (c *catalogue) detail(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone) (dnsprovider.Zone, error) {
	zones, err := c.ask(ctx, provider, dnsprovider.ZoneQuery{ID: zone.ID})
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	if len(zones) != 1 {
		return dnsprovider.Zone{}, fmt.Errorf("the zone %s (%s) %w", zone.Name, zone.ID, ErrZoneDeleted)
	}
	return zones[0], nil
}

// holding returns the names that a zone around this name could have, longest first.
func (c *catalogue) holding(ctx context.Context, provider dnsprovider.Provider, name string) ([]string, error) {
	names := dnsname.PathBelow(name, "")
	if c.searches[provider] <= searchesWorthListing || provider.Traits().FixedZones {
		return names, nil
	}
	exists, err := c.names.Get(provider, func() (map[string]bool, error) {
		zones, err := c.ask(ctx, provider, dnsprovider.ZoneQuery{})
		exists := map[string]bool{}
		for _, zone := range zones {
			exists[zone.Name] = true
		}
		return exists, err
	})
	return lists.Filter(names, func(name string) bool { return exists[name] }), err
}

// publicZoneHolding returns the provider's longest public zone that holds a name.
func (c *catalogue) publicZoneHolding(ctx context.Context, provider dnsprovider.Provider, name string) (dnsprovider.Zone, error) {
	choice := zoneChoice{catalogue: c, provider: provider, cluster: name}
	return choice.choose(ctx)
}

// Detail reads a zone again by its ID. The error wraps ErrZoneDeleted if it is gone.
func Detail(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone) (dnsprovider.Zone, error) {
	return new(catalogue).detail(ctx, provider, zone)
}

// PublicZonesCalled returns the public zones that have this name now, with their name servers.
func PublicZonesCalled(ctx context.Context, provider dnsprovider.Provider, name string) ([]dnsprovider.Zone, error) {
	ctx = snapshot.Without(ctx)
	listed, err := provider.Zones(ctx, dnsprovider.ZoneQuery{Name: name})
	if err != nil {
		return nil, err
	}
	var zones []dnsprovider.Zone
	for _, zone := range listed {
		if zone.Private {
			continue
		}
		detailed, err := Detail(ctx, provider, zone)
		if err != nil {
			return nil, err
		}
		zones = append(zones, detailed)
	}
	return zones, nil
}
