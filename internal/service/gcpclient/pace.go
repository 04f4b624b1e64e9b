package gcpclient

import (
	"net/http"

	"golang.org/x/time/rate"

	"github.com/dnsctl/dnsctl/internal/util/retry"
)

// The pace of a client that has run into a quota.
const (
	pacedRate  = 5
	pacedBurst = 20
)

// pacer slows all of a client's requests once one is throttled. Until then it sets no pace, since
// each project has quotas of its own.
type pacer struct {
	next     http.RoundTripper
	requests *rate.Limiter
}

func newPacer(next http.RoundTripper) pacer {
	return pacer{next, rate.NewLimiter(rate.Inf, pacedBurst)}
}

func (p pacer) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	if delay := p.requests.Reserve().Delay(); delay > 0 && !retry.Sleep(ctx, delay) {
		return nil, unsent(request, ctx.Err())
	}
	reply, err := p.next.RoundTrip(request)
	if err == nil && Throttled(peek(reply)) {
		p.requests.SetLimit(pacedRate)
	}
	return reply, err
}
