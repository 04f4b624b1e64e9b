package fakeaws

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/testing/fakebucket"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// BucketRegion is where every bucket is. It is not the SDK's default, so a client has to find it.
const BucketRegion = "eu-north-1"

// objectOf takes the address in path style, which the SDK uses for an endpoint that is an IP address.
func objectOf(req request) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
	return bucket, key
}

func s3Access(req request) access {
	bucket, key := objectOf(req)
	if key == "" {
		return access{action: "s3:ListBucket", resource: "arn:aws:s3:::" + bucket}
	}
	return access{action: "s3:GetObject", resource: "arn:aws:s3:::" + bucket + "/" + key}
}

func (s *Server) serveS3(w http.ResponseWriter, req request) {
	bucket, key := objectOf(req)
	query := req.URL.Query()
	isListing := req.Method == http.MethodGet && key == ""
	s.Buckets.Watch(req.Method, key+query.Get("prefix"), isListing && query.Get("delimiter") != "/")
	req.Action = s3Access(req).action
	if s.Buckets.Has(bucket) {
		w.Header().Set("X-Amz-Bucket-Region", BucketRegion)
	}

	fault := s.admit(req.Call)
	body, refusal := s.answerS3(req, fault)
	switch {
	case fault == DropRequest || fault == LoseReply:
		panic(http.ErrAbortHandler)
	case fault == EmptyReply:
	case fault == NoContent:
		w.WriteHeader(http.StatusNoContent)
	case fault == ProxyPage:
		_, _ = io.WriteString(w, "<html><body>Please sign in</body></html>")
	case refusal != nil:
		writeXML(w, refusal.status, "Error", struct{ Code, Message string }{refusal.code, refusal.message})
	default:
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		if fault == CutReply {
			body = body[:len(body)/2]
		}
		_, _ = w.Write(body)
	}
}

func (s *Server) answerS3(req request, fault Fault) (body []byte, refusal *failure) {
	bucket, key := objectOf(req)
	switch {
	case fault == Throttle:
		return nil, &failure{http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate."}
	case req.Method != http.MethodGet && req.Method != http.MethodHead:
		return nil, &failure{http.StatusMethodNotAllowed, "MethodNotAllowed", "the fake takes no writes"}
	case !s.Buckets.Has(bucket):
		return nil, &failure{http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"}
	case req.Region != BucketRegion:
		return nil, &failure{http.StatusMovedPermanently, "PermanentRedirect", "The bucket must be addressed in its own region."}
	}
	if refusal = refusalFor(fault, req.Call); refusal == nil {
		s.locked(func() { refusal = s.authorize(req) })
	}
	switch {
	case refusal != nil || req.Method == http.MethodHead:
		return nil, refusal
	case key == "":
		return s.listBucket(req, bucket)
	}
	body, exists := s.Buckets.Get(bucket, key)
	if !exists {
		return nil, &failure{http.StatusNotFound, "NoSuchKey", "The specified key does not exist."}
	}
	return body, nil
}

func (s *Server) listBucket(req request, bucket string) ([]byte, *failure) {
	query := req.URL.Query()
	page, err := s.Buckets.List(bucket, query.Get("prefix"), query.Get("continuation-token"))
	if err != nil || query.Get("list-type") != "2" || query.Has("continuation-token") && query.Get("continuation-token") == "" {
		return nil, badRequest("InvalidArgument", "The list type or the continuation token is incorrect")
	}
	type commonPrefix struct{ Prefix string }
	body := bytes.NewBufferString(xml.Header)
	_ = xml.NewEncoder(body).Encode(struct { // The reply is plain data.
		XMLName               xml.Name `xml:"http://s3.amazonaws.com/doc/2006-03-01/ ListBucketResult"`
		Name, Prefix          string
		NextContinuationToken string `xml:",omitempty"`
		KeyCount              int
		IsTruncated           bool
		Contents              []fakebucket.Object
		CommonPrefixes        []commonPrefix
	}{
		Name: bucket, Prefix: query.Get("prefix"), NextContinuationToken: page.Next, IsTruncated: page.Next != "",
		KeyCount: len(page.Objects) + len(page.Prefixes), Contents: page.Objects,
		CommonPrefixes: lists.Map(page.Prefixes, func(prefix string) commonPrefix { return commonPrefix{prefix} }),
	})
	return body.Bytes(), nil
}
