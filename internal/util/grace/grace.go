// Package grace bounds what a run still does once it is stopped, such as finding out what became of a write,
// or putting back what it took away.
package grace

import (
	"context"
	"time"
)

// Period is for all such steps together, however many zones the run has.
const Period = 3 * time.Second

// period lasts from the end of one context to the end of the other.
type period struct{ running, over context.Context }

type periodKey struct{}

// Share starts one Period when ctx ends, for all the steps under the context that it returns.
// It does not prolong a Period that ctx already shares.
func Share(ctx context.Context) (_ context.Context, release func()) {
	over, end := outlast(ctx)
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(Period, func() { end(context.Cause(ctx)) })
	})
	return context.WithValue(ctx, periodKey{}, period{ctx, over}), func() {
		stop()
		end(nil)
	}
}

// HasBegun reports whether the Period that ctx shares has started, so that little time is left.
func HasBegun(ctx context.Context) bool {
	shared, isShared := ctx.Value(periodKey{}).(period)
	return isShared && shared.running.Err() != nil
}

// Outlast returns a context that does not end with ctx, but with the Period that ctx shares, if there is one.
func Outlast(ctx context.Context) (context.Context, context.CancelFunc) {
	detached, cancel := outlast(ctx)
	return detached, func() { cancel(nil) }
}

// OutlastUpTo is Outlast for a step that also has a time limit of its own.
func OutlastUpTo(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	detached, release := Outlast(ctx)
	bounded, cancel := context.WithTimeout(detached, limit)
	return bounded, func() {
		cancel()
		release()
	}
}

func outlast(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	detached, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	shared, isShared := ctx.Value(periodKey{}).(period)
	if !isShared {
		return detached, cancel
	}
	over := shared.over
	// A step that starts too late must not get a request out before it is stopped.
	if over.Err() != nil {
		cancel(context.Cause(over))
	}
	stop := context.AfterFunc(over, func() { cancel(context.Cause(over)) })
	return detached, func(cause error) {
		stop()
		cancel(cause)
	}
}
