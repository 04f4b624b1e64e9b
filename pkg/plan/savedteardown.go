package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/effects"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func (p *Plan) tearsDown() bool { return slices.ContainsFunc(p.Changes, Change.isTeardown) }

// checkSavedTeardown decides a zone's teardown again, from the zone and its parent as they are now. A
// saved one holds only if that gives the same steps.
func (z *zoneRun) checkSavedTeardown(ctx context.Context) {
	for _, p := range lists.Filter(z.plans, func(p *Plan) bool { return p.Writable() && p.tearsDown() }) {
		zone, err := observe.Teardown(ctx, z.provider(), p.Parent, z.zone)
		if err != nil {
			p.Err = err
			continue
		}
		z.zone = zone
		departure := zoneplan.Departure{Leaving: z.leavingSets(), Wait: p.opts.DelegationWait}
		if !zone.Exists() || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Action == DeleteZone && c.Adopted }) {
			departure.Adopt = []string{zone.Name}
		}
		now := zoneplan.PlanTeardown(zone, departure)
		p.Err, p.Warnings = now.Err, append(p.Warnings, now.Warnings...)
		if p.Err == nil && now.DeleteZone {
			deletion := effects.OfDeletion(ctx, z.provider(), zone)
			z.handovers, p.Warnings = deletion.Handovers, append(p.Warnings, deletion.Warnings...)
			now = now.Unless(zone, deletion.Dependents)
		}
		if p.Err != nil || p.showsTeardown(now) {
			continue
		}

		why := "the zone or its delegation changed after the plan was made"
		if reasons := slices.Concat(now.Pending, now.Conflicts); len(reasons) > 0 {
			why = reasons[0].Message
		}
		p.stale(Change{Cluster: p.Spec.Name, Name: zone.Name}, "the plan is stale: "+why)
	}
}

func (z *zoneRun) leavingSets() map[rrset.Key]bool {
	leaving := map[rrset.Key]bool{}
	for _, p := range lists.Filter(z.plans, (*Plan).Writable) {
		for _, change := range p.recordChanges() {
			leaving[change.key()] = change.After == nil
		}
	}
	return leaving
}

func (p *Plan) showsTeardown(teardown zoneplan.Teardown) bool {
	steps := lists.Filter(p.Changes, Change.isTeardown)
	removals := lists.Filter(steps, func(c Change) bool { return c.Delegation })
	deletion := lists.Find(steps, func(c Change) bool { return c.Action == DeleteZone })
	if config := slices.Concat(p.in.zone.Serving, p.in.zone.Config); deletion != nil && !reflect.DeepEqual(deletion.Config, config) {
		return false
	}
	return (deletion != nil) == teardown.DeleteZone && slices.EqualFunc(removals, teardown.Undelegate,
		func(c Change, set dnsprovider.RecordSet) bool {
			return c.Before.Equal(&set) && c.Zone == p.in.zone.Parent.Name
		})
}
