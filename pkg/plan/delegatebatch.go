package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// These bound a batch, so that its first decision is still recent at the write. The smaller is for zones
// that each take requests at a cloud's pace.
const (
	delegationsPerUpdate      = 250
	pacedDelegationsPerUpdate = 50
)

// delegatesTogether is true where any look at the parent reads all of it.
func (z *zoneRun) delegatesTogether() bool { return z.zone.Parent != nil && isReadWhole(z.parent()) }

// mostSiblings returns how many of all these zones may share a write to the parent with this one.
func (z *zoneRun) mostSiblings(all int) int {
	switch {
	case !isReadWhole(z.provider()):
		return pacedDelegationsPerUpdate
	case isDNSServer(z.provider()) || isDNSServer(z.parent()):
		return delegationsPerUpdate
	}
	return all
}

func isReadWhole(provider dnsprovider.Provider) bool {
	return isBatcher(provider) || isDNSServer(provider)
}

func isDNSServer(provider dnsprovider.Provider) bool { return provider.Traits().FixedZones }

// delegateTogether writes to each parent in as few batches as it can, for all of its children.
func delegateTogether(ctx context.Context, zones [][]*Plan) {
	type parent struct {
		provider dnsprovider.Provider
		id       string
	}
	var all []*delegation
	for _, plans := range zones {
		if d := plans[0].in.newDelegation(plans); d != nil {
			all = append(all, d)
		}
	}
	// One write can leave all the zones in doubt, and they must not each hold an interrupted run up.
	lastCtx, cancel := grace.Outlast(ctx)
	defer cancel()
	for _, siblings := range lists.GroupBy(all, func(d *delegation) parent { return parent{d.parent(), d.zone.Parent.ID} }) {
		together, alone := splitOverlapping(siblings)
		left := writeInBatches(ctx, lastCtx, together, batchSize(together))
		parallel.Each(append(left, alone...), observe.ParallelZones, func(d *delegation) {
			d.writeAlone(ctx)
			d.finish(lastCtx)
		})
	}
}

// splitOverlapping sets aside each zone at or under another's name, whose decision depends on that one's write.
func splitOverlapping(siblings []*delegation) (together, alone []*delegation) {
	first := map[string]*delegation{}
	for _, d := range slices.Backward(siblings) {
		first[d.zone.Name] = d
	}
	for _, d := range siblings {
		isAnothers := func(name string) bool { return first[name] != nil && first[name] != d }
		if slices.ContainsFunc(dnsname.PathBelow(d.zone.Name, ""), isAnothers) {
			alone = append(alone, d)
		} else {
			together = append(together, d)
		}
	}
	return together, alone
}

func batchSize(siblings []*delegation) int {
	return slices.Min(lists.Map(siblings, func(d *delegation) int { return d.mostSiblings(len(siblings)) }))
}

// readersFor returns how many of the zones to read at a time. Only those at a cloud have much to wait for.
func readersFor(siblings []*delegation) int {
	if slices.ContainsFunc(siblings, func(d *delegation) bool { return !isReadWhole(d.provider()) }) {
		return observe.ParallelZones
	}
	return 1
}

// writeInBatches returns the delegations that have to go on alone. Each batch has its own reading of the parent.
func writeInBatches(ctx, lastCtx context.Context, siblings []*delegation, size int) (left []*delegation) {
	if len(siblings) == 1 {
		return siblings
	}
	for batch := range slices.Chunk(siblings, size) {
		writing, outdated := decideAll(ctx, batch)
		left = append(left, outdated...)
		if fitOneWrite(writing) {
			left = append(left, writeDelegations(ctx, lastCtx, writing)...)
			continue
		}
		for _, d := range writing {
			d.sent = parentWrite{}
		}
		left = append(left, writeInBatches(ctx, lastCtx, writing, (len(writing)+1)/2)...)
	}
	return left
}

func fitOneWrite(writing []*delegation) bool {
	return len(writing) == 0 || writing[0].parent().Check(parentChanges(writing)) == nil
}

func parentChanges(writing []*delegation) []dnsprovider.Change {
	var changes []dnsprovider.Change
	for _, d := range writing {
		changes = append(changes, d.sent.changes...)
	}
	return changes
}

// decideAll finishes the delegations that need no write. It returns the others, apart from those whose
// part of the parent has changed while the rest were decided, which are outdated.
func decideAll(ctx context.Context, siblings []*delegation) (writing, outdated []*delegation) {
	var decided []*delegation
	reading := snapshot.New(ctx, len(siblings))
	parallel.Each(siblings, readersFor(siblings), func(d *delegation) { d.sent.changes, d.err = d.decide(reading) })
	for _, d := range siblings {
		if d.err != nil || len(d.sent.changes) == 0 {
			d.sent = parentWrite{}
			d.finish(ctx)
		} else {
			decided = append(decided, d)
		}
	}
	// The write's conditions do not cover a new record that an NS set would hide.
	reading = snapshot.New(ctx, 1)
	for _, d := range decided {
		now, err := d.rereadParent(reading)
		if err == nil && reflect.DeepEqual(setsButSOA(now.Parent.Records), setsButSOA(d.decidedOn)) {
			writing = append(writing, d)
		} else {
			d.sent, outdated = parentWrite{}, append(outdated, d)
		}
	}
	return writing, outdated
}

// setsButSOA leaves out what differs between two readings and bears on no decision: the order of a
// name's sets, and the serial, which a change anywhere in the parent raises.
func setsButSOA(records rrset.ByName) map[rrset.Key][]dnsprovider.RecordSet {
	byKey := map[rrset.Key][]dnsprovider.RecordSet{}
	for _, sets := range records {
		for _, set := range sets {
			if set.Type != "SOA" {
				key := rrset.KeyOf(&set)
				byKey[key] = append(byKey[key], set)
			}
		}
	}
	return byKey
}

// writeDelegations tries once, and returns those that have to go on alone.
func writeDelegations(ctx, lastCtx context.Context, writing []*delegation) (failed []*delegation) {
	if len(writing) == 0 {
		return nil
	}
	written, err := writing[0].writeToParent(ctx, parentChanges(writing))
	for _, d := range writing {
		d.sent, d.err = written.shareOf(d.sent.changes), err
	}
	if err != nil {
		return writing
	}

	// Only a reading that follows the write shows whether a teardown has missed the new NS set.
	reading := snapshot.New(lastCtx, len(writing))
	parallel.Each(writing, readersFor(writing), func(d *delegation) { d.finish(reading) })
	return nil
}
