package validate_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

const manifest = `
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.dev.example.com}
spec:
  zone: {name: dev.example.com, create: true, nameServers: {ns1.dev.example.com: [127.0.0.1]}}
  api: {target: 192.0.2.10, internalName: none}`

const parentZone = `$ORIGIN example.com.
@ 300 IN SOA ns.example.net. admin.example.com. 1 7200 900 86400 60
@ 300 IN NS ns.example.net.
`

// signallingStore is a directory of zone files that has a signal to wait for, as a cloud has.
type signallingStore struct {
	*zonefile.Provider
	signal func(context.Context) error
}

func (s *signallingStore) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	_, err := s.Provider.Apply(ctx, zone, changes)
	return dnsprovider.Receipt{ID: "write"}, err
}

func (s *signallingStore) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	_, err := s.Provider.DeleteZone(ctx, zone)
	return dnsprovider.Receipt{ID: "deletion"}, err
}

func (s *signallingStore) Wait(ctx context.Context, _ dnsprovider.Zone, _ dnsprovider.Receipt) error {
	return s.signal(ctx)
}

// fixture is a cluster, and one server on loopback that is its zone's, the root and the resolver.
type fixture struct {
	cluster plan.Cluster
	store   *signallingStore
	opts    validate.Options
	// The server has the API's address once loaded is set. As the root, it never delegates.
	loaded  atomic.Bool
	queries atomic.Int64
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(manifest))
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{store: &signallingStore{openDir(t, t.TempDir()), func(context.Context) error { return nil }}}
	f.cluster = plan.Cluster{Spec: specs[0], Provider: f.store}

	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, Handler: f, NotifyStartedFunc: func() { close(started) }}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() })

	address := netip.MustParseAddrPort(conn.LocalAddr().String())
	f.opts = validate.Options{Roots: map[string][]netip.Addr{"root.test": {address.Addr()}}, Port: address.Port(), Resolver: address}
	f.opts.NameServers = []netip.AddrPort{address}
	return f
}

func openDir(t *testing.T, dir string) *zonefile.Provider {
	t.Helper()
	provider, err := zonefile.New(zonefile.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func (f *fixture) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	f.queries.Add(1)
	reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
	reply.Authoritative = true
	question := query.Question[0]
	if question.Name == "dev.example.com." && question.Qtype == dns.TypeSOA {
		header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeSOA, Class: dns.ClassINET, Ttl: 60}
		reply.Rcode = dns.RcodeSuccess
		reply.Answer = []dns.RR{&dns.SOA{Hdr: header, Ns: "ns1.dev.example.com.", Mbox: "admin.example.com."}}
	}
	if f.loaded.Load() && question.Name == "api.c1.dev.example.com." && question.Qtype == dns.TypeA {
		header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 60}
		reply.Rcode = dns.RcodeSuccess
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.IPv4(192, 0, 2, 10)}}
	}
	_ = w.WriteMsg(reply)
}

func (f *fixture) apply(t *testing.T, opts plan.Options) []*plan.Plan {
	t.Helper()
	plans := plan.Make(t.Context(), []plan.Cluster{f.cluster}, opts)
	plan.Apply(t.Context(), plans)
	if plan.OutcomeOf(plans) != plan.Done {
		t.Fatalf("apply: %v, conflicts %v, pending %v", plans[0].Err, plans[0].Conflicts, plans[0].Pending)
	}
	return plans
}

func TestAwaitEndsWhenTheServerCatchesUp(t *testing.T) {
	f := newFixture(t)
	const behind = "waiting: api.c1.dev.example.com A: propagating"
	var messages []string
	f.opts.Progress = func(message string) {
		messages = append(messages, message)
		f.loaded.Store(message == behind)
	}
	got := validate.Await(t.Context(), f.apply(t, plan.Options{}), f.opts, time.Minute)
	if got.Outcome() != plan.Done || len(got.Overviews) != 1 {
		t.Errorf("got %v: %+v", got.Outcome(), got)
	}
	if !slices.Equal(messages, []string{"waiting for the provider", "", behind, ""}) {
		t.Errorf("the progress was %q", messages)
	}
}

