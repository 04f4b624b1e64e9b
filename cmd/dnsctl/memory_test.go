package main

import "testing"

func TestTheMemoryLimitGivesWayToALargeRun(t *testing.T) {
	const overhead = 100 << 20
	if limit := memoryLimitFor(750<<20, overhead); limit > aimedMemory {
		t.Errorf("a run that fits has a limit of %d MiB", limit>>20)
	}
	for live := int64(0); live < 8<<30; live += 10 << 20 {
		if room := memoryLimitFor(live, overhead) - overhead - live; room < 50<<20 || live > 1<<30 && room < live/4 {
			t.Errorf("%d MiB in use leave %d MiB between two collections", live>>20, room>>20)
		}
	}
}

// A metric that a later Go drops would panic, and only in runs that last long enough to read it.
func TestTheRuntimeHasTheMemoryMetrics(*testing.T) { readMemoryUse() }
