package plan

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/cloud"
)

// WaitsForLoadBalancer reports whether ApplyPending has something to wait for in this plan. A saved
// plan never has, as it must make exactly the changes that were reviewed.
func (p *Plan) WaitsForLoadBalancer() bool {
	canGoOn := p.planned != nil && !p.opts.Exact && p.Goal() == Converge && p.Err == nil && len(p.Conflicts) == 0
	return canGoOn && p.in != nil && !p.IsParted() && len(p.pendingNames()) > 0 && p.planned.MayTurnUp
}

func (p *Plan) pendingNames() []string {
	pending := lists.Filter(p.Pending, func(f Finding) bool { return f.Reason == NoLoadBalancer })
	return lists.Map(pending, func(f Finding) string { return f.Name })
}

// ApplyPending follows Apply. It waits for the load balancers that were not found, and writes their
// names as they turn up. It adds those changes to the plans, and makes no other: if a cluster has
// come to need one meanwhile, that is a conflict. What has not turned up in time stays pending,
// and is an Err if it could not be looked for.
func ApplyPending(ctx context.Context, plans []*Plan, wait time.Duration) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	// A lookup or a read that fails is made again in the next turn. Only the last turn's failure counts.
	var failures map[*Plan]error
	// Running out of time is no error here; Pending says what is left.
	_ = poll.Patiently.Until(waiting, "", func() (bool, error) {
		unfinished := lists.Filter(plans, (*Plan).WaitsForLoadBalancer)
		for _, p := range unfinished {
			cloud.Forget(p.Cloud)
		}
		failures = map[*Plan]error{}
		var ready []*Plan
		for _, p := range unfinished {
			isReady, err := p.hasNewLoadBalancer(ctx)
			failures[p] = err
			if isReady {
				ready = append(ready, p)
			}
		}
		if len(ready) > 0 {
			applyWhatTurnedUp(ctx, ready, failures)
		}
		return !slices.ContainsFunc(plans, (*Plan).WaitsForLoadBalancer), nil
	})
	for p, err := range failures {
		if p.WaitsForLoadBalancer() && ctx.Err() == nil {
			p.Err = err
		}
	}
}

// hasNewLoadBalancer asks only the cloud.
func (p *Plan) hasNewLoadBalancer(ctx context.Context) (bool, error) {
	pending := p.pendingNames()
	for _, set := range p.planned.State.In(desired.Keep) {
		if !slices.Contains(pending, set.Name) {
			continue
		}
		_, err := p.Cloud.LoadBalancer(ctx, p.Spec, set.Task.Target())
		if _, isMissing := errors.AsType[*cloud.NotFoundError](err); !isMissing {
			return err == nil, err
		}
	}
	return false, nil
}

// applyWhatTurnedUp plans the clusters' zones again, whole, since a name may pass between two of their clusters.
func applyWhatTurnedUp(ctx context.Context, ready []*Plan, failures map[*Plan]error) {
	var earlier []*Plan
	for _, inOneZone := range lists.GroupBy(ready, func(p *Plan) *zoneRun { return p.in }) {
		earlier = append(earlier, inOneZone[0].in.plans...)
	}
	opts := ready[0].opts
	opts.Progress = nil
	later := Make(ctx, lists.Map(earlier, func(p *Plan) Cluster { return p.Cluster }), opts)[:len(earlier)]

	type batchID struct {
		in    *zoneRun
		batch string
	}
	isReady := map[*Plan]bool{}
	for _, p := range ready {
		isReady[p] = true
	}
	// agreed has, for each batch that has a cluster which is ready, the names that were shown as pending.
	agreed := map[batchID][]string{}
	for i, p := range later {
		if isReady[earlier[i]] && p.Err != nil {
			failures[earlier[i]], isReady[earlier[i]] = p.Err, false
		}
		if isReady[earlier[i]] {
			id := batchID{p.in, p.batch}
			agreed[id] = append(agreed[id], earlier[i].pendingNames()...)
		}
	}

	origin := map[*Plan]*Plan{}
	var chosen []*Plan
	for i, p := range later {
		if names, isChosen := agreed[batchID{p.in, p.batch}]; isChosen && (isReady[earlier[i]] || p.Writable()) {
			p.rejectAllBut(names, earlier[i])
			chosen, origin[p] = append(chosen, p), earlier[i]
		}
	}
	Apply(ctx, chosen)
	for _, p := range chosen {
		origin[p].absorb(p)
	}
}

// rejectAllBut stops a plan that does more than write these names, or that adopts a set which the
// earlier plan had not seen.
func (p *Plan) rejectAllBut(names []string, earlier *Plan) {
	for _, change := range p.Changes {
		wasSeen := earlier.in.zone.Records.Get(change.key()).Equal(change.Before)
		isAgreed := change.Inventory || change.IsRecord() && slices.Contains(names, change.Name)
		if !isAgreed || change.Adopted && !wasSeen {
			p.Conflicts = append(p.Conflicts, staleFinding(change))
		}
	}
}

// absorb adds to a plan what a later one for the same cluster did.
func (p *Plan) absorb(later *Plan) {
	p.Changes = append(p.Changes, lists.Filter(later.Changes, func(c Change) bool { return c.Applied })...)
	p.receipts, p.sentIn = append(p.receipts, later.receipts...), append(p.sentIn, later.sentIn...)
	p.warnOf(later.Effects)
	p.Conflicts, p.Err = later.Conflicts, later.Err
	if later.Err == nil && len(later.Conflicts) == 0 {
		p.Pending, p.Skipped, p.planned = later.Pending, later.Skipped, later.planned
	}
}
