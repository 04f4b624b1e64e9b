package test

import (
	"fmt"
	"maps"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/providertest"
	"github.com/dnsctl/dnsctl/test/etcdtest"
	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	etcdZone    = "dev.example.com"
	etcdCluster = "c1.dev.example.com"
	etcdAPI     = "api.c1.dev.example.com"
)

// skydns is one path of a real etcd, which a real CoreDNS serves as etcdZone.
type skydns struct {
	*testing.T
	cli      harness.CLI
	client   *clientv3.Client
	provider *etcd.Provider
	zone     dnsprovider.Zone
	// root is the zone's key, and addr is CoreDNS's address.
	root, addr string
}

func startSkyDNS(t *testing.T, member etcdtest.Member) *skydns {
	t.Helper()
	dir, port := t.TempDir(), harness.FreePort(t)
	prefix := fmt.Sprint("/skydns", port)
	provider, err := etcd.New(t.Context(), etcd.Options{Endpoints: []string{member.Endpoint}, Prefix: prefix})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Close() })
	s := &skydns{
		T: t, client: v3client.New(member.Server), provider: provider, zone: dnsprovider.Zone{ID: etcdZone, Name: etcdZone},
		cli:  harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+etcd://" + member.Endpoint + prefix}},
		root: prefix + "/com/example/dev", addr: fmt.Sprint("127.0.0.1:", port),
	}
	harness.WriteFile(t, filepath.Join(dir, "Corefile"),
		fmt.Sprintf("%s:%d {\n bind 127.0.0.1\n etcd {\n  path %s\n  endpoint http://%s\n }\n}\n",
			etcdZone, port, prefix, member.Endpoint))
	harness.CoreDNS(t, dir, s.addr)
	return s
}

// put writes keys, which are relative to the zone's.
func (s *skydns) put(keys map[string]string) {
	s.Helper()
	for key, value := range keys {
		if _, err := s.client.Put(s.Context(), s.root+key, value); err != nil {
			s.Fatal(err)
		}
	}
}

func (s *skydns) keys() map[string]string {
	s.Helper()
	reply, err := s.client.Get(s.Context(), s.root, clientv3.WithPrefix())
	if err != nil {
		s.Fatal(err)
	}
	keys := map[string]string{}
	for _, kv := range reply.Kvs {
		keys[strings.TrimPrefix(string(kv.Key), s.root)] = string(kv.Value)
	}
	return keys
}

func (s *skydns) holds(want map[string]string) {
	s.Helper()
	if diff := cmp.Diff(want, s.keys()); len(want)+len(s.keys()) > 0 && diff != "" {
		s.Fatalf("etcd's keys (-want +got):\n%s", diff)
	}
}

// run gives a command the fields of a spec, and returns all that it printed.
func (s *skydns) run(code int, spec string, args ...string) string {
	s.Helper()
	harness.WriteFile(s, filepath.Join(s.cli.Dir, "c1.yaml"),
		"{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: "+etcdCluster+"}, spec: {zone: {name: "+etcdZone+"}, "+spec+"}}")
	result := s.cli.Exits(code, append(args, "-f", "c1.yaml")...)
	return result.Stdout + result.Stderr
}

func (s *skydns) answers(name, recordType string, want ...string) {
	s.Helper()
	harness.Answers(s, s.addr, name, recordType, want...)
}

func mentions(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("%q is missing from:\n%s", part, output)
		}
	}
}

func TestCoreDNSServesWhatTheEtcdProviderWrites(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t, 1)[0]
	providertest.Run(t, func(t *testing.T) providertest.Store {
		s := startSkyDNS(t, member)
		return providertest.Store{Provider: s.provider, Zone: s.zone, Served: harness.Served(s.addr)}
	})
}

func TestEtcdCommands(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t, 1)[0]
	for name, run := range map[string]func(*skydns){
		"a placeholder becomes three addresses, two, and a CNAME": etcdFollowsTheSpec,
		"names beside and below are left, with a warning":         etcdLeavesNeighbours,
		"other writers' keys are records, and go only if adopted": etcdUnderstandsOthers,
		"a parent keeps its own answers":                          etcdShieldsParents,
		"what cannot be served is refused by plan":                etcdRefuses,
		"the zone's own name takes addresses":                     etcdServesTheApex,
		"the stored format stays readable and unchanged":          etcdOpensFixture,
		"the largest cluster can be replaced and removed":         etcdTakesTheLargestCluster,
	} {
		t.Run(name, func(t *testing.T) { run(startSkyDNS(t, member)) })
	}
}

