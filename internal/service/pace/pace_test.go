package pace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"github.com/dnsctl/dnsctl/internal/service/pace"
)

func TestRequestsThatWaitGoInGroupsAtTheSameRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, service := pace.New(9, 45, 500*time.Millisecond), rate.NewLimiter(10, 50)
		start, moments := time.Now(), map[time.Duration]int{}
		for i := range 45 + 900 {
			err := client.Await(t.Context(), 1)
			if err != nil || !service.Allow() {
				t.Fatalf("request %d is throttled, or fails with %v", i, err)
			}
			moments[time.Since(start)]++
		}
		took := time.Since(start)
		if moments[0] != 45 || len(moments) > 202 || took < 100*time.Second || took > 101*time.Second {
			t.Errorf("%d requests went at once, and all at %d moments in %s", moments[0], len(moments), took)
		}
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, late := pace.New(1, 1, time.Second), errors.New("late")
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, late)
		defer cancel()
		first, second := limiter.Await(ctx, 1), limiter.Await(ctx, 1)
		if first != nil || !errors.Is(second, late) {
			t.Errorf("got %v, and then %v", first, second)
		}
	})
}
