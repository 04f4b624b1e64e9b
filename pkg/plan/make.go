package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Make reads what exists and returns one plan for each cluster, in their order, and after those the
// plans of their reverse zones. It writes nothing, and sends no DNS query but through Cluster.Aliases.
// One cluster's failure is its plan's Err, and the others go ahead. Clusters that want different
// records at one name all fail; CheckFleet finds those before any request.
func Make(ctx context.Context, clusters []Cluster, opts Options) []*Plan {
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	planned, connections := splitForPlanner(clusters, opts)
	zones := planner.Plan(ctx, planned, opts.forPlanner())

	plans := make([]*Plan, len(planned))
	byCluster := map[*planner.Cluster]*Plan{}
	for i := range plans {
		plans[i] = newPlan(connections[i], planned[i], opts)
		byCluster[planned[i]] = plans[i]
	}
	for _, p := range plans {
		for _, part := range p.planned.Parts {
			byCluster[part] = p.newReversePlan(part)
			if !part.IsHeld() {
				plans = append(plans, byCluster[part])
			}
		}
		if zoneless := p.newZonelessPlan(); zoneless != nil {
			plans = append(plans, zoneless)
		}
	}
	for _, zone := range zones {
		newZoneRun(zone, lists.Map(zone.Members, func(c *planner.Cluster) *Plan { return byCluster[c] }))
	}
	for _, p := range plans {
		p.warnOfMissingMark()
	}
	return plans
}

// splitForPlanner returns the clusters to plan, and the same without their specs. The planner makes its own
// copy of each spec, which is the one that the plan gets, so those that were given need not stay in memory.
func splitForPlanner(clusters []Cluster, opts Options) (planned []*planner.Cluster, connections []Cluster) {
	planned, connections = make([]*planner.Cluster, len(clusters)), slices.Clone(clusters)
	for i, c := range clusters {
		planned[i] = planner.New(c.Spec, c.Provider, c.Parent, c.Cloud)
		planned[i].Reverse, planned[i].Aliases = c.Reverse, c.Aliases
		planned[i].Err = c.checkParent(opts)
		if opts.Goal == Revert {
			planned[i].Err = errors.New("a revert is made from a run's record, by OpenWith")
		}
		connections[i].Spec = cluster.Spec{}
	}
	return planned, connections
}

func (o Options) forPlanner() planner.Options {
	return planner.Options{
		Scope: observe.Scope{
			Removal: o.Goal == Remove, Teardown: o.Goal == Remove && o.DeleteZone, Targets: o.Goal == Converge, Progress: o.Progress,
			Pointers: o.Goal != Precreate, Forget: lists.Map(o.Adopt, dnsname.Canonical),
		},
		Policy: diff.Policy{
			Targets: o.Goal == Converge, Placeholders: o.Goal != Remove, Remove: o.Goal == Remove,
			Adopt: lists.Map(o.Adopt, dnsname.Canonical), AdoptAll: o.AdoptAll, AllowAdopt: o.AllowAdopt && o.Goal == Converge,
			Cautious: o.Exact && o.Goal == Remove, Now: o.Now,
		},
		DelegationWait: o.DelegationWait, Bystanders: o.Bystanders,
	}
}

// checkParent refuses a spec whose delegation would silently not be made, or not be removed.
func (c Cluster) checkParent(opts Options) error {
	touchesDelegation := opts.Goal != Remove || opts.DeleteZone
	if touchesDelegation && c.Spec.Zone.DelegateFrom != "" && !c.Spec.Zone.Private && c.Parent == nil {
		return fmt.Errorf("%s names a parent in Zone.DelegateFrom, and Cluster.Parent is nil; package connect opens both providers",
			c.Spec.Name)
	}
	return nil
}

// CheckFleet says which two clusters want different records at one name. It makes no request.
func CheckFleet(clusters []Cluster) error {
	var built []*observe.Cluster
	for _, c := range clusters {
		if c.Provider == nil {
			continue
		}
		// Make reports a spec that does not build.
		if state, err := desired.Build(c.Spec, c.Provider.Traits()); err == nil {
			built = append(built, &observe.Cluster{State: state, Provider: c.Provider})
		}
	}
	errs := planner.Clashes(built)
	// It is the later of two that contradicts the earlier.
	slices.Reverse(errs)
	return exported(cmp.Or(errs...))
}

