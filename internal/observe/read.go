package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// read gets all that the plans of one zone depend on.
func (r *reader) read(ctx context.Context, g *Group) error {
	g.Zone.Records = rrset.ByName{}
	if known := r.readAhead[PlaceOf(g.Provider, g.Zone.Zone)]; known != nil {
		g.Zone.Records, g.Zone.Glimpses = maps.Clone(known.Records), slices.Clone(known.Glimpses)
	}
	if err := r.mergeWishes(g); err != nil {
		return err
	}
	if !g.Zone.Exists() && (r.Removal || !g.Zone.Wish.Create || g.waitsForNetwork()) {
		r.readMissingZone(ctx, g)
		return nil
	}

	r.admitClusters(ctx, g)
	// A cluster whose load balancer could not be looked up still has names to report on.
	readers := Sound(g.Clusters)
	if r.Answers {
		readers = g.Clusters
	}
	if len(readers) == 0 {
		return nil
	}
	if !r.Removal {
		if err := r.readForSetUp(ctx, g); err != nil {
			return err
		}
	}
	if err := readRecords(ctx, g.Provider, &g.Zone, States(readers), r.Scope); err != nil {
		return err
	}
	g.rejectStrangers()
	if r.Targets {
		g.fitAliasesInside(readers)
	}
	if r.Teardown {
		return r.readForTeardown(ctx, g)
	}
	if !r.Removal && !r.Answers {
		r.readDelegation(ctx, g)
	}
	return nil
}

func (r *reader) mergeWishes(g *Group) error {
	wish, disagreement := desired.Merge(States(g.Clusters))
	g.Zone.Wish = wish
	if !g.Zone.Traits.Visibility {
		g.Zone.Private = wish.Private
	}

	// The specs' name servers count only where neither the provider nor the zone itself has any.
	shapesZone := !g.Zone.Exists() && !g.Zone.Traits.AssignsNameServers
	shapesDelegation := g.Zone.Traits.ImplicitZones && slices.ContainsFunc(g.Clusters, (*Cluster).Delegates)
	if !r.Removal && (shapesZone || shapesDelegation) {
		return disagreement
	}
	return nil
}

// waitsForNetwork reports whether a new private zone has no network yet to be created on.
func (g *Group) waitsForNetwork() bool {
	return len(g.Zone.Wish.Networks) == 0 && slices.ContainsFunc(g.Clusters, (*Cluster).waitsForNetwork)
}

func (c *Cluster) waitsForNetwork() bool {
	return slices.ContainsFunc(c.Pending, func(f finding.Finding) bool { return f.Reason == finding.NoNetwork })
}

// readMissingZone is for a zone that does not exist, and that this run will not create.
func (r *reader) readMissingZone(ctx context.Context, g *Group) {
	if (r.Teardown || r.Orphans) && !g.Zone.Private {
		r.readParentToTearDown(ctx, g)
	}
	// Any other failure to read a parent that nobody named is only a warning.
	wasStopped := g.Zone.Parent != nil && g.Zone.Parent.Err != nil && ctx.Err() != nil
	for _, c := range g.Clusters {
		c.Zone = dnsprovider.Zone{}
		isExpected := r.Removal || g.Zone.Wish.Create && c.waitsForNetwork()
		switch {
		case wasStopped:
			c.Err = context.Cause(ctx)
		case isExpected:
		case c.Missing != nil:
			c.Err = c.Missing
		default:
			c.Err = fmt.Errorf("the new zone %s, which is to hold its names, waits for a network", g.Zone.Name)
		}
	}
	g.Zone.Wish.Create = false
}

// admitClusters fails those that cannot be in the zone, and completes the others' states.
func (r *reader) admitClusters(ctx context.Context, g *Group) {
	g.rejectSplitHorizonInOneZone()
	for _, c := range Sound(g.Clusters) {
		c.State, c.Warnings, c.Err = r.Fit(c.State, g.Zone.Name)
	}
	g.rejectSharedInventories()
	if !r.Removal && !r.Answers {
		g.rejectClashes()
	}
	if r.Targets {
		for _, c := range Sound(g.Clusters) {
			c.Err = r.findTargets(ctx, c)
		}
	}
}

