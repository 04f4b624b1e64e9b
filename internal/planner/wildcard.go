package planner

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// warnOfCutoffs tells each cluster which names its new ones take away from a wildcard. It follows
// the decisions, so that a run which creates nothing pays nothing for it.
func (z *Zone) warnOfCutoffs(ctx context.Context) {
	writing := lists.Filter(z.Members, func(c *Cluster) bool { return !c.IsBlocked() })
	var all []observe.NewName
	for _, c := range writing {
		all = append(all, z.newNames(c)...)
	}
	if len(all) == 0 || !z.Zone.Exists() {
		return
	}
	cutoffs, err := observe.Cutoffs(ctx, z.Provider, z.Zone, all)
	for _, c := range writing {
		if err != nil {
			c.Err = fmt.Errorf("looking for wildcards over its new names: %w", err)
			continue
		}
		for _, created := range z.newNames(c) {
			cutoff, causesOne := cutoffs[created]
			isOwnWildcard := c.State.Wants(cutoff.Wildcard, func(desired.Set) bool { return true })
			if causesOne && !isOwnWildcard && !slices.Contains(c.Cutoffs, cutoff) {
				c.Cutoffs = append(c.Cutoffs, cutoff)
			}
		}
	}
}

func (z *Zone) newNames(c *Cluster) []observe.NewName {
	var names []observe.NewName
	for _, change := range c.Records.Changes {
		if change.After != nil && len(z.Zone.Records[change.Name]) == 0 {
			names = append(names, observe.NewName{Cluster: c.State.Cluster, Name: change.Name})
		}
	}
	return names
}