// newPlan returns the cluster's part of what the planner decided.
func newPlan(c Cluster, planned *planner.Cluster, opts Options) *Plan {
	c.Spec, c.Cloud = planned.Spec, planned.Cloud
	p := &Plan{Cluster: c, Zone: planned.Zone, opts: opts, planned: planned}
	p.Pending = p.findings(planned.Pending...)
	p.Warnings = slices.Concat(planned.ChoiceWarnings, planned.Warnings, planned.Reviewed)
	if opts.Goal == Remove && planned.Missing != nil && c.Spec.Unpublished == "" {
		p.Warnings = append(p.Warnings, p.whereItLooked(planned.Missing))
	}
	if zone := planned.In; zone != nil && planned.Err == nil {
		p.addSetUp(zone)
		p.addDelegation(zone)
		p.addTeardown(zone)
	}
	p.warnOf(p.effects(planned.Effects))
	p.takeRecords()
	return p
}

func (p *Plan) whereItLooked(missing *observe.ZoneError) string {
	warning := "no record is removed: " + missing.Message
	if len(p.planned.Parts) > 0 {
		warning = "no record is removed but in reverse zones: " + missing.Message
	}
	if p.ProviderURL != "" {
		warning += "; dnsctl looked at " + p.ProviderURL + ", and sees only the zones of the account or place that this leads to"
	}
	return warning
}

// takeRecords replaces the plan's record changes, and its findings about them, by the planner's latest.
func (p *Plan) takeRecords() {
	planned := p.planned
	records := lists.Map(planned.TakeChanges(), func(c diff.Change) Change {
		return Change{
			Action: actionOf(c.Before, c.After), Cluster: p.Spec.Name, Zone: p.Zone.Name, Name: c.Name, Type: c.Type,
			Before: c.Before, After: c.After, Inventory: c.Inventory, Adopted: c.Adopted, From: c.From,
		}
	})
	before := lists.Filter(p.Changes, func(c Change) bool { return !c.IsRecord() && !c.isTeardown() })
	p.Changes = slices.Concat(before, records, lists.Filter(p.Changes, Change.isTeardown))
	p.Conflicts = p.findings(planned.Conflicts()...)
	p.Skipped = p.findings(slices.Concat(planned.Skipped, planned.Records.Skipped)...)
	if planned.In != nil && planned.In.Last == planned {
		p.Skipped = append(p.Skipped, p.findings(planned.In.Teardown.Skipped...)...)
	}
	p.Err, p.batch = exported(planned.Err), planned.Records.Batch
}

func (p *Plan) addStep(step Change) {
	step.Cluster, step.Zone, step.Name = p.Spec.Name, p.Zone.Name, p.Zone.Name
	p.Changes = append(p.Changes, step)
}

func (p *Plan) addSetUp(zone *planner.Zone) {
	setUp := zone.SetUp
	if setUp.Create {
		p.addStep(Change{Action: CreateZone, Config: zone.Zone.Config, Adopted: zone.Displaces})
	}
	for _, network := range setUp.Attach {
		if slices.ContainsFunc(p.planned.State.Zone.Networks, func(own dnsprovider.Network) bool { return own.ID == network.ID }) {
			p.addStep(Change{Action: AttachNetwork, Network: &network})
		}
	}
	if len(setUp.Serve) > 0 {
		p.addStep(Change{Action: Configure, Config: setUp.Serve, Adopted: zone.Displaces})
	}
	if len(p.Changes) > 0 {
		p.Warnings = append(p.Warnings, setUp.Warnings...)
	}
	p.Warnings = append(p.Warnings, zone.ServingWarnings...)
}

func (p *Plan) addDelegation(zone *planner.Zone) {
	if !p.planned.Delegates() {
		return
	}
	for _, change := range zone.Delegation.Changes {
		p.Changes = append(p.Changes, p.delegationChange(zone.Zone.Parent.Name, change))
	}
}

func (p *Plan) addTeardown(zone *planner.Zone) {
	if zone.Last != p.planned {
		return
	}
	teardown := zone.Teardown
	for _, set := range teardown.Undelegate {
		p.Changes = append(p.Changes, p.delegationChange(zone.Zone.Parent.Name, dnsprovider.Change{Old: &set}))
	}
	if teardown.DeleteZone {
		p.addStep(Change{Action: DeleteZone, Config: slices.Concat(zone.Zone.Serving, zone.Zone.Config), Adopted: teardown.Overrides})
	}
	p.Pending = append(p.Pending, p.findings(teardown.Pending...)...)
	p.Warnings = append(p.Warnings, teardown.Warnings...)
}

func (p *Plan) delegationChange(parent string, change dnsprovider.Change) Change {
	return Change{
		Action: actionOf(change.Old, change.New), Cluster: p.Spec.Name, Zone: parent, Name: change.Set().Name, Type: change.Set().Type,
		Before: change.Old, After: change.New, Delegation: true, Adopted: change.Old != nil && change.New != nil,
	}
}
