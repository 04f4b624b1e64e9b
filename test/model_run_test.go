package test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// fleetRun is a command on its way. It has a goroutine of its own, and moves only when the test
// serves the request at which it waits.
type fleetRun struct {
	fleetCommand
	label  string
	gate   *gate
	cancel context.CancelFunc
	// next is the request that waits at the gate, or nil once the run has ended.
	next   *heldRequest
	served int
	result chan runResult
	runResult

	// start and end are the stores when the run began and ended.
	start, end snapshot
	// batches are what each of its writes changed in the zone.
	batches [][]dnsprovider.Change
	// othersChanged are the names that anyone else changed while it ran, and othersRemoved those
	// that lost a set that way.
	othersChanged, othersRemoved map[string]bool
	// sawDelegation says that the zone was delegated at some time since the run last wrote records.
	sawDelegation bool
	// removedNS says that it took the NS set away, and has not deleted the zone since.
	removedNS         bool
	hadFault, cutDead bool
}

type runResult struct {
	// plans are in the order of the command's wishes.
	plans []*plan.Plan
	err   error
}

func (r *fleetRun) outcome() plan.Outcome { return plan.OutcomeOf(r.plans) }

// runProviders are the providers of one run.
type runProviders struct{ zone, parent dnsprovider.Provider }

func (h *history) openProviders(open func(*modelStore) dnsprovider.Provider) runProviders {
	zone := open(h.store)
	if h.parentStore == h.store {
		return runProviders{zone: zone, parent: zone}
	}
	return runProviders{zone: zone, parent: open(h.parentStore)}
}

func (h *history) directProviders() runProviders {
	return h.openProviders(func(store *modelStore) dnsprovider.Provider { return store.direct() })
}

func (c fleetCommand) input(providers runProviders) []plan.Cluster {
	clusters := make([]plan.Cluster, len(c.wishes))
	for i, wish := range c.wishes {
		clusters[i] = plan.Cluster{Spec: wish.spec(), Provider: providers.zone}
		if wish.givesParent {
			clusters[i].Parent = providers.parent
		}
	}
	return clusters
}

func (c fleetCommand) makePlans(ctx context.Context, providers runProviders) []*plan.Plan {
	// A fixed time makes the inventories of two runs comparable.
	created := time.Date(2026, time.January, 2, 3, 4, 5, 0, time.UTC)
	opts := plan.Options{Goal: c.goal, DeleteZone: c.deleteZone, AdoptAll: c.adopts, Now: created}
	if c.adoptsZone {
		opts.Adopt = []string{dev}
	}
	return plan.Make(ctx, c.input(providers), opts)
}

func (c fleetCommand) execute(ctx context.Context, providers runProviders) runResult {
	plans := c.makePlans(ctx, providers)
	if c.saved {
		var err error
		plans, err = reopen(ctx, plans, plan.Save, plan.OpenOptions{}, providers)
		if err != nil {
			return runResult{err: err}
		}
	}
	plan.Apply(ctx, plans)
	return runResult{plans: plans}
}

// begin starts a run, which then waits at its first request.
func (h *history) begin(label string, command fleetCommand) *fleetRun {
	ctx, cancel := context.WithCancel(h.Context())
	r := &fleetRun{
		fleetCommand: command, label: label, cancel: cancel, result: make(chan runResult, 1),
		gate:  &gate{requests: make(chan *heldRequest), closed: h.Context().Done()},
		start: h.now, sawDelegation: h.now.isDelegated(), othersChanged: map[string]bool{}, othersRemoved: map[string]bool{},
	}
	providers := h.openProviders(func(store *modelStore) dnsprovider.Provider { return store.gated(r.gate) })
	h.running = append(h.running, r)
	go func() { r.result <- command.execute(ctx, providers) }()
	h.awaitNext(r)
	return r
}

// awaitNext waits until the run makes its next request, or ends and is judged.
func (h *history) awaitNext(r *fleetRun) {
	select {
	case r.next = <-r.gate.requests:
		return
	case r.runResult = <-r.result:
	case <-time.After(time.Minute):
		h.failf("a run ends", "%s neither ends nor makes a request", r.label)
	}
	r.cancel()
	r.next, r.end = nil, h.now
	h.running = slices.DeleteFunc(h.running, func(other *fleetRun) bool { return other == r })
	if r.err != nil {
		h.failf("a saved plan opens", "%v", r.err)
	}
	h.logResult(r)
	h.checkReport(r)
}

// requestFault is what can befall one request.
type requestFault struct {
	event   modelEvent
	arrives bool
	verdict delivery
	// cancels ends the run's context, and kills also refuses all that it sends from then on.
	cancels, kills bool
}

var (
	noFault       = requestFault{arrives: true, verdict: replied}
	requestFaults = []requestFault{
		{event: requestLost, verdict: noReply},
		{event: replyLost, arrives: true, verdict: noReply},
		{event: requestThrottled, verdict: throttled},
		{event: interrupted, arrives: true, verdict: noReply, cancels: true},
		{event: cutBeforeRequest, verdict: noReply, cancels: true, kills: true},
		{event: cutBeforeReply, arrives: true, verdict: noReply, cancels: true, kills: true},
	}
)

// serve deals with the request at which the run waits, and checks what it wrote.
func (h *history) serve(r *fleetRun, fault requestFault) {
	request := r.next
	r.served++
	line := fmt.Sprintf("  %s: %s", r.label, request.name)
	switch {
	case r.cutDead:
		fault = requestFault{verdict: refused}
		line += " (refused)"
	case fault != noFault:
		r.hadFault, r.cutDead = true, fault.kills
		h.counts[fault.event]++
		line += " (" + string(fault.event) + ")"
	}
	// The reads of an undisturbed run would only make the history longer.
	if request.isWrite || r.label != undisturbedLabel {
		h.logf("%s", line)
	}
	if fault.arrives {
		request.perform()
	}
	if fault.arrives && request.isWrite {
		h.observe(r)
	}
	if fault.cancels {
		r.cancel()
	}
	request.verdict <- fault.verdict
	h.awaitNext(r)
}

func (h *history) finish(r *fleetRun) {
	for r.next != nil {
		h.serve(r, noFault)
	}
}

func (h *history) logResult(r *fleetRun) {
	h.logf("  %s ends: %s", r.label, r.outcome())
	for _, p := range r.plans {
		if p.Err != nil {
			h.logf("      %s: %v", p.Spec.Name, p.Err)
		}
		for _, finding := range slices.Concat(p.Conflicts, p.Pending) {
			h.logf("      %s: %s %s: %s", p.Spec.Name, finding.Name, finding.Reason, finding.Message)
		}
	}
}
