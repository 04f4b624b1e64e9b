package plan

import (
	"context"
	"sync"
	"time"
)

// This file bounds what a run still does once it is cancelled: finding out what became of a write, and putting back
// the NS set of a zone that stays.

// lastChanceTime is for all such steps together, however many zones the run has.
const lastChanceTime = 3 * time.Second

type cancelledAtKey struct{}

// sharingLastChance starts the time for all last chances under the returned context when ctx ends.
func sharingLastChance(ctx context.Context) (_ context.Context, release func() bool) {
	cancelledAt := sync.OnceValue(time.Now)
	release = context.AfterFunc(ctx, func() { cancelledAt() })
	return context.WithValue(ctx, cancelledAtKey{}, cancelledAt), release
}

// lastChance returns a context that outlives ctx by a moment, for the steps that must not be left out.
func lastChance(ctx context.Context) (context.Context, context.CancelFunc) {
	cancelledAt, isShared := ctx.Value(cancelledAtKey{}).(func() time.Time)
	if !isShared {
		cancelledAt = time.Now
	}
	timeLeft := func() time.Duration { return lastChanceTime - time.Since(cancelledAt()) }
	// A step that starts too late must not get a request out before a timer can stop it.
	if ctx.Err() != nil && timeLeft() <= 0 {
		return ctx, func() {}
	}
	detached, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(timeLeft(), func() { cancel(context.Cause(ctx)) })
	})
	return detached, func() {
		stop()
		cancel(context.Canceled)
	}
}
