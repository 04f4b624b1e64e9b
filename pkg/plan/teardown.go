package plan

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// deletionTime is kept free at the end of a run's time, so that waiting does not use it all up.
const deletionTime = 10 * time.Second

// teardown is the removal of one zone's NS set, and then of the zone.
type teardown struct {
	*zoneRun
	plan *Plan
	// undelegated is what left the parent, or may have.
	undelegated parentWrite
	// forgotten is when no resolver has the NS set any more.
	forgotten time.Time
	// given is the receipt of the zone's deletion.
	given dnsprovider.Receipt
	// err is the failure of the last step.
	err error
	// isOver is set once the zone is deleted or known to stay.
	isOver bool
}

// zoneStays ends a teardown for a reason that is no failure.
type zoneStays struct{ reasons []finding.Finding }

func (s zoneStays) Error() string { return s.reasons[0].Message }

// tearDown takes each step for all the zones before the next, so that they wait out their TTLs together.
func tearDown(ctx context.Context, plans []*Plan) {
	var teardowns []*teardown
	for _, p := range plans {
		if p.Writable() && p.tearsDown() {
			teardowns = append(teardowns, &teardown{zoneRun: p.in, plan: p})
		}
	}
	parallel.Each(siblingBatches(teardowns), observe.ParallelZones, func(batch []*teardown) { beginTeardowns(ctx, batch) })
	teardowns = lists.Filter(teardowns, func(t *teardown) bool { return !t.isOver })
	start := time.Now()
	parallel.Each(teardowns, observe.ParallelZones, func(t *teardown) { t.waitForProvider(ctx, t.endOfWait(ctx, start)) })
	parallel.Each(deletionBatches(teardowns), observe.ParallelZones, func(batch []*teardown) {
		for _, t := range batch {
			t.waitForCaches(ctx, t.endOfWait(ctx, start))
		}
		finishTeardowns(ctx, batch)
	})
}

func (t *teardown) hasParent() bool { return t.zone.Parent != nil && t.zone.Parent.Err == nil }

func (t *teardown) hasFailed() bool { return t.err != nil }

// beginTeardowns looks at the zones again first, since a cluster that moved in meanwhile needs the delegation.
func beginTeardowns(ctx context.Context, siblings []*teardown) {
	if first := siblings[0]; !first.zone.Exists() {
		first.removeOrphan(ctx)
		return
	}
	checkEmpty := func(reading context.Context, t *teardown) { t.err = t.checkEmpty(reading) }
	readEach(ctx, siblings, checkEmpty)
	empty := lists.Filter(siblings, func(t *teardown) bool { return !t.hasFailed() && t.hasParent() })
	for i, result := range changeParentOfAll(ctx, empty, (*teardown).planUndelegation) {
		empty[i].undelegated, empty[i].err = result.sent, result.err
	}
	// One that moved in just now must not be cut off for the whole wait.
	readEach(ctx, lists.Filter(empty, (*teardown).willWait), checkEmpty)
	settleEach(ctx, lists.Filter(siblings, (*teardown).hasFailed), abandon)
}

func (t *teardown) willWait() bool {
	return !t.hasFailed() && len(t.undelegated.changes) > 0 && t.plan.opts.DelegationWait > 0
}

func (t *teardown) checkEmpty(ctx context.Context) error {
	zone := t.zone
	contents, err := observe.Contents(ctx, t.provider(), zone.Zone, 1)
	zone.Contents = contents
	if kept := zoneplan.CheckEmpty(zone, nil); err == nil && len(kept.Pending) > 0 {
		return zoneStays{kept.Pending}
	}
	return err
}

func (t *teardown) planUndelegation(ctx context.Context) ([]dnsprovider.Change, error) {
	zone, err := t.rereadParent(ctx)
	if err != nil {
		return nil, err
	}
	removal := zoneplan.PlanUndelegation(zone)
	if len(removal.Pending) > 0 {
		return nil, zoneStays{removal.Pending}
	}
	return deletions(removal.Undelegate), nil
}

// removeOrphan removes the adopted NS set of a zone that was not found.
func (t *teardown) removeOrphan(ctx context.Context) {
	p := t.plan
	t.isOver = true
	sent, err := t.changeParent(ctx, func() ([]dnsprovider.Change, error) {
		zone, err := t.rereadParent(ctx)
		if err != nil {
			return nil, err
		}
		removal := zoneplan.PlanOrphanRemoval(zone, true)
		p.Conflicts = p.findings(removal.Conflicts...)
		for _, change := range deletions(removal.Undelegate) {
			if !p.showsChange(change) {
				p.Conflicts = append(p.Conflicts, staleFinding(p.delegationChange(zone.Parent.Name, change)))
			}
		}
		made, err := observe.PublicZonesCalled(ctx, t.provider(), zone.Name)
		if len(made) > 0 {
			p.stale(p.Changes[0], "the zone was created after the plan was made")
		}
		if err != nil || len(p.Conflicts) > 0 {
			return nil, err
		}
		return deletions(removal.Undelegate), nil
	})
	p.Err = withDoubt(err)
	if p.Writable() {
		t.undelegated = sent
		t.markUndelegated()
	}
}

