package validate

import (
	"context"
	"time"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// AwaitChecks repeats Run until no check fails or is unknown, the wait has passed, or ctx ends. It
// returns the last reports. It does not wait for a fault in a spec, which time does not mend.
func AwaitChecks(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Report {
	look := func(s *session) []Report { return s.reports(ctx, clusters) }
	w := watchWithClouds(opts, clusters, wait)
	w.needsDelegations = !opts.IgnoreDNS
	return repeat(ctx, w, look, checksPass)
}

// AwaitLive repeats Status until every name is Live, the wait has passed, or ctx ends. It returns
// the last overviews.
func AwaitLive(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Overview {
	look := func(s *session) []Overview { return s.status(ctx, clusters) }
	w := watchWithClouds(opts, clusters, wait)
	w.needsDelegations = true
	return repeat(ctx, w, look, namesAreLive)
}

// The target is 400 queries in 30 s, so a wait of a minute has room for two looks at every server.
const (
	queryTarget         = 400
	timeForTwoFullLooks = time.Minute
)

// maxClustersAtAGlance is the largest wait that starts with a glance. If that finds all well, the look in full reads
// the stores a second time, which for a fleet costs more than the glance saves.
const maxClustersAtAGlance = 10

// queriesAtShortPauses is how many a wait may send for a cluster before it takes only its longest pauses. That leaves
// room for the last look in queryTarget.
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
	// isShort is set if the target may leave no room for a second look at every server.
	isShort bool
	// allowance is the sum of its clusters' queriesAtShortPauses.
	allowance int
	// needsDelegations is set if the wait cannot end while a registry denies one of its zones.
	needsDelegations bool
	// client is that of the latest look.
	client *dnscheck.Client
}

func newWatch(opts Options, clusters []plan.Cluster, deadline time.Time) *watch {
	w := &watch{opts: opts, deadline: deadline, client: opts.newClient()}
	w.isShort = time.Until(deadline).Round(time.Second) < timeForTwoFullLooks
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

// moveOn starts the next look with this client.
func (w *watch) moveOn(next *dnscheck.Client) {
	w.client = next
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
