package statestore_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/pkg/statestore"
)

// oneFault hits the nth request.
func oneFault[Call, Fault any](fault Fault, nth int32) (decide func(Call) Fault, wasHit func() bool) {
	var seen atomic.Int32
	return func(Call) (none Fault) {
		if seen.Add(1) == nth {
			return fault
		}
		return none
	}, func() bool { return seen.Load() >= nth }
}

func TestNoBadReplyMakesAStoreSmaller(t *testing.T) {
	s := newStores(t)
	want := []string{"small/a.example.com/config", "small/a.example.com/instancegroup/nodes", "small/b.example.com/config"}
	for _, key := range want {
		s.put(key, key)
	}
	wholeOrError := func(url string, fault any, nth int32) {
		found, err := statestore.Read(t.Context(), url, statestore.Options{})
		if got := contents(found); err == nil && !slices.Equal(got, want) || err != nil && got != nil {
			t.Errorf("%s with fault %v at request %d: got %q, %v", url, fault, nth, got, err)
		}
	}
	atEachRequest := func(try func(nth int32) (wasHit bool)) {
		nth := int32(1)
		for try(nth) {
			nth++
		}
		if nth <= 7 {
			t.Errorf("only %d requests were hit", nth-1)
		}
	}
	for _, fault := range []fakeaws.Fault{fakeaws.Deny, fakeaws.CutReply, fakeaws.EmptyReply, fakeaws.NoContent, fakeaws.ProxyPage} {
		atEachRequest(func(nth int32) bool {
			decide, wasHit := oneFault[fakeaws.Call](fault, nth)
			s.aws.Intercept(decide)
			wholeOrError("s3://state/small", fault, nth)
			return wasHit()
		})
	}
	for _, fault := range []fakegcp.Fault{
		fakegcp.Deny, fakegcp.CutReply, fakegcp.EmptyReply, fakegcp.NoContent, fakegcp.ProxyPage, fakegcp.ProxyJSON, fakegcp.ProxyNotFound,
	} {
		atEachRequest(func(nth int32) bool {
			decide, wasHit := oneFault[string](fault, nth)
			s.gcp.Intercept(decide)
			wholeOrError("gs://state/small", fault, nth)
			return wasHit()
		})
	}
}

// rewriting is a proxy that changes the replies to some requests, and gives them a length that fits.
func rewriting(t *testing.T, next http.RoundTripper, request, pattern, replacement string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, _ := next.RoundTrip(r) // The fakes are called with no socket.
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		if strings.Contains(r.URL.String(), request) {
			body = regexp.MustCompile(pattern).ReplaceAll(body, []byte(replacement))
		}
		w.WriteHeader(reply.StatusCode)
		_, _ = w.Write(body)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

type handlerTransport struct{ http.Handler }

func (h handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

func TestAWellFormedReplyThatLacksAPartIsAnError(t *testing.T) {
	const badListing, notAsListed = "listing is incomplete", "not the file that was listed"
	for i, c := range []struct{ scheme, request, pattern, replacement, want string }{
		{"s3", "list-type", "<NextContinuationToken>.*</NextContinuationToken>", "", badListing},
		{"s3", "list-type", "<NextContinuationToken>.*</IsTruncated>", "", badListing},
		{"s3", "list-type", "(<NextContinuationToken>)[^<]*", "${1}00", badListing},
		{"s3", "list-type", "<CommonPrefixes><Prefix>prod/b[^<]*</Prefix></CommonPrefixes>", "", badListing},
		{"s3", "list-type", "<Name>state", "<Name>other", badListing},
		{"s3", "b.example.com", "</Name><Prefix>prod/b", "</Name><Prefix>prod/c", badListing},
		{"s3", "b.example.com", "<Contents>.*", "", "incomplete"},
		{"s3", "b.example.com/config", "config$", "", notAsListed},
		{"gs", "prefix", `("nextPageToken":")[^"]*`, "${1}00", badListing},
		{"gs", "prefix=prod%2Fb", "prod/b", "prod/c", badListing},
		{"gs", "prefix=prod%2Fb", "config", "deep/config", badListing},
		{"gs", "alt=media", "config$", "", notAsListed},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			s := newStores(t)
			t.Setenv("AWS_MAX_ATTEMPTS", "2")
			t.Setenv("AWS_REGION", fakeaws.BucketRegion)
			t.Setenv("AWS_ENDPOINT_URL_S3", rewriting(t, handlerTransport{s.aws}, c.request, c.pattern, c.replacement))
			t.Setenv("STORAGE_EMULATOR_HOST", rewriting(t, s.gcp, c.request, c.pattern, c.replacement))
			fails(t, c.scheme+"://state/prod", c.want)
		})
	}
}
