package namestatus

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file spares a wait from asking all of a zone's servers about names that are not there yet.

// checkAtAGlance asks only the server that lags most. A name that is not live there is reason enough to go on waiting.
func (s ServerSet) checkAtAGlance(ctx context.Context, queries []Query, opts Options) (results []Result, isUnmet bool) {
	if !s.IsDelegated() || !s.client.Walker().IsGlance() {
		return nil, false
	}
	if s.chain.Laggard == nil {
		return s.checkInOutage(ctx, queries, opts)
	}
	laggard := *s.chain.Laggard
	alone := s
	alone.servers = []dnscheck.Server{laggard}
	s.client.Walker().TakeForAll(laggard.Address.Addr(), s.zone)
	names := alone.gatherAll(ctx, queries, opts)
	if slices.ContainsFunc(names, evidence.mayBePassedOver) {
		return nil, false
	}

	results = judgeAll(names, opts)
	if !slices.ContainsFunc(results, isNotLive) {
		return s.checkEverywhere(ctx, names, opts)
	}
	mayOnlyLag := slices.ContainsFunc(names, evidence.mayOnlyLag)
	for i, result := range results {
		if mayOnlyLag && isNotLive(result) {
			results[i].Message = "at " + laggard.Label() + ", which has the lowest serial, it " + result.Message
			results[i].Fix = "give it time, if the other servers have it right; otherwise:\n" + result.Fix
		}
	}
	return results, true
}

// checkInOutage asks one server for all, where none has the zone and resolvers fail for that reason.
func (s ServerSet) checkInOutage(ctx context.Context, queries []Query, opts Options) (results []Result, isUnmet bool) {
	if len(s.servers) == 0 || s.chain.Obstacle() == nil || opts.IgnoreChain {
		return nil, false
	}
	s.client.Walker().TakeShortCut()
	s.servers = s.servers[:1]
	results = judgeAll(s.gatherAll(ctx, queries, opts), opts)
	return results, slices.ContainsFunc(results, isNotLive)
}

// checkEverywhere looks for a server that lags although its serial does not show it, as at Route 53. A cluster's
// records mostly land together, so it starts with one name. Those that the laggard lacks are left to the caller.
func (s ServerSet) checkEverywhere(ctx context.Context, names []evidence, opts Options) (results []Result, isUnmet bool) {
	var present []int
	for i, name := range names {
		if name.current() != nil {
			present = append(present, i)
		}
	}
	if len(present) == 0 {
		return nil, false
	}
	for _, batch := range [][]int{present[:1], present[1:]} {
		queries := lists.Map(batch, func(i int) Query { return names[i].Query })
		for j, everywhere := range s.gatherAll(ctx, queries, opts) {
			names[batch[j]] = everywhere
		}
		if results = judgeAll(names, opts); slices.ContainsFunc(results, isNotLive) {
			return results, true
		}
	}
	return nil, false
}

func isNotLive(result Result) bool { return result.State != Live }

// mayBePassedOver reports whether a server fails, or lacks good signatures. A resolver may then get on at another.
func (e evidence) mayBePassedOver() bool {
	return e.rejection != nil || slices.ContainsFunc(e.answers, answer.hasFailed)
}

// mayOnlyLag reports whether the other servers may have what this one lacks. A store would tell.
func (e evidence) mayOnlyLag() bool { return e.hasVersions && !e.HasStore && e.obstacle == nil }
