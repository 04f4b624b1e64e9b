package test

import (
	"slices"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

// This file has the property that a zone and its NS set never part without exit 3.

// checkDoneMeansDelegated: a cluster with a parent is done only if its zone is delegated. No run
// can answer for what happens after its last look, so any moment after its records were in will do.
func (h *history) checkDoneMeansDelegated(r *fleetRun) {
	for _, p := range r.doneWithParent() {
		// The records of a cluster with nothing to do were in from the start.
		wasDoneAtStart := len(p.Changes) == 0 && r.start.isDelegated()
		if !r.sawDelegation && !wasDoneAtStart {
			h.failf("zone and NS set", "%s has a parent and is done, but the zone is not delegated", r.label)
		}
	}
}

func (r *fleetRun) promisesDelegation() bool { return len(r.doneWithParent()) > 0 }

func (r *fleetRun) doneWithParent() (plans []*plan.Plan) {
	for i, p := range r.plans {
		if r.goal != plan.Remove && r.wishes[i].givesParent && p.Outcome() == plan.Done {
			plans = append(plans, p)
		}
	}
	return plans
}

// checkZoneAndDelegation looks at what runs that overlapped have left behind together.
func (h *history) checkZoneAndDelegation(runs ...*fleetRun) {
	if h.now.isDangling() && !runs[0].start.isDangling() {
		h.counts[danglingNS]++
		isInDoubt := len(runs) > 1 && slices.ContainsFunc(runs, (*fleetRun).couldNotLook)
		if !isInDoubt && !slices.ContainsFunc(runs, (*fleetRun).reportsParting) {
			h.failf("zone and NS set", "the NS set has outlived its zone, and no run says so")
		}
	}
	if h.now.zone == nil || h.now.nsSet() != nil {
		return
	}
	for _, r := range runs {
		h.counts.countIf(r.removedNS, zoneLostNS)
		switch {
		case !r.removedNS:
		case !r.reportsParting():
			h.failf("zone and NS set", "%s removed the NS set of a zone that stays, and does not say so", r.label)
		case !r.hadFault && slices.ContainsFunc(runs, (*fleetRun).promisesDelegation):
			h.failf("zone and NS set", "%s did not put back the NS set, on which a run that is done relies", r.label)
		}
	}
}

// couldNotLook is for a run that a fault kept from finding out what another run did meanwhile.
func (r *fleetRun) couldNotLook() bool { return r.hadFault && r.outcome() == plan.Failed }

// reportsParting asks for exit 3 and a fix.
func (r *fleetRun) reportsParting() bool {
	namesZone := func(finding plan.Finding) bool { return finding.Name == dev && finding.Fix != "" }
	return r.outcome() == plan.Unmet && slices.ContainsFunc(r.plans, func(p *plan.Plan) bool {
		return slices.ContainsFunc(slices.Concat(p.Conflicts, p.Pending), namesZone)
	})
}

// checkDanglingIsReported: while an NS set has no zone, no run that knows the parent is done.
func (h *history) checkDanglingIsReported(reruns []*fleetRun) {
	for _, r := range reruns {
		if r.knowsParent() && r.end.isDangling() && r.outcome() == plan.Done {
			h.failf("zone and NS set", "the NS set has no zone, and a rerun with the parent ends as done")
		}
	}
}
