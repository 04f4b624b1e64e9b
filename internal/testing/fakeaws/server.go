// Package fakeaws is a strict stand-in for Route 53, and for the little of ELB, EC2, STS and S3 that
// dnsctl calls. The real SDK talks to it over HTTP. It counts requests, enforces IAM policies and
// injects faults.
//
// An access key stands for an account.
package fakeaws

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/dnsctl/dnsctl/internal/testing/fakebucket"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Fault is what happens to a request in place of its normal course.
type Fault int

// The faults.
const (
	None Fault = iota
	Throttle
	Busy // PriorRequestNotComplete
	Deny
	Crash       // HTTP 500, with no effect
	DropRequest // the connection closes, with no effect
	LoseReply   // the request takes effect, and then the connection closes
	CutReply    // the request takes effect, and the connection closes in the middle of the reply
	EmptyReply  // HTTP 200 with no body, and no effect
	ProxyPage   // HTTP 200 with a page of HTML, and no effect
	Concurrent  // ConcurrentModification
	NoContent   // HTTP 204, and no effect
)

// Call is one request.
type Call struct {
	// Action is the IAM action, such as route53:GetHostedZone.
	Action  string
	Account string
	// Region is the one that the request was signed for.
	Region string
}

// Server is the fake. Its methods are safe for concurrent use.
type Server struct {
	URL     string
	Buckets fakebucket.Buckets
	http    *httptest.Server

	mu        sync.Mutex
	calls     []Call
	intercept func(Call) Fault
	latency   time.Duration
	throttled int
	listed    int
	requests  *rate.Limiter
	changes   *rate.Limiter

	zones       []*Zone
	references  []string
	newServers  []string
	pendingFor  int
	changePolls []int
	balancers   []LoadBalancer
	vpcs        []VPC
	roles       map[string]Role
	identities  map[string]*identity
}