// readForSetUp gets what it takes to create the zone, attach its networks and have it served.
func (r *reader) readForSetUp(ctx context.Context, g *Group) (err error) {
	switch {
	case !g.Zone.Exists():
		err = g.checkCreation(ctx)
	case len(g.Zone.Wish.Networks) > 0:
		err = r.readNetworks(ctx, g)
	}
	if err != nil || r.Answers {
		return err
	}
	if len(desired.Unattached(g.Zone.Networks, g.Zone.Wish.Networks)) > 0 {
		g.Zone.Shadowed, g.Zone.ShadowErr = r.shadowedNames(ctx, g)
	}
	g.Zone.Serving, err = Serving(ctx, g.Provider, g.Zone.Name)
	return err
}

// Serving returns what a DNS server's configuration lacks to serve the zone.
func Serving(ctx context.Context, provider dnsprovider.Provider, zone string) ([]dnsprovider.ConfigChange, error) {
	if server, ok := provider.(dnsprovider.ZoneServer); ok {
		return server.PlanServing(ctx, zone, true)
	}
	return nil, nil
}

// ZoneConfig returns what creating or deleting the zone does to a DNS server's configuration.
func ZoneConfig(
	ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, create bool,
) ([]dnsprovider.ConfigChange, error) {
	if configurer, ok := provider.(dnsprovider.ZoneConfigurer); ok {
		return configurer.PlanConfig(ctx, zone, create)
	}
	return nil, nil
}

// NewZone describes the zone as it is to be created.
func (g *Group) NewZone() dnsprovider.NewZone {
	wish := g.Zone.Wish
	return dnsprovider.NewZone{
		Name: g.Zone.Name, Private: g.Zone.Private, Networks: wish.Networks, NameServers: wish.NameServers,
		ForeignParent: g.hasForeignParent(),
	}
}

func (g *Group) checkCreation(ctx context.Context) error {
	creator, ok := g.Provider.(dnsprovider.ZoneCreator)
	if g.Zone.Traits.FixedZones {
		return fmt.Errorf("%s has no zone called %s; %s", g.Zone.Traits.Name, g.Zone.Name, FixedZonesAdvice)
	}
	if !ok {
		return fmt.Errorf("the zone %s does not exist, and dnsctl cannot create zones on %s", g.Zone.Name, g.Zone.Traits.Name)
	}
	err := creator.CheckZone(ctx, g.NewZone())
	if err == nil {
		g.Zone.Config, err = ZoneConfig(ctx, g.Provider, g.Zone.Zone, true)
	}
	return err
}

func (r *reader) readNetworks(ctx context.Context, g *Group) error {
	detailed, err := r.detail(ctx, g.Provider, g.Zone.Zone)
	if err != nil {
		return err
	}
	g.Zone.Networks = detailed.Networks
	for _, c := range g.Clusters {
		c.Zone.Networks = detailed.Networks
	}
	return nil
}

// readForTeardown gets what tells whether the zone and its delegation can go.
func (r *reader) readForTeardown(ctx context.Context, g *Group) (err error) {
	if !g.Zone.Marked {
		return nil
	}
	// One more set than the clusters have at their names shows that something else is there.
	limit := 1
	for _, sets := range g.Zone.Records {
		limit += len(sets)
	}
	g.Zone.Contents, err = Contents(ctx, g.Provider, g.Zone.Zone, limit)
	if err != nil {
		return err
	}
	// Where zones have no visibility, the last cluster to leave may be a private one in a delegated zone.
	if g.Zone.ForeignParent {
		g.Zone.Private = false
		for _, c := range g.Clusters {
			c.Zone.Private = false
		}
	}
	if !g.Zone.Private || !g.Zone.Traits.Visibility {
		r.readParentToTearDown(ctx, g)
	}
	if server, ok := g.Provider.(dnsprovider.ZoneServer); ok {
		g.Zone.Serving, err = server.PlanServing(ctx, g.Zone.Name, false)
	}
	if err == nil {
		g.Zone.Config, err = ZoneConfig(ctx, g.Provider, g.Zone.Zone, false)
	}
	return err
}

// Contents returns at least limit of the sets that keep a zone from being deleted, or else all.
func Contents(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	deleter, ok := provider.(dnsprovider.ZoneDeleter)
	if !ok {
		return nil, fmt.Errorf("dnsctl cannot delete zones on %s", provider.Traits().Name)
	}
	return deleter.Contents(ctx, zone, limit)
}
