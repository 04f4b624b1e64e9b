package poll_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/poll"
)

func TestAPatientWaitSlowsDownOnceItIsDearAndStillAsksAtTheDeadline(t *testing.T) {
	for dearAfter, want := range map[int][]float64{1: {0, 15, 30, 40}, 3: {0, 1, 3, 18, 33, 40}, 100: {0, 1, 3, 7, 15, 30, 40}} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second)
			defer cancel()
			start := time.Now()
			var seconds []float64
			pace := poll.Patiently.SlowestIf(func() bool { return len(seconds) >= dearAfter })
			err := pace.Until(ctx, "nothing", func() (bool, error) {
				seconds = append(seconds, time.Since(start).Seconds())
				return false, nil
			})
			if err == nil || !slices.Equal(seconds, want) {
				t.Errorf("dear after %d: asked at %v, want %v; error %v", dearAfter, seconds, want, err)
			}
		})
	}
}
