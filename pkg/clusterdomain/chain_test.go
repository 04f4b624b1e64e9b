package clusterdomain

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestChainOfACallersSources(t *testing.T) {
	says := func(name, domain string, err error) Source {
		return Source{Name: name, Find: func(context.Context) (Answer, error) { return Answer{Domain: domain}, err }}
	}
	a, alike := says("a", "A.example.", nil), says("alike", "a.example", nil)
	other, silent := says("other", "b.example", nil), says("silent", "", nil)
	refused := says("refused", "", fmt.Errorf("wrapped: %w", apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))))
	broken := says("broken", "half.example", errors.New("403 forbidden"))
	for _, test := range []struct {
		ask     func(context.Context, ...Source) (Result, error)
		sources []Source
		want    string
		err     error
	}{
		{First, []Source{silent, refused, broken, a, other}, "a.example from a: absent refused error found", nil},
		{First, []Source{other, a}, "b.example from other: found", nil},
		{First, []Source{silent, broken}, " from : absent error", ErrNotFound},
		{All, []Source{a, refused, alike}, "a.example from a: found refused found", nil},
		{All, []Source{a, other, alike}, "a.example from a: found found found", ErrDisagree},
		{All, nil, " from :", ErrNotFound},
	} {
		result, err := test.ask(t.Context(), test.sources...)
		got := result.Domain + " from " + result.Source + ":"
		for _, attempt := range result.Attempts {
			got += " " + string(attempt.Outcome)
		}
		if got != test.want || !errors.Is(err, test.err) {
			t.Errorf("got %q, %v; want %q, %v", got, err, test.want, test.err)
		}
	}
}

func TestAnUnreachableServerIsTriedByOneSourceOnly(t *testing.T) {
	var later atomic.Int32
	cluster := routes{
		createPod:       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"/api/v1/nodes": func(http.ResponseWriter, *http.Request) { later.Add(1) },
	}.cluster(t, "")
	result, err := First(t.Context(), cluster.Probe(ProbeOptions{}), cluster.Kubelet(), ResolvConf(tempFile(t, "search svc.k k")))
	if err != nil || result.Domain != "k" || later.Load() > 0 ||
		!strings.Contains(result.Attempts[1].Detail, "cannot reach the API server") {
		t.Errorf("got %+v, %v, after %d more requests", result, err, later.Load())
	}
}

func TestLibrariesImportNoCloudSDKAndNoClientset(t *testing.T) {
	for library, unwanted := range map[string]string{".": "k8s.io/client-go/kubernetes", "../kubelet": "k8s.io/"} {
		imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", library).Output()
		if err != nil || !strings.Contains(string(imports), "dnsctl/internal/dns/dnsname") {
			t.Fatalf("go list: %v\n%s", err, imports)
		}
		pattern := `(?m)^(github.com/aws/|google.golang.org/api|cloud.google.com/|go.etcd.io/|` + unwanted + `).*`
		if found := regexp.MustCompile(pattern).FindAllString(string(imports), -1); found != nil {
			t.Errorf("%s imports %q", library, found)
		}
	}
}
