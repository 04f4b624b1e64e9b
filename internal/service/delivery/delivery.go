// Package delivery tells a write that failed from one that may have landed.
//
// An SDK's error does not say which. It reports only the last of several tries, and a cancelled
// context looks the same before a request is sent and after. So this package watches the requests.
package delivery

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Tracker counts the writes that were sent with one context.
type Tracker struct {
	// unanswered writes are on their way, or got no verdict.
	unanswered, accepted atomic.Int32
}

type trackerKey struct{}

// Track returns a context whose writes the tracker counts, if they go through a Transport.
func Track(ctx context.Context) (context.Context, *Tracker) {
	tracker := &Tracker{}
	return context.WithValue(ctx, trackerKey{}, tracker), tracker
}

// MayHaveApplied is false if every write was refused, or never left this machine.
func (t *Tracker) MayHaveApplied() bool {
	return t.unanswered.Load() > 0 || t.accepted.Load() > 0
}

// Mark makes an error wrap dnsprovider.ErrUncertain if a write may have landed.
func (t *Tracker) Mark(err error) error {
	switch {
	case err == nil || errors.Is(err, dnsprovider.ErrUncertain):
		return err
	case t.unanswered.Load() > 0:
		return fmt.Errorf("%w: %w", dnsprovider.ErrUncertain, err)
	case t.accepted.Load() > 0:
		return Unfinished(err)
	}
	return err
}

// Unfinished marks the failure of something that came after an accepted write, such as reading it
// back. The error wraps dnsprovider.ErrUncertain and keeps its text, since a reply did come.
func Unfinished(err error) error {
	if err == nil {
		return nil
	}
	return unfinishedError{err}
}

// ErrPartial is for a write that a store acknowledged, and of which it then lacks a part. That its
// inventory is in place proves nothing of the rest.
var ErrPartial = errors.New("the server kept only a part of the update")

// ErrNotUndone is in the error of a wait that has failed, and after which the provider has left its write as it is.
var ErrNotUndone = errors.New("nothing is undone")

type unfinishedError struct{ error }

func (e unfinishedError) Unwrap() []error { return []error{e.error, dnsprovider.ErrUncertain} }

// Transport reports each request but a GET to the Tracker in its context.
type Transport struct {
	// Send sends one request, once.
	Send func(*http.Request) (*http.Response, error)
	// EndsInNetHTTP says that Send has no way out but an http.Transport. So if it fails before that
	// looks for a connection, as it does without credentials, it has sent nothing.
	EndsInNetHTTP bool
}

// RoundTrip implements http.RoundTripper.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	tracker, tracked := ctx.Value(trackerKey{}).(*Tracker)
	if !tracked || request.Method == http.MethodGet {
		return t.Send(request)
	}
	// The count comes before the look at the context. A caller that cancels the context and then
	// asks the tracker either sees this write, or has stopped it.
	tracker.unanswered.Add(1)
	if err := ctx.Err(); err != nil {
		tracker.unanswered.Add(-1)
		if request.Body != nil {
			_ = request.Body.Close() // A RoundTripper must, even if it sends nothing.
		}
		return nil, err
	}

	var connection connectionWatch
	response, err := t.Send(request.WithContext(connection.watch(ctx)))
	switch {
	case err != nil:
		// Any other transport tells nothing of its connections.
		observed := t.EndsInNetHTTP || connection.sought.Load()
		if observed && !connection.found.Load() {
			tracker.unanswered.Add(-1)
		}
	case response.StatusCode < http.StatusMultipleChoices:
		tracker.accepted.Add(1)
		tracker.unanswered.Add(-1)
	case response.StatusCode < http.StatusInternalServerError:
		// A refusal is a verdict. A server's own failure is not, since it may come after the write.
		tracker.unanswered.Add(-1)
	}
	return response, err
}

// connectionWatch sees whether net/http got a connection for a request.
type connectionWatch struct{ sought, found atomic.Bool }

func (c *connectionWatch) watch(ctx context.Context) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { c.sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { c.found.Store(true) },
	})
}
