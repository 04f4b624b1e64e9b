package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// shownChanges are the record changes that the plans had when they were agreed to, by their sets.
type shownChanges map[rrset.Key][]dnsprovider.Change

func shownChangesOf(plans []*Plan) shownChanges {
	shown := shownChanges{}
	for _, p := range plans {
		for _, change := range p.recordChanges() {
			shown[change.key()] = append(shown[change.key()], dnsprovider.Change{Old: change.Before, New: change.After})
		}
	}
	return shown
}

// recoverFailedWrites reads the records behind failed writes, and returns the writes to try again.
func (z *zoneRun) recoverFailedWrites(ctx context.Context, failed []*write, shown shownChanges) (again []*write) {
	if len(failed) == 0 {
		return nil
	}
	readCtx := ctx
	if slices.ContainsFunc(failed, func(w *write) bool { return w.doubt != nil }) {
		var cancel context.CancelFunc
		readCtx, cancel = grace.Outlast(ctx)
		defer cancel()
	}
	now, err := z.reread(readCtx, plansOf(failed))
	if err != nil {
		for _, w := range failed {
			w.giveUp()
		}
		return nil
	}

	var unwritten []*write
	for _, w := range failed {
		if w.doubt != nil && w.wasApplied(now.Records) {
			w.markApplied(receipt{})
		} else {
			unwritten = append(unwritten, w)
		}
	}
	// A store may call a bad batch a conflict. If nothing has changed, one cluster must not go on stopping the others.
	if !slices.ContainsFunc(unwritten, func(w *write) bool { return isUncertain(w.failure) || w.hasMoved(now.Records) }) {
		for _, w := range unwritten {
			w.goesAlone = w.goesAlone || w.wasRefused
			w.wasRefused = true
		}
	}
	overtaken := lists.Filter(unwritten, func(w *write) bool { return w.doubt != nil && w.hasNewInventory(now.Records) })
	z.noteLacking(now.Records, unwritten)
	z.replan(now, plansOf(unwritten))
	for _, w := range unwritten {
		w.rejectUnapproved(shown)
		switch {
		case len(w.Conflicts) > 0 && slices.Contains(overtaken, w):
			// A conflict alone would say that nothing was written, and another run has covered the traces.
			w.giveUp()
		case !w.Writable() || !w.hasRecordsToWrite():
		case w.isWorthRetrying():
			again = append(again, w)
		default:
			w.giveUp()
		}
	}
	return again
}

// noteLacking comes before the plans are made again. A new plan may drop a set that another cluster counts on.
func (z *zoneRun) noteLacking(now rrset.ByName, unwritten []*write) {
	if z.lacking == nil {
		z.lacking = map[rrset.Key]*Plan{}
	}
	for _, w := range unwritten {
		for _, change := range w.recordChanges() {
			if change.After == nil || isMet(change.After, now) {
				delete(z.lacking, change.key())
			} else {
				z.lacking[change.key()] = w.Plan
			}
		}
	}
}

// isMet reports whether a set is in place. Any address will do for a placeholder.
func isMet(set *dnsprovider.RecordSet, now rrset.ByName) bool {
	isAddress := func(held dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(held.Type) }
	return now.Get(rrset.KeyOf(set)).Equal(set) || precreate.IsPlaceholder(set) && slices.ContainsFunc(now[set.Name], isAddress)
}

func plansOf(writes []*write) []*Plan {
	return lists.Map(writes, func(w *write) *Plan { return w.Plan })
}

func plannedOf(plans []*Plan) []*planner.Cluster {
	return lists.Map(plans, func(p *Plan) *planner.Cluster { return p.planned })
}

// isExact reports whether the plans must be applied as they are, or not at all.
func (z *zoneRun) isExact() bool { return z.planned == nil || z.lead.opts.Exact }

func (z *zoneRun) reread(ctx context.Context, plans []*Plan) (observe.Zone, error) {
	if z.isExact() {
		return z.readSaved(ctx, plans)
	}
	return z.planned.Reread(ctx, z.provider(), z.zone, plannedOf(plans))
}

