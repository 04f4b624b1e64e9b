package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// delegatesTogether is true where many zones and their parent are read at one go. With requests for
// each zone, the first decision would be old by the time of the write.
func (z *zoneRun) delegatesTogether() bool {
	return z.zone.Parent != nil && isBatcher(z.provider()) && isBatcher(z.parent())
}

// delegateTogether writes to each parent once, for all of its children.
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
		if len(together) > 1 {
			writing, outdated := decideAll(ctx, together)
			together = append(writeDelegations(ctx, lastCtx, writing), outdated...)
		}
		parallel.Each(append(together, alone...), observe.ParallelZones, func(d *delegation) {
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
		if now, err := d.rereadParent(reading); err == nil && reflect.DeepEqual(now.Parent.Records, d.decidedOn) {
			writing = append(writing, d)
		} else {
			d.sent, outdated = parentWrite{}, append(outdated, d)
		}
	}
	return writing, outdated
}

// writeDelegations tries once, and returns those that have to go on alone.
func writeDelegations(ctx, lastCtx context.Context, writing []*delegation) (failed []*delegation) {
	if len(writing) == 0 {
		return nil
	}
	var changes []dnsprovider.Change
	for _, d := range writing {
		changes = append(changes, d.sent.changes...)
	}
	provider, parent := writing[0].parent(), writing[0].zone.Parent.Zone
	given, err := provider.Apply(ctx, parent, changes)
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
