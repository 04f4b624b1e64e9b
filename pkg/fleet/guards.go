package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/dnsctl/dnsctl/internal/audit"
	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/pkg/cloud"
)

// This file has every reason for which Prune keeps a cluster.

// Kept is a cluster that Prune leaves.
type Kept struct {
	Cluster
	Reason  KeepReason `json:"reason"`
	Message string     `json:"message"`
}

// KeepReason is why a cluster is not pruned.
type KeepReason string

// The reasons, in the order in which they are tried.
const (
	InInput      KeepReason = "in-input"
	Unmanaged    KeepReason = "unmanaged"
	BadInventory KeepReason = "inventory"
	OtherOwner   KeepReason = "other-owner"
	Young        KeepReason = "young"
	// InUse points at a load balancer that exists, and Unchecked at one that could not be looked up.
	InUse     KeepReason = "in-use"
	Unchecked KeepReason = "unchecked"
)

// guards say which clusters stay.
type guards struct {
	PruneOptions
	inInput map[string]bool
	now     time.Time
	cloud   cloud.Finder
	dns     *dnscheck.Client
}

// byRecords returns no reason for a cluster that its inventory and the input do not protect.
func (g guards) byRecords(c scan.Cluster) (KeepReason, string) {
	switch {
	case g.inInput[c.Name]:
		return InInput, "it is in the input"
	case c.Stored == nil:
		return Unmanaged, "it has no inventory"
	case c.Err != nil:
		return BadInventory, "its inventory cannot be read: " + c.Err.Error()
	case c.Inventory.Owner != g.Owner:
		return OtherOwner, fmt.Sprintf("its owner is %q", c.Inventory.Owner)
	case g.now.Sub(c.Inventory.CreatedAt()) <= g.OlderThan:
		return Young, fmt.Sprintf("it was created at %s, within the last %v", c.Inventory.Created, g.OlderThan)
	}
	return "", ""
}

// byLoadBalancers returns no reason for a cluster all of whose load balancers are proven to be gone.
// It goes by all that is at the cluster's names, whoever wrote it.
func (g guards) byLoadBalancers(ctx context.Context, c scan.Cluster) (KeepReason, string) {
	for _, set := range c.Sets {
		target, exists, err := g.findLoadBalancer(ctx, set)
		if err != nil {
			return Unchecked, fmt.Sprintf("%s points at %s, which may be a load balancer in use; %v", set.Name, target, err)
		}
		if exists {
			return InUse, fmt.Sprintf("%s points at the load balancer %s, which still exists", set.Name, target)
		}
	}
	return "", ""
}

func (g guards) findLoadBalancer(ctx context.Context, set scan.Set) (target string, exists bool, err error) {
	if elbhost.Region(set.Target) != "" {
		isGone, err := audit.IsBalancerGone(ctx, g.cloud, g.dns.FindEnd(ctx, set.Target))
		return set.Target, !isGone, err
	}
	finder, findsAddresses := g.cloud.(cloud.AddressFinder)
	if !findsAddresses || set.IsPlaceholder {
		return "", false, nil
	}
	for _, addr := range set.Addresses {
		if exists, err := finder.IsLoadBalancer(ctx, addr); exists || err != nil {
			return addr.String(), exists, err
		}
	}
	return "", false, nil
}
