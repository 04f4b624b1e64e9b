package validate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// AwaitChecks repeats Run until no check fails or is unknown, the wait has passed, or ctx ends. It
// returns the last reports. It does not wait for a fault in a spec, which time does not mend.
func AwaitChecks(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Report {
	look := func() []Report { return Run(ctx, clusters, opts) }
	return repeat(ctx, opts, time.Now().Add(wait), look, firstUnmet)
}

// AwaitLive repeats Status until every name is Live, the wait has passed, or ctx ends. It returns
// the last overviews.
func AwaitLive(ctx context.Context, clusters []plan.Cluster, opts Options, wait time.Duration) []Overview {
	look := func() []Overview { return Status(ctx, clusters, opts) }
	return repeat(ctx, opts, time.Now().Add(wait), look, firstNotLive)
}

// repeat looks until there is nothing to wait for, or the deadline passes. It always looks once, and
// the deadline does not cut a look short, so the result is a real finding.
func repeat[T any](ctx context.Context, opts Options, deadline time.Time, look func() T, waitingFor func(T) string) T {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer opts.report("")
	var last T
	// The last finding says more than a time-out.
	_ = poll.Until(ctx, "", func() (bool, error) {
		last = look()
		obstacle := waitingFor(last)
		if obstacle != "" && ctx.Err() == nil {
			opts.report("waiting: " + obstacle)
		}
		return obstacle == "", nil
	})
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
