package plan

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sort"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

var errPartnerStopped = errors.New("a name passes between it and a cluster that cannot be applied")

// write is a plan whose records are on their way.
type write struct {
	*Plan
	failure error
	// doubt is the failure of a try that got no verdict. It stays, since that try may land after the next read.
	doubt error
	// hadCompany is set if the last request held unrelated clusters too, and goesAlone once it must not.
	hadCompany, goesAlone bool
	// wasRefused is set after one refusal that a new read did not explain. That may still have been a race.
	wasRefused bool
}

// batch is the writes that must land together: one cluster's, or those between which a name passes.
type batch []*write

func (p *Plan) hasRecordsToWrite() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.IsRecord() && !c.Applied })
}

// writeRecords sends the clusters' batches, in as few requests as the provider allows.
func (z *zoneRun) writeRecords(ctx context.Context, plans []*Plan) {
	agreed := lists.Filter(plans, func(p *Plan) bool { return p.Writable() && p.hasRecordsToWrite() })
	writes := lists.Map(agreed, func(p *Plan) *write { return &write{Plan: p} })
	var shown shownChanges
	// Each write keeps its own failure.
	_ = retry.OnConflict.Do(ctx, func() (bool, error) {
		failed := z.send(ctx, writes)
		// Only a failure needs this index. Until the first is recovered from, no plan has been made again.
		if len(failed) > 0 && shown == nil {
			shown = shownChangesOf(agreed)
		}
		writes = z.recoverFailedWrites(ctx, failed, shown)
		return len(writes) > 0, nil
	})
	for _, w := range writes {
		w.giveUp()
	}
	z.reportUnwrittenShares()
}

// send returns the writes that failed.
func (z *zoneRun) send(ctx context.Context, writes []*write) (failed []*write) {
	batches, incomplete := z.batchesOf(writes)
	for _, w := range incomplete {
		w.failure = errPartnerStopped
	}
	failed = incomplete
	for _, queue := range lists.GroupBy(batches, batch.provider) {
		for len(queue) > 0 {
			count := batchesThatFit(queue)
			failed = append(failed, z.sendRequest(ctx, queue[:count])...)
			queue = queue[count:]
		}
	}
	return failed
}

// batchesOf sets aside the writes that have to land together with a plan that is not being written.
func (z *zoneRun) batchesOf(writes []*write) (batches []batch, incomplete []*write) {
	sizes := map[string]int{}
	for _, p := range z.plans {
		// The planner has already done without a cluster that it found to be blocked.
		if p.hasRecordsToWrite() && (p.planned == nil || !p.planned.IsBlocked()) {
			sizes[p.batch]++
		}
	}
	for _, group := range lists.GroupBy(writes, func(w *write) string { return w.batch }) {
		if len(group) < sizes[group[0].batch] {
			incomplete = append(incomplete, group...)
		} else {
			batches = append(batches, group)
		}
	}
	return batches, incomplete
}

func (b batch) provider() dnsprovider.Provider { return b[0].Provider }

func (z *zoneRun) sendRequest(ctx context.Context, batches []batch) (failed []*write) {
	provider, writes := batches[0].provider(), slices.Concat(batches...)
	var given dnsprovider.Receipt
	err := context.Cause(ctx)
	if err == nil {
		given, err = provider.Apply(ctx, z.zone.Zone, changesOf(batches))
	}
	for _, w := range writes {
		if err == nil {
			w.markApplied(receipt{given, provider, z.zone.Zone})
			continue
		}
		slog.Debug(fmt.Sprintf("%s: %v", w.Spec.Name, err))
		w.failure, w.hadCompany = err, len(batches) > 1
		if isUncertain(err) {
			w.doubt = err
			w.sentIn = append(w.sentIn, w.batch)
		}
		failed = append(failed, w)
	}
	return failed
}

// batchesThatFit returns how many of the first batches can go in one request.
func batchesThatFit(queue []batch) int {
	fits := func(count int) bool {
		// In a plan that an earlier release saved, two batches may change one name.
		writers := map[string]string{}
		for _, w := range slices.Concat(queue[:count]...) {
			for _, change := range w.Changes {
				if !change.IsRecord() {
					continue
				}
				if other, taken := writers[change.Name]; w.goesAlone || taken && other != w.batch {
					return false
				}
				writers[change.Name] = w.batch
			}
		}
		return queue[0].provider().Check(changesOf(queue[:count])) == nil
	}
	// Doubling first keeps the search proportional to the request, not to all that is left.
	bound := 2
	for bound <= len(queue) && fits(bound) {
		bound *= 2
	}
	// A store with no limit takes all, and the search would go over nearly all of it in each step.
	if bound > len(queue) && len(queue) > bound/2 && fits(len(queue)) {
		return len(queue)
	}
	count := bound / 2
	return count + sort.Search(min(bound-1, len(queue))-count, func(more int) bool { return !fits(count + more + 1) })
}

func changesOf(batches []batch) []dnsprovider.Change {
	var changes []dnsprovider.Change
	for _, w := range slices.Concat(batches...) {
		for _, change := range w.sentChanges() {
			changes = append(changes, dnsprovider.Change{Old: change.Before, New: change.After})
		}
	}
	return changes
}

func (w *write) markApplied(given receipt) {
	w.progress()
	w.noteInterimInventory()
	w.receipts, w.sentIn = append(w.receipts, given), append(w.sentIn, w.batch)
	for i, change := range w.Changes {
		w.Changes[i].Applied = change.Applied || change.IsRecord()
	}
}

// reportUnwrittenShares tells each cluster that counted on another to write a set for both. One that
// has stopped itself already says why.
func (z *zoneRun) reportUnwrittenShares() {
	unwritten := z.unwrittenSets()
	for _, p := range z.plans {
		if p.Err != nil || len(p.Conflicts) > 0 {
			continue
		}
		for _, skipped := range p.Skipped {
			writer := unwritten[rrset.Key{Name: skipped.Name, Type: skipped.Type}]
			if writer == "" || skipped.Reason != Shared || skipped.Fix != "" {
				continue
			}
			skipped.Message, skipped.Fix = "is shared with "+writer+", which could not write it", "apply again"
			if !slices.Contains(p.Pending, skipped) {
				p.Pending = append(p.Pending, skipped)
			}
		}
	}
}

// unwrittenSets returns those that only a plan which has stopped was to write, each with its cluster.
func (z *zoneRun) unwrittenSets() map[rrset.Key]string {
	unwritten := map[rrset.Key]string{}
	for key, p := range z.lacking {
		if p.Err != nil || len(p.Conflicts) > 0 {
			unwritten[key] = p.Spec.Name
		}
	}
	for _, p := range lists.Filter(z.plans, func(p *Plan) bool { return !p.Writable() }) {
		for _, change := range p.recordChanges() {
			if change.After != nil && !change.Applied {
				unwritten[change.key()] = p.Spec.Name
			}
		}
	}
	for _, p := range z.plans {
		goesAhead := p.Writable()
		for _, change := range p.recordChanges() {
			if change.After != nil && (change.Applied || goesAhead) {
				delete(unwritten, change.key())
			}
		}
	}
	return unwritten
}
