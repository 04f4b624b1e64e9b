package rfc2136

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const oneServer = "ns.example.net: []"

// children returns clusters that each have a new zone file, to be delegated from the parent. In nameServers, ZONE
// stands for its name.
func children(t *testing.T, parent *Provider, count int, nameServers string) []plan.Cluster {
	document := "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: ZONE}, spec: {" +
		"api: {target: 192.0.2.1}, zone: {name: ZONE, create: true, nameServers: {" + nameServers + "}}}}\n"
	var input strings.Builder
	for i := range count {
		input.WriteString(strings.ReplaceAll(document, "ZONE", fmt.Sprintf("c%d.example.com", i)))
	}
	specs, _, err := cluster.Parse("the fleet", []byte(input.String()))
	files := must(zonefile.New(zonefile.Options{Dir: t.TempDir()}))
	return lists.Map(must(specs, err), func(spec cluster.Spec) plan.Cluster {
		return plan.Cluster{Spec: spec, Provider: files, Parent: parent}
	})
}

func makePlans(t *testing.T, clusters []plan.Cluster) []*plan.Plan {
	return plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Converge})
}

func unfinished(plans []*plan.Plan) []string {
	left := lists.Filter(plans, func(p *plan.Plan) bool { return p.Err != nil || len(p.Conflicts) > 0 || p.Writable() })
	return lists.Map(left, func(p *plan.Plan) string { return p.Spec.Name })
}

// takeCost returns the transfers and writes since it was last called.
func (f *fake) takeCost() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	cost := fmt.Sprintf("%d transfers, %d writes", f.transfers, f.writes)
	f.transfers, f.writes = 0, 0
	return cost
}

// afterTransfer lets another writer add a line once the server has answered so many further transfers.
func (f *fake) afterTransfer(count int, line string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.deliver = func(request, _ *dns.Msg) bool {
		if request.Question[0].Qtype == dns.TypeAXFR {
			count--
			if count == 0 {
				f.add(line)
			}
		}
		return true
	}
}

func TestDelegationsShareTheTransfersOfTheirParent(t *testing.T) {
	for size, wantOfApply := range map[int]string{3: "4 transfers, 1 writes", 30: "4 transfers, 1 writes", 260: "8 transfers, 2 writes"} {
		server := &fake{}
		fleet := children(t, server.start(t), size, oneServer)
		plans := makePlans(t, fleet)
		if got := server.takeCost(); got != "2 transfers, 0 writes" {
			t.Errorf("a plan for %d zones takes %s", size, got)
		}
		plan.Apply(t.Context(), plans)
		if got := server.takeCost(); got != wantOfApply {
			t.Errorf("applying %d zones takes %s, want %s", size, got, wantOfApply)
		}

		before := server.queryCount()
		if left := unfinished(slices.Concat(plans, makePlans(t, fleet))); len(left) > 0 {
			t.Errorf("of %d zones, these are not done: %v", size, left)
		}
		if got := server.queryCount() - before; got != 5 {
			t.Errorf("%d zones with nothing to do take %d queries in the parent", size, got)
		}
	}
}

// oneByOne has only the methods of a cloud's provider, which takes each zone by itself.
type oneByOne struct {
	dnsprovider.Provider
	dnsprovider.ZoneCreator
	dnsprovider.ZoneDeleter
}

func TestZonesAtACloudShareTheTransfersOfTheirParentAsTheyComeAndGo(t *testing.T) {
	for size, want := range map[int][2]string{
		30: {"4 transfers, 1 writes", "4 transfers, 1 writes"},
		60: {"8 transfers, 2 writes", "8 transfers, 2 writes"},
	} {
		server := &fake{}
		fleet := children(t, server.start(t), size, oneServer)
		files := fleet[0].Provider.(*zonefile.Provider)
		cloud := &oneByOne{files, files, files}
		for i := range fleet {
			fleet[i].Provider = cloud
		}
		for i, opts := range []plan.Options{{Goal: plan.Converge}, {Goal: plan.Remove, DeleteZone: true}} {
			plans := plan.Make(t.Context(), fleet, opts)
			server.takeCost()
			plan.Apply(t.Context(), plans)
			if left, got := unfinished(plans), server.takeCost(); len(left) > 0 || got != want[i] {
				t.Errorf("run %d for %d zones takes %s, want %s; these stopped: %v", i, size, got, want[i], left)
			}
		}
	}
}

