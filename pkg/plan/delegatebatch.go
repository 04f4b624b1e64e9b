package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// delegationsPerUpdate bounds a batch that asks a DNS server about each zone, so that its first decision is
// still recent at the write.
const delegationsPerUpdate = 250

// delegatesTogether is true where any look at the parent reads all of it, and the zones are quick to read.
// At a cloud's pace, the first decision would be old by the time of the write.
func (z *zoneRun) delegatesTogether() bool {
	return z.zone.Parent != nil && isReadWhole(z.provider()) && isReadWhole(z.parent())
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
	lastCtx, cancel := lastChance(ctx)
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
	asksServer := func(d *delegation) bool { return isDNSServer(d.provider()) || isDNSServer(d.parent()) }
	if slices.ContainsFunc(siblings, asksServer) {
		return delegationsPerUpdate
	}
	return len(siblings)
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
	for _, d := range siblings {
		if changes, err := d.decide(reading); err != nil || len(changes) == 0 {
			d.err = err
			d.finish(ctx)
		} else {
			d.sent.changes, decided = changes, append(decided, d)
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
	provider, parent := writing[0].parent(), writing[0].zone.Parent.Zone
	given, err := provider.Apply(ctx, parent, parentChanges(writing))
	for _, d := range writing {
		d.sent.receipt = receipt{given, provider, parent}
		if err != nil {
			d.err = d.parentFailure(err)
		}
		if err != nil && !isUncertain(err) {
			d.sent = parentWrite{}
		}
	}
	if err != nil {
		return writing
	}

	// Only a reading that follows the write shows whether a teardown has missed the new NS set.
	reading := snapshot.New(lastCtx, len(writing))
	for _, d := range writing {
		d.finish(reading)
	}
	return nil
}