func (t *teardown) endOfWait(ctx context.Context, start time.Time) time.Time {
	end := start.Add(t.plan.opts.DelegationWait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Add(-deletionTime).Before(end) {
		return deadline.Add(-deletionTime)
	}
	return end
}

// waitForProvider lets the TTL start when the parent's servers have stopped giving the NS set out.
func (t *teardown) waitForProvider(ctx context.Context, end time.Time) {
	if !t.willWait() {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	// Without the provider's word, the TTL is all there is to go by. Wait reports its failure.
	_ = t.undelegated.receipt.wait(ctx)
	t.forgotten = time.Now().Add(zoneplan.CacheTime(t.undelegated.changes[0].Old))
}

func (t *teardown) waitForCaches(ctx context.Context, end time.Time) {
	if t.forgotten.IsZero() {
		return
	}
	planWarned := t.plan.opts.DelegationWait < zoneplan.CacheTime(t.undelegated.changes[0].Old)
	if early := min(t.forgotten.Sub(end), time.Until(t.forgotten)); early > 0 && !planWarned {
		t.plan.Warnings = append(t.plan.Warnings, zoneplan.CachedWarning(t.zone.Name, max(early.Round(time.Second), time.Second)))
	}
	retry.Sleep(ctx, min(time.Until(t.forgotten), time.Until(end)))
}

// finishTeardowns deletes the zones, each of which its provider refuses if anything has moved in.
func finishTeardowns(ctx context.Context, batch []*teardown) {
	parallel.Each(deleteTogether(ctx, batch), observe.ParallelZones, func(t *teardown) { t.deleteAlone(ctx) })
	failed := lists.Filter(batch, (*teardown).hasFailed)

	lastCtx, cancel := grace.Outlast(ctx)
	defer cancel()
	deleted := lists.Filter(batch, func(t *teardown) bool { return !t.hasFailed() })
	readEach(lastCtx, deleted, func(reading context.Context, t *teardown) { t.markDeleted(reading) })

	settleEach(ctx, failed, func(ctx context.Context, siblings []*teardown) {
		readEach(ctx, siblings, func(reading context.Context, t *teardown) {
			if isUncertain(t.err) {
				t.abandonInDoubt(reading)
			} else if stays, ok := errors.AsType[zoneStays](t.checkEmpty(reading)); ok {
				t.err = stays
			}
		})
		abandon(ctx, lists.Filter(siblings, func(t *teardown) bool { return !t.isOver }))
	})
}

// deleteAlone may follow a batch that failed. A refusal now does not undo that one's doubt.
func (t *teardown) deleteAlone(ctx context.Context) {
	deleter, _ := t.provider().(dnsprovider.ZoneDeleter) // Reading the zone's contents showed that it is one.
	err := context.Cause(ctx)
	if err == nil {
		err = retry.OnConflict.Do(ctx, func() (again bool, err error) {
			t.given, err = deleter.DeleteZone(ctx, t.zone.Zone)
			return isUncertain(err), err
		})
	}
	if err != nil && !isUncertain(err) && isUncertain(t.err) {
		err = fmt.Errorf("%w; before that: %w", err, t.err)
	}
	t.err = err
}

// markDeleted reads the parent again, since another run may have put the NS set back meanwhile.
func (t *teardown) markDeleted(ctx context.Context) {
	p := t.plan
	t.isOver, t.deleted, p.teardown = true, true, t
	for _, other := range t.plans {
		// No provider can say any more what became of the writes to that zone.
		other.receipts = nil
	}
	p.receipts = []receipt{{t.given, t.provider(), t.zone.Zone}}
	t.markUndelegated()
	for i := range p.Changes {
		p.Changes[i].Applied = true
	}
	if !t.hasParent() || t.sharedReadingHasNoNS(ctx) {
		return
	}
	switch seen, err := t.removeDanglingNS(snapshot.Without(ctx)); {
	case err != nil && (seen || len(t.undelegated.changes) == 0 && t.zone.Parent.NS(t.zone.Name) != nil):
		p.reportDanglingNS(err)
	case err != nil:
		p.Err = fmt.Errorf("the zone %s is deleted, and its parent could not be read again: %w", t.zone.Name, err)
	}
}

// markUndelegated puts what left the parent in the plan.
func (t *teardown) markUndelegated() {
	p := t.plan
	for _, change := range t.undelegated.changes {
		if !p.showsChange(change) {
			p.Changes = append(p.Changes, p.delegationChange(t.zone.Parent.Name, change))
		}
	}
	for i, change := range p.Changes {
		p.Changes[i].Applied = change.Applied || change.Delegation
	}
	p.receipts = append(p.receipts, t.undelegated.receipt)
}
