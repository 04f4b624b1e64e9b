package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

var zone = dnsprovider.Zone{ID: "example.com", Name: "example.com"}

func set(name, recordType string, values ...string) *dnsprovider.RecordSet {
	return &dnsprovider.RecordSet{Name: name + ".example.com", Type: recordType, TTL: 60, Values: values}
}

func apply(t *testing.T, p *Provider, changes ...dnsprovider.Change) error {
	_, err := p.Apply(t.Context(), zone, changes)
	return err
}

// typesAtAPI transfers the zone, and so sees what Get may not.
func typesAtAPI(t *testing.T, p *Provider) string {
	sets := must(p.Below(t.Context(), zone, "api.example.com", 1<<30))
	return strings.Join(lists.SortedSet(lists.Map(sets, func(set dnsprovider.RecordSet) string { return set.Type })), " ")
}

func isWrite(request *dns.Msg) bool { return request.Opcode == dns.OpcodeUpdate && len(request.Ns) > 0 }

func TestConformance(t *testing.T) {
	for name, givesOneType := range map[string]bool{"all types": false, "one type": true} {
		t.Run(name, func(t *testing.T) {
			providertest.Run(t, func(t *testing.T) providertest.Store {
				return providertest.Store{Provider: (&fake{givesOneType: givesOneType}).start(t), Zone: zone}
			})
		})
	}
}

func TestReadsCostAboutAQueryAName(t *testing.T) {
	var names, lines []string
	for i := range 300 {
		names, lines = append(names, fmt.Sprintf("h%d.c1.example.com", i)), append(lines, fmt.Sprintf("h%d.c1 A 192.0.2.1", i))
	}
	for _, c := range []struct {
		what   string
		lines  []string
		sets   int
		counts string
	}{
		{"free names", nil, 0, "303 queries, 0 tests, 0 writes"},
		{"names in use", lines, 300, "305 queries, 0 tests, 0 writes"},
		{"names in use beside a wildcard", append(slices.Clone(lines), "*.c1 A 192.0.2.9"), 300, "305 queries, 0 tests, 0 writes"},
		{"names that a wildcard answers for", []string{"* A 192.0.2.1"}, 0, "305 queries, 1 tests, 0 writes"},
		{"one that equals the wildcard", []string{"*.c1 A 192.0.2.1", lines[0]}, 1, "305 queries, 19 tests, 0 writes"},
		{"free names below a cut", []string{"c1 NS ns1.example.net."}, 0, "303 queries, 1 tests, 0 writes"},
	} {
		server := &fake{}
		sets, err := server.start(t, c.lines...).Get(t.Context(), zone, names)
		if err != nil || len(sets) != c.sets || server.counts() != c.counts {
			t.Errorf("%s: %d sets, %v, by %s; want %d by %s", c.what, len(sets), err, server.counts(), c.sets, c.counts)
		}
	}
}

func TestAReviewAsksOnlyAboutWhatTheLastReadLeftOpen(t *testing.T) {
	server := &fake{}
	p, api := server.start(t), *set("api.c1", "A")
	review := func(when string, want int) {
		t.Helper()
		server.mu.Lock()
		server.queries = 0
		server.mu.Unlock()
		must(p.ReviewServing(t.Context(), dnsprovider.ServingQuery{Zone: zone, Sets: []dnsprovider.RecordSet{api}}))
		if got := server.counts(); !strings.HasPrefix(got, fmt.Sprint(want, " queries")) {
			t.Errorf("%s: %s; want %d queries", when, got, want)
		}
	}
	review("before a read", 2)
	must(p.Get(t.Context(), zone, []string{api.Name}))
	review("after it", 0)
	if err := apply(t, p, dnsprovider.Change{New: set("c1", "NS", "ns1.example.net")}); err != nil {
		t.Fatal(err)
	}
	must(p.Get(t.Context(), zone, []string{api.Name}))
	review("once it is hidden", 2)
}

