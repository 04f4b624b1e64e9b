package planner

import (
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is for clusters that may have nothing to plan: they publish no DNS, or their zone is gone.

// prepareUnpublished has a removal look for the inventory of a cluster that no longer publishes,
// since it may have had records once. All other runs leave such a cluster alone.
func (c *Cluster) prepareUnpublished(opts Options) bool {
	var err error
	switch {
	case !opts.Policy.Remove || !c.Spec.MayHaveRecords():
	case c.Provider == nil:
		err = errors.New("no DNS provider is known for it")
	default:
		err = c.buildState(opts)
		if err == nil {
			return true
		}
	}
	c.leaveUnpublished(err)
	return false
}

// leaveUnpublished takes the cluster out of the run. failure, if not nil, kept it from being looked for.
func (c *Cluster) leaveUnpublished(failure error) {
	c.In, c.Zone, c.Err = nil, dnsprovider.Zone{}, nil
	c.Skipped = []finding.Finding{{Name: c.Spec.Name, Reason: finding.Unpublished, Message: "publishes no DNS: " + c.Spec.Unpublished}}
	if failure != nil {
		c.Warnings = append(c.Warnings,
			fmt.Sprintf("%s publishes no DNS now, and dnsctl could not look for records that it had before: %v", c.Spec.Name, failure))
	}
}

// explainAbsence says why a cluster to remove has nothing to remove.
func (c *Cluster) explainAbsence(opts Options) {
	if !opts.Policy.Remove {
		return
	}
	hasInventory := c.In != nil && c.In.Zone.Records.Get(c.State.InventoryKey()) != nil
	switch {
	case c.Spec.Unpublished != "" && IsSpecError(c.Err):
		// Its name is outside the zone, or the inventory there is that of its other half.
		c.leaveUnpublished(nil)
	case c.Spec.Unpublished != "" && !hasInventory:
		c.leaveUnpublished(c.Err)
	case c.Missing != nil && c.Err == nil:
		c.Skipped = []finding.Finding{{Name: c.Spec.Name, Reason: finding.NothingOwned, Message: "its zone does not exist"}}
	}
}
