package main

import (
	"runtime"
	"testing"
	"time"
)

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

func TestTheLiveHeapIsReadAfterEachCollection(t *testing.T) {
	const size = 64 << 20
	readings := make(chan int64, 1)
	afterEachCollection(func() {
		live, _ := readMemoryUse()
		select {
		case readings <- live:
		default:
		}
	})
	var held [][]byte
	for range 3 {
		held = append(held, make([]byte, size))
		for live, giveUp := int64(0), time.After(time.Minute); live < int64(len(held)*size); {
			runtime.GC()
			select {
			case live = <-readings:
			case <-time.After(100 * time.Millisecond):
			case <-giveUp:
				t.Fatalf("%d blocks are held, and the last reading is %d MiB", len(held), live>>20)
			}
		}
	}
	runtime.KeepAlive(held)
}