func etcdFollowsTheSpec(s *skydns) {
	s.run(0, "", "precreate")
	s.answers(etcdAPI, "A", "10 203.0.113.123")
	s.run(0, "api: {target: [192.0.2.1, 192.0.2.2, 192.0.2.3]}", "apply", "--yes")
	s.answers(etcdAPI, "A", "60 192.0.2.1", "60 192.0.2.2", "60 192.0.2.3")
	s.run(0, "api: {target: [192.0.2.1, 192.0.2.3]}", "apply", "--yes")
	s.answers(etcdAPI, "A", "60 192.0.2.1", "60 192.0.2.3")
	for _, parent := range []string{"internal." + etcdCluster, etcdCluster, etcdZone} {
		s.answers(parent, "A")
		s.answers(parent, "TXT")
	}

	spec := "api: {target: lb.dev.example.com}, records: [{name: lb.dev.example.com, target: [192.0.2.7]}]"
	s.run(0, spec, "apply", "--yes")
	s.answers(etcdAPI, "CNAME", "60 lb.dev.example.com")
	reply, err := dns.Exchange(new(dns.Msg).SetQuestion(etcdAPI+".", dns.TypeA), s.addr)
	want := "[api.c1.dev.example.com.\t60\tIN\tCNAME\tlb.dev.example.com. lb.dev.example.com.\t60\tIN\tA\t192.0.2.7]"
	if err != nil || fmt.Sprint(reply.Answer) != want {
		s.Fatalf("the A query gives %v, %v; want %s", reply, err, want)
	}
	s.run(0, spec, "plan", "--detailed-exitcode")
	s.cli.Exits(0, "delete", "--yes", etcdCluster, "--dns-zone", etcdZone)
	s.holds(nil)
}

func etcdLeavesNeighbours(s *skydns) {
	const spec = "api: {target: [192.0.2.1]}"
	s.run(0, spec, "apply", "--yes")
	others := map[string]string{"/c1/api/x": `{"host":"192.0.2.8"}`, "/c1/api2": `{"host":"192.0.2.9"}`}
	s.put(others)
	output := s.run(0, spec, "plan", "--detailed-exitcode")
	mentions(s.T, output, `also answer api.c1.dev.example.com with A "192.0.2.8" from the key `+s.root+"/c1/api/x,")
	s.answers(etcdAPI, "A", "60 192.0.2.1", "300 192.0.2.8")
	s.run(0, spec, "delete", "--yes")
	s.holds(others)

	// With no key of its own, api has what CoreDNS answers for it.
	mentions(s.T, s.run(3, spec, "apply", "--yes", "--adopt"), "192.0.2.8 has to change", "/c1/api/x, which is also a name of its own")
	s.run(0, spec, "delete", "--yes", "--adopt=api.internal."+etcdCluster)
	s.holds(others)
}

func etcdUnderstandsOthers(s *skydns) {
	const spec = "api: {target: [192.0.2.1], internalTarget: [10.0.0.1]}"
	others := map[string]string{
		"/c1/api/1a2b3c4d": `{"host":"192.0.2.5","text":"\"heritage=external-dns\"","targetstrip":1}`,
		"/c1/api/7f000000": `{"host":"192.0.2.6","ttl":30,"targetstrip":1,"owner":"default"}`,
		"/c1/internal/api": `{"host":"10.0.0.1","ttl":60}`,
	}
	s.put(others)
	mentions(s.T, s.run(3, spec, "apply", "--yes"), "192.0.2.5, 192.0.2.6 is in the way", "1 conflict")
	s.run(0, spec, "precreate")
	s.holds(others)

	s.run(0, spec, "apply", "--yes", "--adopt="+etcdAPI)
	s.answers(etcdAPI, "A", "60 192.0.2.1")
	s.run(0, spec, "delete", "--yes")
	s.holds(map[string]string{"/c1/internal/api": others["/c1/internal/api"]})
}

