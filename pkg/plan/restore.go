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
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file ends a teardown that cannot be finished, so that the zone keeps its delegation.

// abandon leaves zones of one parent whose teardowns have failed, and puts their NS sets back.
func abandon(ctx context.Context, siblings []*teardown) {
	readEach(ctx, siblings, func(reading context.Context, t *teardown) {
		t.isOver = true
		if _, isExpected := errors.AsType[zoneStays](t.err); !isExpected {
			t.finishIfDeleted(reading)
		}
	})
	var undelegated []*teardown
	for _, t := range siblings {
		switch {
		case t.deleted:
		case len(t.undelegated.changes) > 0:
			undelegated = append(undelegated, t)
		default:
			t.reportStaying(ctx, nil)
		}
	}

	results := changeParentOfAll(ctx, undelegated, (*teardown).planRestoration)
	reading := sharedReading(ctx, undelegated)
	for i, t := range undelegated {
		err := results[i].err
		switch {
		case err != nil:
		case len(results[i].sent.changes) > 0:
			err = t.checkZoneUnderNS(reading, t.plan)
		case isUncertain(t.err):
			err = errors.New("the removal may still land")
		}
		t.reportStaying(ctx, err)
	}
}

// reportStaying is told how putting the NS set back has ended.
func (t *teardown) reportStaying(ctx context.Context, err error) {
	p, cause := t.plan, t.err
	stays, isExpected := errors.AsType[zoneStays](cause)
	switch {
	case errors.Is(err, observe.ErrZoneDeleted):
		t.markDeleted(ctx)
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
func (t *teardown) abandonInDoubt(ctx context.Context) {
	t.isOver = true
	t.finishIfDeleted(ctx)
	if t.deleted {
		return
	}
	if len(t.undelegated.changes) == 0 {
		t.plan.Err = fmt.Errorf("deleting the zone %s: %w", t.zone.Name, withDoubt(t.err))
		return
	}
	t.reportUndelegated(fmt.Sprintf("its NS set is gone from %s, and the zone may still be there: %v", t.zone.Parent.Name, t.err))
}

// finishIfDeleted is for a zone that has gone after all, by a lost reply or by another run.
func (t *teardown) finishIfDeleted(ctx context.Context) {
	if _, err := observe.Detail(ctx, t.provider(), t.zone.Zone); errors.Is(err, observe.ErrZoneDeleted) {
		// A shared reading of the parent may be older than the deletion.
		t.markDeleted(snapshot.Without(ctx))
	}
}

// planRestoration returns what left the parent, unless another run has put it back.
func (t *teardown) planRestoration(ctx context.Context) ([]dnsprovider.Change, error) {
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
