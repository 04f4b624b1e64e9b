package validate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// AwaitChecks repeats Run until no check fails or is unknown, the wait has passed, or ctx ends. It
// returns the last reports. It does not wait for a fault in a spec, which time does not mend.
func AwaitChecks(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Report {
	look := func(s *session) []Report { return s.reports(ctx, clusters) }
	w := watchWithClouds(opts, clusters, wait)
	w.needsDelegations = !opts.IgnoreDNS
	return repeat(ctx, w, look, firstUnmet)
}

// AwaitLive repeats Status until every name is Live, the wait has passed, or ctx ends. It returns
// the last overviews.
func AwaitLive(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Overview {
	look := func(s *session) []Overview { return s.status(ctx, clusters) }
	w := watchWithClouds(opts, clusters, wait)
	w.needsDelegations = true
	return repeat(ctx, w, look, firstNotLive)
}

// maxClustersAtAGlance is the largest wait that starts with a glance. If that finds all well, the look in full reads
// the stores a second time, which for a fleet costs more than the glance saves.
const maxClustersAtAGlance = 10

// queriesAtShortPauses is how many a wait may send for a cluster before it takes only its longest pauses. That leaves
// room for the last look in the target of 400 queries in 30 s.
func queriesAtShortPauses(c plan.Cluster) int {
	// From DNS alone the last look is dearer, as it also asks about the names that the cluster might have.
	const withProvider, fromDNSAlone, forEachRecord = 90, 80, 10
	allowance := withProvider
	if c.Provider == nil {
		allowance = fromDNSAlone
	}
	return allowance + forEachRecord*len(c.Spec.Records)
}

// watch is the looks of one wait. Each asks the stores anew, and these clouds.
type watch struct {
	opts     Options
	clouds   []cloud.Finder
	deadline time.Time
	// allowance is the sum of its clusters' queriesAtShortPauses.
	allowance int
	// needsDelegations is set if the wait cannot end while a registry denies one of its zones.
	needsDelegations bool
	// client is that of the latest look.
	client *dnscheck.Client
}

func newWatch(opts Options, clusters []plan.Cluster, deadline time.Time) *watch {
	w := &watch{opts: opts, deadline: deadline, client: opts.newClient()}
	for _, c := range clusters {
		w.allowance += queriesAtShortPauses(c)
	}
	if len(clusters) <= maxClustersAtAGlance && time.Now().Before(deadline) {
		w.client = w.client.Glance()
	}
	return w
}

func watchWithClouds(opts Options, clusters []plan.Cluster, wait time.Duration) *watch {
	w := newWatch(opts, clusters, time.Now().Add(wait))
	w.clouds = lists.Map(clusters, func(c plan.Cluster) cloud.Finder { return c.Cloud })
	return w
}

// moveOn starts the next look. The last one takes nothing over, as it is what the user is told.
func (w *watch) moveOn(isLast bool) {
	if isLast {
		w.client = w.client.Last()
	} else {
		w.client = w.client.Again()
	}
	for _, finder := range w.clouds {
		cloud.Forget(finder)
	}
}

// isStillDenied starts a look with the registry alone, if the look before met a denial there.
func (w *watch) isStillDenied(ctx context.Context, earlier *dnscheck.Denial) bool {
	mayAskItAlone := earlier != nil && w.needsDelegations && w.client.Walker().TrustsWhatIsSettled()
	if !mayAskItAlone || !w.client.StillDenies(ctx, *earlier) {
		return false
	}
	if now := *w.client.Denial(); now != *earlier {
		w.opts.report("waiting: " + now.String())
	}
	return true
}

// hasBeenDear is false for a wait that asks only the user's own servers.
func (w *watch) hasBeenDear() bool {
	walker := w.client.Walker()
	return walker.HasHeardRoot() && walker.QueriesSent() > w.allowance
}

// repeat looks until there is nothing to wait for, or the deadline passes. It always looks once, and
// the deadline does not cut a look short, so the result is a real finding.
func repeat[T any](ctx context.Context, w *watch, look func(*session) T, waitingFor func(T) string) T {
	waiting, cancel := context.WithDeadline(ctx, w.deadline)
	defer cancel()
	defer w.opts.report("")
	var last T
	// mayStand says that the last look has found a fault which asking more servers would not take back.
	mayStand, hasLooked := false, false
	lookAgain := func() {
		found := look(newSession(w.opts, w.client))
		hasLooked = true
		// A look that ctx cut short says less than the one before.
		if ctx.Err() == nil || !mayStand {
			last = found
			mayStand = waitingFor(last) != "" && !w.client.Walker().MayBeMisled()
		}
	}
	// To go on waiting, one server's word is enough. To stop, every server is asked, and has its full time.
	makeSure := func() {
		if w.client.Walker().TookShortCuts() {
			w.client = w.client.InFull()
			lookAgain()
		}
	}
	// The last finding says more than a time-out.
	_ = poll.Patiently.SlowestIf(w.hasBeenDear).Until(waiting, "", func() (bool, error) {
		if hasLooked {
			denial := w.client.Denial()
			w.moveOn(waiting.Err() != nil)
			if w.isStillDenied(ctx, denial) {
				return false, nil
			}
		}
		lookAgain()
		if !mayStand {
			makeSure()
		}
		obstacle := waitingFor(last)
		if obstacle != "" && waiting.Err() == nil {
			w.opts.report("waiting: " + obstacle)
		}
		return obstacle == "", nil
	})
	if ctx.Err() == nil {
		makeSure()
	}
	return last
}

// firstUnmet returns a finding that time may mend, or "".
func firstUnmet(reports []Report) string {
	for _, report := range reports {
		for _, check := range report.Checks {
			if check.ID != CheckSpec && check.Outcome() != plan.Done {
				headline, _, _ := strings.Cut(check.Message, "\n")
				return check.ID + ": " + headline
			}
		}
	}
	return ""
}

func firstNotLive(views []Overview) string {
	for _, view := range views {
		if view.Err != nil {
			return view.Err.Error()
		}
		for _, name := range view.Names {
			if name.State != Live {
				return fmt.Sprintf("%s %s: %s", name.Name, name.Type, name.State)
			}
		}
	}
	return ""
}
