package test

// The model test runs random histories of a fleet against the exported API of pkg/plan, and judges
// them by the safety rules. docs/testing.md lists its files and its properties.

import (
	"flag"
	"fmt"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/etcdtest"
)

var histories = flag.Int("histories", 12, "how many seeded histories the model test runs on each store")

// got unwraps a call that sets the scene.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestModel(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	member := etcdtest.Start(t, 1)[0]
	stores := []struct {
		name string
		make storeMaker
	}{
		{"route53", newRoute53Store},
		{"clouddns", newCloudDNSStore},
		{"file", newFileStore},
		{"etcd", func(t *testing.T) *modelStore { return newEtcdStore(t, member.Endpoint) }},
	}
	total := eventCounts{}
	for _, store := range stores {
		var counts eventCounts
		t.Run(store.name, func(t *testing.T) { counts = runModel(t, store.name, store.make) })
		total.add(counts)
	}
	// A run of chosen stores or seeds need not meet every event.
	if total[historyPassed] == len(stores)**histories {
		total.require(t, eventsOnEveryStore, eventsOnSomeStore)
	}
}

// runModel runs each seed's history on a store of its own. The counts are complete once t has ended.
func runModel(t *testing.T, storeName string, newStore storeMaker) eventCounts {
	t.Helper()
	counts := runHistories(t, storeName, *histories, newStore)
	t.Cleanup(func() {
		if counts[historyPassed] == *histories {
			counts.require(t, eventsOnEveryStore)
		}
	})
	return counts
}

func runHistories(t *testing.T, storeName string, seeds int, newStore storeMaker) eventCounts {
	t.Helper()
	var mu sync.Mutex
	counts := eventCounts{}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed_", seed), func(t *testing.T) {
			// Much of a history is the product's pauses before it tries again.
			t.Parallel()
			store := newStore(t)
			parentStore := store
			// A store with implicit zones can hold no NS set.
			if seed%3 == 0 || store.direct().Traits().ImplicitZones {
				parentStore = newFileStore(t)
			}
			h := newHistory(t, store, parentStore, fmt.Sprint(storeName, " ", seed))
			h.live()
			h.counts[historyPassed]++
			mu.Lock()
			defer mu.Unlock()
			counts.add(h.counts)
		})
	}
	return counts
}
