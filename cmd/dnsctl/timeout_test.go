package main

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheDefaultTimeoutGrows(t *testing.T) {
	for isGiven, want := range map[bool]time.Duration{true: 5 * time.Minute, false: 10 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			a, start := &app{timeout: 5 * time.Minute}, time.Now()
			ctx, cancel := a.withTimeout(t.Context(), isGiven)
			defer cancel()
			derived, stop := context.WithCancel(ctx)
			defer stop()
			time.Sleep(time.Minute)
			a.allowTimeFor(150, timePerCluster)

			deadline, _ := derived.Deadline()
			<-derived.Done()
			cause := context.Cause(derived).Error()
			if time.Since(start) != want || deadline.Sub(start) != want || cause != timedOut(want).Error() {
				t.Errorf("given %t: ended after %v with %q, and the deadline was %v",
					isGiven, time.Since(start), cause, deadline.Sub(start))
			}
		})
	}
}
