//go:build e2e

// Package worlds holds dnsctl's verdicts against a validating resolver, in DNS trees that are drawn from seeds.
//
// A seed gives a world, which is a short description. That grows into a tree, from which come both the zone files and
// a prediction of what resolvers get. Unbound must bear the prediction out, and dnsctl's verdicts must follow from it.
package worlds

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	defaultWorlds = 200
	// Shrinking serves many worlds in turn, and one fault of dnsctl's may fail hundreds.
	maxShrunk = 3
)

var (
	worldCount = flag.Int("worlds", defaultWorlds, "how many seeds to run, from 1 up")
	seedList   = flag.String("seed", "", "run only these seeds, joined by commas")
	summary    = flag.Bool("summary", false, "print one line for each failing seed, and shrink none")
	oracleOnly = flag.Bool("oracle", false, "only hold the predictions against Unbound, and leave dnsctl out")
	atOnce     = flag.Int("at-once", 16, "how many worlds to serve at once; most of a silent server's cost is waiting")
	binary     = flag.String("dnsctl", harness.Repo("bin/dnsctl"), "absolute path of the binary to judge")
)

func TestE2EVerdictsAgreeWithUnbound(t *testing.T) {
	if !harness.InOwnNamespaces(t, ownFlags()...) {
		return
	}
	_, err := os.Stat(*binary)
	if err != nil && !*oracleOnly {
		t.Fatalf("%v; make build creates it", err)
	}
	routeNetworks(t)

	seeds := chosenSeeds(t)
	failures := trySeeds(t, seeds)
	fmt.Printf("%d worlds, %d failed\n", len(seeds), len(failures))
	if len(failures) > 0 {
		t.Fail()
	}
	if *summary {
		return
	}
	for _, seed := range slices.Sorted(maps.Keys(failures))[:min(len(failures), maxShrunk)] {
		small := shrink(t, fmt.Sprint("shrinking-", seed), failures[seed])
		fmt.Printf("\n-seed=%d shrinks to %s\n\n%s", seed, small, small.evidence)
	}
}

// ownFlags returns the flags of this package that were given.
func ownFlags() []string {
	var flags []string
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			flags = append(flags, fmt.Sprintf("-%s=%s", f.Name, f.Value))
		}
	})
	return flags
}

func chosenSeeds(t *testing.T) []int {
	t.Helper()
	var seeds []int
	if *seedList == "" {
		for i := range *worldCount {
			seeds = append(seeds, i+1)
		}
		return seeds
	}
	for word := range strings.SplitSeq(*seedList, ",") {
		seed, err := strconv.ParseUint(word, 10, 31)
		if err != nil {
			t.Fatalf("-seed: %v", err)
		}
		seeds = append(seeds, int(seed))
	}
	return seeds
}

// trySeeds prints each failure as it comes, and returns them by seed.
func trySeeds(t *testing.T, seeds []int) map[int]trial {
	var mu sync.Mutex
	failures := map[int]trial{}
	var running sync.WaitGroup
	places := make(chan struct{}, *atOnce)
	for _, seed := range seeds {
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			result := try(t, fmt.Sprint("seed-", seed), draw(seed))
			if len(result.mismatches) == 0 {
				return
			}
			mu.Lock()
			defer mu.Unlock()
			failures[seed] = result
			fmt.Printf("-seed=%d %s\n", seed, result)
		})
	}
	running.Wait()
	return failures
}
