package test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/etcdtest"
	"github.com/dnsctl/dnsctl/test/harness"
)

// auditCases are records of dev.example.com, each fault beside its innocent twins, with the finding that they get.
var auditCases = []struct{ records, want string }{
	{"sound NS old.dns.net.", ""},
	{"glued NS ns.glued\nns.glued A #.21", ""},
	{"refused NS lame.dns.net.", "dangling-delegation fail"},
	{"nameless NS gone.dns.net.\nnameless NS ns.gone.net.", "dangling-delegation fail"},
	{"upward NS ns1.dns.net.", "dangling-delegation fail"},
	{"half NS old.dns.net.\nhalf NS lame.dns.net.", "dangling-delegation warn"},
	{"silent NS down.dns.net.", "dangling-delegation unknown"},
	{"one-silent NS old.dns.net.\none-silent NS down.dns.net.", ""},
	{"lame-or-silent NS lame.dns.net.\nlame-or-silent NS down.dns.net.", "dangling-delegation warn"},

	{"alive CNAME ns1.dns.net.", ""},
	{"dead CNAME gone.dns.net.", "dangling-cname fail"},
	{"dead-too CNAME gone.dns.net.", "dangling-cname fail"},
	{"chained CNAME hop.dns.net.", "dangling-cname fail"},
	{"inside CNAME nothing", "dangling-cname fail"},
	{"starred CNAME any.star\n*.star A #.9\nbelow.star A #.9", ""},
	{"past-star CNAME any.below.star", "dangling-cname fail"},
	{"in-child CNAME any.sound", "dangling-cname fail"},
	{"no-address CNAME text.dns.net.", ""},
	{"empty CNAME above.dns.net.", ""},
	{"wild CNAME any.wild.dns.net.", ""},
	{"unheard CNAME www.mute.dns.net.", "dangling-cname unknown"},
	{"looping CNAME loop.dns.net.", "dangling-cname unknown"},
	{"company CNAME db.corp.", ""},
	{"_acme-challenge CNAME gone.dns.net.", "dangling-cname warn"},
}

// auditTree has dev.example.com with all the cases.
func auditTree(t *testing.T) *tree {
	n := newTree(t)
	records := devServers
	for _, c := range auditCases {
		records += c.records + "\n"
	}
	n.zone(records)
	for _, child := range []string{"sound", "glued", "half", "one-silent"} {
		n.Zones[21][child+"."+dev] = "@ NS old.dns.net.\n"
	}
	n.Zones[harness.Hosting]["dns.net"] += "hop CNAME gone.example.com.\ntext TXT x\nx.above A #.9\n*.wild A #.9\n" +
		"mute NS down\nloop CNAME loop\n"
	n.Silent = []int{40}
	return n
}

// companyResolver knows one name, and has every other that it is asked about in its log.
func companyResolver(t *testing.T, n *tree) *harness.Resolver {
	harness.ServeDNS(t, n.Addr(54), func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
		if query.Question[0].Name == "db.corp." {
			reply.Rcode, reply.Answer = dns.RcodeSuccess, []dns.RR{got(dns.NewRR("db.corp. 60 A 10.0.0.1"))}
		}
		_ = w.WriteMsg(reply)
	})
	return harness.StartResolver(t, n.Addr(53), n.Addr(54))
}

// auditFindings returns "NAME ID STATUS" for each, with the name's first label only.
func auditFindings(cli harness.CLI, code int, args ...string) []string {
	cli.T.Helper()
	var document struct {
		Findings []struct{ ID, Status, Name, Fix string }
	}
	if err := json.Unmarshal([]byte(cli.Exits(code, append([]string{"audit", "-o", "json"}, args...)...).Stdout), &document); err != nil {
		cli.T.Fatalf("%v", err)
	}
	var found []string
	for _, f := range document.Findings {
		label, _, _ := strings.Cut(f.Name, ".")
		found = append(found, fmt.Sprint(label, " ", f.ID, " ", f.Status))
		if f.Fix == "" {
			cli.T.Fatalf("%s has no fix", f.Name)
		}
	}
	return slices.Sorted(slices.Values(found))
}

func checkAuditCases(t *testing.T, n *tree, dir string, flags []string) {
	companyResolver(t, n)
	var want []string
	for _, c := range auditCases {
		if c.want != "" {
			want = append(want, strings.Fields(c.records)[0]+" "+c.want)
		}
	}
	found := auditFindings(n.cli(t, dir), 3, append(flags, "--resolver", n.Addr(53))...)
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), found); diff != "" {
		t.Error(diff)
	}
}

func TestAuditOnCoreDNS(t *testing.T) {
	t.Parallel()
	n, dir := auditTree(t), t.TempDir()
	checkAuditCases(t, n, dir, n.Start(t, dir))
}

