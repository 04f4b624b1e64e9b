package fleet

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/audit"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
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
	// InUse points at a load balancer or, from a reverse zone, a name that exists, and Unchecked at one that could not be looked up,
	// or may have records in a zone that could not be read.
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
	// targets has where the CNAMEs and aliases of the scanned zones lead.
	targets map[string][]string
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

// byUnreadZones returns a reason if the cluster may have another half, with signs of life that no one has seen.
func byUnreadZones(c scan.Cluster, zones []*scan.Zone) (KeepReason, string) {
	if slices.ContainsFunc(zones, func(zone *scan.Zone) bool { return zone.Err != nil && dnsname.Within(c.Name, zone.Name) }) {
		return Unchecked, "it may be alive in a zone that could not be read"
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

// byHosts is for PTR records whose forward zone was not read. They stay unless the names that they
// lead to are proven to be gone.
func (g guards) byHosts(ctx context.Context, c scan.Cluster) (KeepReason, string) {
	for _, set := range c.Sets {
		for _, host := range set.Hosts {
			switch end := g.dns.FindEnd(ctx, host); {
			case end.Err != nil:
				return Unchecked, fmt.Sprintf("%s points at %s, which may still exist; %v", set.Name, host, end.Err)
			case !end.IsGone() || g.dns.ResolverKnows(ctx, host):
				return InUse, fmt.Sprintf("%s points at %s, which still exists", set.Name, host)
			}
		}
	}
	return "", ""
}

func (g guards) findLoadBalancer(ctx context.Context, set scan.Set) (target string, exists bool, err error) {
	hosts, err := g.balancersBehind(ctx, set.Target)
	if err != nil {
		return set.Target, false, err
	}
	for _, host := range hosts {
		if isGone, err := audit.IsBalancerGone(ctx, g.cloud, g.dns.FindEnd(ctx, host)); !isGone {
			return host, true, err
		}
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

// balancersBehind follows a target to the AWS load balancers that it leads to: through the scanned
// zones, whose aliases DNS would not show, and then through DNS.
func (g guards) balancersBehind(ctx context.Context, target string) (hosts []string, err error) {
	isSeen := map[string]bool{"": true}
	for queue := []string{target}; len(queue) > 0; queue = queue[1:] {
		switch name := queue[0]; {
		case isSeen[name]:
		case elbhost.Region(name) != "":
			hosts = append(hosts, name)
		case len(g.targets[name]) > 0:
			queue = append(queue, g.targets[name]...)
		default:
			end := g.dns.FindEnd(ctx, name)
			// A load balancer on the way is judged by itself.
			if balancer := lists.Find(end.Chain, func(link string) bool { return elbhost.Region(link) != "" }); balancer != nil {
				queue = append(queue, *balancer)
			} else if end.Err != nil {
				err = end.Err
			}
		}
		isSeen[queue[0]] = true
	}
	return hosts, err
}
