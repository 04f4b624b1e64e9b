package test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// states runs status and returns "NAME TYPE STATE" for each row, with names relative to the cluster.
func states(cli harness.CLI, code int, args ...string) (rows, text string) {
	cli.T.Helper()
	result := cli.Exits(code, append([]string{"status", "-o", "json"}, args...)...)
	var document struct {
		Names []struct{ Name, Type, State string }
	}
	if err := json.Unmarshal([]byte(result.Stdout), &document); err != nil {
		cli.T.Fatalf("%v", err)
	}
	var lines []string
	for _, name := range document.Names {
		lines = append(lines, fmt.Sprint(strings.TrimSuffix(name.Name, ".c1."+dev), " ", name.Type, " ", name.State))
	}
	slices.Sort(lines)
	return strings.Join(lines, ", "), result.Stdout
}

func TestStatusOfEachState(t *testing.T) {
	t.Parallel()
	const records = "* A 198.51.100.1\nholding.c1 A 203.0.113.123\nother.c1 A 192.0.2.99\n" +
		"new.c1 A 192.0.2.3\nalias.c1 CNAME a.example.com.\n*.apps.c1 A 192.0.2.4\n"
	n, dir := newTree(t), t.TempDir()
	n.zone(devServers + records)
	n.Zones[harness.Server2][dev] = strings.Replace(n.provided, "192.0.2.3", "203.0.113.123", 1)
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	resolver := n.resolver(t)
	harness.WriteFile(t, filepath.Join(dir, "c1.yaml"), strings.ReplaceAll(`
{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: C1}, spec: {
  api: {target: 192.0.2.10}, placeholders: [holding.C1, alias.C1, x.apps.C1],
  records: [{name: other.C1, target: 192.0.2.2}, {name: new.C1, target: 192.0.2.3}]}}`, "C1", "c1."+dev))
	const want = "alias CNAME live, api A live, api.internal A missing, holding A placeholder, " +
		"new A propagating, other A wrong, x.apps A live"

	args := slices.Concat(flags, []string{"-f", "c1.yaml", "--resolver", n.Addr(53)})
	if got, _ := states(cli, 3, args...); got != want {
		t.Errorf("with the provider:\n got %s\nwant %s", got, want)
	}
	anonymous := harness.CLI{T: t, Dir: dir}
	if got, _ := states(anonymous, 3, args...); got != want {
		t.Errorf("from DNS alone:\n got %s\nwant %s", got, want)
	}
	underWildcard, _ := states(anonymous, 3, append(flags[:2:2], "c2."+dev)...)
	if underWildcard != "api.c2.dev.example.com A missing, api.internal.c2.dev.example.com A missing" {
		t.Errorf("under a wildcard above the cluster: %s", underWildcard)
	}
	oneDown, _ := states(cli, 1, "-f", "c1.yaml", "--nameserver", n.Addr(harness.Server1), "--nameserver", n.Addr(40))
	if !strings.Contains(oneDown, "api A unknown") {
		t.Errorf("with a server down: %s", oneDown)
	}
	if asked := resolver.Asked(); len(asked) > 0 {
		t.Errorf("the resolver was asked about %v", asked)
	}

	// Even as the only one to ask, the resolver hears of no name that the provider lacks.
	states(cli, 3, append(args, "--recursive-only")...)
	if asked := resolver.Asked(); len(asked) != 9 || slices.Contains(asked, "api.internal.c1."+dev+".") {
		t.Errorf("the resolver was asked about %v", asked)
	}
}

