package plan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

const (
	maxWrites  = 8
	firstPause = 25 * time.Millisecond
	// lastReadTimeout bounds the read that settles a write which a cancellation cut short.
	lastReadTimeout = 3 * time.Second
)

// Apply carries out each plan that is Writable, and records the result in it. A cluster's record
// changes land together or not at all.
//
// If a write fails, Apply reads again and plans again. It goes on only with changes that the first
// plan showed or that touch nothing real; anything else becomes a conflict.
func Apply(ctx context.Context, plans []*Plan) {
	for _, p := range plans {
		p.applied = true
	}
	eachZone(plans, (*Plan).Writable, func(group []*Plan) {
		var steps memo.Map[string, receipt]
		var writes []*write
		for _, p := range group {
			if p.Err = p.applyZoneSteps(ctx, &steps); p.Err == nil {
				p.Err = p.applyDelegation(ctx)
			}
			if p.hasBatch() {
				writes = append(writes, &write{Plan: p, reviewed: slices.Clone(p.Changes)})
			}
		}
		for attempt := 1; len(writes) > 0; attempt++ {
			if writes = settle(ctx, send(ctx, writes), attempt); len(writes) > 0 {
				pause(ctx, attempt)
			}
		}
		for _, p := range group {
			if p.Writable() {
				p.Err = p.applyTeardown(ctx)
			}
		}
	})
}

// hasBatch reports whether there are record changes to write.
func (p *Plan) hasBatch() bool {
	return p.Writable() && slices.ContainsFunc(p.Changes, Change.IsRecord)
}

// write is a plan whose records are on their way.
type write struct {
	*Plan
	reviewed []Change
	failure  error
	// shared is set if the last batch held other clusters too, and alone once it must not.
	shared, alone bool
	// inDoubt stays set, since a write whose reply was lost may land after the next read.
	inDoubt bool
}

// send writes the batches and returns the writes that failed.
func send(ctx context.Context, writes []*write) (failed []*write) {
	for len(writes) > 0 {
		var batch []*write
		batch, writes = nextBatch(writes)
		var receipt dnsprovider.Receipt
		err := context.Cause(ctx)
		if err == nil {
			receipt, err = batch[0].Provider.Apply(ctx, batch[0].Zone, changesOf(batch))
		}
		for _, w := range batch {
			if err == nil {
				w.markApplied(receipt)
				continue
			}
			slog.Debug(fmt.Sprintf("%s: %v", w.Spec.Name, err))
			w.failure, w.shared = err, len(batch) > 1
			w.inDoubt = w.inDoubt || errors.Is(err, dnsprovider.ErrUncertain)
			failed = append(failed, w)
		}
	}
	return failed
}

// nextBatch takes as many whole clusters as the provider allows, up to the first that shares a
// name with an earlier one.
func nextBatch(writes []*write) (batch, rest []*write) {
	fits := func(count int) bool {
		writers := map[string]*write{}
		for _, w := range writes[:count] {
			for _, change := range w.batch() {
				if other := writers[change.Set().Name]; w.alone || other != nil && other != w {
					return false
				}
				writers[change.Set().Name] = w
			}
		}
		return writes[0].Provider.Check(changesOf(writes[:count])) == nil
	}
	// Doubling first keeps the search proportional to the batch, not to all that is left.
	bound := 2
	for bound <= len(writes) && fits(bound) {
		bound *= 2
	}
	count := bound / 2
	count += sort.Search(min(bound-1, len(writes))-count, func(more int) bool { return !fits(count + more + 1) })
	return writes[:count], writes[count:]
}

func changesOf(writes []*write) []dnsprovider.Change {
	var changes []dnsprovider.Change
	for _, w := range writes {
		changes = append(changes, w.batch()...)
	}
	return changes
}

func (w *write) markApplied(given dnsprovider.Receipt) {
	w.progress()
	w.receipts = append(w.receipts, receipt{given, w.Provider, w.Zone})
	for i, change := range w.Changes {
		w.Changes[i].Applied = change.Applied || change.IsRecord()
	}
}

// settle reads the records behind failed writes, and returns the writes to try again.
func settle(ctx context.Context, failed []*write, attempt int) (again []*write) {
	if len(failed) == 0 {
		return nil
	}
	readCtx := ctx
	if ctx.Err() != nil && slices.ContainsFunc(failed, func(w *write) bool { return w.inDoubt }) {
		var cancel context.CancelFunc
		readCtx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastReadTimeout)
		defer cancel()
	}
	plans := make([]*Plan, len(failed))
	for i, w := range failed {
		plans[i] = w.Plan
	}
	existing, err := read(readCtx, plans)

	for _, w := range failed {
		switch {
		case err != nil && w.inDoubt:
			w.Err = fmt.Errorf("%w; it may have landed, and reading again failed too (%w); run plan to find out", w.failure, err)
		case err != nil:
			w.Err = fmt.Errorf("no record was changed: %w", w.failure)
		case w.inDoubt && w.landed(existing):
			w.markApplied(dnsprovider.Receipt{})
		case w.replan(existing):
			if attempt < maxWrites && ctx.Err() == nil && w.worthRetrying() {
				again = append(again, w)
			} else {
				w.Err = fmt.Errorf("no record was changed: %w", w.failure)
			}
		}
	}
	return again
}

// landed goes by the inventory if the batch has it, since a controller may already have replaced
// a placeholder.
func (w *write) landed(existing records) bool {
	all := true
	for _, change := range w.Changes {
		if change.IsRecord() {
			holds := existing.plain(setKey{change.Name, change.Type}).Equal(change.After)
			if change.Inventory {
				return holds
			}
			all = all && holds
		}
	}
	return all
}

// replan reports whether there is still something to write.
func (w *write) replan(existing records) bool {
	if w.Err = w.decide(existing); !w.hasBatch() {
		return false
	}
	for _, change := range w.Changes {
		if change.IsRecord() && !w.covers(change) {
			w.Conflicts = append(w.Conflicts, staleFinding(change))
		}
	}
	return w.Writable()
}

func staleFinding(change Change) Finding {
	now := "is gone"
	switch {
	case change.Inventory:
		now = "lists another run's work"
	case change.Before != nil:
		now = "holds " + describe(change.Before)
	}
	return Finding{
		Cluster: change.Cluster, Name: change.Name, Type: change.Type, Reason: Stale,
		Message: "the plan is stale: this changed after the plan was made, and now " + now,
		Fix:     "make a new plan, and review it",
	}
}

// covers reports whether a change is within what the user agreed to.
func (w *write) covers(change Change) bool {
	if change.Before == nil || precreate.IsPlaceholder(change.Before) || change.Inventory && !change.Adopted {
		return true
	}
	return slices.ContainsFunc(w.reviewed, func(seen Change) bool {
		return seen.Before.Equal(change.Before) && (change.Inventory || seen.After.Equal(change.After))
	})
}

func (w *write) worthRetrying() bool {
	if errors.Is(w.failure, dnsprovider.ErrConflict) || errors.Is(w.failure, dnsprovider.ErrUncertain) {
		return true
	}
	// Any other refusal is final, unless another cluster in the batch may have caused it.
	w.alone = true
	return w.shared
}

// pause has jitter so that runs which collided do not collide again.
func pause(ctx context.Context, attempt int) {
	select {
	case <-time.After(rand.N(firstPause << attempt)):
	case <-ctx.Done():
	}
}
