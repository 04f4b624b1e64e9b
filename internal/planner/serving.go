package planner

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/effects"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// reviewServing asks what else the zone's DNS server answers from. A name that it would hide stops
// its cluster. Names that the zone would take from others stop all, unless the zone is adopted.
func (z *Zone) reviewServing(ctx context.Context, created map[string][]*Zone) {
	reviewer, ok := z.Provider.(dnsprovider.ServingReviewer)
	members := z.sound()
	if !ok || z.opts.Policy.Remove || !z.hasRecords() || len(members) == 0 {
		return
	}
	query := z.servingQuery(members, created)
	review, err := reviewer.ReviewServing(ctx, query)
	z.ServingWarnings, z.handovers = review.Warnings, effects.Handovers(query, review)
	var displaced []finding.Finding
	for _, obstacle := range review.Displaced {
		if slices.Contains(z.opts.Policy.Adopt, z.Zone.Name) {
			z.Displaces = true
			z.ServingWarnings = append(z.ServingWarnings, obstacle.Message)
		} else {
			displaced = append(displaced, findingOf(obstacle, finding.Displaces))
		}
	}
	hidden := map[rrset.Key]dnsprovider.Obstacle{}
	for _, obstacle := range review.Hidden {
		hidden[rrset.Key{Name: obstacle.Name, Type: obstacle.Type}] = obstacle
	}
	for _, c := range members {
		c.Err = err
		c.ZoneConflicts = slices.Concat(c.ZoneConflicts, displaced, c.hiddenBy(hidden))
	}
}

// reviewDeletion asks who gets the zone's names back, and keeps a zone that its server cannot do without.
func (z *Zone) reviewDeletion(ctx context.Context) {
	if z.Teardown.DeleteZone {
		deletion := effects.OfDeletion(ctx, z.Provider, z.Zone)
		z.handovers, z.ServingWarnings = deletion.Handovers, deletion.Warnings
		z.Teardown = z.Teardown.Unless(z.Zone, deletion.Dependents)
	}
}

// newZonesUnder returns the zones that the run creates, by each name that they are at or under.
func newZonesUnder(zones []*Zone) map[string][]*Zone {
	created := map[string][]*Zone{}
	for _, z := range lists.Filter(zones, func(z *Zone) bool { return z.SetUp.Create && len(z.sound()) > 0 }) {
		for _, name := range append(dnsname.PathBelow(z.Zone.Name, ""), "") {
			created[name] = append(created[name], z)
		}
	}
	return created
}

func (z *Zone) servingQuery(members []*Cluster, created map[string][]*Zone) dnsprovider.ServingQuery {
	query := z.Zone.ServingQuery()
	// A fleet's list is long, and would be in memory twice each time it grew.
	size := 0
	for _, c := range members {
		size += len(c.State.Sets)
	}
	query.Sets = slices.Grow(query.Sets, size)
	for _, c := range members {
		for _, set := range c.servedSets() {
			query.Sets = append(query.Sets, dnsprovider.RecordSet{Name: set.Name, Type: set.Type})
		}
	}
	for _, other := range created[z.Zone.Name] {
		if other != z && other.Provider == z.Provider {
			query.NewZones = append(query.NewZones, other.Zone.Name)
		}
	}
	return query
}

func (c *Cluster) servedSets() []desired.Set {
	return lists.Filter(c.State.Sets, func(set desired.Set) bool { return set.Mode != desired.Unmanaged })
}

// hiddenBy reports each cause once, at the first of the cluster's names that it hides.
func (c *Cluster) hiddenBy(hidden map[rrset.Key]dnsprovider.Obstacle) []finding.Finding {
	var found []finding.Finding
	for _, set := range c.servedSets() {
		obstacle, isHidden := hidden[set.Key]
		if isHidden && !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Message == obstacle.Message }) {
			found = append(found, findingOf(obstacle, finding.Hidden))
		}
	}
	return found
}

func findingOf(obstacle dnsprovider.Obstacle, reason finding.Reason) finding.Finding {
	return finding.Finding{Name: obstacle.Name, Type: obstacle.Type, Reason: reason, Message: obstacle.Message, Fix: obstacle.Fix}
}
