package test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// gate holds each request of one run until the test lets it through. So the test decides how runs
// interleave and which request fails, and can look at the store between any two requests.
type gate struct {
	requests chan *heldRequest
	// closed ends the wait of a run that the test has given up.
	closed <-chan struct{}
}

// heldRequest is an HTTP request, or a call to a provider that makes none.
type heldRequest struct {
	name    string
	isWrite bool
	// perform takes the request to the store.
	perform func()
	verdict chan delivery
}

// delivery is what a run gets back for a request.
type delivery int

const (
	replied delivery = iota
	noReply
	throttled
	// refused is final. A run that was cut off gets it, so that it does not sit through a back-off.
	refused
)

func (g *gate) wait(name string, isWrite bool, perform func()) delivery {
	request := &heldRequest{name: name, isWrite: isWrite, perform: perform, verdict: make(chan delivery, 1)}
	select {
	case g.requests <- request:
	case <-g.closed:
		return refused
	}
	select {
	case verdict := <-request.verdict:
		return verdict
	case <-g.closed:
		return refused
	}
}

var errUnreachable = errors.New("the store cannot be reached")

func gatedRead[T any](g *gate, name string, call func() (T, error)) (T, error) {
	return gatedCall(g, name, false, call)
}

func gatedWrite[T any](g *gate, name string, call func() (T, error)) (T, error) {
	return gatedCall(g, name, true, call)
}

func gatedCall[T any](g *gate, name string, isWrite bool, call func() (T, error)) (T, error) {
	var result, none T
	var err error
	verdict := g.wait(name, isWrite, func() { result, err = call() })
	switch {
	case verdict == replied:
		return result, err
	case verdict == noReply && isWrite:
		return none, fmt.Errorf("%w: %w", dnsprovider.ErrUncertain, errUnreachable)
	}
	return none, errUnreachable
}

// throttlingReply serves both clouds: Google's client goes by the status, and AWS's by the code.
const throttlingReply = "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>"

// proxyTo returns an endpoint that leads through the gate to a fake cloud. Each run has its own,
// since the fake could not tell whose request it has.
func (g *gate) proxyTo(t *testing.T, endpoint string) string {
	fake := httputil.NewSingleHostReverseProxy(got(url.Parse(endpoint)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		// A request that has been sent arrives, whether or not its sender still waits.
		sent := r.Clone(context.WithoutCancel(r.Context()))
		sent.Body = io.NopCloser(bytes.NewReader(body))
		reply := httptest.NewRecorder()

		switch g.wait(r.Method+" "+r.URL.Path, r.Method != http.MethodGet, func() { fake.ServeHTTP(reply, sent) }) {
		case replied:
			maps.Copy(w.Header(), reply.Header())
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w) // The run may have gone.
		case noReply:
			panic(http.ErrAbortHandler)
		case throttled:
			http.Error(w, throttlingReply, http.StatusTooManyRequests)
		case refused:
			w.WriteHeader(http.StatusTeapot)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