func TestAwaitOutcomes(t *testing.T) {
	served := func(context.Context) error { return nil }
	denied := func(context.Context) error { return &dnsprovider.DeniedError{Action: "route53:GetChange"} }
	broken := func(context.Context) error { return errors.New("internal error") }
	slow := func(ctx context.Context) error {
		<-ctx.Done()
		return context.Cause(ctx)
	}
	tests := []struct {
		name            string
		signal          func(context.Context) error
		loaded          bool
		want            plan.Outcome
		warned, askedNS bool
	}{
		{name: "served", signal: served, loaded: true, want: plan.Done, askedNS: true},
		{name: "the server stays behind", signal: served, want: plan.Unmet, askedNS: true},
		{name: "denied and served", signal: denied, loaded: true, want: plan.Done, warned: true, askedNS: true},
		{name: "denied and behind", signal: denied, want: plan.Unmet, warned: true, askedNS: true},
		{name: "a slow provider", signal: slow, loaded: true, want: plan.Unmet},
		{name: "a broken provider", signal: broken, loaded: true, want: plan.Failed},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.store.signal = test.signal
			f.loaded.Store(test.loaded)
			got := validate.Await(t.Context(), f.apply(t, plan.Options{}), f.opts, 20*time.Millisecond)
			warned := len(got.Signals) == 1 && strings.Contains(got.Signals[0].Warning, "route53:GetChange")
			askedNS := f.queries.Load() > 0
			if got.Outcome() != test.want || warned != test.warned || askedNS != test.askedNS {
				t.Errorf("got %v, warned %t, asked the name server %t: %+v", got.Outcome(), warned, askedNS, got)
			}
		})
	}
}

func TestAwaitReportsADelegationThatIsNotServed(t *testing.T) {
	f := newFixture(t)
	f.loaded.Store(true)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "db.example.com"), []byte(parentZone), 0o600); err != nil {
		t.Fatal(err)
	}
	f.cluster.Parent = openDir(t, dir)
	got := validate.Await(t.Context(), f.apply(t, plan.Options{}), f.opts, 0)
	if got.Outcome() != plan.Unmet || validate.OutcomeOfOverviews(got.Overviews) != plan.Done || len(got.Delegations) != 1 {
		t.Fatalf("got %v: %+v", got.Outcome(), got)
	}
	checks := got.Delegations[0].Checks
	if len(checks) != 1 || checks[0].ID != validate.CheckDelegation || checks[0].Status != validate.Fail {
		t.Errorf("the checks are %+v", checks)
	}
}

func TestAwaitAsksOnlyTheProviderAboutADeletedZone(t *testing.T) {
	f := newFixture(t)
	f.apply(t, plan.Options{})
	signalled := false
	f.store.signal = func(context.Context) error {
		signalled = true
		return nil
	}
	got := validate.Await(t.Context(), f.apply(t, plan.Options{Goal: plan.Remove, DeleteZone: true}), f.opts, 0)
	if got.Outcome() != plan.Done || !signalled || f.queries.Load() > 0 {
		t.Errorf("got %v, signalled %t, after %d queries: %+v", got.Outcome(), signalled, f.queries.Load(), got)
	}
}

func TestAwaitCountsAPlanThatFailed(t *testing.T) {
	f := newFixture(t)
	f.cluster.Spec.Zone.Create = false
	plans := plan.Make(t.Context(), []plan.Cluster{f.cluster}, plan.Options{})
	got := validate.Await(t.Context(), plans, f.opts, time.Minute)
	if got.Outcome() != plan.Failed || len(got.Overviews) > 0 {
		t.Errorf("got %v: %+v", got.Outcome(), got)
	}
}

func TestAnInterruptedWaitHasFailed(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.opts.Progress = func(message string) {
		if strings.HasSuffix(message, "propagating") {
			cancel()
		}
	}
	got := validate.Await(ctx, f.apply(t, plan.Options{}), f.opts, time.Minute)
	if got.Outcome() != plan.Failed || !errors.Is(got.Err, context.Canceled) {
		t.Errorf("got %v: %+v", got.Outcome(), got)
	}
}

func TestAwaitLiveAndAwaitChecksLookAgain(t *testing.T) {
	f := newFixture(t)
	f.cluster.Spec.Zone.Private = true
	clusters := []plan.Cluster{f.cluster}
	if validate.OutcomeOfReports(validate.AwaitChecks(t.Context(), clusters, f.opts, 0)) != plan.Unmet {
		t.Error("a cluster with no zone passes")
	}
	f.opts.Progress = func(string) { f.apply(t, plan.Options{}) }
	reports := validate.AwaitChecks(t.Context(), clusters, f.opts, time.Minute)
	if validate.OutcomeOfReports(reports) != plan.Done {
		t.Errorf("once the zone exists, got %+v", reports)
	}

	if validate.OutcomeOfOverviews(validate.AwaitLive(t.Context(), clusters, f.opts, 0)) != plan.Unmet {
		t.Error("a name that is not served is live")
	}
	f.opts.Progress = func(string) { f.loaded.Store(true) }
	views := validate.AwaitLive(t.Context(), clusters, f.opts, time.Minute)
	if validate.OutcomeOfOverviews(views) != plan.Done {
		t.Errorf("once the name is served, got %+v", views)
	}
}
