//go:build e2e

package test

import (
	"net/http"
	"path"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestE2EModelOnKubernetes(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	// A controller would write to the workload at times that no seed decides.
	k := &k8sCluster{Kubernetes: harness.StartKubernetes(t, t.TempDir())}
	// The server has fewer users than a soak has histories.
	user := k.NewUser(t)
	runModel(t, "k8s", func(t *testing.T) *modelStore {
		installation := k.installFor(t, user, "Deployment", "", nil)
		return &modelStore{
			direct: func() dnsprovider.Provider { return installation.provider(nil) },
			gated: func(g *gate) dnsprovider.Provider {
				return installation.provider(func(next http.RoundTripper) http.RoundTripper { return gatedTransport{g, next} })
			},
		}
	})
}

// gatedTransport holds each request to the API server at the gate. One call to this provider can
// write three objects, and a cut or another run may come between any two.
type gatedTransport struct {
	gate *gate
	next http.RoundTripper
}

func (g gatedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var reply *http.Response
	var err error
	isWrite := request.Method != http.MethodGet && !request.URL.Query().Has("dryRun")
	verdict := g.gate.wait(request.Method+" "+path.Base(request.URL.Path), isWrite, func() {
		reply, err = g.next.RoundTrip(request) //nolint:bodyclose // It is returned, or closed below.
	})
	if verdict == replied {
		return reply, err
	}
	if reply != nil {
		_ = reply.Body.Close()
	}
	switch verdict {
	case throttled:
		return &http.Response{StatusCode: http.StatusTooManyRequests, Body: http.NoBody}, nil
	case refused:
		return &http.Response{StatusCode: http.StatusTeapot, Body: http.NoBody}, nil
	}
	return nil, errUnreachable
}
