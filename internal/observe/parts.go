package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file gives a cluster a part for each of its reverse zones: those that its spec leads to, and
// those that its inventory lists from earlier runs.

// PointerZones is what is known of where a cluster's PTR records are.
type PointerZones struct {
	// Parts are the cluster in each of its reverse zones.
	Parts []*Cluster
	// Unplaced are the PTR sets that have no zone.
	Unplaced []UnplacedPointer
	// Reached are the zones in the forward inventory that were looked for, and Unreached says why the others were not.
	Reached   []inventory.Zone
	Unreached []finding.Finding
	// Err says why the provider could not tell. No reverse zone is then touched.
	Err error
}

// UnplacedPointer is a PTR set, and why it has no zone.
type UnplacedPointer struct {
	desired.Set
	Why ZoneError
}

// takePointers is given all of the cluster's. A removal needs no zone that is not there.
func (c *Cluster) takePointers(pointers []*pointer, isRemoval bool) {
	isTaken := map[string]bool{}
	var placed []*pointer
	for _, p := range pointers {
		if p.err == nil && isTaken[p.Name] {
			p.err = &ZoneError{Message: "the CNAME of another address leads to the same name", Fix: "give each address a name of its own"}
		}
		isTaken[p.Name] = true
		switch why, isAnswer := errors.AsType[*ZoneError](p.err); {
		case p.err == nil:
			placed = append(placed, p)
		case !isAnswer:
			c.Pointers.Err = fmt.Errorf("looking for the reverse zone of %s: %w", p.Address(), p.err)
			c.State.KeepsPointersTo = slices.Concat(c.State.KeepsPointersTo, p.Data.Values)
		case !isRemoval:
			c.Pointers.Unplaced = append(c.Pointers.Unplaced, UnplacedPointer{p.Set, *why})
			if !why.Missing {
				c.State.KeepsPointersTo = slices.Concat(c.State.KeepsPointersTo, p.Data.Values)
			}
		}
	}
	for _, p := range placed {
		if p.isForward {
			c.State.Sets = append(c.State.Sets, p.Set)
		} else if c.Pointers.Err == nil {
			part := c.partIn(c.reverseProvider(), p.zone)
			part.State.Sets = append(part.State.Sets, p.Set)
		}
	}
}

// partIn returns the cluster's part in a zone, and adds it if there is none.
func (c *Cluster) partIn(provider dnsprovider.Provider, zone dnsprovider.Zone) *Cluster {
	for _, part := range c.Pointers.Parts {
		if part.Zone.ID == zone.ID && (part.Provider == provider || PlaceOf(part.Provider, part.Zone) == PlaceOf(provider, zone)) {
			return part
		}
	}
	if !provider.Traits().Visibility {
		zone.Private = c.isPrivate() || dnsname.IsPrivateReverse(zone.Name)
	}
	state := c.State.InReverseZone(zone, c.isPrivate())
	part := &Cluster{State: state, Provider: provider, Cloud: c.Cloud, Spec: c.Spec, Zone: zone, Forward: c}
	c.Pointers.Parts = append(c.Pointers.Parts, part)
	return part
}

// Listing returns a part's zone as the forward inventory lists it.
func (c *Cluster) Listing() inventory.Zone {
	if c.Provider == c.Forward.Provider || StoreOf(c.Provider) == StoreOf(c.Forward.Provider) {
		return inventory.Zone{Name: c.Zone.Name}
	}
	return inventory.Zone{Name: c.Zone.Name, Provider: c.Provider.Traits().Name}
}

// findListedZones follows the reading of a forward zone.
func (r *reader) findListedZones(ctx context.Context, g *Group) {
	for _, c := range Sound(g.Clusters) {
		listed := g.Zone.Inventory(c.State).Zones
		if c.State.Partial && !r.Removal && !r.Answers {
			if len(listed) > 0 && len(c.State.In(desired.Write)) > 0 {
				c.Warnings = append(c.Warnings,
					c.State.Cluster+" has PTR records, which follow its addresses only in a run that has its spec")
			}
			continue
		}
		for _, zone := range listed {
			if c.Pointers.Err == nil {
				c.Pointers.Err = r.findListedZone(ctx, c, zone)
			}
		}
	}
}

func (r *reader) findListedZone(ctx context.Context, c *Cluster, listed inventory.Zone) error {
	provider := c.Provider
	if listed.Provider != "" {
		provider = c.reverseProvider()
	}
	// The cluster's own provider may be the same place by another URL, but only an inventory there shows that.
	isSure := listed.Provider == "" || provider != c.Provider && provider.Traits().Name == listed.Provider
	isKnown := isSure && slices.ContainsFunc(c.Pointers.Parts, func(part *Cluster) bool { return part.Listing() == listed })
	var holding []dnsprovider.Zone
	if !isKnown && (isSure || provider.Traits().Name == listed.Provider) {
		var err error
		holding, err = r.zonesWithInventory(ctx, c, provider, listed.Name)
		if err != nil {
			return fmt.Errorf("looking in the reverse zone %s: %w", listed.Name, err)
		}
	}
	for _, zone := range holding {
		c.partIn(provider, zone)
	}

	switch {
	case isKnown || len(holding) > 0 || listed.Provider == "" || slices.Contains(r.Forget, listed.Name):
	case isSure:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s had PTR records in %s, and this %s has none of them; they may be at another",
			c.State.Cluster, listed.Name, listed.Provider))
	default:
		c.Pointers.Unreached = append(c.Pointers.Unreached, finding.Finding{
			Name: listed.Name, Reason: finding.NoReverseZone,
			Message: "has PTR records of the cluster at another provider, of the kind " + listed.Provider,
			Fix:     "name that with --reverse-provider URL; or, to leave them there and forget the zone: --adopt=" + listed.Name,
		})
		return nil
	}
	c.Pointers.Reached = append(c.Pointers.Reached, listed)
	return nil
}

// zonesWithInventory returns the zones of this name in which the cluster has PTR records. Those of
// the other half of a split horizon do not count, where the half is known.
func (r *reader) zonesWithInventory(
	ctx context.Context, c *Cluster, provider dnsprovider.Provider, name string,
) ([]dnsprovider.Zone, error) {
	zones, err := r.ask(ctx, provider, dnsprovider.ZoneQuery{Name: name})
	if err != nil {
		return nil, err
	}
	var holding []dnsprovider.Zone
	for _, zone := range lists.Filter(zones, func(zone dnsprovider.Zone) bool { return zone.Unusable == "" }) {
		state := c.State.InReverseZone(zone, c.isPrivate())
		records, err := Records(ctx, provider, zone, ownerNames([]string{state.InventoryName}))
		if err != nil {
			return nil, err
		}
		horizon := Zone{Records: records}.Inventory(state).Horizon
		isOtherHalf := horizon != "" && horizon != state.Horizon && (!state.Partial || c.Provider.Traits().Visibility)
		if records.Get(state.InventoryKey()) != nil && !isOtherHalf {
			holding = append(holding, zone)
		}
	}
	return holding, nil
}

// partsOf drops the parts of a cluster whose reverse zones are not all known.
func partsOf(clusters []*Cluster) []*Cluster {
	var parts []*Cluster
	for _, c := range clusters {
		if c.Pointers.Err != nil {
			c.Pointers.Parts, c.Pointers.Reached = nil, nil
		}
		parts = append(parts, c.Pointers.Parts...)
	}
	return parts
}
