package observe

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func isAliasInside(zone Zone, set desired.Set) bool {
	return set.Mode == desired.Write && set.Data.Alias != nil && zone.Exists() && set.Data.Alias.ZoneID == zone.ID
}

// fitAliasesInside keeps, of the aliases to a name in the same zone, those whose type that name has
// or will get. Route 53 refuses any other, where for a load balancer it takes both families.
func (g *Group) fitAliasesInside(clusters []*Cluster) {
	hasAliasInside := func(c *Cluster) bool {
		return slices.ContainsFunc(c.State.Sets, func(set desired.Set) bool { return isAliasInside(g.Zone, set) })
	}
	aliasing := lists.Filter(clusters, hasAliasInside)
	if len(aliasing) == 0 {
		return
	}

	wanted := map[rrset.Key]*dnsprovider.RecordSet{}
	for _, c := range clusters {
		for _, set := range c.State.In(desired.Write) {
			wanted[set.Key] = set.Data
		}
	}
	hasTarget := func(set desired.Set) bool {
		alias := set.Data.Alias
		for range dnswalk.MaxCNAMEs {
			key := rrset.Key{Name: alias.Host(), Type: set.Type}
			target := wanted[key]
			if target == nil {
				// A routing-policy set will do as a target.
				return slices.ContainsFunc(g.Zone.Records[key.Name],
					func(held dnsprovider.RecordSet) bool { return held.Type == key.Type })
			}
			if target.Alias == nil || target.Alias.ZoneID != g.Zone.ID {
				return true
			}
			alias = target.Alias
		}
		return false
	}

	for _, c := range aliasing {
		all := c.State.Sets
		c.State.Sets = lists.Filter(all, func(set desired.Set) bool { return !isAliasInside(g.Zone, set) || hasTarget(set) })
		for _, set := range all {
			if isAliasInside(g.Zone, set) && !c.State.Wants(set.Name, func(kept desired.Set) bool { return isAliasInside(g.Zone, kept) }) {
				c.Err = desired.SpecError{Err: fmt.Errorf("%s: %s is to be an alias to %s, which has no address in the zone %s",
					c.State.SourceOf(set.Name), set.Name, set.Data.Alias.Host(), g.Zone.Name)}
			}
		}
	}
}
