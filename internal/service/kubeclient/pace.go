package kubeclient

import (
	"context"
	"time"

	"k8s.io/client-go/util/flowcontrol"

	"github.com/dnsctl/dnsctl/internal/service/pace"
)

// client-go's default of 5 requests a second is meant for controllers that never end.
const (
	requestsPerSecond = 50
	requestBurst      = 100
	requestTick       = 200 * time.Millisecond
)

// pacer is client-go's rate limiter with another Wait, which is the one method that a request calls.
type pacer struct {
	flowcontrol.RateLimiter
	requests *pace.Limiter
}

func newPacer() pacer {
	return pacer{
		RateLimiter: flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst),
		requests:    pace.New(requestsPerSecond, requestBurst, requestTick),
	}
}

func (p pacer) Wait(ctx context.Context) error { return p.requests.Await(ctx, 1) }
