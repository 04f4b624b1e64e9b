package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file ends a teardown that cannot be finished, so that the zone keeps its delegation.

// abandon leaves the zone, and puts its NS set back. It does so after a cancellation too.
func (t *teardown) abandon(ctx context.Context, cause error) {
	ctx, cancel := lastChance(ctx)
	defer cancel()
	stays, isExpected := errors.AsType[zoneStays](cause)
	if !isExpected && t.wasDeleted(ctx) {
		return
	}

	p := t.plan
	t.isOver = true
	err := t.restoreNS(ctx, isUncertain(cause))
	switch {
	case errors.Is(err, observe.ErrZoneDeleted):
		t.markDeleted(ctx, dnsprovider.Receipt{})
	case err != nil:
		t.reportUndelegated(fmt.Sprintf("the zone stays (%v), and may be without its NS set in %s: %v",
			strings.TrimPrefix(cause.Error(), "the zone stays: "), t.zone.Parent.Name, err))
	case isExpected:
		p.Changes = slices.DeleteFunc(p.Changes, Change.isTeardown)
		p.Pending = append(p.Pending, p.findings(stays.reasons...)...)
	default:
		p.Err = fmt.Errorf("the zone %s stays as it was: %w", t.zone.Name, cause)
	}
}

// abandonInDoubt is for a deletion that got no reply. It may yet land, and an NS set that was put
// back would then dangle.
func (t *teardown) abandonInDoubt(ctx context.Context, cause error) {
	if t.wasDeleted(ctx) {
		return
	}
	t.isOver = true
	if len(t.undelegated.changes) == 0 {
		t.plan.Err = fmt.Errorf("deleting the zone %s: %w", t.zone.Name, withDoubt(cause))
		return
	}
	t.reportUndelegated(fmt.Sprintf("its NS set is gone from %s, and the zone may still be there: %v", t.zone.Parent.Name, cause))
}

// wasDeleted finishes the teardown if the zone has gone after all, by a lost reply or by another run.
func (t *teardown) wasDeleted(ctx context.Context) bool {
	_, err := observe.Detail(ctx, t.provider(), t.zone.Zone)
	if errors.Is(err, observe.ErrZoneDeleted) {
		t.markDeleted(ctx, dnsprovider.Receipt{})
	}
	return t.deleted
}

// restoreNS writes what left the parent, unless another run has. inDoubt says that its removal got no reply.
func (t *teardown) restoreNS(ctx context.Context, inDoubt bool) error {
	if len(t.undelegated.changes) == 0 {
		return nil
	}
	restored, err := t.changeParent(ctx, func() ([]dnsprovider.Change, error) {
		zone, err := t.rereadParent(ctx)
		if err != nil || zone.Parent.NS(zone.Name) != nil {
			return nil, err
		}
		var changes []dnsprovider.Change
		for _, removal := range t.undelegated.changes {
			if old := removal.Old; zone.Parent.Records.Get(rrset.KeyOf(old)) == nil {
				set := dnsprovider.RecordSet{Name: old.Name, Type: old.Type, TTL: old.TTL, Values: old.Values}
				changes = append(changes, dnsprovider.Change{New: &set})
			}
		}
		return changes, nil
	})
	switch {
	case err != nil:
		return err
	case len(restored.changes) > 0:
		return t.checkZoneUnderNS(ctx, t.plan)
	case inDoubt:
		return errors.New("the removal may still land")
	}
	return nil
}

// reportUndelegated gives the records to put back, ready to paste.
func (t *teardown) reportUndelegated(message string) {
	p := t.plan
	lines := []string{fmt.Sprintf("run this again, naming and adopting the zone %s, to delete it; or, to keep it, see that %s has",
		t.zone.Name, t.zone.Parent.Name)}
	for _, removal := range t.undelegated.changes {
		old := removal.Old
		for _, value := range old.Values {
			lines = append(lines, fmt.Sprintf("  %s. %d IN %s %s", old.Name, old.TTL, old.Type, rdata.RFC1035.Encode(old.Type, value)))
		}
	}
	t.markUndelegated()
	p.Changes = slices.DeleteFunc(p.Changes, func(c Change) bool { return c.Action == DeleteZone })
	p.Pending = append(p.Pending, Finding{
		Cluster: p.Spec.Name, Name: t.zone.Name, Type: "NS", Reason: Parted, Message: message, Fix: strings.Join(lines, "\n"),
	})
}
