package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// usualMemoryLimit leaves room in 1 GiB for the program's own pages, which the runtime does not count.
	usualMemoryLimit = 940 << 20
	// mostThatCanFit is the live heap past which no work of the collector's keeps a run within 1 GiB.
	mostThatCanFit   = 880 << 20
	memoryCheckEvery = 100 * time.Millisecond
)

// limitMemory has the collector run sooner as a run nears 1 GiB. By itself it lets the heap grow to twice
// what is in use. The limit is a soft one, so no run fails because of it.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	go func() {
		for range time.Tick(memoryCheckEvery) {
			debug.SetMemoryLimit(memoryLimitFor(readMemoryUse()))
		}
	}()
}

// memoryLimitFor gives way to a run that needs more, in which the collector would otherwise never stop.
func memoryLimitFor(live, overhead int64) int64 {
	roomForGarbage := live / 12
	if live > mostThatCanFit {
		roomForGarbage = live / 3
	}
	return max(usualMemoryLimit, overhead+live+roomForGarbage)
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