func TestAReadShowsOneVersionOfTheZone(t *testing.T) {
	for _, c := range []struct {
		what string
		// adds is what another writer adds after the server's nth answer for a.
		adds        func(nth int) []string
		sets, reads int
	}{
		{"a quiet zone", func(int) []string { return nil }, 0, 1},
		{"an update between two queries", func(nth int) []string { return map[int][]string{1: {"a TXT x", "b TXT x"}}[nth] }, 2, 2},
		{"other names keep changing", func(nth int) []string { return []string{fmt.Sprint("other TXT ", nth)} }, 0, 2},
		{"these keep changing", func(nth int) []string { return []string{fmt.Sprint("b TXT ", nth)} }, 1, maxReads},
	} {
		server, reads := &fake{}, 0
		server.deliver = func(request, _ *dns.Msg) bool {
			if request.Question[0].Name == "a."+apex {
				reads++
				if lines := c.adds(reads); lines != nil {
					server.add(lines...)
				}
			}
			return true
		}
		sets, err := server.start(t).Get(t.Context(), zone, []string{"a.example.com", "b.example.com"})
		server.mu.Lock()
		if err != nil || len(sets) != c.sets || reads != c.reads {
			t.Errorf("%s: %v, %v, by %d reads; want %d sets by %d", c.what, sets, err, reads, c.sets, c.reads)
		}
		server.mu.Unlock()
	}
}

func TestASetOfAnUnknownTypeCanBeReadDeletedAndPutBack(t *testing.T) {
	p, unknown := (&fake{}).start(t, `api TYPE40000 \# 2 00ff`), set("api", "TYPE40000", `\# 2 00ff`)
	if sets := must(p.Get(t.Context(), zone, []string{unknown.Name})); len(sets) != 1 || !sets[0].Equal(unknown) {
		t.Errorf("got %v", sets)
	}
	for _, step := range []struct {
		change dnsprovider.Change
		left   string
	}{{dnsprovider.Change{Old: unknown}, ""}, {dnsprovider.Change{New: unknown}, "TYPE40000"}} {
		if err := apply(t, p, step.change); err != nil || typesAtAPI(t, p) != step.left {
			t.Errorf("%v, and it leaves %q; want %q", err, typesAtAPI(t, p), step.left)
		}
	}
}

func TestCallsShareTheirConnections(t *testing.T) {
	server := &fake{}
	p := server.start(t)
	parallel.Each(make([]int, 100), 32, func(int) { must(p.Zones(t.Context(), dnsprovider.ZoneQuery{Name: "1.example.com"})) })
	server.mu.Lock()
	defer server.mu.Unlock()
	// On a machine that stalls, a few may have been idle for too long.
	if count := len(lists.SortedSet(server.clients)); count > 5*maxConnections {
		t.Errorf("100 calls made %d connections", count)
	}
}

func TestAReadGoesOnAfterTheServerHangsUp(t *testing.T) {
	p := (&fake{queriesPerConnection: 3, givesOneType: true}).start(t, "api A 192.0.2.1", "api TXT x")
	if err := apply(t, p, dnsprovider.Change{Old: set("api", "TXT", "x")}); err != nil || typesAtAPI(t, p) != "A" {
		t.Errorf("%v, and it leaves %s", err, typesAtAPI(t, p))
	}
}

