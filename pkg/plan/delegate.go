package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// delegates reports whether the plan is to end with its zone delegated.
func (p *Plan) delegates() bool {
	return p.Goal() != Remove && p.Parent != nil && !p.Zone.Private && p.in.zone.Parent != nil
}

// delegation is one zone's, while it is written.
type delegation struct {
	*zoneRun
	// asking are the plans that are to end with it.
	asking []*Plan
	// decidedOn is what the parent held at the last decision.
	decidedOn rrset.ByName
	sent      parentWrite
	err       error
}

// newDelegation returns nil if none of the plans calls for one.
func (z *zoneRun) newDelegation(plans []*Plan) *delegation {
	plans = lists.Filter(plans, func(p *Plan) bool { return p.Err == nil && len(p.Conflicts) == 0 && p.delegates() })
	if len(plans) == 0 {
		return nil
	}
	return &delegation{zoneRun: z, asking: plans}
}

// delegate brings the parent to the zone's servers, which are known now that the zone exists. It
// looks even if no plan has such a step, since a teardown may have removed the NS set meanwhile.
func (z *zoneRun) delegate(ctx context.Context, plans []*Plan) {
	if d := z.newDelegation(plans); d != nil {
		d.writeAlone(ctx)
		lastCtx, cancel := grace.Outlast(ctx)
		defer cancel()
		d.finish(lastCtx)
	}
}

func (d *delegation) writeAlone(ctx context.Context) {
	d.sent, d.err = d.resumeParentChange(ctx, d.sent, d.err, func() ([]dnsprovider.Change, error) { return d.decide(ctx) })
}

// decide reads the zone and its parent, and returns what to write there.
func (d *delegation) decide(ctx context.Context) ([]dnsprovider.Change, error) {
	now, err := observe.Delegation(ctx, d.provider(), d.parent(), d.zone)
	if err != nil {
		return nil, err
	}
	d.zone.Servers, d.decidedOn = now.Servers, now.Parent.Records
	changes, err := d.decideDelegation(now, d.asking)
	if slices.ContainsFunc(d.asking, func(p *Plan) bool { return len(p.Conflicts) > 0 }) {
		return nil, err
	}
	if err == nil {
		err = d.markForeignParent(snapshot.Without(ctx), d.asking[0])
	}
	return changes, err
}

// finish makes sure that what was sent leads to a zone, and gives each plan its result.
func (d *delegation) finish(ctx context.Context) {
	plans, sent, err := d.asking, d.sent, d.err
	if len(sent.changes) > 0 {
		if gone := d.checkZoneUnderNS(ctx, plans[0]); gone != nil && err == nil {
			err = fmt.Errorf("looking at the zone after its NS set was written: %w", gone)
		}
	}

	stopped := lists.Find(plans, func(p *Plan) bool { return len(p.Conflicts) > 0 })
	for _, p := range plans {
		switch {
		case err != nil:
			p.Err = fmt.Errorf("its records are in place, and its delegation may not be: %w", withDoubt(err))
		case len(p.Conflicts) > 0:
		case stopped != nil:
			p.Err = fmt.Errorf("its records are in place, and its delegation is not, since the plan of %s is stale", (*stopped).Spec.Name)
		default:
			p.markDelegated(sent)
		}
	}
}

// decideDelegation returns what the parent needs now. What is in the way, and a change that the
// plans do not cover, is a conflict of each.
func (z *zoneRun) decideDelegation(zone observe.Zone, plans []*Plan) ([]dnsprovider.Change, error) {
	// A saved plan that replaces a set was agreed to with that set in it.
	delegation := zoneplan.PlanDelegation(zone, z.planned == nil || z.planned.MayReplaceDelegation())
	for _, p := range plans {
		p.Conflicts = append(p.Conflicts, p.findings(delegation.Conflicts...)...)
		for _, change := range delegation.Changes {
			// A saved plan never gains a change. Any other may add what is missing.
			mayBeAdded := z.planned != nil && change.Old == nil
			if !mayBeAdded && !p.showsChange(change) {
				p.Conflicts = append(p.Conflicts, staleFinding(p.delegationChange(zone.Parent.Name, change)))
			}
		}
	}
	return delegation.Changes, delegation.Err
}

// markDelegated puts what was written in the plan, which may not have known the servers.
func (p *Plan) markDelegated(sent parentWrite) {
	zone := p.in.zone
	for _, change := range sent.changes {
		if !p.showsChange(change) {
			p.Changes = append(p.Changes, p.delegationChange(zone.Parent.Name, change))
		}
	}
	ns := rrset.Delegation(zone.Name, zone.Servers.Names, nil)[0]
	for i, change := range p.Changes {
		if !change.Delegation {
			continue
		}
		p.Changes[i].Applied = true
		if change.Type == "NS" {
			p.Changes[i].After = &ns
		}
	}
	if len(sent.changes) > 0 {
		p.receipts = append(p.receipts, sent.receipt)
	}
}
