package main

import (
	"log"
	"slices"
)

// The targets for 10 times the fleet.
const (
	maxCPUGrowth     = 12
	maxRequestGrowth = 10
)

// maxTries bounds the runs of a fleet whose CPU seems to grow too fast. Other load on the machine adds to a run's
// CPU time and never takes from it, so the least of several runs is the nearest to the work itself.
const maxTries = 3

// measureUpTo holds each size to the one before it.
func (s shape) measureUpTo(largest int) []cell {
	bySize := [][]cell{s.measure(10)}
	for size := 100; size <= largest; size *= 10 {
		tenths, runs := bySize[len(bySize)-1], s.measure(size)
		// Both sizes run again, or the larger alone would gain by it.
		for try := 1; try < maxTries && s.growsTooFast(runs, tenths); try++ {
			keepLeastCPU(tenths, s.measure(size/10))
			keepLeastCPU(runs, s.measure(size))
		}
		for i, tenth := range tenths {
			runs[i].growsFrom(tenth)
		}
		bySize = append(bySize, runs)
	}
	return slices.Concat(bySize...)
}

// growsTooFast says at once which run does, since the row is printed only after its last try.
func (s shape) growsTooFast(runs, tenths []cell) bool {
	for i, tenth := range tenths {
		if runs[i].cpu > maxCPUGrowth*tenth.cpu {
			log.Printf("%s: %q took %v of CPU, and %q %v; running both again", s, runs[i].title, runs[i].cpu, tenth.title, tenth.cpu)
			return true
		}
	}
	return false
}

// keepLeastCPU also keeps whatever the further runs have missed.
func keepLeastCPU(cells, further []cell) {
	for i, again := range further {
		cells[i].cpu = min(cells[i].cpu, again.cpu)
		cells[i].misses = append(cells[i].misses, again.misses...)
		cells[i].repeats++
	}
}

func (c *cell) growsFrom(tenth cell) {
	c.atMost(maxCPUGrowth, c.cpu.Seconds()/tenth.cpu.Seconds(), "times the CPU")
	if tenth.requests > 0 {
		c.atMost(maxRequestGrowth, float64(c.requests)/float64(tenth.requests), "times the requests")
	}
}
