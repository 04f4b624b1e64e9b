package fakegcp

import (
	"net/http"
	"time"
)

// Fault is what happens to a request in place of its normal course.
type Fault int

// The faults.
const (
	None Fault = iota
	Throttle
	Deny
	Crash       // HTTP 503, with no effect
	DropRequest // the connection closes, with no effect
	LoseReply   // the request takes effect, and then the connection closes
	CutReply    // the request takes effect, and the connection closes in the middle of the reply

	Expired     // the token is no longer valid
	Disabled    // the project has not enabled the API
	NarrowScope // the token's scopes leave the API out

	// These are a proxy's replies. The request has no effect.
	EmptyReply    // HTTP 200 with no body
	NoContent     // HTTP 204
	ProxyPage     // HTTP 200 with a page of HTML
	ProxyJSON     // HTTP 200 with JSON of the proxy's own
	ProxyNotFound // HTTP 404 with a page of HTML
)

var refusals = map[Fault]*failure{
	Throttle:    {http.StatusTooManyRequests, "rateLimitExceeded", "Rate limit exceeded."},
	Deny:        {http.StatusForbidden, "forbidden", "Forbidden"},
	Crash:       {http.StatusServiceUnavailable, "backendError", "The service is unavailable."},
	Expired:     {http.StatusUnauthorized, "authError", "Request had invalid authentication credentials."},
	Disabled:    {http.StatusForbidden, "accessNotConfigured", "The API has not been used in project 1234 before or it is disabled."},
	NarrowScope: {http.StatusForbidden, "ACCESS_TOKEN_SCOPE_INSUFFICIENT", "Request had insufficient authentication scopes."},
}

var forgeries = map[Fault]struct {
	status int
	body   string
}{
	EmptyReply:    {http.StatusOK, ""},
	NoContent:     {http.StatusNoContent, ""},
	ProxyPage:     {http.StatusOK, "<html><body>Please sign in</body></html>"},
	ProxyJSON:     {http.StatusOK, `{"message": "Please sign in"}`},
	ProxyNotFound: {http.StatusNotFound, "<html><body>No such route</body></html>"},
}

// SetQuota throttles all but so many requests in each minute, counted from its first request.
func (s *Server) SetQuota(perMinute int) { s.locked(func() { s.quota = quota{perMinute: perMinute} }) }

// Throttled returns how many requests the quota has turned away.
func (s *Server) Throttled() (count int) {
	s.locked(func() { count = s.quota.throttled })
	return count
}

// quota is refilled whole, once a minute. Its zero value has no limit.
type quota struct {
	perMinute, used, throttled int
	refill                     time.Time
}

func (q *quota) take() bool {
	if now := time.Now(); !now.Before(q.refill) {
		q.used, q.refill = 0, now.Add(time.Minute)
	}
	q.used++
	if q.perMinute > 0 && q.used > q.perMinute {
		q.throttled++
		return false
	}
	return true
}
