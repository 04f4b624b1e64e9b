package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Apply carries out each plan that is Writable, and records the result in it; OutcomeOf sums them
// up. A cluster's record changes land together or not at all, and so do those of clusters between
// which a name passes. Each reverse zone is a batch of its own, which follows the forward zone's.
//
// If a write fails, Apply reads again and plans again. It goes on only with changes that the first
// plans showed or that touch nothing real; anything else becomes a conflict. The Err of a write
// whose fate is unknown wraps dnsprovider.ErrUncertain.
func Apply(ctx context.Context, plans []*Plan) {
	ctx, release := grace.Share(snapshot.Without(ctx))
	defer release()
	for _, p := range plans {
		p.applied = true
	}
	writable := lists.Filter(plans, (*Plan).Writable)
	assignZoneRuns(lists.Filter(writable, func(p *Plan) bool { return p.in == nil }))
	slices.SortStableFunc(writable, byName)

	applyByZone(ctx, lists.Filter(writable, func(p *Plan) bool { return !p.isReverse() }))
	holdReversePlans(writable, (*Plan).hasWritten)
	applyByZone(ctx, lists.Filter(writable, func(p *Plan) bool { return p.isReverse() && p.Writable() }))
	dropLeftZones(ctx, writable)
	markIdleZones(ctx, plans)
	tearDown(ctx, writable)
}

func applyByZone(ctx context.Context, plans []*Plan) {
	zones := lists.GroupBy(plans, func(p *Plan) *zoneRun { return p.in })
	setUpTogether(ctx, zones)
	afterBatch := snapshot.New(ctx, len(zones))
	parallel.Each(zones, observe.ParallelZones, func(plans []*Plan) {
		z := plans[0].in
		z.setUp(ctx, afterBatch, plans)
		z.writeRecords(ctx, plans)
		// The delegation comes last. The zone then has its answers before any resolver is sent there,
		// and is not empty, so that no teardown can delete it under the new NS set.
		if !z.delegatesTogether() {
			z.delegate(ctx, plans)
		}
	})
	delegateTogether(ctx, lists.Filter(zones, func(plans []*Plan) bool { return plans[0].in.delegatesTogether() }))
}

func byName(a, b *Plan) int { return strings.Compare(a.Spec.Name, b.Spec.Name) }

// zoneRun is one zone while its plans are carried out.
type zoneRun struct {
	// zone gets its ID once it is created.
	zone    observe.Zone
	newZone dnsprovider.NewZone
	// planned is nil for saved plans.
	planned *planner.Zone
	plans   []*Plan
	// lead has the Provider for what is not one cluster's. parentLead has the Parent, or is nil if
	// that is the same provider.
	lead, parentLead *Plan
	deleted          bool
	// batched is what became of the zone's set-up together with others, or nil.
	batched *dnsprovider.ZoneSetUpResult
	// handovers are what the server's configuration now adds to the effects of saved plans.
	handovers []finding.Effect
	// lacking has the sets that a failed write was to make and that are not there, each with its plan.
	lacking map[rrset.Key]*Plan
}

func newZoneRun(planned *planner.Zone, plans []*Plan) {
	if len(plans) == 0 {
		return
	}
	z := &zoneRun{zone: planned.Zone, newZone: planned.NewZone(), planned: planned, plans: plans, lead: plans[0]}
	for _, p := range plans {
		p.in = z
		if p.Provider == planned.Provider {
			z.lead = p
		}
		if p.Parent != nil && p.Parent == planned.Parent {
			z.parentLead = p
		}
	}
}

// assignZoneRuns is for plans that did not come from Make.
func assignZoneRuns(plans []*Plan) []*zoneRun {
	var runs []*zoneRun
	for _, group := range lists.GroupBy(plans, func(p *Plan) observe.Place { return observe.PlaceOf(p.Provider, p.Zone) }) {
		slices.SortStableFunc(group, byName)
		lead := group[0]
		z := &zoneRun{zone: observe.Zone{Zone: lead.Zone, Traits: lead.Provider.Traits().Completed()}, plans: group, lead: lead}
		for _, p := range group {
			p.in = z
			if p.batch == "" {
				p.batch = p.Spec.Name
			}
		}
		runs = append(runs, z)
	}
	return runs
}

func (z *zoneRun) provider() dnsprovider.Provider { return z.lead.Provider }

func (z *zoneRun) parent() dnsprovider.Provider {
	if z.parentLead == nil {
		return z.provider()
	}
	return z.parentLead.Parent
}

func isUncertain(err error) bool { return errors.Is(err, dnsprovider.ErrUncertain) }

// isPassing reports whether reading and deciding again may get a write through.
func isPassing(err error) bool { return isUncertain(err) || errors.Is(err, dnsprovider.ErrConflict) }

func isPartial(err error) bool { return errors.Is(err, delivery.ErrPartial) }

// withDoubt adds what a user must know of a write whose fate is unknown.
func withDoubt(err error) error {
	if isPartial(err) {
		return fmt.Errorf("%w; run plan to see what is missing", err)
	}
	if isUncertain(err) {
		return fmt.Errorf("%w; it may have landed; run plan to find out", err)
	}
	return err
}