func TestABadReplyIsNeverAnEmptyZone(t *testing.T) {
	for want, spoil := range map[string]func(reply *dns.Msg) bool{
		"closed the connection": func(*dns.Msg) bool { return false },
		"is not signed":         func(reply *dns.Msg) bool { reply.Extra = nil; return true },
		"differ by more than":   func(reply *dns.Msg) bool { reply.IsTsig().TimeSigned -= 3600; return true },
		"SERVFAIL":              func(reply *dns.Msg) bool { reply.Rcode, reply.Answer = dns.RcodeServerFailure, nil; return true },
		"not a whole reply":     func(reply *dns.Msg) bool { reply.Truncated = true; return true },
	} {
		p := (&fake{deliver: func(_, reply *dns.Msg) bool { return spoil(reply) }}).start(t)
		_, zonesErr := p.Zones(t.Context(), dnsprovider.ZoneQuery{Name: zone.Name})
		_, getErr := p.Get(t.Context(), zone, []string{"api.example.com"})
		_, belowErr := p.Below(t.Context(), zone, "api.example.com", 1)
		for _, err := range []error{zonesErr, getErr, belowErr} {
			if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestATransferWithoutItsEndFails(t *testing.T) {
	cutShort := func(_, reply *dns.Msg) bool {
		reply.Answer = reply.Answer[:len(reply.Answer)-1]
		return true
	}
	p := (&fake{deliver: cutShort, queriesPerConnection: 1}).start(t, "api A 192.0.2.1")
	if sets, err := p.Below(t.Context(), zone, zone.Name, 1<<30); err == nil {
		t.Errorf("got %v", sets)
	}
}

func TestAZoneThatTheServerLacksIsNotEmpty(t *testing.T) {
	p := (&fake{}).start(t, "api.dev A 192.0.2.1")
	for _, name := range []string{"dev.example.com", "example.net"} {
		zones, err := p.Zones(t.Context(), dnsprovider.ZoneQuery{Name: name})
		_, getErr := p.Get(t.Context(), dnsprovider.Zone{ID: name, Name: name}, []string{"api." + name})
		if len(zones) > 0 || err != nil || !strings.Contains(fmt.Sprint(getErr), "is not authoritative") {
			t.Errorf("%s: Zones gives %v, %v, and Get %v", name, zones, err, getErr)
		}
	}
}

func TestAWriteWithoutAVerdictIsUncertainAndSentOnce(t *testing.T) {
	for what, spoil := range map[string]func(reply *dns.Msg, cancel func()) bool{
		"lost":        func(*dns.Msg, func()) bool { return false },
		"interrupted": func(_ *dns.Msg, cancel func()) bool { cancel(); return false },
		"unsigned":    func(reply *dns.Msg, _ func()) bool { reply.Extra = nil; return true },
		"SERVFAIL":    func(reply *dns.Msg, _ func()) bool { reply.Rcode = dns.RcodeServerFailure; return true },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		server := &fake{deliver: func(request, reply *dns.Msg) bool { return !isWrite(request) || spoil(reply, cancel) }}
		p := server.start(t)
		_, err := p.Apply(ctx, zone, []dnsprovider.Change{{New: set("api", "A", "192.0.2.1")}})
		if !errors.Is(err, dnsprovider.ErrUncertain) || !strings.HasSuffix(server.counts(), " 1 writes") {
			t.Errorf("%s: %v, after %s", what, err, server.counts())
		}
	}
	closed := must(New(Options{Server: "127.0.0.1:1", KeyFile: keyFile(t, testKey)}))
	err := apply(t, closed, dnsprovider.Change{New: set("api", "A", "192.0.2.1")})
	if err == nil || errors.Is(err, dnsprovider.ErrUncertain) {
		t.Errorf("with no server: %v", err)
	}
}

func TestASetThatArrivesJustBeforeTheUpdateStopsIt(t *testing.T) {
	address, alias := set("api", "A", "192.0.2.1"), set("api", "CNAME", "lb.example.net")
	for _, c := range []struct {
		givesOneType bool
		holds, added string
		changes      []dnsprovider.Change
		left         string
	}{
		{false, "api A 192.0.2.1", "api TXT x", []dnsprovider.Change{{Old: address}, {New: alias}}, "A TXT"},
		// Here the whole name is deleted, so even a rare type must count.
		{true, "api A 192.0.2.1", "api HINFO a b", []dnsprovider.Change{{Old: address}, {New: alias}}, "A HINFO"},
		{false, "www TXT x", "api HINFO a b", []dnsprovider.Change{{New: alias}}, "HINFO"},
		{false, "www TXT x", "api CNAME www", []dnsprovider.Change{{New: address}}, "CNAME"},
		{false, "api A 192.0.2.1", "api A 192.0.2.2", []dnsprovider.Change{{Old: address}}, "A"},
	} {
		server := &fake{givesOneType: c.givesOneType}
		server.before = func() { server.add(c.added) }
		p := server.start(t, c.holds)
		if err := apply(t, p, c.changes...); !errors.Is(err, dnsprovider.ErrConflict) || typesAtAPI(t, p) != c.left {
			t.Errorf("%s: %v, and it leaves %s", c.added, err, typesAtAPI(t, p))
		}
	}
}

func TestANameIsNotClearedWithASetThatWasNotRead(t *testing.T) {
	p := (&fake{givesOneType: true}).start(t, "api A 192.0.2.1", `api TYPE40000 \# 1 00`)
	address, alias := set("api", "A", "192.0.2.1"), set("api", "CNAME", "lb.example.net")
	err := apply(t, p, dnsprovider.Change{Old: address}, dnsprovider.Change{New: alias})
	if !strings.Contains(fmt.Sprint(err), "rare type") || typesAtAPI(t, p) != "A TYPE40000" {
		t.Errorf("%v, and it leaves %s", err, typesAtAPI(t, p))
	}
}

func TestARunFailsIfTheServerKeepsOnlyTheInventory(t *testing.T) {
	t.Parallel()
	server := &fake{}
	server.deliver = func(*dns.Msg, *dns.Msg) bool {
		server.records = slices.DeleteFunc(server.records, func(rr dns.RR) bool { return typeOf(rr) == dns.TypeA })
		return true
	}
	const document = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, spec: {api: {target: 192.0.2.1}}}"
	specs, _, err := cluster.Parse("the spec", []byte(document))
	clusters := []plan.Cluster{{Spec: must(specs, err)[0], Provider: server.start(t)}}
	plans := plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Converge})
	plan.Apply(t.Context(), plans)
	if !strings.Contains(fmt.Sprint(plans[0].Err), "kept only a part") || !strings.HasSuffix(server.counts(), " 1 writes") {
		t.Errorf("%v, after %s", plans[0].Err, server.counts())
	}
}

