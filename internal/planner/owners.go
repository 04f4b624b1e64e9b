package planner

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// nameOwners says whose the records are that stand in the clusters' way. Only a run with such a
// conflict pays for this read.
func (z *Zone) nameOwners(ctx context.Context) {
	var conflicts []*finding.Finding
	var keys []rrset.Key
	for _, c := range z.Members {
		for i, conflict := range c.Records.Conflicts {
			if conflict.SeeksOwner {
				conflicts = append(conflicts, &c.Records.Conflicts[i])
				keys = append(keys, rrset.Key{Name: conflict.Name, Type: conflict.Type})
			}
		}
	}
	if len(keys) == 0 {
		return
	}
	bystanders := lists.Map(z.opts.Bystanders, func(spec cluster.Spec) string { return spec.Name })
	owners, err := observe.Owners(ctx, z.Provider, z.Zone, keys, bystanders)
	if err != nil {
		// The conflicts stand, whoever the owners are.
		slog.Debug(fmt.Sprintf("looking for the owners of records in %s: %v", z.Zone.Name, err))
	}
	for i, conflict := range conflicts {
		switch owner := owners[keys[i]]; {
		case owner.Cluster != "":
			conflict.Message += "; it belongs to the cluster " + owner.Cluster
			conflict.Fix = "to move it, take it out of that cluster's spec and apply both together; " + conflict.Fix
		case owner.ExternalDNS != "":
			conflict.Message += fmt.Sprintf("; it is owned by external-dns %q", owner.ExternalDNS)
			conflict.Fix = "have external-dns give it up first, or it will write it again; " + conflict.Fix
		}
	}
}
