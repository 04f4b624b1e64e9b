package plan

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file tells a saved plan that has been applied from one that something else has overtaken.

// IsAlreadyApplied reports whether Open found all of the plan's changes in place. Such a plan is
// stale like any other, and its one conflict says why.
func (p *Plan) IsAlreadyApplied() bool { return p.isInPlace }

func (p *Plan) markInPlace(why string) {
	p.isInPlace = true
	p.Conflicts = append(p.Conflicts, Finding{Cluster: p.Spec.Name, Name: p.Spec.Name, Reason: Stale, Message: why})
}

// findAppliedPlans takes the zone with the records of these plans as they are now.
func (z *zoneRun) findAppliedPlans(ctx context.Context, now observe.Zone, plans []*Plan) error {
	// Set-up comes before the records, so they vouch for it. What follows them has to be looked at too.
	plans = lists.Filter(plans, func(p *Plan) bool {
		return !p.tearsDown() && (p.hasRecordsToWrite() || !slices.ContainsFunc(p.Changes, Change.isSetUp))
	})
	if len(plans) == 0 {
		return nil
	}
	if !now.Exists() {
		made, err := zonesCalled(ctx, z.provider(), now.Zone)
		if err != nil || len(made) != 1 {
			return err
		}
		now.Zone = made[0]
		now.Records, err = observe.Records(ctx, z.provider(), now.Zone, changedNames(plans))
		if err != nil {
			return err
		}
	}

	plans = lists.Filter(plans, func(p *Plan) bool { return p.hasRecordsInPlace(now.Records) })
	var inParent rrset.ByName
	if slices.ContainsFunc(plans, (*Plan).changesDelegation) {
		var err error
		inParent, err = observe.ParentRecords(ctx, z.parent(), now.Parent.Zone, now.Name)
		if err != nil {
			return err
		}
	}
	for _, p := range plans {
		switch {
		case !p.hasDelegationInPlace(inParent):
		case p.isInverted:
			p.markInPlace("already reverted, or never applied: the records are as they were before the run")
		default:
			p.markInPlace("already applied: all of the plan's changes are in place")
		}
	}
	return nil
}

// zonesCalled returns the provider's zones of this one's name and visibility.
func zonesCalled(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone) ([]dnsprovider.Zone, error) {
	zones, err := provider.Zones(ctx, dnsprovider.ZoneQuery{Name: zone.Name})
	return lists.Filter(zones, func(other dnsprovider.Zone) bool {
		return other.Private == zone.Private || !provider.Traits().Visibility
	}), err
}

func changedNames(plans []*Plan) []string {
	var names []string
	for _, p := range plans {
		names = append(names, lists.Map(p.recordChanges(), func(c Change) string { return c.Name })...)
	}
	return names
}

func (p *Plan) hasRecordsInPlace(now rrset.ByName) bool {
	isMissing := func(change Change) bool {
		held := now.Get(change.key())
		if change.Inventory && p.isInverted {
			anySerial := func(int) int { return 0 }
			return !p.withSerial(held, anySerial).Equal(p.withSerial(change.After, anySerial))
		}
		return !held.Equal(change.After)
	}
	return !slices.ContainsFunc(p.recordChanges(), isMissing)
}

func (p *Plan) changesDelegation() bool {
	return slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Delegation })
}

func (p *Plan) hasDelegationInPlace(parent rrset.ByName) bool {
	return !slices.ContainsFunc(p.Changes, func(change Change) bool {
		held := parent.Get(change.key())
		// A new zone's servers were not known when the plan was made.
		return change.Delegation && (held == nil || len(change.After.Values) > 0 && !held.Equal(change.After))
	})
}
