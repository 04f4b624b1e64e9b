package test

import "testing"

// teardownRace is a race between `delete --delete-zone` and the apply of a cluster that moves in.
type teardownRace struct {
	applyGoesFirst bool
	// applyCreates lets the apply make the zone again.
	applyCreates bool
	// applyIsUndone has the teardown remove the new cluster too, so that the zone can be empty again
	// by the time that the apply delegates it.
	applyIsUndone bool
}

// TestModelTeardownRace leaves nothing to chance in the race that can lose a delegation. One run
// makes some calls, the other makes some, and then each finishes. It tries all such counts.
func TestModelTeardownRace(t *testing.T) {
	for name, race := range map[string]teardownRace{
		"teardown, apply":              {},
		"teardown, apply that creates": {applyCreates: true},
		"apply, teardown":              {applyGoesFirst: true},
		"apply that creates, teardown": {applyGoesFirst: true, applyCreates: true},
		"apply, teardown of all":       {applyGoesFirst: true, applyIsUndone: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tried := 0
			for firstCalls, firstHasMore := 1, true; firstHasMore; firstCalls++ {
				for secondCalls, secondHasMore := 1, true; secondHasMore; secondCalls++ {
					firstHasMore, secondHasMore = race.run(t, firstCalls, secondCalls)
					tried++
				}
			}
			t.Logf("%d interleavings", tried)
		})
	}
}

// run reports whether each run had more calls to make when it was stopped.
func (race teardownRace) run(t *testing.T, firstCalls, secondCalls int) (firstHasMore, secondHasMore bool) {
	store := newFileStore(t)
	h := newHistory(t, store, store, "teardown")
	teardown, apply := h.prepareTeardownRace()
	apply.wishes[0].createsZone = race.applyCreates
	if race.applyIsUndone {
		teardown = h.teardownOf(append(teardown.clusters(), apply.clusters()...))
	}
	commands := []fleetCommand{teardown, apply}
	if race.applyGoesFirst {
		commands = []fleetCommand{apply, teardown}
	}
	runs := h.beginAll(commands)
	firstHasMore = h.serveUpTo(runs[0], firstCalls)
	secondHasMore = h.serveUpTo(runs[1], secondCalls)
	h.finish(runs[0])
	h.finish(runs[1])
	h.checkZoneAndDelegation(runs...)
	return firstHasMore, secondHasMore
}

// serveUpTo reports whether the run has more requests to make.
func (h *history) serveUpTo(r *fleetRun, requests int) bool {
	for r.next != nil && r.served < requests {
		h.serve(r, noFault)
	}
	return r.next != nil
}
