package planner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// This file ties a cluster's reverse zones to its forward zone.

// errHeld takes a part out of the run, since no PTR record may lead to a name that was not written.
var errHeld = errors.New("its forward zone cannot be changed")

// IsHeld reports whether this is a part that waits for its cluster's forward zone.
func (c *Cluster) IsHeld() bool { return errors.Is(c.Err, errHeld) }

// IsReverse reports whether the zone's members are the parts of clusters that are in another.
func (z *Zone) IsReverse() bool { return z.Clusters[0].Forward != nil }

// planAllRecords decides the reverse zones first, because a forward inventory lists those that have the
// cluster's records. If a cluster then turns out to be blocked, the others are decided without its parts.
func planAllRecords(ctx context.Context, zones []*Zone, clusters []*Cluster) {
	forward := lists.Filter(zones, func(z *Zone) bool { return !z.IsReverse() })
	reverse := lists.Filter(zones, (*Zone).IsReverse)
	holdParts(clusters)
	for again := true; again; again = holdParts(clusters) {
		parallel.Each(reverse, observe.ParallelZones, func(z *Zone) { z.planRecords(ctx) })
		for _, c := range clusters {
			c.listReverseZones()
		}
		parallel.Each(forward, observe.ParallelZones, func(z *Zone) { z.planRecords(ctx) })
	}
}

// holdParts reports whether it stopped any.
func holdParts(clusters []*Cluster) (hasHeld bool) {
	for _, c := range lists.Filter(clusters, (*Cluster).IsBlocked) {
		for _, part := range lists.Filter(c.Parts, func(part *Cluster) bool { return !part.IsHeld() }) {
			part.Err, part.Records, hasHeld = errHeld, diff.Result{}, true
		}
	}
	return hasHeld
}

func (c *Cluster) listReverseZones() {
	c.State.LeftZones, c.State.ReverseZones = c.Pointers.Reached, nil
	for _, part := range c.Parts {
		switch {
		case part.Err != nil || part.meetsAnothersInventory():
			// It is not known to have records in the zone, nor to have none, so that stays listed if it was.
			isAnother := func(listed inventory.Zone) bool { return listed.Name != part.Zone.Name }
			c.State.LeftZones = lists.Filter(c.State.LeftZones, isAnother)
		case part.KeepsInventory():
			c.State.ReverseZones = append(c.State.ReverseZones, part.Listing())
		}
	}
}

func (c *Cluster) meetsAnothersInventory() bool {
	return slices.ContainsFunc(c.Records.Conflicts, func(f finding.Finding) bool { return f.Reason == finding.BadInventory })
}

// KeepsInventory reports whether the cluster has an inventory in its zone once the run is over.
func (c *Cluster) KeepsInventory() bool {
	key := c.State.InventoryKey()
	change := lists.Find(c.Records.Changes, func(change diff.Change) bool { return change.Key == key })
	if change != nil && !c.IsBlocked() {
		return change.After != nil
	}
	return c.In.Zone.Records.Get(key) != nil
}

// PointerProblems says which PTR records have no zone. Those that are only an installer's default are warnings.
func PointerProblems(c *observe.Cluster) (conflicts []finding.Finding, warnings []string) {
	type cause struct {
		observe.ZoneError
		isOptional, hasMoved bool
	}
	causeOf := func(p observe.UnplacedPointer) cause { return cause{p.Why, p.Task.Optional, len(p.Aliases) > 0} }
	for _, alike := range lists.GroupBy(c.Pointers.Unplaced, causeOf) {
		first := alike[0]
		subject := first.Address()
		if len(first.Aliases) > 0 {
			subject += ", whose CNAME leads to " + first.Name
		}
		message := fmt.Sprintf("no PTR record for %s: %s", subject, first.Why.Message)
		if len(alike) > 1 {
			message += fmt.Sprintf("; the same goes for %d more of the cluster's addresses", len(alike)-1)
		}
		if first.Task.Optional {
			warnings = append(warnings, c.Spec.Name+": "+message)
		} else {
			conflicts = append(conflicts,
				finding.Finding{Name: first.Task.Name, Type: "PTR", Reason: finding.NoReverseZone, Message: message, Fix: first.Why.Fix})
		}
	}
	return slices.Concat(conflicts, c.Pointers.Unreached), warnings
}
