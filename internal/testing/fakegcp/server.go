// Package fakegcp is a strict stand-in for Cloud DNS, and for the two Compute Engine calls that
// dnsctl makes. The real client talks to it over HTTP. It counts requests and injects faults.
package fakegcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
)

// Fault is what happens to a request in place of its normal course.
type Fault int

// The faults.
const (
	None Fault = iota
	Throttle
	Deny
	Crash       // HTTP 503, with no effect
	DropRequest // the connection closes, with no effect
	LoseReply   // the request takes effect, and then the connection closes
)

// Route is one method of the API.
type Route struct {
	// ID is the method's id in Google's description, and for most the permission that it needs.
	ID, Method, Path string
	Parameters       []string
	handle           func(*http.Request) (any, *failure)
}

// Server is the fake. Its methods are safe for concurrent use.
type Server struct {
	URL  string
	http *httptest.Server

	mu         sync.Mutex
	calls      []string
	intercept  func(id string) Fault
	pageSize   int
	pendingFor int
	zones      []*Zone
	lastID     uint64
	newServers []string
	rules      map[string][]ForwardingRule
	networks   []string
}

// Start listens on loopback until Close.
func Start() *Server {
	s := &Server{pageSize: 1000, lastID: 1 << 62, rules: map[string][]ForwardingRule{}}
	mux := http.NewServeMux()
	for _, route := range slices.Concat(s.Routes(), s.computeRoutes()) {
		mux.HandleFunc(route.Method+" /"+route.Path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, route) })
	}
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	return s
}

// Close stops the server.
func (s *Server) Close() { s.http.Close() }

// Routes returns the methods of Cloud DNS that the fake has.
func (s *Server) Routes() []Route {
	const zones = "dns/v1/projects/{project}/managedZones"
	const zone = zones + "/{managedZone}"
	listParameters := []string{"name", "type", "filter", "maxResults", "pageToken"}
	return []Route{
		{"dns.managedZones.list", "GET", zones, []string{"dnsName", "maxResults", "pageToken"}, s.listZones},
		{"dns.managedZones.create", "POST", zones, nil, s.createZone},
		{"dns.managedZones.get", "GET", zone, nil, s.inZone((*Zone).get)},
		{"dns.managedZones.patch", "PATCH", zone, nil, s.inZone((*Zone).patch)},
		{"dns.managedZones.delete", "DELETE", zone, nil, s.inZone((*Zone).remove)},
		{"dns.resourceRecordSets.list", "GET", zone + "/rrsets", listParameters, s.inZone((*Zone).list)},
		{"dns.changes.create", "POST", zone + "/changes", nil, s.inZone((*Zone).change)},
		{"dns.changes.get", "GET", zone + "/changes/{changeId}", nil, s.inZone((*Zone).getChange)},
	}
}

// Intercept runs decide before each request. It may use the server, as another writer would.
func (s *Server) Intercept(decide func(id string) Fault) { s.locked(func() { s.intercept = decide }) }

// SetPageSize sets the server's choice of page size.
func (s *Server) SetPageSize(size int) { s.locked(func() { s.pageSize = size }) }

// StayPending makes each later change answer pending to this many polls.
func (s *Server) StayPending(polls int) { s.locked(func() { s.pendingFor = polls }) }

// AssignNameServers sets the servers of the zones that are created from now on.
func (s *Server) AssignNameServers(names ...string) { s.locked(func() { s.newServers = names }) }

// TakeCalls returns the ids of the requests made since it was last called.
func (s *Server) TakeCalls() (calls []string) {
	s.locked(func() { calls, s.calls = s.calls, nil })
	return calls
}

func (s *Server) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

type failure struct {
	status          int
	reason, message string
}

func invalid(format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}
}

func notFound(what string) *failure {
	return &failure{http.StatusNotFound, "notFound", "The resource '" + what + "' does not exist."}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, route Route) {
	var intercept func(string) Fault
	s.locked(func() { s.calls, intercept = append(s.calls, route.ID), s.intercept })
	fault := None
	if intercept != nil {
		fault = intercept(route.ID)
	}
	refusal := map[Fault]*failure{
		Throttle: {http.StatusTooManyRequests, "rateLimitExceeded", "Rate limit exceeded."},
		Deny:     {http.StatusForbidden, "forbidden", "Forbidden"},
		Crash:    {http.StatusServiceUnavailable, "backendError", "The service is unavailable."},
	}[fault]
	for name := range r.URL.Query() {
		if name != "alt" && name != "prettyPrint" && !slices.Contains(route.Parameters, name) {
			refusal = invalid("Unknown parameter %s", name)
		}
	}
	if r.Header.Get("Authorization") != "" {
		refusal = invalid("Credentials were sent over plain HTTP")
	}

	status, body := http.StatusOK, []byte(nil)
	if refusal == nil && fault != DropRequest {
		// The reply is encoded under the lock too, since it points into the store.
		s.locked(func() {
			var reply any
			reply, refusal = route.handle(r)
			body, _ = json.Marshal(reply) // The replies are plain data.
		})
	}
	if fault == DropRequest || fault == LoseReply {
		panic(http.ErrAbortHandler)
	}
	if refusal != nil {
		status = refusal.status
		body = fmt.Appendf(nil, `{"error": {"code": %d, "message": %q, "errors": [{"reason": %q, "message": %[2]q}]}}`,
			refusal.status, refusal.message, refusal.reason)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A client that has gone away is no concern of the fake's.
}

func decode(r *http.Request, into any) *failure {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return invalid("Invalid JSON payload: %v", err)
	}
	return nil
}

func paged[T any](s *Server, r *http.Request, items []T) (page []T, next string) {
	size := s.pageSize
	if most, err := strconv.Atoi(r.FormValue("maxResults")); err == nil {
		size = min(size, most)
	}
	start, _ := strconv.Atoi(r.FormValue("pageToken"))
	if start+size < len(items) {
		next = strconv.Itoa(start + size)
	}
	return items[min(start, len(items)):min(start+size, len(items))], next
}
