package test

import (
	"context"
	"time"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// This file lets a history try something on the state that it has reached, and go on as if it had not.
// The trials of prune and revert have rules of their own, so the history's are not applied to them.

// trial is one call of dnsctl whose requests wait at a gate.
type trial struct {
	work func(context.Context, runProviders)
	// meddle, if not nil, may write before any request. judge is given the stores around each of the trial's writes.
	meddle func(*heldRequest)
	judge  func(before, after snapshot)
	faults bool
}

func (h *history) tryOut(t trial) {
	ctx, cancel := context.WithCancel(h.Context())
	defer cancel()
	g := &gate{requests: make(chan *heldRequest), closed: h.Context().Done()}
	providers := h.openProviders(func(store *modelStore) dnsprovider.Provider { return store.gated(g) })
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.work(ctx, providers)
	}()

	for isDead := false; ; {
		select {
		case <-done:
			return
		case <-time.After(time.Minute):
			h.failf("a run ends", "the trial neither ends nor makes a request")
		case request := <-g.requests:
			if t.meddle != nil {
				t.meddle(request)
			}
			fault := noFault
			if isDead {
				fault = requestFault{verdict: refused}
			} else if t.faults && h.chanceAt(request, 2, 14) {
				fault = pick(h, requestFaults...)
			}
			isDead = isDead || fault.kills
			h.logf("  %s %s", request.name, fault.event)
			if fault.arrives {
				request.perform()
			}
			if fault.arrives && request.isWrite {
				before := h.look()
				if t.judge != nil {
					t.judge(before, h.now)
				}
			}
			if fault.cancels {
				cancel()
			}
			request.verdict <- fault.verdict
		}
	}
}

// look reads the stores again, and returns how they were.
func (h *history) look() snapshot {
	before := h.now
	h.now = h.readStores()
	h.logWrite(observedWrite{before: before, after: h.now, changes: before.sets.changesTo(h.now.sets)})
	return before
}

// overwrite puts a set in the place of all that it collides with.
func (h *history) overwrite(set *dnsprovider.RecordSet) {
	got(h.store.direct().Apply(h.Context(), *h.now.zone, h.now.sets.changesTo(h.now.sets.with(set))))
	h.look()
}

// meddleOnce has someone else write a set, or apply one cluster's spec with another API target or one more name.
func (h *history) meddleOnce() {
	h.logf("  meanwhile:")
	if h.oneIn(3) {
		h.overwrite(h.otherWritersSet(pick(h, pick(h, commonNames, recordNames())...)))
		return
	}
	wish := h.wishesOf([]string{pick(h, fleetNames...)})[0]
	goal := pick(h, plan.Converge, plan.Precreate)
	h.retargetAPI(&wish)
	wish.data[pick(h, commonNames...)] = recordData{}
	fleetCommand{goal: goal, wishes: []clusterWish{wish}}.execute(h.Context(), h.directProviders())
	h.look()
}

// tryPruneAndRevert leaves the stores as they were.
func (h *history) tryPruneAndRevert() {
	if h.now.zone == nil {
		return
	}
	for _, try := range []func(){h.tryPrune, h.tryRevert} {
		start := h.now
		try()
		h.restore(h.now, start)
	}
}
