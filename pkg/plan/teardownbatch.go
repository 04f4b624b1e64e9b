package plan

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file lets teardowns share a step, where taking it for each zone would read or write all the others.

// siblingBatches returns the teardowns that share their readings and their writes to one parent.
// Any other is a batch by itself.
func siblingBatches(teardowns []*teardown) (batches [][]*teardown) {
	type place struct {
		provider, parent dnsprovider.Provider
		parentID         string
		alone            *teardown
	}
	placeOf := func(t *teardown) place {
		switch {
		case !t.zone.Exists():
		case t.hasParent() && isReadWhole(t.parent()):
			return place{provider: t.provider(), parent: t.parent(), parentID: t.zone.Parent.ID}
		case !t.hasParent() && isReadWhole(t.provider()):
			return place{provider: t.provider()}
		}
		return place{alone: t}
	}
	for _, siblings := range lists.GroupBy(teardowns, placeOf) {
		batches = slices.AppendSeq(batches, slices.Chunk(siblings, siblings[0].mostSiblings(len(siblings))))
	}
	return batches
}

// deletionBatches has all the zones of a ZoneBatchDeleter in one, whatever their parents are.
func deletionBatches(teardowns []*teardown) [][]*teardown {
	isBatched := func(t *teardown) bool {
		_, ok := t.provider().(dnsprovider.ZoneBatchDeleter)
		return ok
	}
	byProvider := lists.GroupBy(lists.Filter(teardowns, isBatched), (*teardown).provider)
	return append(byProvider, siblingBatches(slices.DeleteFunc(slices.Clone(teardowns), isBatched))...)
}

// sharedReading returns a context for reads that need only be newer than this call.
func sharedReading(ctx context.Context, batch []*teardown) context.Context {
	if len(batch) <= 1 {
		return ctx
	}
	return snapshot.New(ctx, len(batch))
}

func readEach(ctx context.Context, batch []*teardown, read func(reading context.Context, t *teardown)) {
	reading := sharedReading(ctx, batch)
	parallel.Each(batch, observe.ParallelZones, func(t *teardown) { read(reading, t) })
}

// sharedReadingHasNoNS spares a zone that was deleted with others its own reading of the parent.
func (t *teardown) sharedReadingHasNoNS(ctx context.Context) bool {
	if !snapshot.IsForMany(ctx) {
		return false
	}
	zone, err := t.rereadParent(ctx)
	return err == nil && zone.Parent.NS(zone.Name) == nil
}

// settleEach ends teardowns that have failed, after a cancellation too. Zones at a cloud take requests of their own, so
// they are settled one by one: if the time runs out, some then have their NS sets back, and not none.
func settleEach(ctx context.Context, failed []*teardown, settle func(ctx context.Context, siblings []*teardown)) {
	var batches [][]*teardown
	for _, siblings := range siblingBatches(failed) {
		size := 1
		if isReadWhole(siblings[0].provider()) {
			size = delegationsPerUpdate
		}
		batches = slices.AppendSeq(batches, slices.Chunk(siblings, size))
	}
	parallel.Each(batches, observe.ParallelZones, func(siblings []*teardown) {
		ctx, cancel := grace.Outlast(ctx)
		defer cancel()
		settle(ctx, siblings)
	})
}

// deleteTogether returns the teardowns that have to go on alone.
func deleteTogether(ctx context.Context, batch []*teardown) (left []*teardown) {
	deleter, ok := batch[0].provider().(dnsprovider.ZoneBatchDeleter)
	if !ok || len(batch) == 1 {
		return batch
	}
	for i, result := range deleter.DeleteZones(ctx, lists.Map(batch, func(t *teardown) dnsprovider.Zone { return t.zone.Zone })) {
		batch[i].given, batch[i].err = result.Receipt, result.Err
	}
	return lists.Filter(batch, (*teardown).hasFailed)
}

// parentResult is what changeParent returns.
type parentResult struct {
	sent parentWrite
	err  error
}

// changeParentOfAll is changeParent for zones of one parent, with a result for each. They share one
// reading and one write, and go on alone if that fails.
func changeParentOfAll(
	ctx context.Context, siblings []*teardown, decide func(*teardown, context.Context) ([]dnsprovider.Change, error),
) []parentResult {
	if len(siblings) == 1 {
		sent, err := siblings[0].changeParent(ctx, func() ([]dnsprovider.Change, error) { return decide(siblings[0], ctx) })
		return []parentResult{{sent, err}}
	}
	results, reading := make([]parentResult, len(siblings)), sharedReading(ctx, siblings)
	var all []dnsprovider.Change
	for i, t := range siblings {
		results[i].sent.changes, results[i].err = decide(t, reading)
		all = append(all, results[i].sent.changes...)
	}
	if len(all) == 0 {
		return results
	}
	if half := len(siblings) / 2; siblings[0].parent().Check(all) != nil {
		return append(changeParentOfAll(ctx, siblings[:half], decide), changeParentOfAll(ctx, siblings[half:], decide)...)
	}

	written, err := siblings[0].writeToParent(ctx, all)
	for i, t := range siblings {
		r := &results[i]
		if len(r.sent.changes) == 0 {
			continue
		}
		r.sent = written.shareOf(r.sent.changes)
		if err != nil {
			r.sent, r.err = t.resumeParentChange(ctx, r.sent, err, func() ([]dnsprovider.Change, error) { return decide(t, ctx) })
		}
	}
	return results
}
