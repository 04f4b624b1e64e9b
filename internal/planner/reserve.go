package planner

import (
	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// reserveNames tells each zone which of its names a cluster outside it wants. No batch spans two
// zones, so the name stays where it is until resolvers get it from the other.
func reserveNames(zones []*Zone, clusters []*Cluster, opts Options) {
	if opts.Policy.Remove {
		return
	}
	wanting := map[string][]*Cluster{}
	for _, c := range clusters {
		for _, name := range desired.Mentioned(c.Spec) {
			wanting[name] = append(wanting[name], c)
		}
	}
	for _, z := range zones {
		z.reserved = map[string]string{}
		for name, sets := range z.Zone.Records {
			if len(sets) == 0 || len(observe.Cuts(z.Zone.Records, z.Zone.Name, name)) > 0 {
				continue
			}
			for _, c := range lists.Filter(wanting[name], z.answersFor) {
				if other, taken := z.reserved[name]; !taken || c.Spec.Name < other {
					z.reserved[name] = c.Spec.Name
				}
			}
		}
	}
}

// answersFor reports whether the clients of a cluster that is not in this zone may get its names from here.
func (z *Zone) answersFor(c *Cluster) bool {
	switch {
	case c.Err != nil && (c.In == nil || !c.In.Zone.Exists()):
		// It failed before its zone was known, so any zone may be that.
		return true
	case c.In == nil || c.In.Zone.Name == z.Zone.Name || c.Zone.Private != z.Zone.Private:
		// Two zones of one name, or of two visibilities, have clients of their own.
		return false
	}
	return !c.Zone.Private || observe.StoreOf(c.Provider) == observe.StoreOf(z.Provider)
}
