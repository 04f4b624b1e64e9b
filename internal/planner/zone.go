package planner

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
)

// hasRecords is false for a zone that does not exist, and that this run will not create.
func (z *Zone) hasRecords() bool { return z.Zone.Exists() || z.Zone.Wish.Create }

func (z *Zone) sound() []*Cluster {
	return lists.Filter(z.Members, func(c *Cluster) bool { return c.Err == nil })
}

func (z *Zone) unblocked() []*Cluster {
	return lists.Filter(z.Members, func(c *Cluster) bool { return !c.IsBlocked() })
}

// MayReplaceDelegation reports whether the run may put the zone's NS set in the place of another.
func (z *Zone) MayReplaceDelegation() bool {
	return z.opts.Policy.Targets && slices.Contains(z.opts.Policy.Adopt, z.Zone.Name)
}

// planSetUp decides the zone's own steps. What stops its delegation stops the clusters that ask for one.
func (z *Zone) planSetUp() {
	if z.opts.Policy.Remove || !z.hasRecords() {
		return
	}
	z.SetUp = zoneplan.PlanSetUp(z.Zone)
	if z.Zone.Parent == nil {
		return
	}
	z.Delegation = zoneplan.PlanDelegation(z.Zone, z.MayReplaceDelegation())
	for _, c := range z.sound() {
		if c.Delegates() {
			c.Err, c.ZoneConflicts = z.Delegation.Err, slices.Clone(z.Delegation.Conflicts)
		}
	}
}

// rejectHiddenByNewCuts stops each cluster whose names, or whose own delegation, a delegation of
// this run would hide.
func rejectHiddenByNewCuts(zones []*Zone) {
	type cut struct {
		in   observe.Place
		name string
	}
	cuts := map[cut]bool{}
	for _, z := range zones {
		if z.Delegation.Adds() {
			cuts[cut{observe.PlaceOf(z.Parent, z.Zone.Parent.Zone), z.Zone.Name}] = true
		}
	}
	if len(cuts) == 0 {
		return
	}

	for _, z := range zones {
		place := observe.PlaceOf(z.Provider, z.Zone.Zone)
		var aboveZone []cut
		if parent := z.Zone.Parent; parent != nil && parent.Err == nil {
			for _, node := range dnsname.PathBelow(dnsname.Parent(z.Zone.Name), parent.Name) {
				aboveZone = append(aboveZone, cut{observe.PlaceOf(z.Parent, parent.Zone), node})
			}
		}
		for _, c := range z.sound() {
			var path []cut
			for _, name := range append(c.State.Names(), c.State.Cluster) {
				for _, node := range dnsname.PathBelow(name, z.Zone.Name) {
					path = append(path, cut{place, node})
				}
			}
			if c.Delegates() {
				path = append(path, aboveZone...)
			}
			if hiding := lists.Find(path, func(at cut) bool { return cuts[at] }); hiding != nil {
				c.ZoneConflicts = append(c.ZoneConflicts, finding.Finding{
					Name: hiding.name, Reason: finding.Hidden,
					Message: "is delegated by another cluster of this run, which would hide what this one writes under it",
					Fix:     "apply again once that zone exists, or name it in this cluster's spec",
				})
			}
		}
	}
}

// planTeardown follows the records, since it has to know which of them go. lost are the run's
// clusters that name a parent, and failed before their zones were known.
func (z *Zone) planTeardown(lost []*Cluster) {
	leaving := z.unblocked()
	if !z.opts.Scope.Teardown || len(leaving) == 0 || z.IsReverse() {
		return
	}
	departure := zoneplan.Departure{Leaving: map[rrset.Key]bool{}, Adopt: z.opts.Policy.Adopt, Wait: z.opts.DelegationWait}
	for _, c := range leaving {
		for _, change := range c.Records.Changes {
			departure.Leaving[change.Key] = change.After == nil
		}
	}
	if !slices.ContainsFunc(z.Members, (*Cluster).isSureOfZone) {
		departure.Unsure = lists.Map(leaving, func(c *Cluster) string { return c.State.Cluster })
	}
	for _, c := range lost {
		if dnsname.Within(c.Spec.Name, z.Zone.Name) {
			departure.Lost = max(departure.Lost, c.Spec.Name)
		}
	}

	z.Teardown = zoneplan.PlanTeardown(z.Zone, departure)
	z.Last = leaving[len(leaving)-1]
	z.Last.ZoneConflicts = z.Teardown.Conflicts
	for _, c := range leaving {
		c.Err = z.Teardown.Err
	}
}

func (c *Cluster) isSureOfZone() bool {
	return c.State.Zone.IsNamed() || c.In.Zone.Records.Get(c.State.InventoryKey()) != nil
}
