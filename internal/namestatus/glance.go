package namestatus

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
)

// This file spares a wait from asking all of a zone's servers about names that are not there yet.

// checkAtAGlance asks only the server that lags most. A name that is not live there is reason enough to go on waiting.
func (s ServerSet) checkAtAGlance(ctx context.Context, queries []Query, opts Options) (results []Result, isUnmet bool) {
	if !s.IsDelegated() || s.chain.Laggard == nil || !s.client.Walker().IsGlance() {
		return nil, false
	}
	laggard := *s.chain.Laggard
	alone := s
	alone.servers = []dnscheck.Server{laggard}
	s.client.Walker().TakeForAll(laggard.Address.Addr())
	names := alone.gatherAll(ctx, queries, opts)
	if slices.ContainsFunc(names, evidence.mayBePassedOver) {
		return nil, false
	}

	results = judgeAll(names, opts)
	if !slices.ContainsFunc(results, isNotLive) {
		return s.checkOneNameEverywhere(ctx, names, opts)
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

// checkOneNameEverywhere looks for a server that lags although its serial does not show it, as at Route 53.
// A cluster's records land together, so such a server mostly lacks all of them.
func (s ServerSet) checkOneNameEverywhere(ctx context.Context, names []evidence, opts Options) (results []Result, isUnmet bool) {
	i := slices.IndexFunc(names, func(e evidence) bool { return e.current() != nil })
	if i < 0 {
		return nil, false
	}
	names[i] = s.gather(ctx, names[i].Query, opts)
	results = judgeAll(names, opts)
	return results, slices.ContainsFunc(results, isNotLive)
}

func isNotLive(result Result) bool { return result.State != Live }

// mayBePassedOver reports whether a server fails, or lacks good signatures. A resolver may then get on at another.
func (e evidence) mayBePassedOver() bool {
	return e.rejection != nil || slices.ContainsFunc(e.answers, answer.hasFailed)
}

// mayOnlyLag reports whether the other servers may have what this one lacks. A store would tell.
func (e evidence) mayOnlyLag() bool { return e.hasVersions && !e.HasStore && e.obstacle == nil }
