package fakebucket_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
)

func TestBothFakesNoteWhatAReaderMustNotDo(t *testing.T) {
	for line, isWrong := range map[string]bool{
		"GET /b?list-type=2&delimiter=/&prefix=c/":            false,
		"GET /b/c/config":                                     false,
		"GET /b?list-type=2&delimiter=/&prefix=c/pki/":        true,
		"GET /b?list-type=2&prefix=c/":                        true,
		"GET /b/c/secrets/admin":                              true,
		"PUT /b/c/config":                                     true,
		"GET /storage/v1/b/b/o?delimiter=/&prefix=c/":         false,
		"GET /storage/v1/b/b/o/c%2Fconfig?alt=media":          false,
		"GET /storage/v1/b/b/o?delimiter=/&prefix=c/secrets/": true,
		"GET /storage/v1/b/b/o?prefix=c/":                     true,
		"GET /storage/v1/b/b/o/c%2Fpki%2Fca?alt=media":        true,
		"POST /upload/storage/v1/b/b/o":                       true,
	} {
		method, target, _ := strings.Cut(line, " ")
		request := httptest.NewRequest(method, target, http.NoBody)
		var err error
		if strings.Contains(target, "/storage/") {
			gcp := fakegcp.Start()
			reply, _ := gcp.RoundTrip(request)
			reply.Body.Close()
			err = gcp.Buckets.Check()
			gcp.Close()
		} else {
			aws := fakeaws.Start()
			request.Header.Set("Authorization", "Credential=default/20260101/us-east-1/s3/aws4_request")
			aws.ServeHTTP(httptest.NewRecorder(), request)
			err = aws.Buckets.Check()
			aws.Close()
		}
		if (err != nil) != isWrong {
			t.Errorf("%s: %v", line, err)
		}
	}
}