func TestALoadBalancerIsGoneOnlyIfDNSAndTheCloudAgree(t *testing.T) {
	t.Parallel()
	const domain = "elb.eu-west-1.amazonaws.com"
	n, dir, aws := newTree(t), t.TempDir(), fakeaws.Start()
	t.Cleanup(aws.Close)
	n.Zones[harness.TLD]["com"] += "amazonaws NS old.dns.net.\n"
	n.Zones[21]["amazonaws.com"] = "@ NS old.dns.net.\nelsewhere." + domain + ". A #.9\n"
	n.Zones[harness.Hosting]["dns.net"] += "front CNAME elsewhere." + domain + ".\nwww.lame NS lame\n"
	resolver := companyResolver(t, n)
	flags := append(n.Start(t, dir), "--provider=route53", "--resolver", n.Addr(53))
	cli := harness.CLI{T: t, Dir: dir, Env: testenv.Env(aws.URL)}

	zone := aws.AddZone(fakeaws.Zone{ID: "Z1", Name: dev})
	aws.AddLoadBalancer(fakeaws.LoadBalancer{Name: "new", DNSName: "new." + domain, AliasZoneID: "ZNLB", Region: "eu-west-1"})
	for _, name := range []string{"gone", "new", "elsewhere"} {
		cli.Exits(0, "precreate", name+"."+dev, "--provider=route53", "--owner=ci")
		alias := &fakeaws.Alias{DNSName: name + "." + domain, ZoneID: "ZNLB"}
		zone.Put(fakeaws.Set{Name: "api." + name + "." + dev, Type: "A", AliasTarget: alias})
	}
	private := aws.AddZone(fakeaws.Zone{ID: "Z2", Name: "inner.example.com", VPCs: []fakeaws.VPC{{ID: "vpc-1", Region: "eu-west-1"}}})
	private.Put(fakeaws.NewSet("onprem.inner.example.com", 60, "CNAME", "gone.dns.net."))
	private.Put(fakeaws.NewSet("db.inner.example.com", 60, "A", "10.0.0.1"))
	zone.Put(fakeaws.NewSet("private."+dev, 60, "CNAME", "db.inner.example.com."))

	if diff := cmp.Diff([]string{"api dangling-alias fail", "onprem dangling-cname warn"}, auditFindings(cli, 3, flags...)); diff != "" {
		t.Error(diff)
	}
	cli.Exits(0, append([]string{"prune", "--owner=ci", "--older-than=1ns", "--yes"}, flags...)...)
	if left := zone.Dump(); strings.Contains(left, "gone") || strings.Count(left, "_dnsctl") != 2 {
		t.Errorf("prune left\n%s", left)
	}

	// A CNAME is followed, and one that cannot be keeps its cluster too.
	for name, target := range map[string]string{"behind": "front.dns.net", "unheard": "www.lame.dns.net"} {
		cli.Exits(0, "apply", name+"."+dev, "--provider=route53", "--owner=hops", "--api-target", target, "--yes")
	}
	cli.Exits(1, append([]string{"prune", "--owner=hops", "--older-than=1ns", "--yes"}, flags...)...)
	if left := zone.Dump(); strings.Count(left, "_dnsctl") != 4 {
		t.Errorf("prune left\n%s", left)
	}
	if asked := resolver.Asked(); slices.ContainsFunc(asked, func(name string) bool { return strings.Contains(name, domain) }) {
		t.Errorf("the resolver was asked about %v", asked)
	}
}

func TestListAuditAndPruneOnEtcd(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+etcd://" + etcdtest.Start(t, 1)[0].Endpoint}}
	writeSpec(t, dir, "target: 192.0.2.10", "zone: {name: "+dev+"}, records: [{name: "+dev+", target: 192.0.2.80}]")
	harness.WriteFile(t, filepath.Join(dir, "live.yaml"), "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c2."+dev+"}}")
	cli.Exits(0, "apply", "-f", "c1.yaml", "--yes")
	cli.Exits(0, "precreate", "-f", "live.yaml", "--dns-zone", dev)

	for _, scope := range [][]string{nil, {"--dns-zone", dev}} {
		if found := auditFindings(cli, 0, append(scope, "-f", "live.yaml")...); !slices.Equal(found, []string{"c1 orphan warn"}) {
			t.Errorf("with %v: %v", scope, found)
		}
		cli.Exits(0, append(strings.Fields("prune -f live.yaml --owner= --older-than=1ns --yes --out run.json"), scope...)...)
		listed := cli.Exits(0, append([]string{"list"}, scope...)...).Stdout
		if strings.Contains(listed, "c1.") || !strings.Contains(listed, "c2.") {
			t.Errorf("with %v, prune left\n%s", scope, listed)
		}
		if record := harness.ReadFile(t, filepath.Join(dir, "run.json")); !strings.Contains(record, "192.0.2.80") {
			t.Errorf("with %v, prune left the zone's own address:\n%s", scope, record)
		}
		cli.Exits(0, "revert", "run.json", "--yes")
		cli.Exits(0, "plan", "-f", "c1.yaml", "--detailed-exitcode")
	}
}