// Start listens on loopback until Close.
func Start() *Server {
	s := &Server{roles: map[string]Role{}, identities: map[string]*identity{}}
	s.http = httptest.NewServer(s)
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// Intercept runs decide before each request. It may use the server, as another writer would.
func (s *Server) Intercept(decide func(Call) Fault) {
	s.locked(func() { s.intercept = decide })
}

// Slow adds latency to each request and enforces Route 53's documented request and change rates.
func (s *Server) Slow(latency time.Duration) {
	s.locked(func() {
		s.throttled = 0
		s.latency, s.requests, s.changes = latency, rate.NewLimiter(10, 50), rate.NewLimiter(100, 1500)
	})
}

// Throttled returns how many requests have been throttled since Slow.
func (s *Server) Throttled() (count int) {
	s.locked(func() { count = s.throttled })
	return count
}

// Listed returns how many zones and sets all the pages of listings have held.
func (s *Server) Listed() (count int) {
	s.locked(func() { count = s.listed })
	return count
}

// TakeCalls returns the requests made since it was last called.
func (s *Server) TakeCalls() (calls []Call) {
	s.locked(func() { calls, s.calls = s.calls, nil })
	return calls
}

func (s *Server) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

// request is a call and what it carries.
type request struct {
	Call
	*http.Request
	body []byte
	// id is the zone or change in the path.
	id string
}

// failure is an error as the services report it.
type failure struct {
	status        int
	code, message string
}

func badRequest(code, format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

type handler func(request) (any, *failure)

var credentialScope = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/aws4_request`)

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	scope := credentialScope.FindStringSubmatch(r.Header.Get("Authorization"))
	if err != nil || scope == nil {
		writeFailure(w, "", &failure{http.StatusForbidden, "MissingAuthenticationToken", "the request is not signed"})
		return
	}
	req, service := request{Call: Call{Account: scope[1], Region: scope[2]}, Request: r, body: body}, scope[3]
	if service == "s3" {
		s.serveS3(w, req)
		return
	}
	route := s.routeQuery
	if service == "route53" {
		route = s.routeRoute53
	}
	operation, handle := route(&req)
	if handle == nil {
		writeFailure(w, service, badRequest("InvalidAction", "the fake does not know %s %s", r.Method, r.URL.Path))
		return
	}
	req.Action = service + ":" + operation

	fault := s.admit(req.Call)
	var reply any
	refusal := refusalFor(fault, req.Call)
	if refusal == nil && !slices.Contains([]Fault{DropRequest, EmptyReply, NoContent, ProxyPage}, fault) {
		s.locked(func() {
			if refusal = s.authorize(req); refusal == nil {
				reply, refusal = handle(req)
			}
		})
	}
	if refusal != nil && refusal.code == "Throttling" {
		s.locked(func() { s.throttled++ })
	}
	switch {
	case fault == DropRequest || fault == LoseReply:
		panic(http.ErrAbortHandler)
	case fault == EmptyReply:
	case fault == NoContent:
		w.WriteHeader(http.StatusNoContent)
	case fault == ProxyPage:
		_, _ = io.WriteString(w, "<html><body>Please sign in</body></html>")
	case fault == CutReply:
		w.Header().Set("Content-Length", "1000")
		_, _ = io.WriteString(w, "<"+operation+"Response>")
	case refusal != nil:
		writeFailure(w, service, refusal)
	default:
		writeXML(w, http.StatusOK, operation+"Response", reply)
	}
}

func (s *Server) admit(call Call) Fault {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	intercept, latency, requests := s.intercept, s.latency, s.requests
	s.mu.Unlock()

	time.Sleep(latency)
	if requests != nil && strings.HasPrefix(call.Action, "route53:") && !requests.Allow() {
		return Throttle
	}
	if intercept == nil {
		return None
	}
	return intercept(call)
}

func refusalFor(fault Fault, call Call) *failure {
	switch fault {
	case Throttle:
		return badRequest("Throttling", "Rate exceeded")
	case Busy:
		return badRequest("PriorRequestNotComplete", "The request was rejected because Route 53 was still processing a prior request.")
	case Concurrent:
		return badRequest("ConcurrentModification", "Another request changed the object at the same time.")
	case Crash:
		return &failure{http.StatusInternalServerError, "InternalFailure", "An internal error occurred."}
	case Deny:
		code := "AccessDenied"
		if strings.HasPrefix(call.Action, "ec2:") {
			code = "UnauthorizedOperation"
		}
		return &failure{http.StatusForbidden, code, "User: " + call.Account + " is not authorized to perform this operation"}
	}
	return nil
}

func writeFailure(w http.ResponseWriter, service string, f *failure) {
	type detail struct{ Code, Message string }
	switch {
	case f.code == "InvalidChangeBatch":
		writeXML(w, f.status, f.code, struct {
			Messages []string `xml:"Messages>Message"`
		}{[]string{f.message}})
	case service == "ec2":
		writeXML(w, f.status, "Response", struct {
			Error detail `xml:"Errors>Error"`
		}{detail{f.code, f.message}})
	default:
		writeXML(w, f.status, "ErrorResponse", struct{ Error detail }{detail{f.code, f.message}})
	}
}

func writeXML(w http.ResponseWriter, status int, root string, content any) {
	w.Header().Set("Content-Type", "text/xml")
	w.WriteHeader(status)
	// A client that has gone away is no concern of the fake's.
	_ = xml.NewEncoder(w).EncodeElement(content, xml.StartElement{Name: xml.Name{Local: root}})
}

// visibleTo reports whether an account sees what owner has. What has no owner, all see.
func visibleTo(owner, account string) bool {
	return owner == "" || owner == account
}

// Count returns how many of the calls have an action that starts with prefix.
func Count(calls []Call, prefix string) int {
	return len(lists.Filter(calls, func(c Call) bool { return strings.HasPrefix(c.Action, prefix) }))
}