func etcdShieldsParents(s *skydns) {
	others := map[string]string{
		"/c1/1a2b3c4d": `{"host":"192.0.2.5","targetstrip":1}`, "/c1/internal/x1": `{"host":"192.0.2.6","group":"mine"}`,
	}
	s.put(others)
	const spec = "api: {target: [192.0.2.1]}"
	s.run(0, spec, "apply", "--yes")
	s.answers(etcdCluster, "A", "300 192.0.2.5")
	s.answers("internal."+etcdCluster, "A", "300 192.0.2.6")
	s.run(0, spec, "delete", "--yes")
	s.holds(others)
}

func etcdRefuses(s *skydns) {
	others := map[string]string{
		"/bare": `{"host":"192.0.2.5"}`, "/web/1a2b3c4d": `{"host":"192.0.2.6","targetstrip":1}`,
		"/bad/note": "not JSON", "/taken": "{}",
	}
	s.put(others)
	var many []string
	for i := range 70 {
		many = append(many, fmt.Sprintf("{name: n%d.ZONE, target: [192.0.2.1]}", i))
	}
	for _, c := range []struct{ records, want string }{
		{`{name: "*.apps.ZONE", target: [192.0.2.1]}`, "has no wildcards"},
		{`{name: a.ZONE, type: CAA, values: ['0 issue "ca.example.net"']}`, "only A, AAAA, CNAME, TXT and SRV"},
		{`{name: a.any.ZONE, target: [192.0.2.1]}`, `the label "any"`},
		{`{name: a.ZONE, type: SRV, values: ["0 0 1 b.example.net"]}`, "cannot serve the weight 0"},
		{`{name: a.ZONE, target: b.a.ZONE}`, "as a loop"},
		{`{name: x.ns.dns.ZONE, target: [192.0.2.1]}`, "the zone's own NS set"},
		{`{name: a.bare.ZONE, target: [192.0.2.1]}`, `would not answer bare.dev.example.com with A "192.0.2.5"`},
		{`{name: bare.ZONE, type: TXT, values: [a]}`, `would not answer bare.dev.example.com with A "192.0.2.5"`},
		{`{name: a.web.ZONE, target: b.example.net}`, "mixes a CNAME into its parent's answers"},
		{`{name: bad.ZONE, target: [192.0.2.1]}`, "/bad/note does not hold the etcd plugin's JSON"},
		{`{name: taken.ZONE, target: b.example.net}`, "/taken, which holds something else"},
		{`{name: web.ZONE, type: SRV, values: ["1 1 1 b.example.net"]}`, "a name of its own"},
		{
			`{name: p.ZONE, target: [192.0.2.1]}, {name: c.p.ZONE, target: elsewhere.example.net}`,
			"mixes a CNAME into its parent's answers",
		},
		{strings.Join(many, ","), "etcd allows 128 in one transaction"},
	} {
		spec := "records: [" + strings.ReplaceAll(c.records, "ZONE", etcdZone) + "]"
		mentions(s.T, s.run(1, spec, "plan"), c.want)
		s.run(1, spec, "apply", "--yes")
	}
	s.holds(others)
	delegation := dnsprovider.Change{
		New: &dnsprovider.RecordSet{Name: "sub." + etcdZone, Type: "NS", TTL: 60, Values: []string{"ns.example.net"}},
	}
	mentions(s.T, fmt.Sprint(s.provider.Check([]dnsprovider.Change{delegation})), "cannot delegate")
}

func etcdServesTheApex(s *skydns) {
	servers := map[string]string{"/dns/ns/ns1": `{"host":"192.0.2.53"}`, "/dns/ns/ns2/x1": `{"host":"192.0.2.54","targetstrip":1}`}
	s.put(servers)
	const spec = "records: [{name: dev.example.com, target: [192.0.2.80]}, {name: dev.example.com, type: TXT, ttl: 60, values: [top]}]"
	s.run(0, spec, "apply", "--yes")
	s.answers(etcdZone, "A", "60 192.0.2.80")
	s.answers(etcdZone, "TXT", "60 top")
	s.run(0, spec, "plan", "--detailed-exitcode")

	s.answers(etcdZone, "NS", "300 ns1.ns.dns.dev.example.com", "300 ns2.ns.dns.dev.example.com")
	zones, err := s.provider.Zones(s.Context(), dnsprovider.ZoneQuery{ID: etcdZone})
	if err != nil || !slices.Equal(zones[0].NameServers, []string{"ns1.ns.dns.dev.example.com", "ns2.ns.dns.dev.example.com"}) {
		s.Errorf("Zones = %v, %v", zones, err)
	}
	s.run(0, spec, "delete", "--yes")
	s.holds(servers)
}

