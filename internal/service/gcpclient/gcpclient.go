// Package gcpclient connects to Google's APIs, paces and retries their calls, and words their errors.
package gcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"google.golang.org/api/option"
	transport "google.golang.org/api/transport/http"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
)

const (
	requestTimeout = 30 * time.Second
	scope          = "https://www.googleapis.com/auth/cloud-platform"
)

// New returns a client with the default credentials. For an http:// endpoint it looks for none and
// sends none, since they would travel in the clear.
func New(ctx context.Context, endpoint string) (*http.Client, error) {
	parsed, err := url.Parse(endpoint)
	switch {
	case err != nil, parsed.User != nil, parsed.Host == "", parsed.Scheme != "http" && parsed.Scheme != "https":
		return nil, errors.New("an endpoint is http://HOST or https://HOST, with no user or password")
	case parsed.Scheme == "http":
		return newClient(delivery.Transport{Send: http.DefaultTransport.RoundTrip}), nil
	}
	// The credentials keep this context for refreshing their token.
	signed, _, err := transport.NewClient(context.WithoutCancel(ctx),
		option.WithScopes(scope), option.WithEndpoint(endpoint), option.WithTelemetryDisabled())
	if err != nil {
		return nil, fmt.Errorf("no usable Google credentials: %w; %s", err, howToLogIn)
	}
	return newClient(delivery.Transport{Send: signed.Transport.RoundTrip, EndsInNetHTTP: true}), nil
}

// newClient has delivery innermost, so that it counts only what was really sent, and sees each
// reply's status before the reply is judged.
func newClient(sender delivery.Transport) *http.Client {
	return &http.Client{Timeout: requestTimeout, Transport: &loginGuard{next: newPacer(replyChecker{sender})}}
}
