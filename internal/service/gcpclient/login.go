package gcpclient

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"cloud.google.com/go/compute/metadata"
	"golang.org/x/oauth2"
)

const (
	howToLogIn = `log in with "gcloud auth application-default login", or set GOOGLE_APPLICATION_CREDENTIALS to a valid file`
	// loginMemory covers the rest of a run, and lets a program that lives longer try again.
	loginMemory = time.Minute
)

// loginError is Google's refusal of the credentials themselves. Trying again does not help.
type loginError struct {
	detail string
	at     time.Time
}

func (e *loginError) Error() string {
	return "Google refused the credentials (" + e.detail + "); " + howToLogIn
}

// loginGuard remembers a refused login, so that a fleet does not present it once for each zone.
type loginGuard struct {
	next    http.RoundTripper
	refused atomic.Pointer[loginError]
}

func (g *loginGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	if refused := g.refused.Load(); refused != nil && time.Since(refused.at) < loginMemory {
		return nil, unsent(request, refused)
	}
	reply, err := g.next.RoundTrip(request)
	_, hasNoAccount := errors.AsType[metadata.NotDefinedError](err)
	switch {
	case hasNoAccount:
		return nil, g.remember(errors.New("this VM has no service account"))
	case err != nil && isTokenRefused(err):
		return nil, g.remember(err)
	case err == nil && reply.StatusCode == http.StatusUnauthorized:
		return nil, g.remember(peek(reply))
	}
	return reply, err
}

func (g *loginGuard) remember(cause error) error {
	// A token server's reply may have several lines.
	refused := &loginError{detail: strings.Join(strings.Fields(detailOf(cause)), " "), at: time.Now()}
	g.refused.Store(refused)
	return refused
}

// refusedExchange matches the refusal of a federated or impersonated login, which comes only as text.
var refusedExchange = regexp.MustCompile(`status code 40[0-4]\b`)

// isTokenRefused is false for a token server that failed, was busy or could not be reached.
func isTokenRefused(err error) bool {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response != nil {
		return refusal.Response.StatusCode >= http.StatusBadRequest && refusal.Response.StatusCode <= http.StatusNotFound
	}
	return refusedExchange.MatchString(err.Error())
}

// unsent closes the body of a request that is not sent, as a RoundTripper must, and returns why.
func unsent(request *http.Request, why error) error {
	if request.Body != nil {
		_ = request.Body.Close() // Nothing was read from it.
	}
	return why
}
