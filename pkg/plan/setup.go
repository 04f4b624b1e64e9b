package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// setUp creates the zone, attaches its networks and has it served. Each step is taken once for all
// the clusters that need it. The reads of afterBatch are shared, and newer than setUpTogether.
func (z *zoneRun) setUp(ctx, afterBatch context.Context, plans []*Plan) {
	defer func() { z.batched = nil }()
	var taken memo.Map[string, receipt]
	for _, p := range plans {
		for i, step := range p.Changes {
			if !step.isSetUp() || step.Applied || p.Err != nil {
				continue
			}
			done, err := taken.Get(fmt.Sprint(step.Action, step.Network), func() (receipt, error) {
				return z.takeStep(ctx, takerOf(step, p, plans), step)
			})
			if err != nil {
				p.Err = withDoubt(err)
				continue
			}
			p.Zone.ID, p.Zone.Networks = z.zone.ID, z.zone.Networks
			p.Changes[i].Applied = true
			if step.Action == Configure && z.batched != nil && z.batched.Err != nil {
				p.receipts = append(p.receipts, receipt{z.batched.Receipt, z.provider(), z.zone.Zone})
			}
			p.receipts = append(p.receipts, done)
		}
	}

	// Only a reading that follows the zone's creation shows that its configuration is there to stay.
	reading := ctx
	if z.batched != nil && z.batched.Zone.ID != "" {
		reading = afterBatch
	}
	if err := z.checkLeftConfig(reading, plans); err != nil {
		for _, p := range lists.Filter(plans, (*Plan).countsOnLeftConfig) {
			p.Err = fmt.Errorf("the zone %s is created, and may not be served: %w", z.zone.Name, err)
		}
	}
}

// takerOf prefers, of the clusters that share a network, one that knows whose it is.
func takerOf(step Change, first *Plan, plans []*Plan) *Plan {
	if step.Action != AttachNetwork {
		return first
	}
	isSame := func(c Change) bool { return c.Action == AttachNetwork && *c.Network == *step.Network }
	knowing := lists.Filter(plans, func(p *Plan) bool { return p.Attacher != nil && slices.ContainsFunc(p.Changes, isSame) })
	if len(knowing) == 0 {
		return first
	}
	return slices.MinFunc(knowing, byName)
}

// takeStep repeats a step that got no reply, which each of them allows.
func (z *zoneRun) takeStep(ctx context.Context, p *Plan, step Change) (receipt, error) {
	given, isTaken := z.takenInBatch(step)
	if isTaken {
		return receipt{given, z.provider(), z.zone.Zone}, nil
	}
	err := retry.OnConflict.Do(ctx, func() (again bool, err error) {
		given, err = z.callProvider(ctx, p, step)
		return isUncertain(err), err
	})
	if err != nil && !isUncertain(err) && z.batched != nil && isUncertain(z.batched.Err) {
		err = fmt.Errorf("%w; before that: %w", err, z.batched.Err)
	}
	return receipt{given, z.provider(), z.zone.Zone}, err
}

func (z *zoneRun) noteCreated(created dnsprovider.Zone) {
	z.zone.ID, z.zone.Networks = created.ID, created.Networks
	z.zone.Marked, z.zone.ForeignParent = created.Marked, created.ForeignParent
}

func (z *zoneRun) callProvider(ctx context.Context, p *Plan, step Change) (dnsprovider.Receipt, error) {
	creator, creates := z.provider().(dnsprovider.ZoneCreator)
	server, serves := z.provider().(dnsprovider.ZoneServer)
	// A network is a cluster's own, and its provider has the region and the credentials for it.
	attacher, attaches := p.Provider.(dnsprovider.NetworkAttacher)
	if p.Attacher != nil {
		attacher, attaches = p.Attacher, true
	}
	switch {
	case step.Action == CreateZone && creates:
		created, err := creator.CreateZone(ctx, z.newZone)
		if err == nil {
			z.noteCreated(created)
		}
		return dnsprovider.Receipt{}, err
	case step.Action == AttachNetwork && attaches:
		// A new zone comes with its first network.
		if len(desired.Unattached(z.zone.Networks, []dnsprovider.Network{*step.Network})) == 0 {
			return dnsprovider.Receipt{}, nil
		}
		return dnsprovider.Receipt{}, attacher.AttachNetwork(ctx, z.zone.Zone, *step.Network)
	case step.Action == Configure && serves:
		return server.Serve(ctx, z.zone.Zone)
	}
	return dnsprovider.Receipt{}, fmt.Errorf("%s cannot %s", z.zone.Traits.Name, step.Action)
}
