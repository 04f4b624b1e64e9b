package validate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// ErrWaitPassed is in the error of a provider that had not finished when the time to wait was up.
var ErrWaitPassed = errors.New("the time to wait has passed")

// Awaited is how far a run's writes have come.
type Awaited struct {
	// Applied is the outcome of the plans themselves.
	Applied plan.Outcome
	// Signals has an entry for each cluster whose provider did not say that its writes are served.
	Signals []Signal
	// Overviews are the last result of Served.
	Overviews []Overview
	// Delegations has a report, with CheckDelegation alone, for each cluster whose public zone has a Parent.
	Delegations []Report
	// Err is set if the context ended before all was served.
	Err error

	isParted bool
}

// Outcome returns how the apply command ends after this run and this wait.
func (a Awaited) Outcome() plan.Outcome {
	if a.isParted {
		return plan.Unmet
	}
	if a.Err != nil {
		return plan.Failed
	}
	return plan.Worst(a.Applied, a.served())
}

func (a Awaited) served() plan.Outcome {
	return plan.Worst(worstOf(a.Signals), worstOf(a.Overviews), worstOf(a.Delegations))
}

// Signal says why a provider did not confirm a cluster's writes. It has a Warning or an Err.
type Signal struct {
	Cluster plan.Cluster
	// Warning is set if the credentials do not allow the question. The name servers then decide alone.
	Warning string
	// Err ends the wait for this cluster. It wraps ErrWaitPassed if the provider was only slow.
	Err error
}

// Outcome is Done for a warning, Unmet for a provider that was too slow, and otherwise Failed.
func (s Signal) Outcome() plan.Outcome {
	switch {
	case s.Err == nil:
		return plan.Done
	case errors.Is(s.Err, ErrWaitPassed):
		return plan.Unmet
	}
	return plan.Failed
}

// Await follows plan.Apply. It waits for the providers' own signals, then until Served finds every name
// Live, and then for the delegations of the clusters that have a Parent. The three steps share the wait,
// and DNS is asked at least once even if none of it is left.
//
// A plan that failed, has conflicts or has no zone is not waited for, but counts in the outcome. Of
// a zone that was deleted, only the provider is asked.
func Await(ctx context.Context, plans []*plan.Plan, opts Options, wait time.Duration) Awaited {
	deadline := time.Now().Add(wait)
	result := Awaited{Applied: plan.OutcomeOf(plans)}

	confirmed, signals := awaitProviders(ctx, lists.Filter(plans, wentAhead), opts, deadline)
	// A provider whose wait fails may bring a deleted zone back, without its NS set.
	result.Signals, result.isParted = signals, slices.ContainsFunc(plans, (*plan.Plan).IsParted)
	plans = lists.Filter(confirmed, func(p *plan.Plan) bool { return !p.ZoneDeleted() })
	if len(plans) > 0 {
		w := newWatch(opts, lists.Map(plans, func(p *plan.Plan) plan.Cluster { return p.Cluster }), deadline)
		look := func(s *session) []Overview { return s.served(ctx, plans) }
		result.Overviews = repeat(ctx, w, look, firstNotLive)
		result.Delegations = awaitDelegations(ctx, plans, w)
	}
	if result.served() != plan.Done {
		result.Err = context.Cause(ctx)
	}
	return result
}

func wentAhead(p *plan.Plan) bool {
	return p.Err == nil && len(p.Conflicts) == 0 && p.Zone.ID != "" && !p.IsParted()
}

// awaitProviders returns the plans whose name servers are to be asked next.
func awaitProviders(ctx context.Context, plans []*plan.Plan, opts Options, deadline time.Time) (next []*plan.Plan, signals []Signal) {
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, ErrWaitPassed)
	defer cancel()
	if slices.ContainsFunc(plans, func(p *plan.Plan) bool { return len(p.Changes) > 0 }) {
		opts.report("waiting for the provider")
		defer opts.report("")
	}
	for i, err := range plan.Wait(ctx, plans) {
		p := plans[i]
		_, denied := errors.AsType[*dnsprovider.DeniedError](err)
		switch {
		case err == nil:
			next = append(next, p)
		case denied:
			next = append(next, p)
			signals = append(signals, Signal{Cluster: p.Cluster, Warning: err.Error() + "; going by the name servers alone"})
		default:
			signals = append(signals, Signal{Cluster: p.Cluster, Err: err})
		}
	}
	return next, signals
}

func awaitDelegations(ctx context.Context, plans []*plan.Plan, w *watch) []Report {
	var delegated []plan.Cluster
	for _, p := range plans {
		if p.Parent != nil && !p.Zone.Private && p.Goal() != plan.Remove {
			delegated = append(delegated, p.Cluster)
		}
	}
	if len(delegated) == 0 {
		return nil
	}
	look := func(s *session) []Report {
		reports := s.reports(ctx, delegated)
		for i, report := range reports {
			reports[i].Checks = lists.Filter(report.Checks, func(c Check) bool { return c.ID == CheckDelegation })
		}
		return reports
	}
	return repeat(ctx, w, look, firstUnmet)
}