// serveRoute53 answers from the fake's zone as Route 53 would, with an IPv4-only load balancer.
func serveRoute53(t *testing.T, aws *fakeaws.Server, addr string) {
	t.Helper()
	harness.ServeDNS(t, addr, func(w dns.ResponseWriter, query *dns.Msg) {
		reply, question := new(dns.Msg).SetRcode(query, dns.RcodeRefused), query.Question[0]
		for _, zone := range aws.Zones(dev) {
			reply.Authoritative, reply.Rcode = true, dns.RcodeNameError
			for _, set := range zone.Sets() {
				if set.Name == question.Name {
					reply.Rcode = dns.RcodeSuccess
				}
				if set.AliasTarget != nil && set.Type == "A" {
					set = fakeaws.NewSet(set.Name, 60, "A", "198.51.100.50")
				}
				for _, record := range set.Records {
					rr, err := dns.NewRR(fmt.Sprint(set.Name, " ", *set.TTL, " ", set.Type, " ", record.Value))
					if err == nil && set.Name == question.Name && rr.Header().Rrtype == question.Qtype {
						reply.Answer = append(reply.Answer, rr)
					}
				}
			}
		}
		_ = w.WriteMsg(reply)
	})
}

func TestFromNothingToALiveCluster(t *testing.T) {
	t.Parallel()
	n, dir := harness.NewInternet(t, 251), t.TempDir()
	n.SingleParent()
	flags := append(n.Start(t, dir), "--resolver", n.Addr(53))
	resolver := harness.StartResolver(t, n.Addr(53), n.Addr(harness.Server1))
	aws := fakeaws.Start()
	t.Cleanup(aws.Close)
	aws.AssignNameServers("ns1.dns.net", "ns2.dns.net")
	aws.StayPending(2)
	serveRoute53(t, aws, n.Addr(harness.Server1))
	serveRoute53(t, aws, n.Addr(harness.Server2))
	cli := harness.CLI{T: t, Dir: dir, Env: testenv.Env(aws.URL)}
	with := func(args ...string) []string {
		return slices.Concat(args, flags, []string{"-f", harness.Repo("examples/kops.yaml")})
	}

	cli.Exits(3, with("validate")...)
	if out := cli.Exits(3, with("precreate", "--create-zone", "--wait=2s")...).Stdout; !strings.Contains(out, "has no delegation") {
		t.Errorf("before the delegation, precreate printed\n%s", out)
	}
	out := cli.Exits(3, with("validate")...).Stdout
	if !strings.Contains(out, "dev.example.com. 300 IN NS ns1.dns.net.") || !strings.Contains(out, "--delegate") {
		t.Errorf("validate gives no fix:\n%s", out)
	}
	got, text := states(cli, 3, with()...)
	if got != "api A placeholder, api.internal A placeholder, kops-controller.internal A placeholder" ||
		!strings.Contains(text, "once the load balancer exists") || !strings.Contains(text, "logs deployment/dns-controller") {
		t.Errorf("before the cluster is up:\n%s", text)
	}
	if asked := resolver.Asked(); len(asked) > 0 {
		t.Errorf("before the delegation, the resolver was asked about %v", asked)
	}
	cli.Exits(3, with("delete", "--yes", "--delete-zone", "--owner=other")...)
	cli.Exits(0, with("delete", "--yes", "--delete-zone")...)

	aws.AddLoadBalancer(fakeaws.LoadBalancer{
		Name: "api", DNSName: "api.elb.eu-west-1.amazonaws.com", AliasZoneID: "ZNLB", Region: "eu-west-1",
		Tags: map[string]string{"Name": "api.c1." + dev, "KubernetesCluster": "c1." + dev},
	})
	aws.TakeCalls()
	cli.Exits(0, with("apply", "--yes", "--create-zone", "--delegate=coredns+file://host4", "--wait=1m")...)
	if polls := fakeaws.Count(aws.TakeCalls(), "route53:GetChange"); polls != 3 {
		t.Errorf("apply polled %d times for INSYNC, want 3", polls)
	}
	cli.Exits(0, with("validate")...)

	waiting := cli.Background(with("status", "--wait=5m")...)
	waiting.Says("waiting: api.internal.c1.dev.example.com A: placeholder")
	aws.Zones(dev)[0].Put(
		fakeaws.NewSet("api.internal.c1."+dev, 60, "A", "10.0.0.1"),
		fakeaws.NewSet("kops-controller.internal.c1."+dev, 60, "A", "10.0.0.1"))
	waiting.Exits(0)
	if got, _ := states(cli, 0, with()...); got != "api A live, api AAAA live, api.internal A live, kops-controller.internal A live" {
		t.Errorf("with the spec: %s", got)
	}
	aws.TakeCalls()
	got, _ = states(cli, 0, append(flags, "c1."+dev)...)
	if got != "api A live, api.internal A live, kops-controller.internal A live" || len(aws.TakeCalls()) > 0 {
		t.Errorf("by name alone: %s", got)
	}
	if asked := fmt.Sprint(resolver.Asked()); asked != "[dev.example.com. example.com.]" {
		t.Errorf("the resolver was asked about %s", asked)
	}
}

