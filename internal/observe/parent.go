package observe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// everySet is a limit that no zone reaches.
const everySet = 1 << 30

// readDelegation gets what it takes to delegate the zone, if any of its clusters asks for that.
func (r *reader) readDelegation(ctx context.Context, g *Group) {
	if !slices.ContainsFunc(Sound(g.Clusters), (*Cluster).Delegates) {
		return
	}
	g.Zone.Parent = r.findParent(ctx, g)
	if g.Zone.Parent.Err != nil {
		return
	}
	zone, err := Delegation(ctx, g.Provider, g.Parent, g.Zone)
	zone.Parent.Err = err
	g.Zone = zone
}

// readParentToTearDown looks at the zone's own provider if no cluster names a parent.
func (r *reader) readParentToTearDown(ctx context.Context, g *Group) {
	parent := r.findParent(ctx, g)
	g.Zone.Parent = parent
	if parent.Err != nil {
		return
	}
	parent.Records, parent.Err = ParentRecords(ctx, g.Parent, parent.Zone, g.Zone.Name)
	if parent.Err == nil && g.Zone.Exists() {
		g.Zone.Servers, parent.Err = r.servers(ctx, g.Provider, g.Zone)
	}
}

// findParent returns the longest public zone above the group's, and sets the way to it. All the
// clusters that name a parent must mean the same zone.
func (r *reader) findParent(ctx context.Context, g *Group) *Parent {
	naming := lists.Filter(g.Clusters, (*Cluster).Delegates)
	g.Parent = g.Provider
	if len(naming) > 0 {
		g.Parent = naming[0].Parent
	}
	parent := &Parent{Named: len(naming) > 0, Foreign: g.hasForeignParent()}
	parent.Zone, parent.Err = r.zoneAbove(ctx, g.Parent, g.Zone.Name)
	for _, c := range naming {
		if parent.Err != nil || c.Parent == g.Parent {
			continue
		}
		other, err := r.zoneAbove(ctx, c.Parent, g.Zone.Name)
		if err == nil && PlaceOf(c.Parent, other) != PlaceOf(g.Parent, parent.Zone) {
			first := naming[0].State
			err = desired.SpecError{Err: fmt.Errorf("%s (%s) and %s (%s) delegate the zone %s from different parents; name the same one",
				first.Cluster, first.Source, c.State.Cluster, c.State.Source, g.Zone.Name)}
		}
		parent.Err = err
	}
	return parent
}

func (g *Group) hasForeignParent() bool {
	return slices.ContainsFunc(g.Clusters, func(c *Cluster) bool { return c.Delegates() && StoreOf(c.Parent) != StoreOf(g.Provider) })
}

func (r *reader) zoneAbove(ctx context.Context, provider dnsprovider.Provider, child string) (dnsprovider.Zone, error) {
	store := provider.Traits().Name
	if _, ok := provider.(dnsprovider.Browser); !ok {
		return dnsprovider.Zone{}, &ZoneError{
			Message: store + " cannot hold a delegation", Fix: "name the provider of the parent zone with --delegate=URL", Missing: true,
		}
	}
	parent, err := r.publicZoneHolding(ctx, provider, dnsname.Parent(child))
	if AsMissing(err) != nil {
		return parent, &ZoneError{
			Message: fmt.Sprintf("%s has no public zone above %s to delegate it from", store, child),
			Fix:     "name the provider that has one with --delegate=URL", Missing: true,
		}
	}
	if zoneErr, ok := errors.AsType[*ZoneError](err); ok {
		return parent, &ZoneError{
			Message: zoneErr.Message, Fix: "remove the zones that are not in use, or add the NS set by hand: dnsctl validate prints it",
		}
	}
	return parent, err
}

