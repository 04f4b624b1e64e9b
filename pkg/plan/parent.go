package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// parentWrite is what was sent to the parent zone and did land, or may have.
type parentWrite struct {
	changes []dnsprovider.Change
	receipt receipt
}

// shareOf returns one zone's part of a write that was for several.
func (w parentWrite) shareOf(changes []dnsprovider.Change) parentWrite {
	if len(w.changes) == 0 {
		return parentWrite{}
	}
	return parentWrite{changes, w.receipt}
}

// changeParent writes what decide returns, and asks it again if the write meets a change or gets no reply.
func (z *zoneRun) changeParent(ctx context.Context, decide func() ([]dnsprovider.Change, error)) (parentWrite, error) {
	return z.resumeParentChange(ctx, parentWrite{}, nil, decide)
}

// resumeParentChange is changeParent after an earlier try, of which it is told what was sent and how it failed.
func (z *zoneRun) resumeParentChange(
	ctx context.Context, sent parentWrite, failure error, decide func() ([]dnsprovider.Change, error),
) (parentWrite, error) {
	err := retry.OnConflict.Do(ctx, func() (bool, error) {
		changes, err := decide()
		if err != nil && isUncertain(failure) {
			return false, fmt.Errorf("%w; before that: %w", err, failure)
		}
		if err != nil || len(changes) == 0 {
			return false, err
		}
		var written parentWrite
		written, failure = z.writeToParent(ctx, changes)
		if len(written.changes) > 0 {
			sent = written
		}
		return isPassing(failure), failure
	})
	return sent, err
}

// writeToParent tries once. It returns no changes if they are sure not to have landed.
func (z *zoneRun) writeToParent(ctx context.Context, changes []dnsprovider.Change) (sent parentWrite, err error) {
	parent := z.zone.Parent.Zone
	given, err := z.parent().Apply(ctx, parent, changes)
	if err == nil || isUncertain(err) {
		sent = parentWrite{changes, receipt{given, z.parent(), parent}}
	}
	if err != nil {
		err = fmt.Errorf("changing the delegation in %s: %w", parent.Name, err)
	}
	return sent, err
}

// rereadParent returns the zone with its parent's records as they are now.
func (z *zoneRun) rereadParent(ctx context.Context) (observe.Zone, error) {
	zone, parent := z.zone, *z.zone.Parent
	zone.Parent = &parent
	records, err := observe.ParentRecords(ctx, z.parent(), parent.Zone, zone.Name)
	parent.Records = records
	return zone, err
}

func deletions(sets []dnsprovider.RecordSet) []dnsprovider.Change {
	return lists.Map(sets, func(set dnsprovider.RecordSet) dnsprovider.Change { return dnsprovider.Change{Old: &set} })
}

// checkZoneUnderNS follows the writing of an NS set. If a teardown deleted the zone meanwhile, it
// takes the set away again, and the error wraps observe.ErrZoneDeleted.
func (z *zoneRun) checkZoneUnderNS(ctx context.Context, p *Plan) error {
	_, err := observe.Detail(ctx, z.provider(), z.zone.Zone)
	if !errors.Is(err, observe.ErrZoneDeleted) {
		return err
	}
	if _, failure := z.removeDanglingNS(snapshot.Without(ctx)); failure != nil {
		p.reportDanglingNS(failure)
	}
	return err
}

// removeDanglingNS removes an NS set that leads to the zone, which has just been deleted. It
// reports whether it saw one.
func (z *zoneRun) removeDanglingNS(ctx context.Context) (seen bool, err error) {
	_, err = z.changeParent(ctx, func() ([]dnsprovider.Change, error) {
		zone, err := z.rereadParent(ctx)
		if err != nil {
			return nil, err
		}
		removal := zoneplan.PlanUndelegation(zone)
		if len(removal.Undelegate)+len(removal.Pending) == 0 {
			return nil, nil
		}
		seen = true
		// On most stores a new zone of the same name has the same servers, and the set is now its own.
		successors, err := observe.PublicZonesCalled(ctx, z.provider(), zone.Name)
		onSameServers := func(successor dnsprovider.Zone) bool { return slices.Equal(successor.NameServers, zone.Servers.Names) }
		if err != nil || slices.ContainsFunc(successors, onSameServers) {
			return nil, err
		}
		if len(removal.Pending) > 0 {
			return nil, errors.New("it is not dnsctl's to remove")
		}
		return deletions(removal.Undelegate), nil
	})
	return seen, err
}

func (p *Plan) reportDanglingNS(failure error) {
	zone := p.in.zone
	p.Pending = append(p.Pending, Finding{
		Cluster: p.Spec.Name, Name: zone.Name, Type: "NS", Reason: Parted,
		Message: fmt.Sprintf("the zone is deleted, and its NS set is left in %s: %v", zone.Parent.Name, failure),
		Fix:     "remove the NS set from " + zone.Parent.Name + ", before a stranger takes the name over",
	})
}

// showsChange reports whether the plan has a change to the parent that starts from the same set.
func (p *Plan) showsChange(change dnsprovider.Change) bool {
	return slices.ContainsFunc(p.Changes, func(seen Change) bool {
		return seen.Delegation && seen.key() == rrset.KeyOf(change.Set()) && seen.Before.Equal(change.Old)
	})
}
