package gcpclient

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/loglevel"
	"github.com/dnsctl/dnsctl/internal/util/retry"
)

// quotaWait is more than the minute after which Google refills a quota of requests.
const quotaWait = 70 * time.Second

var (
	onFailure  = retry.Policy{Tries: 10, FirstPause: 100 * time.Millisecond, LongestPause: 2 * time.Second}
	onThrottle = retry.Policy{Tries: math.MaxInt, FirstPause: 100 * time.Millisecond, LongestPause: 10 * time.Second}
)

// Call makes a call, and tries again where Google's client never does. A throttled call had no
// effect, so it is repeated until the quota's minute is over. Another failure is repeated while
// retryable says so. The error names the permission that the call needs, and wraps the refusal.
func Call[T any](ctx context.Context, permission string, retryable func(error) bool, call func() (T, error)) (result T, err error) {
	attempts := 0
	attempt := func() (err error) {
		attempts++
		result, err = call()
		slog.Log(ctx, loglevel.Request, fmt.Sprintf("%s: attempt %d: %v", permission, attempts, err))
		return err
	}
	err = onFailure.Do(ctx, func() (bool, error) {
		err := waitOutQuota(ctx, attempt)
		return err != nil && !Throttled(err) && retryable(err), err
	})
	if err != nil {
		var none T
		return none, explain(permission, attempts, err)
	}
	return result, nil
}

func waitOutQuota(ctx context.Context, attempt func() error) error {
	start := time.Now()
	return onThrottle.Do(ctx, func() (bool, error) {
		err := attempt()
		return Throttled(err) && time.Since(start) < quotaWait, err
	})
}
