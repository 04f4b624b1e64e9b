// Package gcpclient connects to Google's APIs, retries their calls, and words their errors.
package gcpclient

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/util/loglevel"
	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const (
	requestTimeout = 30 * time.Second
	scope          = "https://www.googleapis.com/auth/cloud-platform"
)

var retries = retry.Policy{Tries: 10, FirstPause: 100 * time.Millisecond, LongestPause: 2 * time.Second}

// New returns a client with the default credentials. For an http:// endpoint it looks for none and
// sends none, since they would travel in the clear.
func New(ctx context.Context, endpoint string) (*http.Client, error) {
	parsed, err := url.Parse(endpoint)
	switch {
	case err != nil, parsed.User != nil, parsed.Host == "", parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("an endpoint is http://HOST or https://HOST, with no user or password")
	case parsed.Scheme == "http":
		return &http.Client{Timeout: requestTimeout, Transport: delivery.Transport{Send: http.DefaultTransport.RoundTrip}}, nil
	}
	// The credentials keep this context for refreshing their token.
	client, _, err := transport.NewClient(context.WithoutCancel(ctx),
		option.WithScopes(scope), option.WithEndpoint(endpoint), option.WithTelemetryDisabled())
	if err != nil {
		return nil, fmt.Errorf("no usable Google credentials: %w", err)
	}
	client.Timeout = requestTimeout
	client.Transport = delivery.Transport{Send: client.Transport.RoundTrip, EndsInNetHTTP: true}
	return client, nil
}

// Status returns the HTTP status of a refusal, or 0 if there was no reply.
func Status(err error) int {
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		return refusal.Code
	}
	return 0
}

// HasReason reports whether a refusal gives one of these reasons.
func HasReason(err error, reasons ...string) bool {
	refusal, ok := errors.AsType[*googleapi.Error](err)
	return ok && slices.ContainsFunc(refusal.Errors, func(item googleapi.ErrorItem) bool { return slices.Contains(reasons, item.Reason) })
}

// Throttled reports whether a call was turned away, and so had no effect.
func Throttled(err error) bool {
	return Status(err) == http.StatusTooManyRequests || HasReason(err, "rateLimitExceeded", "userRateLimitExceeded")
}

// gotNoVerdict reports whether a call failed with no reply, or with the server's own failure.
func gotNoVerdict(err error) bool {
	if _, denied := errors.AsType[*dnsprovider.DeniedError](err); denied {
		return false
	}
	return err != nil && (Status(err) == 0 || Status(err) >= http.StatusInternalServerError)
}

// Transient is the retry rule for a call that is safe to repeat.
func Transient(err error) bool { return Throttled(err) || gotNoVerdict(err) }

// Call tries again while retryable says so, since Google's client never does. Its error names the
// permission that the call needs, and wraps the refusal.
func Call[T any](ctx context.Context, permission string, retryable func(error) bool, call func() (T, error)) (result T, err error) {
	attempts := 0
	err = retries.Do(ctx, func() (bool, error) {
		attempts++
		result, err = call()
		slog.Log(ctx, loglevel.Request, fmt.Sprintf("%s: attempt %d: %v", permission, attempts, err))
		return err != nil && retryable(err), err
	})
	if err == nil {
		return result, nil
	}
	detail := err.Error()
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok {
		detail = strings.TrimSpace(fmt.Sprintf("HTTP %d %s", refusal.Code, refusal.Message))
	} else if broken, ok := errors.AsType[*url.Error](err); ok {
		detail = broken.Err.Error()
	}
	switch {
	case Status(err) == http.StatusForbidden && !Throttled(err) && !HasReason(err, "quotaExceeded"):
		return result, &dnsprovider.DeniedError{Action: permission, Detail: detail}
	case attempts > 1:
		return result, &callError{fmt.Sprintf("%s failed %d times: %s", permission, attempts, detail), err}
	}
	return result, &callError{permission + " failed: " + detail, err}
}

type callError struct {
	message string
	cause   error
}

func (e *callError) Error() string { return e.message }
func (e *callError) Unwrap() error { return e.cause }
