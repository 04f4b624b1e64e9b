package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// removal plans the departure of one zone's dead clusters.
type removal struct {
	store Store
	input []cluster.Spec
	gone  []candidate
	plans []*plan.Plan
}

// plan goes again if a cluster turns out to stay, since the others must then leave it its names.
func (r *removal) plan(ctx context.Context) {
	for leaving := r.gone; len(leaving) > 0; {
		opts := plan.Options{Goal: plan.Remove, Exact: true, Bystanders: r.bystanders(leaving)}
		plans := plan.Make(ctx, lists.Map(leaving, r.cluster), opts)

		var unstopped []candidate
		var stopped []*plan.Plan
		for i, p := range plans[:len(leaving)] {
			leaving[i].rejectIfChanged(p)
			leaving[i].rejectIfPartsChanged(p, plans[len(leaving):])
			if p.Err == nil && len(p.Conflicts) == 0 {
				unstopped = append(unstopped, leaving[i])
			} else {
				stopped = append(stopped, p)
			}
		}
		if len(stopped) == 0 {
			r.plans = append(r.plans, plans...)
			break
		}
		r.plans = append(r.plans, stopped...)
		leaving = unstopped
	}
	slices.SortStableFunc(r.plans, func(a, b *plan.Plan) int { return strings.Compare(a.Spec.Name, b.Spec.Name) })
}

func (r *removal) cluster(c candidate) plan.Cluster {
	spec, err := cluster.Named(c.Name)
	if err != nil {
		// Make says what is wrong with the name.
		spec = cluster.Spec{Name: c.Name}
	}
	spec.Owner, spec.Zone = c.Inventory.Owner, zoneOf(c.zone)
	if c.zone.ID == "" {
		// A store that has no zones cannot tell which one a cluster such as prod is in.
		spec.Zone.Name = inventory.Qualifier(c.Stored.Name, c.Name)
	}
	store := r.store
	return plan.Cluster{
		Spec: spec, Provider: store.Provider, ProviderURL: store.ProviderURL, Reverse: store.Reverse, ReverseURL: store.ReverseURL,
	}
}

func zoneOf(zone *scan.Zone) cluster.Zone { return cluster.Zone{ID: zone.ID, Private: zone.Private} }

// bystanders returns the input, and each cluster that stays in the zone with the names that are known of it.
func (r *removal) bystanders(leaving []candidate) []cluster.Spec {
	isLeaving := map[string]bool{}
	for _, c := range leaving {
		isLeaving[c.Name] = true
	}
	zone := leaving[0].zone
	specs := slices.Clone(r.input)
	for _, c := range zone.Clusters {
		if isLeaving[c.Name] {
			continue
		}
		names := append(c.ListedNames(), lists.Map(c.Sets, func(set scan.Set) string { return set.Name })...)
		records := lists.Map(names, func(name string) cluster.Record { return cluster.Record{Name: name} })
		specs = append(specs, cluster.Spec{Name: c.Name, Zone: zoneOf(zone), Records: records})
	}
	return specs
}

// rejectIfChanged stops a plan that did not find the cluster as the guards saw it.
func (c candidate) rejectIfChanged(p *plan.Plan) {
	if !p.Writable() {
		return
	}
	p.Conflicts = append(p.Conflicts, c.changesSinceScan(p)...)
}

// rejectIfPartsChanged stops the forward plan too, since a run that wrote PTR records is a sign of life.
func (c candidate) rejectIfPartsChanged(forward *plan.Plan, reverse []*plan.Plan) {
	for _, part := range c.parts {
		for _, p := range reverse {
			if p.Forward() == forward && p.Zone.ID == part.zone.ID && !p.IsAtReverseProvider && p.Writable() {
				forward.Conflicts = append(forward.Conflicts, part.changesSinceScan(p)...)
			}
		}
	}
}

func (c candidate) changesSinceScan(p *plan.Plan) (conflicts []plan.Finding) {
	removes := map[rrset.Key]bool{}
	for _, change := range p.Changes {
		key := rrset.Key{Name: change.Name, Type: change.Type}
		removes[key] = true
		seen := c.Set(key)
		isAsSeen := seen != nil && seen.Digest == scan.Summarize(change.Before).Digest
		if !isAsSeen && !change.Before.Equal(c.Stored) {
			conflicts = append(conflicts, c.stale(key))
		}
	}
	if key := rrset.KeyOf(c.Stored); !removes[key] {
		conflicts = append(conflicts, c.stale(key))
	}
	return conflicts
}

func (c candidate) stale(key rrset.Key) plan.Finding {
	return plan.Finding{
		Cluster: c.Name, Name: key.Name, Type: key.Type, Reason: plan.Stale,
		Message: "changed after the zone was read, so the cluster may be alive", Fix: "if it is not, prune again",
	}
}