func (f *fake) queryCount() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.queries
}

func TestAWriterBetweenTheDecisionsAndTheUpdateStopsOnlyWhatItTouches(t *testing.T) {
	for line, stopped := range map[string][]string{
		"dhcp-7 A 192.0.2.7":    nil,
		"www.c3 A 192.0.2.7":    {"c3.example.com"},
		"c3 NS ns.example.org.": {"c3.example.com"},
	} {
		server := &fake{}
		parent := server.start(t)
		plans := makePlans(t, children(t, parent, 5, oneServer))
		// The decisions go by the first two transfers.
		server.afterTransfer(2, line)
		plan.Apply(t.Context(), plans)
		if left, cost := unfinished(plans), server.takeCost(); !slices.Equal(left, stopped) || !strings.HasSuffix(cost, " 1 writes") {
			t.Errorf("%s: %v stopped, after %s", line, left, cost)
		}
		sets := must(parent.Below(t.Context(), zone, "c3.example.com", 10))
		if len(sets) != 1 || (sets[0].Values[0] == "ns.example.net") != (stopped == nil) {
			t.Errorf("%s: the parent has %+v", line, sets)
		}
	}
}

func TestARefusedBatchOfDelegationsIsDecidedAgainOnNewReadings(t *testing.T) {
	server := &fake{}
	server.before = func() {
		server.before = nil
		server.add("c1 NS ns.example.org.", "www.c3 A 192.0.2.7")
	}
	plans := makePlans(t, children(t, server.start(t), 5, oneServer))
	plan.Apply(t.Context(), plans)
	if left := unfinished(plans); !slices.Equal(left, []string{"c1.example.com", "c3.example.com"}) {
		t.Errorf("%v stopped", left)
	}
}

func TestDelegationsThatOverfillAnUpdateAreHalved(t *testing.T) {
	// Each zone's NS set takes about 2 KB, which compression cannot save.
	var servers []string
	for i := range 12 {
		servers = append(servers, fmt.Sprintf("%s.%[1]s.ZONE.example%d.net: []", strings.Repeat("a", 60), i))
	}
	server := &fake{}
	plans := makePlans(t, children(t, server.start(t), 40, strings.Join(servers, ", ")))
	plan.Apply(t.Context(), plans)
	if left, cost := unfinished(plans), server.takeCost(); len(left) > 0 || !strings.HasSuffix(cost, " 2 writes") {
		t.Errorf("%v stopped, after %s", left, cost)
	}
}

func TestASharedTransferShowsWhatOneOfItsOwnWould(t *testing.T) {
	server := &fake{}
	p := server.start(t, "dev NS ns.dev", "ns.dev A 192.0.2.1", "xdev A 192.0.2.2", "a.b.dev TXT x", "ns.dev A 192.0.2.3")
	shared := snapshot.New(t.Context(), 2)
	for _, name := range []string{"dev.example.com", "dev.example.com", "b.dev.example.com", "v.example.com", "example.com", "com"} {
		got, want := must(p.Below(shared, zone, name, 1)), must(p.Below(t.Context(), zone, name, 1))
		if !areSame(got, want) || (len(got) == 0) != (name == "v.example.com") {
			t.Errorf("below %s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestATransferThatFailedIsNotShared(t *testing.T) {
	server := &fake{}
	server.deliver = func(*dns.Msg, *dns.Msg) bool { return server.transfers != 2 }
	p, shared := server.start(t, "api A 192.0.2.1"), snapshot.New(t.Context(), 2)
	var sets []dnsprovider.RecordSet
	for look, mustFail := range []bool{false, true, false} {
		var err error
		sets, err = p.Below(shared, zone, "api.example.com", 1)
		if (err != nil) != mustFail {
			t.Errorf("look %d: %v", look, err)
		}
	}
	if len(sets) != 1 {
		t.Errorf("the last look found %+v", sets)
	}
}
