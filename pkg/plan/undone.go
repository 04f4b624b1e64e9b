package plan

import (
	"context"
	"errors"
	"fmt"

	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/grace"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file follows a wait in which a provider has brought deleted zones back, so that they get their NS sets back too.

// mayBeUndone reports whether a failed wait for this receipt may have brought the plan's zone back.
func (p *Plan) mayBeUndone(failed receipt) bool {
	t := p.teardown
	if t == nil || !t.deleted || failed.provider != t.provider() || failed.zone.ID != t.zone.ID {
		return false
	}
	_, undoes := t.provider().(dnsprovider.ZoneServer)
	return undoes
}

// abandonUndone is for teardowns whose err is that of the wait. It leaves those whose zones are still gone.
func abandonUndone(ctx context.Context, teardowns []*teardown) {
	// The wait's own time has often run out by now, which must not keep the NS sets from going back.
	ctx, release := grace.Share(ctx)
	defer release()
	settleEach(ctx, teardowns, func(ctx context.Context, siblings []*teardown) {
		readEach(ctx, siblings, func(reading context.Context, t *teardown) {
			_, err := observe.Detail(reading, t.provider(), t.zone.Zone)
			if errors.Is(err, observe.ErrZoneDeleted) {
				return
			}
			t.reopen()
			if err != nil {
				t.abandonInDoubt(reading)
			}
		})
		abandon(ctx, lists.Filter(siblings, func(t *teardown) bool { return !t.isOver }))
	})
}

// reopen takes back what markDeleted has noted.
func (t *teardown) reopen() {
	t.isOver, t.deleted = false, false
	for i, change := range t.plan.Changes {
		t.plan.Changes[i].Applied = change.Applied && !change.isTeardown()
	}
}

// waitFailure adds to the provider's error that the NS set is back, if it is.
func (t *teardown) waitFailure() error {
	if t.deleted || len(t.undelegated.changes) == 0 || t.plan.IsParted() {
		return t.err
	}
	return fmt.Errorf("%w; the zone's NS set is back in %s", t.err, t.zone.Parent.Name)
}
