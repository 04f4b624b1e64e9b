package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	memoryTarget = 1 << 30
	// aimedMemory leaves room in the target for the program's own pages, which the runtime does not count.
	aimedMemory = 940 << 20
	// usualGarbage is what may gather between two collections. With more, what outlives them lies
	// scattered, and the gaps in the heap stay for the rest of the run.
	usualGarbage = 160 << 20
)

// limitMemory has the collector run sooner in a large run, to keep that within 1 GiB. By itself it lets the heap
// grow to twice what is in use. The limit is a soft one, so no run fails because of it.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	afterEachCollection(func() { debug.SetMemoryLimit(memoryLimitFor(readMemoryUse())) })
}

// afterEachCollection needs no timer, which would wake a run that only waits for a provider's rate.
func afterEachCollection(do func()) {
	// Nothing refers to this object, so the next collection finds it. One without a pointer might share its place with others.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		do()
		afterEachCollection(do)
	}, struct{}{})
}

// memoryLimitFor always leaves room for garbage, without which the collector would never stop.
func memoryLimitFor(live, overhead int64) int64 {
	needed := live + overhead
	// Past the target, a tight limit costs time and cannot meet it.
	if live > memoryTarget {
		return needed + live/3
	}
	wanted := min(needed+usualGarbage, aimedMemory)
	return max(wanted, needed+live/12)
}

// readMemoryUse returns what the last collection found in use, and what counts towards the limit beside the heap's objects.
func readMemoryUse() (live, overhead int64) {
	free := readMetric("/memory/classes/heap/free:bytes") + readMetric("/memory/classes/heap/released:bytes")
	overhead = readMetric("/memory/classes/total:bytes") - free - readMetric("/memory/classes/heap/objects:bytes")
	return readMetric("/gc/heap/live:bytes"), overhead
}

func readMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}
