package kubeclient_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

const twoContexts = `apiVersion: v1
kind: Config
clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}, {name: b, cluster: {server: "https://127.0.0.1:2"}}]
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}, {name: lost, context: {cluster: gone}}]
`

func TestConfig(t *testing.T) {
	testenv.Setenv(t, testenv.Closed)
	t.Setenv("KUBERNETES_MASTER", "http://127.0.0.1:3")
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"good": twoContexts + "current-context: a\n", "unchosen": twoContexts,
		"choice": "current-context: b\n", "empty": "", "broken": "clusters: [",
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range []struct{ env, file, context, want string }{
		{env: "good", want: "server https://127.0.0.1:1"},
		{env: "good", context: "b", want: "server https://127.0.0.1:2"},
		{env: "broken", file: "good", want: "server https://127.0.0.1:1"},
		{env: strings.Join([]string{"nowhere", "choice", "good"}, string(filepath.ListSeparator)), want: "server https://127.0.0.1:2"},
		{env: "nowhere", want: "no kubeconfig: there is no file nowhere"},
		{env: "nowhere", context: "a", want: "no kubeconfig: there is no file nowhere"},
		{env: "good", file: "nowhere", want: "no kubeconfig: there is no file nowhere"},
		{env: "empty", want: "no kubeconfig: empty defines no context"},
		{env: "unchosen", want: "has no current context; choose one of a, b, lost"},
		{env: "good", context: "c", want: `has no context "c"; it has a, b, lost`},
		{env: "good", context: "lost", want: `gives no server for the cluster "gone"`},
		{env: "broken", want: `reading the kubeconfig: error loading config file "broken"`},
	} {
		t.Setenv("KUBECONFIG", test.env)
		config, err := kubeclient.Config(test.file, test.context)
		got := fmt.Sprint(err)
		if err == nil {
			got = "server " + config.Host
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func pods(t *testing.T, config *rest.Config) kubeclient.Objects[corev1.Pod] {
	t.Helper()
	client, err := kubeclient.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return kubeclient.Core[corev1.Pod](client, "pods", "default")
}

func TestFailuresNameTheCause(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch filepath.Base(r.URL.Path) {
		case "silent":
			<-r.Context().Done()
		case "proxied":
			http.Error(w, "<html>Not Found</html>", http.StatusNotFound)
		case "expired":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"spec": {"containers": 7}}`)
		}
	})
	plain, untrusted := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer untrusted.Close()
	for _, test := range []struct {
		config      rest.Config
		pod, want   string
		unreachable bool
	}{
		{
			rest.Config{Host: "http://user:secret@127.0.0.1:1"}, "a",
			"cannot reach the API server http://user:xxxxx@127.0.0.1:1: dial tcp", true,
		},
		{rest.Config{Host: untrusted.URL}, "a", "check the kubeconfig's server and certificate-authority", true},
		{rest.Config{Host: plain.URL, Timeout: 50 * time.Millisecond}, "silent", "no reply within 50ms", true},
		{rest.Config{Host: plain.URL}, "expired", "does not accept the credentials", false},
		{rest.Config{Host: plain.URL}, "proxied", "answers 404, but not as an API server does", false},
		{rest.Config{Host: plain.URL}, "odd", "get pods in namespace default: the reply from " + plain.URL + " is malformed", false},
	} {
		_, err := pods(t, &test.config).Get(t.Context(), test.pod)
		if !strings.Contains(fmt.Sprint(err), test.want) || kubeclient.Unreachable(err) != test.unreachable || apierrors.IsNotFound(err) {
			t.Errorf("got %v (unreachable: %v), want %s", err, kubeclient.Unreachable(err), test.want)
		}
	}
}

func TestLoginsThatKubectlHas(t *testing.T) {
	const host = "https://127.0.0.1:1"
	oidc := &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{"idp-issuer-url": host, "client-id": "dummy"}}
	if _, err := kubeclient.New(&rest.Config{Host: host, AuthProvider: oidc}); err != nil {
		t.Error(err)
	}
	plugin := &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "no-such-plugin", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}
	_, err := pods(t, &rest.Config{Host: host, ExecProvider: plugin}).Get(t.Context(), "a")
	if !strings.HasSuffix(fmt.Sprint(err), "executable no-such-plugin not found") {
		t.Errorf("got %v", err)
	}
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestContextEndsARequestThatIgnoresIt(t *testing.T) {
	interrupted := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	stuck := transportFunc(func(*http.Request) (*http.Response, error) {
		cancel(interrupted)
		<-t.Context().Done()
		return nil, errors.New("the test is over")
	})
	if _, err := pods(t, &rest.Config{Host: testenv.Closed, Transport: stuck}).Get(ctx, "a"); !errors.Is(err, interrupted) {
		t.Errorf("got %v", err)
	}
}

func TestADeadlineIsNotBlamedOnTheRateLimiter(t *testing.T) {
	limited := pods(t, &rest.Config{Host: testenv.Closed, QPS: 0.001, Burst: 1})
	if _, err := limited.Get(t.Context(), "first"); !kubeclient.Unreachable(err) {
		t.Fatal(err)
	}
	late := errors.New("late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 10*time.Millisecond, late)
	defer cancel()
	if _, err := limited.Get(ctx, "second"); !errors.Is(err, late) {
		t.Errorf("got %v", err)
	}
}
