// Package fakegcp is a strict stand-in for Cloud DNS, and for the few calls to Compute Engine and Cloud Storage that
// dnsctl makes. The real client talks to it over HTTP. It counts requests, enforces
// permissions and injects faults.
package fakegcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/testing/fakebucket"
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
	URL     string
	Buckets fakebucket.Buckets
	http    *httptest.Server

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
	quota      quota
	noSuffix   bool
	// grants is nil while everything is allowed.
	grants map[grant]bool
}

// Start listens on loopback until Close.
func Start() *Server {
	s := &Server{pageSize: 1000, lastID: 1 << 62, rules: map[string][]ForwardingRule{}}
	mux := http.NewServeMux()
	for _, route := range slices.Concat(s.Routes(), s.computeRoutes(), s.storageRoutes()) {
		mux.HandleFunc(route.Method+" /"+route.Path, func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, route) })
	}
	s.http = httptest.NewServer(s.watchStorage(mux))
	s.URL = s.http.URL
	return s
}

// RoundTrip serves a request without a socket, for a test whose clock is not the real one. It cannot
// break a connection.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	s.http.Config.Handler.ServeHTTP(recorder, r.Clone(r.Context()))
	return recorder.Result(), nil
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
		{"dns.managedZoneOperations.get", "GET", zone + "/operations/{operation}", nil, s.inZone((*Zone).getOperation)},
		{"dns.resourceRecordSets.list", "GET", zone + "/rrsets", listParameters, s.inZone((*Zone).list)},
		{"dns.changes.create", "POST", zone + "/changes", nil, s.inZone((*Zone).change)},
		{"dns.changes.get", "GET", zone + "/changes/{changeId}", nil, s.inZone((*Zone).getChange)},
	}
}

// Intercept runs decide before each request. It may use the server, as another writer would.
func (s *Server) Intercept(decide func(id string) Fault) { s.locked(func() { s.intercept = decide }) }

// SetPageSize sets the server's choice of page size.
func (s *Server) SetPageSize(size int) { s.locked(func() { s.pageSize = size }) }

// RefuseSuffixFilter makes a listing by has_suffix fail as a bad request.
func (s *Server) RefuseSuffixFilter() { s.locked(func() { s.noSuffix = true }) }

// StayPending makes each later change or patch answer pending to this many polls.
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

// json puts a reason in capitals where Google's front end has it, and another where the API itself does.
func (f *failure) json() []byte {
	reason := fmt.Sprintf(`"errors": [{"reason": %q, "message": %q}]`, f.reason, f.message)
	if f.reason == strings.ToUpper(f.reason) {
		reason = fmt.Sprintf(`"details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": %q}]`, f.reason)
	}
	return fmt.Appendf(nil, `{"error": {"code": %d, "message": %q, %s}}`, f.status, f.message, reason)
}

func invalid(format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, "invalid", fmt.Sprintf(format, args...)}
}

func notFound(what string) *failure {
	return &failure{http.StatusNotFound, "notFound", "The resource '" + what + "' does not exist."}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, route Route) {
	fault := s.admit(route.ID)
	if forgery, isForged := forgeries[fault]; isForged {
		w.WriteHeader(forgery.status)
		_, _ = io.WriteString(w, forgery.body)
		return
	}
	refusal := cmp.Or(checkRequest(r, route), refusals[fault])
	status, body := http.StatusOK, []byte(nil)
	if refusal == nil && fault != DropRequest {
		// The reply is encoded under the lock too, since it points into the store.
		s.locked(func() {
			var reply any
			if refusal = s.authorize(r, route.permission()); refusal == nil {
				reply, refusal = route.handle(r)
			}
			body, _ = json.Marshal(reply) // The replies are plain data.
			if content, isMedia := reply.(media); isMedia {
				body = content
			}
		})
	}
	if fault == DropRequest || fault == LoseReply {
		panic(http.ErrAbortHandler)
	}
	if refusal != nil {
		status, body = refusal.status, refusal.json()
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if fault == CutReply {
		body = body[:len(body)/2]
	}
	_, _ = w.Write(body) // A client that has gone away is no concern of the fake's.
}

// admit counts a request, and says what is to happen to it.
func (s *Server) admit(id string) Fault {
	var intercept func(string) Fault
	isInQuota := false
	s.locked(func() { s.calls, intercept, isInQuota = append(s.calls, id), s.intercept, s.quota.take() })
	switch {
	case !isInQuota:
		return Throttle
	case intercept != nil:
		return intercept(id)
	}
	return None
}

func checkRequest(r *http.Request, route Route) *failure {
	for name := range r.URL.Query() {
		if name != "alt" && name != "prettyPrint" && !slices.Contains(route.Parameters, name) {
			return invalid("Unknown parameter %s", name)
		}
	}
	if r.Header.Get("Authorization") != "" {
		return invalid("Credentials were sent over plain HTTP")
	}
	return nil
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
