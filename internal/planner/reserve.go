package planner

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// reserveNames tells each zone which of its names a cluster outside it, or outside the run, wants. No
// batch spans two zones, so the name stays where it is until resolvers get it from the other.
func reserveNames(zones []*Zone, clusters []*Cluster, opts Options) {
	wanting := map[string][]*Cluster{}
	for _, c := range clusters {
		for _, name := range desired.Mentioned(c.Spec) {
			if !opts.Policy.Remove {
				wanting[name] = append(wanting[name], c)
			}
		}
	}
	standingBy := map[string][]*cluster.Spec{}
	for i, spec := range opts.Bystanders {
		for _, name := range desired.Mentioned(spec) {
			standingBy[name] = append(standingBy[name], &opts.Bystanders[i])
		}
	}

	for _, z := range zones {
		z.reserved = map[string]string{}
		for name, sets := range z.Zone.Records {
			if len(sets) == 0 || len(observe.Cuts(z.Zone.Records, z.Zone.Name, name)) > 0 {
				continue
			}
			others := slices.Concat(
				lists.Map(lists.Filter(wanting[name], z.answersFor), func(c *Cluster) string { return c.Spec.Name }),
				lists.Map(lists.Filter(standingBy[name], z.mayAnswerFor), func(spec *cluster.Spec) string { return spec.Name }))
			if len(others) > 0 {
				z.reserved[name] = slices.Min(others)
			}
		}
	}
}

// mayAnswerFor is answersFor by a spec alone. In doubt it may, since a name that stays does no harm.
func (z *Zone) mayAnswerFor(spec *cluster.Spec) bool {
	isInNamesake := spec.Zone.Name == z.Zone.Name && spec.Zone.ID != "" && spec.Zone.ID != z.Zone.ID
	if isInNamesake {
		// Two zones of one name have clients of their own.
		return false
	}
	return z.IsReverse() || !z.Zone.Traits.Visibility || spec.Zone.Private == z.Zone.Private
}

// answersFor reports whether the clients of a cluster that is not in this zone may get its names from here.
func (z *Zone) answersFor(c *Cluster) bool {
	switch {
	case z.IsReverse():
		// A cluster whose reverse zones are known has a part in each, which speaks for it.
		return c.Err != nil || c.Pointers.Err != nil
	case c.Err != nil && (c.In == nil || !c.In.Zone.Exists()):
		// It failed before its zone was known, so any zone may be that.
		return true
	case c.In == nil || c.In.Zone.Name == z.Zone.Name || c.Zone.Private != z.Zone.Private:
		// Two zones of one name, or of two visibilities, have clients of their own.
		return false
	}
	return !c.Zone.Private || observe.StoreOf(c.Provider) == observe.StoreOf(z.Provider)
}
