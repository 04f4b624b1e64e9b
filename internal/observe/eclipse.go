package observe

import (
	"context"
	"errors"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Eclipse is a private zone that answers for a cluster's names on its network, in the place of the
// cluster's own zone, and that lacks some of them.
type Eclipse struct {
	Zone    dnsprovider.Zone
	Network dnsprovider.Network
	Lacking []string
}

// EclipseFinder looks for the eclipses of one run's clusters. It is safe for concurrent use.
type EclipseFinder struct {
	catalogue
	// wanted has the names that the run's clusters want in each zone, and so will soon be there.
	wanted map[Place]map[string]bool
}

// NewEclipseFinder takes the clusters as Fleet left them.
func NewEclipseFinder(clusters []*Cluster) *EclipseFinder {
	f := &EclipseFinder{catalogue: catalogue{searches: map[dnsprovider.Provider]int{}}, wanted: map[Place]map[string]bool{}}
	for _, c := range lists.Filter(clusters, func(c *Cluster) bool { return c.Zone.ID != "" }) {
		f.searches[c.Provider]++
		place := PlaceOf(c.Provider, c.Zone)
		if f.wanted[place] == nil {
			f.wanted[place] = map[string]bool{}
		}
		for _, name := range c.State.Names() {
			f.wanted[place][name] = true
		}
	}
	return f
}

// Find returns the cluster's eclipses. On a network, the longest private zone that holds a name
// answers alone for it, and never falls back on another.
func (f *EclipseFinder) Find(ctx context.Context, c *Cluster) ([]Eclipse, error) {
	_, hasNetworks := c.Provider.(dnsprovider.NetworkAttacher)
	if !hasNetworks || !c.State.RunsOn.IsKnown() {
		return nil, nil
	}
	addressed := lists.Filter(c.State.Sets, func(set desired.Set) bool { return rdata.IsAddressOrCNAME(set.Type) })
	names := lists.SortedSet(lists.Map(addressed, func(set desired.Set) string { return set.Name }))
	rivals, err := f.rivals(ctx, c, names)
	if err != nil || len(rivals) == 0 {
		return nil, err
	}
	networks, err := networksOf(ctx, c)
	if err != nil {
		return nil, err
	}

	var eclipses []Eclipse
	for _, network := range networks {
		unclaimed := names
		for _, rival := range rivals {
			if len(desired.Unattached(rival.Networks, []dnsprovider.Network{network})) > 0 {
				continue
			}
			isHeld := func(name string) bool { return dnsname.Within(name, rival.Name) }
			lacking, err := f.lacking(ctx, c.Provider, rival, lists.Filter(unclaimed, isHeld))
			if err != nil {
				return nil, err
			}
			if len(lacking) > 0 {
				eclipses = append(eclipses, Eclipse{rival, network, lacking})
			}
			unclaimed = lists.Filter(unclaimed, func(name string) bool { return !isHeld(name) })
		}
	}
	return eclipses, nil
}

// rivals returns the private zones that could answer for one of the names, longest first, with their networks.
func (f *EclipseFinder) rivals(ctx context.Context, c *Cluster, names []string) ([]dnsprovider.Zone, error) {
	var candidates []string
	for _, name := range names {
		holding, err := f.holding(ctx, c.Provider, name)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, holding...)
	}
	candidates = lists.SortedSet(candidates)
	slices.SortStableFunc(candidates, func(a, b string) int { return len(b) - len(a) })

	var rivals []dnsprovider.Zone
	for _, name := range candidates {
		if c.Zone.Private && len(name) <= len(c.Zone.Name) {
			break
		}
		zones, err := f.ask(ctx, c.Provider, dnsprovider.ZoneQuery{Name: name})
		if err != nil {
			return nil, err
		}
		for _, zone := range lists.Filter(zones, func(zone dnsprovider.Zone) bool { return zone.Private }) {
			detailed, err := f.detail(ctx, c.Provider, zone)
			if err != nil {
				return nil, err
			}
			rivals = append(rivals, detailed)
		}
	}
	return rivals, nil
}

func networksOf(ctx context.Context, c *Cluster) ([]dnsprovider.Network, error) {
	if len(c.State.RunsOn.Networks) > 0 {
		return c.State.RunsOn.Networks, nil
	}
	network, err := c.Cloud.Network(ctx, c.Spec)
	if _, isStillToCome := errors.AsType[*cloud.NotFoundError](err); isStillToCome {
		return nil, nil
	}
	return []dnsprovider.Network{network}, err
}

// lacking returns the names for which the zone gives no address. One that forwards to another may have any.
func (f *EclipseFinder) lacking(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, names []string) ([]string,
	error) {
	if zone.Unusable != "" {
		return nil, nil
	}
	var toRead []string
	for _, name := range names {
		toRead = append(toRead, namesBehind(name, zone.Name)...)
	}
	records, err := Records(ctx, provider, zone, toRead)
	tree, wanted := TreeOf(records), f.wanted[PlaceOf(provider, zone)]
	return lists.Filter(names, func(name string) bool {
		hasAddress := slices.ContainsFunc(records[tree.Source(name, zone.Name)], func(set dnsprovider.RecordSet) bool {
			return rdata.IsAddressOrCNAME(set.Type)
		})
		return !hasAddress && !wanted[name] && len(Cuts(records, zone.Name, name)) == 0
	}), err
}
