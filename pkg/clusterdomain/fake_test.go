package clusterdomain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// routes are a fake API server's handlers by pattern. Any other path is a missing object.
type routes map[string]http.HandlerFunc

func (r routes) cluster(t *testing.T, dnsNamespace string) *Cluster {
	t.Helper()
	mux := http.NewServeMux()
	mux.Handle("/", fails(apierrors.NewNotFound(schema.GroupResource{}, "it")))
	for pattern, handler := range r {
		mux.Handle(pattern, handler)
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	cluster, err := New(&rest.Config{Host: server.URL, QPS: -1}, dnsNamespace)
	if err != nil {
		t.Fatal(err)
	}
	cluster.dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("connection refused") }
	return cluster
}

func reply(w http.ResponseWriter, code int, object any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object) // The client may have left.
}

// serves answers with an object that is written as YAML.
func serves(object string) http.HandlerFunc {
	encoded, err := yaml.YAMLToJSON([]byte(object))
	if err != nil {
		panic(err)
	}
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, json.RawMessage(encoded)) }
}

func fails(err *apierrors.StatusError) http.HandlerFunc {
	status := err.ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, int(status.Code), status) }
}

func denied() http.HandlerFunc {
	return fails(apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("no")))
}

// expect asks one source, and requires "outcome domain: detail (warning)" to hold want.
func expect(ctx context.Context, t *testing.T, source Source, want string) {
	t.Helper()
	result, _ := First(ctx, source)
	attempt := result.Attempts[0]
	got := fmt.Sprintf("%s: %s (%s)", strings.TrimSpace(string(attempt.Outcome)+" "+attempt.Domain), attempt.Detail, attempt.Warning)
	outcome, detail, _ := strings.Cut(want, ": ")
	if !strings.HasPrefix(got, outcome+":") || !strings.Contains(got, detail) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
