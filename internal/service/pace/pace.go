// Package pace keeps a client's requests to a service's rate.
package pace

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"github.com/dnsctl/dnsctl/internal/util/retry"
)

// Limiter is a token bucket whose waits all end on a common tick. Waking an idle process takes about as much
// CPU as a request does, so those that have to wait go in small groups. The rate stays the same.
type Limiter struct {
	bucket *rate.Limiter
	tick   time.Duration
}

// New returns a full bucket. The service must allow for the burst and one tick's worth more.
func New(perSecond float64, burst int, tick time.Duration) *Limiter {
	return &Limiter{rate.NewLimiter(rate.Limit(perSecond), burst), tick}
}

// Await takes so many tokens. Unlike the bucket's WaitN, it fails only once ctx has ended, and with its cause.
func (l *Limiter) Await(ctx context.Context, count int) error {
	now := time.Now()
	turn := l.bucket.ReserveN(now, count)
	delay := turn.DelayFrom(now)
	if delay > 0 && turn.OK() {
		delay = now.Add(delay).Truncate(l.tick).Add(l.tick).Sub(now)
	}
	if !retry.Sleep(ctx, delay) {
		turn.Cancel()
		return context.Cause(ctx)
	}
	return nil
}
