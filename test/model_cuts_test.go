package test

import (
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// TestModelCutAtEveryRequest stops the runs that have several writes at each of their requests in
// turn. A random history seldom hits the moment between a zone and its NS set.
func TestModelCutAtEveryRequest(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	stores := map[string]storeMaker{"route53": newRoute53Store, "clouddns": newCloudDNSStore}
	scenes := map[string]func(*history) fleetCommand{"set-up": (*history).prepareSetUp, "teardown": (*history).prepareTeardown}
	for storeName, newStore := range stores {
		for sceneName, prepare := range scenes {
			for _, fault := range requestFaults {
				if !fault.cancels {
					continue
				}
				t.Run(storeName+"/"+sceneName+"/"+string(fault.event), func(t *testing.T) {
					t.Parallel()
					for served, isCut := 0, true; isCut; served++ {
						store := newStore(t)
						h := newHistory(t, store, store, "cuts")
						isCut = h.runAndCut(prepare(h), served, fault)
					}
				})
			}
		}
	}
}

func (h *history) prepareSetUp() fleetCommand {
	setUp := fleetCommand{goal: plan.Converge, wishes: h.wishesOf(fleetNames[:2])}
	h.addZoneWishes(setUp.wishes, true, true)
	return setUp
}

func (h *history) prepareTeardown() fleetCommand {
	setUp := h.prepareSetUp()
	h.runUndisturbed(setUp)
	return h.teardownOf(setUp.clusters())
}

// runAndCut lets so many requests through first. It reports whether there was another to cut.
func (h *history) runAndCut(command fleetCommand, served int, fault requestFault) bool {
	r := h.beginAll([]fleetCommand{command})[0]
	if !h.serveUpTo(r, served) {
		return false
	}
	h.serve(r, fault)
	h.finish(r)
	h.checkZoneAndDelegation(r)
	h.rerun([]fleetCommand{command})
	return true
}
