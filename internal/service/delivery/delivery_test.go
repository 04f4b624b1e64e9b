package delivery_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// replyAsAsked gives the status in the path, or else hangs up.
func replyAsAsked(w http.ResponseWriter, r *http.Request) {
	status, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
}

func TestAFailureIsMarkedByWhatBecameOfTheWrites(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(replyAsAsked))
	defer server.Close()
	untrusted := httptest.NewUnstartedServer(http.HandlerFunc(replyAsAsked))
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	fail := func(*http.Request) (*http.Response, error) { return nil, io.EOF }

	const unanswered, unfinished = "no reply to the write: failed", "failed"
	for name, c := range map[string]struct {
		method             string
		urls               []string
		send               func(*http.Request) (*http.Response, error)
		netHTTP, cancelled bool
		// uncertain is the error's text, if it is to wrap ErrUncertain.
		uncertain string
	}{
		"refused":                      {urls: []string{server.URL + "/403", server.URL + "/429"}},
		"nothing listens":              {urls: []string{testenv.Closed}},
		"the certificate is untrusted": {urls: []string{untrusted.URL + "/200"}},
		"cancelled beforehand":         {urls: []string{server.URL + "/200"}, cancelled: true},
		"no credentials":               {urls: []string{server.URL}, send: fail, netHTTP: true},
		"only a read":                  {urls: []string{server.URL + "/200", server.URL + "/500"}, method: http.MethodGet},
		"accepted":                     {urls: []string{server.URL + "/201"}, uncertain: unfinished},
		"hung up on":                   {urls: []string{server.URL}, uncertain: unanswered},
		"a failure and then a refusal": {urls: []string{server.URL + "/504", server.URL + "/409"}, uncertain: unanswered},
		"an unknown transport failed":  {urls: []string{server.URL}, send: fail, uncertain: unanswered},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		ctx, sent := delivery.Track(ctx)
		if c.cancelled {
			cancel()
		}
		if c.send == nil {
			c.send = server.Client().Transport.RoundTrip
		}
		transport := delivery.Transport{Send: c.send, EndsInNetHTTP: c.netHTTP}
		for _, url := range c.urls {
			request, err := http.NewRequestWithContext(ctx, cmp.Or(c.method, http.MethodPost), url, strings.NewReader("body"))
			if err != nil {
				t.Fatal(err)
			}
			if response, err := transport.RoundTrip(request); err == nil {
				_ = response.Body.Close()
			}
		}
		cancel()
		got := ""
		if err := sent.Mark(errors.New("failed")); errors.Is(err, dnsprovider.ErrUncertain) {
			got = err.Error()
		}
		if got != c.uncertain || sent.Mark(nil) != nil {
			t.Errorf("%s: the uncertain error is %q, want %q", name, got, c.uncertain)
		}
	}
}