// etcdOpensFixture reads keys that a release wrote for examples/etcd.yaml.
func etcdOpensFixture(s *skydns) {
	stored := map[string]string{}
	for line := range strings.Lines(harness.ReadFile(s, "testdata/etcd-v1.txt")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		stored[strings.TrimPrefix(key, "/skydns/com/example/dev")] = value
	}
	example := []string{"-f", harness.Repo("examples/etcd.yaml"), "--provider", strings.TrimPrefix(s.cli.Env[0], "DNSCTL_PROVIDER=")}
	s.put(stored)
	s.cli.Exits(0, append(example, "plan", "--detailed-exitcode")...)
	s.answers("_etcd-server-ssl._tcp."+etcdCluster, "SRV", "60 0 10 2380 etcd-0.c1.dev.example.com")
	s.cli.Exits(0, append(example, "delete", "--yes")...)
	s.holds(nil)

	s.cli.Exits(0, append(example, "apply", "--yes")...)
	written := s.keys()
	for _, keys := range []map[string]string{stored, written} {
		maps.DeleteFunc(keys, func(_, value string) bool { return strings.Contains(value, "created=") })
	}
	if diff := cmp.Diff(stored, written); diff != "" {
		s.Errorf("the format has changed (-fixture +written):\n%s", diff)
	}
}

func etcdTakesTheLargestCluster(s *skydns) {
	spec := func(names int, address string) string {
		records := make([]string, names)
		for i := range records {
			records[i] = fmt.Sprintf("{name: n%d.%s, target: [%s]}", i, etcdCluster, address)
		}
		return "api: {target: [" + address + "]}, records: [" + strings.Join(records, ",") + "]"
	}
	const most = 54
	s.run(1, spec(most+1, "192.0.2.1"), "plan")
	s.run(0, spec(most, "192.0.2.1"), "apply", "--yes")
	s.run(0, spec(most, "192.0.2.2"), "apply", "--yes")
	s.answers("n7."+etcdCluster, "A", "60 192.0.2.2")
	s.run(0, spec(most, "192.0.2.2"), "delete", "--yes")
	s.holds(nil)
}

func TestEtcdIsToldWhichKeysMakeItsNSSet(t *testing.T) {
	t.Parallel()
	s := startSkyDNS(t, etcdtest.Start(t, 1)[0])
	n := newTree(t)
	n.Port = int(netip.MustParseAddrPort(s.addr).Port())
	n.parent("dev NS ns1.dev\nns1.dev A 127.0.0.1\n")
	flags := append(n.Start(t, s.cli.Dir), "-f", "c1.yaml")
	writeSpec(t, s.cli.Dir, "target: 192.0.2.10", "zone: {name: "+etcdZone+", nameServers: {ns1."+etcdZone+": [127.0.0.1]}}")
	s.cli.Exits(0, append(flags, "apply", "--yes", "--wait=1m")...)

	out := s.cli.Exits(0, append(flags, "validate")...).Stdout
	mentions(t, out, "warn  nameservers: the zone has no NS set of its own")
	for _, command := range regexp.MustCompile(`etcdctl put (\S+) '(.*)'`).FindAllStringSubmatch(out, -1) {
		s.put(map[string]string{strings.TrimPrefix(command[1], s.root): command[2]})
	}
	if out := s.cli.Exits(0, append(flags, "validate")...).Stdout; strings.Contains(out, "nameservers:") ||
		strings.Contains(out, "delegation:") {
		t.Errorf("with those keys:\n%s", out)
	}
	harness.Answers(t, s.addr, "ns1."+etcdZone, "A", "300 127.0.0.1")
}