// Delegation returns the zone with its servers and its Parent's records as they are now. If it is
// not delegated yet, it also has the names that a delegation would hide in the parent.
func Delegation(ctx context.Context, provider, parentProvider dnsprovider.Provider, zone Zone) (Zone, error) {
	parent := *zone.Parent
	zone.Parent = &parent
	records, err := ParentRecords(ctx, parentProvider, parent.Zone, zone.Name)
	if err != nil {
		return zone, err
	}
	parent.Records = records

	child := zone
	isDelegated := parent.NS(zone.Name) != nil
	if isDelegated && !zone.Exists() {
		// Another run may have created and delegated the zone since it was found missing.
		if made, err := PublicZonesCalled(ctx, provider, zone.Name); err == nil && len(made) == 1 {
			child.Zone, ctx = made[0], snapshot.Without(ctx)
		}
	}
	zone.Servers, err = new(catalogue).servers(ctx, provider, child)
	if err != nil || isDelegated {
		return zone, err
	}
	zone.Records = maps.Clone(zone.Records)
	hidden := lists.Filter(slices.Collect(maps.Keys(records)), func(name string) bool { return len(records[name]) > 0 })
	return zone, fill(ctx, provider, zone.Zone, zone.Records, hidden)
}

// ParentRecords returns what a parent holds at and under its child's name, and where a cut could hide that.
func ParentRecords(ctx context.Context, provider dnsprovider.Provider, parent dnsprovider.Zone, child string) (rrset.ByName, error) {
	browser, ok := provider.(dnsprovider.Browser)
	if !ok {
		return nil, fmt.Errorf("%s cannot hold a delegation", provider.Traits().Name)
	}
	sets, err := browser.Below(ctx, parent, child, sampleSize)
	if err == nil && len(sets) >= sampleSize {
		// A sample may have missed the NS set, its glue, or a record that the child lacks.
		sets, err = browser.Below(ctx, parent, child, everySet)
	}
	if err != nil {
		return nil, err
	}
	records := rrset.Index(sets)
	above, err := recordsOnTheWay(ctx, provider, parent, dnsname.Parent(child))
	maps.Copy(records, above)
	return records, err
}

// way leads from the top of a zone down to a name.
type way struct {
	provider     dnsprovider.Provider
	zoneID, name string
}

// ways are those that a snapshot has read. Sibling zones all have the same one.
type ways = memo.Map[way, rrset.ByName]

type waysKey struct{}

// recordsOnTheWay returns the sets at a name and above it, where a cut or a DNAME would hide all that is under it.
func recordsOnTheWay(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, name string) (rrset.ByName, error) {
	names := dnsname.PathBelow(name, zone.Name)
	if provider.Traits().Completed().HoldsDNAME {
		names = append(names, zone.Name)
	}
	shared := snapshot.Get(ctx, waysKey{}, func() *ways { return &ways{} })
	return shared.GetUntilFound(way{provider, zone.ID, name}, func() (rrset.ByName, error) { return Records(ctx, provider, zone, names) })
}

// servers returns the zone's own name servers, or those of the specs where it has none to tell.
func (c *catalogue) servers(ctx context.Context, provider dnsprovider.Provider, zone Zone) (Servers, error) {
	if !zone.Exists() && zone.Traits.AssignsNameServers {
		return Servers{}, nil
	}
	if !zone.Exists() || zone.Traits.ImplicitZones {
		return Servers{Names: slices.Sorted(maps.Keys(zone.Wish.NameServers)), Addresses: zone.Wish.NameServers}, nil
	}
	detailed, err := c.detail(ctx, provider, zone.Zone)
	if err != nil {
		return Servers{}, err
	}
	records, err := Records(ctx, provider, detailed, detailed.NameServers)
	return Servers{Names: detailed.NameServers, Addresses: Addresses(records)}, err
}

// Apex returns the zone's own name servers, and the sets at its top and at those of them that lie inside it.
// It returns no servers for a zone that names none, or only localhost.
func Apex(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone) ([]string, rrset.ByName, error) {
	detailed, err := Detail(ctx, provider, zone)
	servers := detailed.NameServers
	if err != nil || len(servers) == 0 || slices.Equal(servers, []string{"localhost"}) {
		return nil, nil, err
	}
	records, err := Records(ctx, provider, zone, append([]string{zone.Name}, servers...))
	return servers, records, err
}

// Addresses returns the addresses at each name.
func Addresses(records rrset.ByName) map[string][]netip.Addr {
	addresses := map[string][]netip.Addr{}
	for name, sets := range records {
		for _, set := range sets {
			if found := rrset.Addresses(&set); len(found) > 0 {
				addresses[name] = append(addresses[name], found...)
			}
		}
	}
	return addresses
}
