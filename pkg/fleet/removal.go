package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// removal plans the departure of dead clusters whose zones do not lie one below another.
type removal struct {
	store Store
	input *inputIndex
	gone  []candidate
	// plans are by the zone of their candidate, which is the forward one for those of PTR records.
	plans map[*scan.Zone][]*plan.Plan
}

// planRemovals returns the plans by zone, in the order of the candidates, and within a zone by name.
func planRemovals(ctx context.Context, store Store, input []cluster.Spec, gone []candidate) (plans []*plan.Plan) {
	byZone, indexed := lists.GroupBy(gone, candidate.home), indexInput(input)
	removals := lists.Map(unrelatedSets(byZone), func(gone []candidate) *removal {
		return &removal{store: store, input: indexed, gone: gone, plans: map[*scan.Zone][]*plan.Plan{}}
	})
	parallel.Each(removals, observe.ParallelZones, func(r *removal) { r.plan(ctx) })

	made := map[*scan.Zone][]*plan.Plan{}
	for _, r := range removals {
		maps.Copy(made, r.plans)
	}
	for _, inZone := range byZone {
		ofZone := made[inZone[0].zone]
		slices.SortStableFunc(ofZone, func(a, b *plan.Plan) int { return strings.Compare(a.Spec.Name, b.Spec.Name) })
		plans = append(plans, ofZone...)
	}
	return plans
}

func (c candidate) home() *scan.Zone { return c.zone }

// unrelatedSets joins the zones that can be planned together, so that the input, the store's configuration
// and a reverse zone are not gone through for each. A cluster that stays in one zone must keep no name in
// another above or below it, so these are of the same depth. No cluster's name is in a set twice.
func unrelatedSets(byZone [][]candidate) [][]candidate {
	type set struct {
		depth, turn int
		isReverse   bool
	}
	sets, nextOfCluster := map[*scan.Zone]set{}, map[string]int{}
	for _, inZone := range byZone {
		zone, turn := inZone[0].zone, 0
		for _, c := range inZone {
			turn = max(turn, nextOfCluster[c.Name])
		}
		for _, c := range inZone {
			nextOfCluster[c.Name] = turn + 1
		}
		sets[zone] = set{strings.Count(zone.Name, "."), turn, slices.ContainsFunc(inZone, candidate.IsReverse)}
	}
	return lists.GroupBy(slices.Concat(byZone...), func(c candidate) set { return sets[c.zone] })
}

// plan goes again if a cluster turns out to stay, since the others must then leave it its names.
func (r *removal) plan(ctx context.Context) {
	for leaving := r.gone; len(leaving) > 0; {
		plans := r.planBesideRivals(ctx, leaving)
		reverse := map[*plan.Plan][]*plan.Plan{}
		for _, p := range plans[len(leaving):] {
			reverse[p.Forward()] = append(reverse[p.Forward()], p)
		}

		var unstopped []candidate
		for i, c := range leaving {
			p := plans[i]
			c.rejectIfChanged(p)
			c.rejectIfPartsChanged(p, reverse[p])
			if p.Err == nil && len(p.Conflicts) == 0 {
				unstopped = append(unstopped, c)
			} else {
				r.plans[c.zone] = append(r.plans[c.zone], p)
			}
		}
		if len(unstopped) == len(leaving) {
			for i, c := range leaving {
				r.plans[c.zone] = append(append(r.plans[c.zone], plans[i]), reverse[plans[i]]...)
			}
			return
		}
		leaving = unstopped
	}
}

// planBesideRivals goes again if the plans meet a name that the scan did not see, and that a further cluster wants.
func (r *removal) planBesideRivals(ctx context.Context, leaving []candidate) []*plan.Plan {
	names := scannedNames(leaving)
	for {
		opts := plan.Options{Goal: plan.Remove, Exact: true, Bystanders: r.input.bystandersOf(leaving, names)}
		plans := plan.Make(ctx, lists.Map(leaving, r.cluster), opts)
		allowedFor := r.input.rivalsFor(names)
		names = append(names, plannedNames(plans)...)
		if len(r.input.rivalsFor(names)) == len(allowedFor) {
			return plans
		}
	}
}

func (r *removal) cluster(c candidate) plan.Cluster {
	spec, err := cluster.Named(c.Name)
	if err != nil {
		// Make says what is wrong with the name.
		spec = cluster.Spec{Name: c.Name}
	}
	spec.Owner, spec.Zone = c.Inventory.Owner, cluster.Zone{ID: c.zone.ID, Private: c.zone.Private}
	if c.zone.ID == "" {
		// A store that has no zones cannot tell which one a cluster such as prod is in.
		spec.Zone.Name = inventory.Qualifier(c.Stored.Name, c.Name)
	}
	store := r.store
	return plan.Cluster{
		Spec: spec, Provider: store.Provider, ProviderURL: store.ProviderURL, Reverse: store.Reverse, ReverseURL: store.ReverseURL,
	}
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
			if p.Zone.ID == part.zone.ID && !p.IsAtReverseProvider && p.Writable() {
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
	// The plan leaves a set that someone has just written, so that is not among its changes.
	for _, left := range p.Skipped {
		if key := (rrset.Key{Name: left.Name, Type: left.Type}); left.Reason == plan.NotOurs && c.hadNoForeignSet(key) {
			conflicts = append(conflicts, c.stale(key))
		}
	}
	if key := rrset.KeyOf(c.Stored); !removes[key] {
		conflicts = append(conflicts, c.stale(key))
	}
	return conflicts
}

// hadNoForeignSet reports whether the scan saw the cluster's own set here, or none. It can tell only of a listed name.
func (c candidate) hadNoForeignSet(key rrset.Key) bool {
	seen := c.Set(key)
	if seen == nil {
		return slices.Contains(c.ListedNames(), key.Name)
	}
	claim, isListed := c.Inventory.Claims[key]
	return isListed && seen.Digest == claim.Digest
}

func (c candidate) stale(key rrset.Key) plan.Finding {
	return plan.Finding{
		Cluster: c.Name, Name: key.Name, Type: key.Type, Reason: plan.Stale,
		Message: "changed after the zone was read, so the cluster may be alive", Fix: "if it is not, prune again",
	}
}
