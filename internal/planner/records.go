package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func (z *Zone) planRecords(ctx context.Context) {
	if z.hasRecords() {
		z.decide(z.Zone, z.sound(), func(batch []*Cluster) error { return z.review(ctx, batch) })
		z.nameOwners(ctx)
	}
}

// Replan decides some members' changes anew, from the zone as Reread gave it. The other members write
// nothing, and what they want still counts.
func (z *Zone) Replan(zone observe.Zone, members []*Cluster) {
	z.decide(zone, members, func([]*Cluster) error { return nil })
}

// Reread returns the zone with these members' records as they are now.
func (z *Zone) Reread(ctx context.Context, provider dnsprovider.Provider, zone observe.Zone, members []*Cluster) (observe.Zone, error) {
	return observe.Reread(ctx, provider, zone, states(members), z.opts.Scope)
}

func states(clusters []*Cluster) []desired.State {
	return lists.Map(clusters, func(c *Cluster) desired.State { return c.State })
}

// decide sets the Records of the active members. The diff allows for the clusters that it blocks
// itself. If anything else blocks one, the others are decided again without it.
func (z *Zone) decide(zone observe.Zone, active []*Cluster, review func(batch []*Cluster) error) {
	for len(active) > 0 {
		isActive := map[*Cluster]bool{}
		for _, c := range active {
			isActive[c] = true
		}
		fleet := diff.Fleet{States: states(active), Reserved: z.reserved}
		if !z.opts.Policy.Remove {
			fleet.Idle = states(lists.Filter(z.Members, func(c *Cluster) bool { return !isActive[c] }))
		}
		for i, result := range diff.Records(fleet, zone, z.opts.Policy) {
			active[i].Records, active[i].Err = result, result.Err
			if zone.ReadOnly != "" && len(result.Changes)+len(result.Conflicts) > 0 {
				active[i].Err = fmt.Errorf("the zone %s cannot be changed: %s", zone.Name, zone.ReadOnly)
			}
		}

		active = lists.Filter(active, func(c *Cluster) bool { return !c.Records.IsBlocked() })
		if !slices.ContainsFunc(active, (*Cluster).IsBlocked) {
			checkBatches(active, review)
		}
		if !slices.ContainsFunc(active, (*Cluster).IsBlocked) {
			return
		}
		active = slices.DeleteFunc(active, (*Cluster).IsBlocked)
	}
}

// checkBatches fails the clusters whose changes their provider would not take.
func checkBatches(clusters []*Cluster, review func(batch []*Cluster) error) {
	for _, batch := range lists.GroupBy(clusters, func(c *Cluster) string { return c.Records.Batch }) {
		err := batch[0].Provider.Check(changesOf(batch))
		switch {
		case err == nil:
			err = review(batch)
		case len(batch) == 1:
			err = fmt.Errorf("the changes do not fit in one batch: %w", err)
		default:
			err = fmt.Errorf("names pass between %d clusters, whose changes do not fit in one batch; move fewer at a time: %w",
				len(batch), err)
		}
		for _, c := range batch {
			c.Err = err
		}
	}
}

func changesOf(batch []*Cluster) []dnsprovider.Change {
	var changes []dnsprovider.Change
	for _, c := range batch {
		for _, change := range c.Records.Changes {
			changes = append(changes, dnsprovider.Change{Old: change.Before, New: change.After})
		}
	}
	return changes
}

// review asks a provider on which a batch's effect depends on more than the sets that it changes.
// This read has to follow the decisions.
func (z *Zone) review(ctx context.Context, batch []*Cluster) error {
	reviewer, ok := batch[0].Provider.(dnsprovider.Reviewer)
	if !ok {
		return nil
	}
	changes := changesOf(batch)
	included := map[rrset.Key]bool{}
	for _, change := range changes {
		included[rrset.KeyOf(change.Set())] = true
	}
	// A set that is right in the store can still be answered wrongly.
	for _, c := range batch {
		for _, set := range c.Records.State.In(desired.Write) {
			if z.opts.Policy.Targets && !included[set.Key] && z.Zone.Records.Get(set.Key).Equal(set.Data) {
				changes = append(changes, dnsprovider.Change{Old: set.Data, New: set.Data})
				included[set.Key] = true
			}
		}
	}
	if len(changes) == 0 {
		return nil
	}
	warnings, err := reviewer.Review(ctx, batch[0].Zone, changes)
	batch[0].Reviewed = warnings
	return err
}