func TestALaterWriterIsNotTakenForALoss(t *testing.T) {
	server := &fake{}
	server.deliver = func(request, _ *dns.Msg) bool {
		if isWrite(request) {
			server.records = server.records[:2]
			server.add("api A 192.0.2.99")
		}
		return true
	}
	if err := apply(t, server.start(t), dnsprovider.Change{New: set("api", "A", "203.0.113.123")}); err != nil {
		t.Error(err)
	}
}

func TestWhatIsRefusedBeforeAnyRequest(t *testing.T) {
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprint("192.0.2.", i))
	}
	half := set("text", "TXT", strings.Repeat("x", 33_000))
	server := &fake{}
	p := server.start(t)
	for want, change := range map[string]dnsprovider.Change{
		"101 values":      {New: set("api", "A", many...)},
		"letter case":     {New: set("text", "TXT", "Abc", "abc")},
		"is an alias":     {New: &dnsprovider.RecordSet{Name: "api.example.com", Type: "A", Alias: &dnsprovider.Alias{}}},
		"has room for":    {Old: half, New: half},
		"not in the zone": {New: &dnsprovider.RecordSet{Name: "example.net", Type: "TXT", Values: []string{"x"}}},
		"own NS set":      {Old: &dnsprovider.RecordSet{Name: zone.Name, Type: "NS", TTL: 60, Values: []string{"ns1.example.com"}}},
	} {
		if err := apply(t, p, change); !strings.Contains(fmt.Sprint(err), want) || server.counts() != "0 queries, 0 tests, 0 writes" {
			t.Errorf("got %v after %s, want %q", err, server.counts(), want)
		}
	}
	if err := apply(t, p, dnsprovider.Change{New: half}); err != nil {
		t.Error(err)
	}
}
