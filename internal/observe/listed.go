package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds the reverse zones that forward inventories list from earlier runs.

// lead is a zone that a cluster's inventory lists, and what is found by following it.
type lead struct {
	inventory.Zone
	of       *Cluster
	provider dnsprovider.Provider
	// isSure is set if the provider is the one that is meant, as far as its kind tells. isKnown is set if
	// the spec leads to the zone too.
	isSure, isKnown bool
	candidates      []*candidate
	err             error
}

// candidate is a zone that has the listed name.
type candidate struct {
	dnsprovider.Zone
	lead    *lead
	records rrset.ByName
	err     error
}

// findListedZones follows the reading of the forward zones. It reads each reverse zone once for all clusters.
func (r *reader) findListedZones(ctx context.Context, groups []*Group) {
	var leads []*lead
	for _, g := range groups {
		for _, c := range Sound(g.Clusters) {
			leads = append(leads, r.leadsOf(c, g.Zone.Inventory(c.State).Zones)...)
		}
	}
	candidates := slices.Concat(parallel.Map(leads, func(l *lead) []*candidate { return r.findCandidates(ctx, l) })...)
	type way struct {
		provider dnsprovider.Provider
		zoneID   string
	}
	byZone := lists.GroupBy(candidates, func(c *candidate) way { return way{c.lead.provider, c.ID} })
	parallel.Each(byZone, ParallelZones, func(alike []*candidate) {
		names := lists.Map(alike, func(c *candidate) string { return inventory.QualifiedName(c.lead.of.State.Cluster, c.Name) })
		records, err := Records(ctx, alike[0].lead.provider, alike[0].Zone, ownerNames(names))
		for _, c := range alike {
			c.records, c.err = records, err
		}
	})
	for _, l := range leads {
		if l.of.Pointers.Err != nil {
			continue
		}
		if err := l.follow(r.Forget); err != nil {
			l.of.Pointers.Err = fmt.Errorf("looking in the reverse zone %s: %w", l.Name, err)
		}
	}
}

func (r *reader) leadsOf(c *Cluster, listed []inventory.Zone) []*lead {
	if c.State.Partial && !r.Removal && !r.Answers {
		if len(listed) > 0 && len(c.State.In(desired.Write)) > 0 {
			c.Warnings = append(c.Warnings, c.State.Cluster+" has PTR records, which follow its addresses only in a run that has its spec")
		}
		return nil
	}
	if c.Pointers.Err != nil {
		return nil
	}
	return lists.Map(listed, func(zone inventory.Zone) *lead {
		l := &lead{Zone: zone, of: c, provider: c.Provider}
		if zone.Provider != "" {
			l.provider = c.reverseProvider()
		}
		// The cluster's own provider may be the same place by another URL, but only an inventory there shows that.
		l.isSure = zone.Provider == "" || l.provider != c.Provider && l.provider.Traits().Name == zone.Provider
		l.isKnown = l.isSure && slices.ContainsFunc(c.Pointers.Parts, func(part *Cluster) bool { return part.Listing() == zone })
		return l
	})
}

func (r *reader) findCandidates(ctx context.Context, l *lead) []*candidate {
	if l.isKnown || !l.isSure && l.provider.Traits().Name != l.Provider {
		return nil
	}
	var zones []dnsprovider.Zone
	zones, l.err = r.ask(ctx, l.provider, dnsprovider.ZoneQuery{Name: l.Name})
	for _, zone := range lists.Filter(zones, isUsable) {
		l.candidates = append(l.candidates, &candidate{Zone: zone, lead: l})
	}
	return l.candidates
}

func isUsable(zone dnsprovider.Zone) bool { return zone.Unusable == "" }

// follow gives the cluster a part in each zone that has its PTR records.
func (l *lead) follow(forget []string) error {
	if l.err != nil {
		return l.err
	}
	c, isFound := l.of, l.isKnown
	for _, zone := range l.candidates {
		if zone.err != nil {
			return zone.err
		}
		state := c.stateIn(zone.Zone)
		switch inv := (Zone{Records: zone.records}).Inventory(state); {
		case zone.records.Get(state.InventoryKey()) == nil || c.isOfOtherHalf(inv, state):
		case c.isOfAnotherZone(inv):
			c.Warnings = append(c.Warnings,
				fmt.Sprintf("the PTR records in %s are left, as they are those of %s in the zone %s", l.Name, state.Cluster, inv.Forward))
			isFound = true
		default:
			c.partIn(l.provider, zone.Zone)
			isFound = true
		}
	}

	switch {
	case isFound || l.Provider == "" || slices.Contains(forget, l.Name):
	case l.isSure && len(l.candidates) > 0:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s had PTR records in %s, and this %s has none of them; they may be at another",
			c.State.Cluster, l.Name, l.Provider))
	default:
		// dnsctl deletes no reverse zone, so a provider that lacks this one is most likely the wrong one.
		c.Pointers.Unreached = append(c.Pointers.Unreached, finding.Finding{
			Name: l.Name, Reason: finding.NoReverseZone,
			Message: "has PTR records of the cluster at another provider, of the kind " + l.Provider,
			Fix:     "name that with --reverse-provider URL; or, to leave them there and forget the zone: --adopt=" + l.Name,
		})
		return nil
	}
	c.Pointers.Reached = append(c.Pointers.Reached, l.Zone)
	return nil
}

// isOfOtherHalf is for a split horizon. A cluster that is known by name alone may not know which half it is.
func (c *Cluster) isOfOtherHalf(inv inventory.Inventory, state desired.State) bool {
	return inv.Horizon != "" && inv.Horizon != state.Horizon && (!state.Partial || c.Provider.Traits().Visibility)
}