func TestASavedPlanAndADeletionAreWaitedFor(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Start(t, dir)
	cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+file://host11"}}
	wait := []string{"--wait=1m", "--nameserver", n.Addr(harness.Server1)}
	served := func() string { return fmt.Sprint(got(harness.Ask(n.Addr(harness.Server1), "api.c2."+dev, "A"))) }

	cli.Exits(0, "plan", "c2."+dev, "--api-target=192.0.2.1", "--out=plan.json")
	cli.Exits(0, append(wait, "apply", "--plan=plan.json")...)
	if served() != "[60 192.0.2.1]" {
		t.Errorf("after apply the server has %s", served())
	}
	cli.Exits(0, append(wait, "delete", "c2."+dev, "--yes")...)
	if served() != "[]" {
		t.Errorf("after delete the server has %s", served())
	}
}

func TestWaitingOnAServerThatNeverCatchesUp(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	args := append(n.Start(t, dir), "apply", "c2."+dev, "--api-target=192.0.2.1", "--yes")
	cli := n.cli(t, dir)
	if out := cli.Exits(3, append(args, "--wait=300ms")...).Stdout; !strings.Contains(out, "propagating  api.c2.dev.example.com") {
		t.Errorf("apply printed\n%s", out)
	}
	waiting := cli.Background(append(args, "--wait=5m")...)
	waiting.Says("waiting: ")
	waiting.Signal(os.Interrupt)
	waiting.Exits(1)
	waiting.Says("interrupt")
}

func TestAPrivateZoneIsReadFromTheStore(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Start(t, dir)
	cli := n.cli(t, dir)
	harness.WriteFile(t, filepath.Join(dir, "c1.yaml"),
		"{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1."+dev+"},"+
			" spec: {zone: {private: true}, api: {internalName: none}}}")
	if got, text := states(cli, 0, "-f", "c1.yaml"); got != "api A live" || !strings.Contains(text, "read from the provider's store") {
		t.Errorf("got %s", text)
	}
	states(cli, 3, "-f", "c1.yaml", "--nameserver", n.Addr(21))
	cli.Exits(0, "validate", "-f", "c1.yaml", "--nameserver", n.Addr(harness.Server1))
	cli.Exits(3, "validate", "-f", "c1.yaml", "--nameserver", n.Addr(31))
}

func TestWhatResolversCannotReachIsNotLive(t *testing.T) {
	t.Parallel()
	const internal = "api.internal.c1 A 192.0.2.10\n"
	for want, change := range map[string]func(*tree){
		"has no delegation":      func(n *tree) { n.parent("") },
		"points at other server": func(n *tree) { n.parent("dev NS lame.dns.net.\n") },
		"the NS set at c1":       func(n *tree) { n.zone(devServers + internal + "c1 NS old.dns.net.\n") },
		"holds the placeholder":  func(n *tree) { n.zone(devServers + internal + "api.c1 AAAA fd00:dead:add::\n") },
	} {
		n, dir := newTree(t), t.TempDir()
		n.zone(devServers + internal)
		change(n)
		_, text := states(n.cli(t, dir), 3, append(n.Start(t, dir), "c1."+dev, "--api-target=192.0.2.10")...)
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}
