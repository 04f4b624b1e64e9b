package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// What the default --timeout gains with the job. These follow Route 53, whose rates are the lowest: a
// cluster with a delegated zone of its own takes some 15 requests at 9 a second, and an update two changes at 95.
const (
	timePerCluster = 2 * time.Second
	timePerChange  = 25 * time.Millisecond
)

func timedOut(limit time.Duration) error {
	return fmt.Errorf("gave up after %v; --timeout allows longer", limit)
}

// growingTimeout is a context whose deadline can move on, since the size of the job is known only once it has begun.
type growingTimeout struct {
	context.Context
	start time.Time
	timer *time.Timer

	mu    sync.Mutex
	limit time.Duration
}

func newGrowingTimeout(parent context.Context, limit time.Duration) (*growingTimeout, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	t := &growingTimeout{Context: ctx, start: time.Now(), limit: limit}
	t.timer = time.AfterFunc(limit, func() { cancel(timedOut(t.grow(0).Round(time.Second))) })
	return t, func() {
		t.timer.Stop()
		cancel(nil)
	}
}

// Deadline lets a teardown end its wait in time to delete the zone.
func (t *growingTimeout) Deadline() (time.Time, bool) { return t.start.Add(t.grow(0)), true }

// grow returns the new limit.
func (t *growingTimeout) grow(more time.Duration) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.limit += more
	if more > 0 {
		t.timer.Reset(t.limit - time.Since(t.start))
	}
	return t.limit
}

// withTimeout bounds the run by --timeout, or by a default that allowTimeFor raises.
func (a *app) withTimeout(ctx context.Context, isGiven bool) (context.Context, context.CancelFunc) {
	if isGiven {
		return context.WithTimeoutCause(ctx, a.timeout, timedOut(a.timeout))
	}
	var cancel context.CancelFunc
	a.defaultTimeout, cancel = newGrowingTimeout(ctx, a.timeout)
	return a.defaultTimeout, cancel
}

// allowTimeFor adds to the default --timeout, and never to one that was given.
func (a *app) allowTimeFor(count int, each time.Duration) {
	if a.defaultTimeout != nil {
		a.defaultTimeout.grow(time.Duration(count) * each)
	}
}
