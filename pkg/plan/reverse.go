package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is for the plans of a cluster's reverse zones. No batch spans two zones, so the order of the
// writes has to see to it that the forward inventory lists every zone in which the cluster has records:
//
//  1. The forward zone is written. Its inventory lists the zones that the cluster enters, and still those that it leaves.
//  2. Each reverse zone is written.
//  3. The forward inventory drops the zones that were left, or goes.

// AliasFinder asks DNS about reverse names that are in someone else's zone, such as an ISP's.
type AliasFinder interface {
	// AliasOf returns the target of the name's CNAME, or "" if it has none.
	AliasOf(ctx context.Context, name string) (string, error)
}

// Forward returns, for the plan of a reverse zone, the plan of the cluster's own zone. For that it returns nil.
func (p *Plan) Forward() *Plan { return p.forward }

func (p *Plan) isReverse() bool { return p.forward != nil }

func (p *Plan) linkTo(forward *Plan) {
	p.forward = forward
	forward.reverse = append(forward.reverse, p)
}

// newReversePlan returns the cluster's part in a reverse zone.
func (p *Plan) newReversePlan(part *planner.Cluster) *Plan {
	c := Cluster{Spec: p.Spec, Provider: part.Provider, ProviderURL: p.ProviderURL}
	if part.Provider != p.Provider {
		c.ProviderURL, c.IsAtReverseProvider = p.ReverseURL, true
	}
	reverse := newPlan(c, part, p.opts)
	reverse.linkTo(p)
	// Two clusters that want one address are in each other's way, as a record would be.
	if specErr, ok := errors.AsType[SpecError](reverse.Err); ok {
		reverse.Err = nil
		reverse.Conflicts = append(reverse.Conflicts, Finding{
			Cluster: p.Spec.Name, Name: part.Zone.Name, Reason: NotOurs, Message: specErr.Error(),
			Fix: "take reverse out of one of the specs",
		})
	}
	return reverse
}

// newZonelessPlan returns what is wrong with the PTR records that have no zone, or nil. That stops no other plan.
func (p *Plan) newZonelessPlan() *Plan {
	conflicts, warnings := planner.PointerProblems(&p.planned.Cluster)
	p.Warnings = append(p.Warnings, warnings...)
	if p.Err != nil || len(conflicts) == 0 && p.planned.Pointers.Err == nil {
		return nil
	}
	zoneless := &Plan{Cluster: Cluster{Spec: p.Spec}, Err: p.planned.Pointers.Err, opts: p.opts}
	zoneless.Conflicts = zoneless.findings(conflicts...)
	zoneless.linkTo(p)
	return zoneless
}

func (p *Plan) isStopped() bool { return !p.isInPlace && (p.Err != nil || len(p.Conflicts) > 0) }

// hasWritten reports whether the plan's records are as it wants them.
func (p *Plan) hasWritten() bool {
	if p.isInPlace || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.IsRecord() && c.Applied }) {
		return true
	}
	return !p.isStopped() && !p.hasRecordsToWrite()
}

// holdReversePlans stops each one whose forward plan is not ready.
func holdReversePlans(plans []*Plan, isReady func(forward *Plan) bool) {
	for _, p := range plans {
		if p.isReverse() && p.Writable() && !isReady(p.forward) {
			p.Conflicts = append(p.Conflicts, Finding{
				Cluster: p.Spec.Name, Name: p.Zone.Name, Reason: Stale,
				Message: "waits for the cluster's forward zone, whose plan cannot be applied", Fix: "mend that first",
			})
		}
	}
}

// mayHaveRecordsIn reports whether a reverse zone that the cluster is to leave has yet to lose its records.
func (p *Plan) mayHaveRecordsIn(zone inventory.Zone) bool {
	return slices.ContainsFunc(p.reverse, func(reverse *Plan) bool {
		if reverse.Zone.Name != zone.Name {
			return false
		}
		// One that was planned again may keep a set for another cluster, which has stopped.
		stays := reverse.planned != nil && reverse.planned.KeepsInventory() && reverse.planned.Listing() == zone
		return stays || !reverse.hasWritten()
	})
}

// writableNow returns what the change can put in the store now. An inventory goes on listing the zones
// that it is to drop, for as long as they may have records.
func (p *Plan) writableNow(change Change) *dnsprovider.RecordSet {
	if len(p.reverse) == 0 || !change.Inventory || change.Before == nil {
		return change.After
	}
	next, err := inventory.Decode(change.Before, p.Spec.Name)
	inUse := lists.Filter(next.Zones, p.mayHaveRecordsIn)
	if err != nil || len(inUse) == 0 {
		return change.After
	}
	next.Claims, next.Zones, next.Serial = nil, nil, next.Serial+1
	if change.After != nil {
		next, err = inventory.Decode(change.After, p.Spec.Name)
	}
	inUse = lists.Filter(inUse, func(zone inventory.Zone) bool { return !slices.Contains(next.Zones, zone) })
	if err != nil || len(inUse) == 0 {
		return change.After
	}
	return next.WithZones(nil, inUse).Encode(change.Name, p.Spec.Name)
}

// sentChanges returns the plan's batch as it goes to the store.
func (p *Plan) sentChanges() []Change {
	changes := p.recordChanges()
	for i, change := range changes {
		changes[i].After = p.writableNow(change)
	}
	return changes
}

// noteInterimInventory follows the write. Until the last step, the plan shows the inventory that the store has.
func (p *Plan) noteInterimInventory() {
	for i, change := range p.Changes {
		if sent := p.writableNow(change); sent != change.After && !change.Applied {
			p.lastStep = new(change)
			p.Changes[i].Action, p.Changes[i].After = Update, sent
		}
	}
}

// dropLeftZones is the last step. Each inventory is a saved plan of its own, so it lands only if no
// other run has written it since.
func dropLeftZones(ctx context.Context, plans []*Plan) {
	var steps []*Plan
	origin := map[*Plan]*Plan{}
	for _, p := range lists.Filter(plans, func(p *Plan) bool { return p.lastStep != nil }) {
		change := *p.lastStep
		change.Before, change.After = p.inventoryChange().After, p.writableNow(change)
		change.Action, p.lastStep = actionOf(change.Before, change.After), nil
		if !change.Before.Equal(change.After) {
			step := &Plan{Cluster: p.Cluster, Zone: p.Zone, Changes: []Change{change}, applied: true}
			steps, origin[step] = append(steps, step), p
		}
	}
	for _, z := range assignZoneRuns(steps) {
		z.writeRecords(ctx, z.plans)
	}
	for _, step := range steps {
		switch p, change := origin[step], step.Changes[0]; {
		case change.Applied:
			shown := p.inventoryChange()
			shown.Action, shown.After = change.Action, change.After
			p.receipts = append(p.receipts, step.receipts...)
		case step.Err != nil:
			p.Err = fmt.Errorf("its records are changed, and its inventory may still list a reverse zone that it has left: %w", step.Err)
		case change.After == nil:
			// Another run has brought the cluster back.
			p.Conflicts = append(p.Conflicts, step.Conflicts...)
		}
	}
}

func (p *Plan) inventoryChange() *Change {
	return &p.Changes[slices.IndexFunc(p.Changes, func(c Change) bool { return c.Inventory && c.Type == "TXT" })]
}
