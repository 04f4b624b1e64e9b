package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	cleanUpLimit = 10 * time.Minute
	everySet     = 1 << 30
)

var cleanUpRounds = retry.Policy{Tries: 5, FirstPause: 200 * time.Millisecond, LongestPause: 5 * time.Second}

// requireUnused makes sure that all that the clean-up will find is this run's.
func (g *guard) requireUnused(ctx context.Context) error {
	sets, err := g.held(ctx)
	if err == nil && len(sets) > 0 {
		return fmt.Errorf("the zone has records at or below %s already", g.domain)
	}
	return err
}

// held reads by name and by listing, since either may be what the service gets wrong.
func (g *guard) held(ctx context.Context) ([]dnsprovider.RecordSet, error) {
	g.mu.Lock()
	names := lists.SortedSet(append(g.touched, g.domain))
	g.mu.Unlock()
	sets, err := g.Get(ctx, g.zone, names)
	browser, browses := g.Provider.(dnsprovider.Browser)
	if !browses {
		return sets, err
	}
	listed, listErr := browser.Below(ctx, g.zone, g.domain, everySet)
	for _, set := range listed {
		if !slices.ContainsFunc(sets, func(other dnsprovider.RecordSet) bool { return other.Equal(&set) }) {
			sets = append(sets, set)
		}
	}
	return sets, cmp.Or(err, listErr)
}

// cleanUp deletes what is under the label, and returns what the last read still found.
func (g *guard) cleanUp(ctx context.Context) (left []dnsprovider.RecordSet, err error) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpLimit)
	defer cancel()
	err = cleanUpRounds.Do(ctx, func() (again bool, err error) {
		// What a failed read did return is deleted too, and the read below reports the failure.
		sets, _ := g.held(ctx)
		deleteErr := g.deleteEach(ctx, sets)
		left, err = g.held(ctx)
		if len(left) > 0 {
			return true, cmp.Or(deleteErr, err)
		}
		return err != nil, err
	})
	return left, err
}

// deleteEach sends a batch for each set, so that one that is refused keeps no other in the zone.
func (g *guard) deleteEach(ctx context.Context, sets []dnsprovider.RecordSet) (first error) {
	for _, set := range sets {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		_, err := g.Apply(ctx, g.zone, []dnsprovider.Change{{Old: &set}})
		first = cmp.Or(first, err)
	}
	return first
}