// replan replaces the plans' record changes by those that the zone now calls for. Exact plans are
// only checked.
func (z *zoneRun) replan(now observe.Zone, plans []*Plan) {
	if z.isExact() {
		z.checkSaved(now.Records, plans)
		return
	}
	// A plan that has stopped is no longer in a batch with these, which now do without it.
	for _, p := range z.plans {
		if !p.Writable() || !p.applied {
			p.batch = ""
		}
	}
	z.planned.Replan(now, plannedOf(plans))
	for _, p := range plans {
		p.takeRecords()
	}
}

// hasMoved reports whether any set that the write changes is no longer as it was read.
func (w *write) hasMoved(now rrset.ByName) bool {
	return slices.ContainsFunc(w.recordChanges(), func(change Change) bool { return !now.Get(change.key()).Equal(change.Before) })
}

// hasNewInventory reports whether the inventory that the write replaces is no longer there.
func (w *write) hasNewInventory(now rrset.ByName) bool {
	return slices.ContainsFunc(w.sentChanges(), func(change Change) bool {
		return change.Inventory && !now.Get(change.key()).Equal(change.Before)
	})
}

// giveUp ends a write with its failure.
func (w *write) giveUp() {
	w.isInDoubt = w.doubt != nil
	switch {
	case w.doubt == nil:
		w.Err = fmt.Errorf("no record was changed: %w", w.failure)
	case isUncertain(w.failure):
		w.Err = withDoubt(w.failure)
	default:
		w.Err = fmt.Errorf("%w; before that: %w", w.failure, withDoubt(w.doubt))
	}
}

// wasApplied goes by the inventory if the batch has it, since a controller may already have
// replaced a placeholder.
func (w *write) wasApplied(now rrset.ByName) bool {
	isInPlace := func(change Change) bool { return now.Get(change.key()).Equal(change.After) }
	changes := w.sentChanges()
	if inventory := lists.Find(changes, func(change Change) bool { return change.Inventory }); inventory != nil && !isPartial(w.doubt) {
		return isInPlace(*inventory)
	}
	return len(lists.Filter(changes, isInPlace)) == len(changes)
}

func (w *write) rejectUnapproved(shown shownChanges) {
	if !w.Writable() {
		return
	}
	for _, change := range w.recordChanges() {
		// The forward inventory was written on the strength of the first plan, and may not list this zone.
		entersZone := w.isReverse() && change.Inventory && change.Before == nil &&
			!slices.ContainsFunc(shown[change.key()], func(seen dnsprovider.Change) bool { return seen.Old == nil })
		if entersZone || !wasApproved(change, shown[change.key()]) {
			w.Conflicts = append(w.Conflicts, staleFinding(change))
		}
	}
}

// wasApproved reports whether a change touches nothing real, or is one that the user agreed to.
func wasApproved(change Change, shown []dnsprovider.Change) bool {
	if change.Before == nil || precreate.IsPlaceholder(change.Before) || change.Inventory && !change.Adopted {
		return true
	}
	return slices.ContainsFunc(shown, func(seen dnsprovider.Change) bool {
		return seen.Old.Equal(change.Before) && (change.Inventory || seen.New.Equal(change.After))
	})
}

func staleFinding(change Change) Finding {
	now := "is gone"
	switch {
	case change.Inventory:
		now = "lists another run's work"
	case change.Before != nil:
		now = "holds " + rrset.Describe(change.Before)
	}
	return Finding{
		Cluster: change.Cluster, Name: change.Name, Type: change.Type, Reason: Stale,
		Message: "the plan is stale: this changed after the plan was made, and now " + now,
		Fix:     "make a new plan, and review it",
	}
}

func (w *write) isWorthRetrying() bool {
	// A store that has ignored a change would do so again.
	if isPassing(w.failure) && !isPartial(w.failure) || errors.Is(w.failure, errPartnerStopped) {
		return true
	}
	// Any other refusal is final, unless another cluster in the request may have caused it.
	w.goesAlone = true
	return w.hadCompany
}
