package planner

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/effects"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// findEffects tells each cluster what its changes do to the answers for other names.
func findEffects(ctx context.Context, zones []*Zone) {
	writes := map[*Cluster]*effects.Write{}
	run := lists.Map(zones, func(z *Zone) *effects.Zone {
		zone := &effects.Zone{Zone: z.Zone, Provider: z.Provider, Parent: z.Parent, IsDeleted: z.Teardown.DeleteZone}
		for _, c := range z.unblocked() {
			writes[c] = &effects.Write{Records: changesOf([]*Cluster{c}), Delegation: c.changesInParent()}
			if z.Last == nil || z.Last == c {
				writes[c].Effects = slices.Clone(z.handovers)
			}
			zone.Writes = append(zone.Writes, writes[c])
		}
		return zone
	})
	effects.Find(ctx, run)

	// Consent to a plan covers the names that wait for a load balancer. They may never be written, so both ends count.
	isWaiting := false
	for c, write := range writes {
		awaited := c.awaitedNames()
		write.Records = append(write.Records, awaited...)
		isWaiting = isWaiting || len(awaited) > 0
	}
	if isWaiting {
		effects.Find(ctx, run)
	}

	for i, z := range zones {
		for _, c := range z.unblocked() {
			c.Effects, c.Err = writes[c].Effects, run[i].Err
		}
	}
}

func (c *Cluster) changesInParent() []dnsprovider.Change {
	if c == c.In.Last {
		deletion := func(set dnsprovider.RecordSet) dnsprovider.Change { return dnsprovider.Change{Old: &set} }
		return lists.Map(c.In.Teardown.Undelegate, deletion)
	}
	if c.Delegates() {
		return c.In.Delegation.Changes
	}
	return nil
}

// awaitedNames returns a creation for each name that gets its first record once a load balancer turns up.
func (c *Cluster) awaitedNames() []dnsprovider.Change {
	var creations []dnsprovider.Change
	for _, pending := range c.Pending {
		isCreated := slices.ContainsFunc(c.Records.Changes, func(change diff.Change) bool { return change.Name == pending.Name })
		if pending.Reason == finding.NoLoadBalancer && !isCreated && len(c.In.Zone.Records[pending.Name]) == 0 {
			creations = append(creations, dnsprovider.Change{New: &dnsprovider.RecordSet{Name: pending.Name}})
		}
	}
	return creations
}
