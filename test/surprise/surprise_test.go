//go:build e2e

// Package surprise holds dnsctl to its plans: after a command, a real server answers every name as it did before,
// except those that the command showed or warned of.
//
// A seed gives zones with other people's records, for CoreDNS a Corefile with other blocks, and a few commands. The
// judge knows nothing of those. It sees only the answers before and after a command, and the JSON of its plan.
package surprise

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// defaultSeeds is enough for every situation to occur.
const defaultSeeds = 40

var (
	seedCount = flag.Int("seeds", defaultSeeds, "how many seeds to run on each server, from 1 up")
	onlySeed  = flag.Int("seed", 0, "run only this seed")
	binary    = flag.String("dnsctl", harness.Repo("bin/dnsctl"), "absolute path of the binary to judge")
)

func TestE2ENoSurpriseOnNSD(t *testing.T) {
	t.Parallel()
	if inOwnNetwork(t) {
		trySeeds(t, nsd{}, slices.Concat(everywhere, onNSD))
	}
}

func TestE2ENoSurpriseOnCoreDNS(t *testing.T) {
	t.Parallel()
	if inOwnNetwork(t) {
		serveUpstream(t)
		trySeeds(t, coreDNS{}, slices.Concat(everywhere, onCoreDNS))
	}
}

// inOwnNetwork gives a test port 53 of every address. Its seeds take turns, since a block with no bind takes them all.
func inOwnNetwork(t *testing.T) bool {
	t.Helper()
	return harness.InOwnNamespaces(t, fmt.Sprint("-seeds=", *seedCount), fmt.Sprint("-seed=", *onlySeed), "-dnsctl="+*binary)
}

func trySeeds(t *testing.T, s server, required []situation) {
	if _, err := os.Stat(*binary); err != nil {
		t.Fatalf("%v; make build creates it", err)
	}
	first, last := 1, *seedCount
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}

	seen, failed := tally{}, 0
	for seed := first; seed <= last; seed++ {
		if !t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) { try(t, s, seed, seen) }) {
			failed++
		}
	}
	fmt.Printf("%d seeds, %d failed\n", last-first+1, failed)
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		fmt.Printf("%7d  %s\n", seen[what], what)
	}
	for _, what := range required {
		if seen[what] == 0 && last-first+1 >= defaultSeeds {
			t.Errorf("no seed has this: %s", what)
		}
	}
}
