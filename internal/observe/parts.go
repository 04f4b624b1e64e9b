package observe

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file gives a cluster a part for each of its reverse zones.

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
		} else if c.Pointers.Err == nil && (!isRemoval || !c.isOfAnotherZone(p.inventory)) {
			part := c.partIn(c.reverseProvider(), p.zone)
			part.State.Sets = append(part.State.Sets, p.Set)
		}
	}
	if !isRemoval {
		c.warnOfUnattachedParts()
	}
}

func (c *Cluster) warnOfUnattachedParts() {
	for _, part := range c.Pointers.Parts {
		for _, network := range desired.Unattached(part.Zone.Networks, c.networksFor(part.Zone)) {
			c.ChoiceWarnings = append(c.ChoiceWarnings, fmt.Sprintf(
				"the reverse zone %s (%s) is not attached to %s, so the PTR records of %s in it do not resolve there",
				part.Zone.Name, part.Zone.ID, network.ID, c.State.Cluster))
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
	part := &Cluster{State: c.stateIn(zone), Provider: provider, Cloud: c.Cloud, Spec: c.Spec, Zone: zone, Forward: c}
	c.Pointers.Parts = append(c.Pointers.Parts, part)
	return part
}

func (c *Cluster) stateIn(reverse dnsprovider.Zone) desired.State {
	state := c.State.InReverseZone(reverse, c.isPrivate())
	state.Forward = c.Zone.Name
	return state
}

// isOfAnotherZone reports whether a reverse zone's inventory was written for a cluster in another forward zone. That may
// be this one since it moved, and clearing the zone that it left must not take its PTR records.
func (c *Cluster) isOfAnotherZone(inv inventory.Inventory) bool {
	switch {
	case inv.Forward == "":
		return false
	case c.Zone.Name == "" || c.Provider.Traits().ImplicitZones && dnsname.Within(c.State.Cluster, c.Zone.Name):
		// The zone is gone, or its name is a guess.
		return !dnsname.Within(c.State.Anchor(), inv.Forward)
	}
	return inv.Forward != c.Zone.Name
}

// Listing returns a part's zone as the forward inventory lists it.
func (c *Cluster) Listing() inventory.Zone {
	if c.Provider == c.Forward.Provider || StoreOf(c.Provider) == StoreOf(c.Forward.Provider) {
		return inventory.Zone{Name: c.Zone.Name}
	}
	return inventory.Zone{Name: c.Zone.Name, Provider: c.Provider.Traits().Name}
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
