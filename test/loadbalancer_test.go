package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// account is a kops cluster on the fake AWS, in a zone that a tree delegates to stand-ins for Route 53's servers.
type account struct {
	*fakeaws.Server
	tree  *tree
	zone  *fakeaws.Zone
	cli   harness.CLI
	flags []string
}

// newAccount takes more of the kops spec.
func newAccount(t *testing.T, zone fakeaws.Zone, spec string) *account {
	t.Helper()
	a, dir := &account{Server: fakeaws.Start(), tree: newTree(t)}, t.TempDir()
	t.Cleanup(a.Close)
	delete(a.tree.Zones, harness.Server1)
	delete(a.tree.Zones, harness.Server2)
	// No other load balancer's name is in DNS.
	a.tree.Zones[harness.TLD]["com"] += "api9.elb.eu-west-1.amazonaws A 10.0.0.9\n"
	zone.ID, zone.Name, zone.NameServers = "Z1", dev, []string{"ns1.dns.net", "ns2.dns.net"}
	a.zone = a.AddZone(zone)
	a.zone.Put(fakeaws.NewSet("kops-controller.internal.c1."+dev, 60, "A", "10.0.0.1"),
		fakeaws.NewSet("api.internal.c1."+dev, 60, "A", "10.0.0.1"))
	a.flags = append(a.tree.Start(t, dir), "-f", "cluster.yaml")
	a.cli = harness.CLI{T: t, Dir: dir, Env: testenv.Env(a.URL)}
	harness.WriteFile(t, filepath.Join(dir, "cluster.yaml"), harness.ReadFile(t, harness.Repo("examples/kops.yaml"))+spec)
	return a
}

func (a *account) serve(t *testing.T) {
	serveRoute53(t, a.Server, a.tree.Addr(harness.Server1))
	serveRoute53(t, a.Server, a.tree.Addr(harness.Server2))
}

func (a *account) with(args ...string) []string { return slices.Concat(args, a.flags) }

func (a *account) addLoadBalancer(revision int) {
	name := fmt.Sprint("api", revision)
	a.AddLoadBalancer(fakeaws.LoadBalancer{
		Name: name, DNSName: name + ".elb.eu-west-1.amazonaws.com", AliasZoneID: "ZNLB", Region: "eu-west-1",
		Tags: map[string]string{"Name": "api.c1." + dev, "KubernetesCluster": "c1." + dev, "kops.k8s.io/revision": fmt.Sprint(revision)},
	})
}

func TestAnAliasToADeletedLoadBalancerIsWrong(t *testing.T) {
	t.Parallel()
	t.Run("public", func(t *testing.T) {
		a := newAccount(t, fakeaws.Zone{}, "")
		a.addLoadBalancer(1)
		a.cli.Exits(0, a.with("apply", "--yes")...)
		a.DeleteLoadBalancer("api1")
		// Route 53 then answers with no error and no address.
		serveRoute53(t, a.Server, a.tree.Addr(60))
		for _, host := range []int{harness.Server1, harness.Server2} {
			a.tree.proxy(t, host, 60, func(query, reply *dns.Msg) {
				if query.Question[0].Name == "api.c1."+dev+"." {
					reply.Answer = nil
				}
			})
		}
		got, text := states(a.cli, 3, a.flags...)
		mentions(t, got+text, "api A wrong, api AAAA wrong", "alias to api1.elb.eu-west-1.amazonaws.com, which is gone")
	})
	t.Run("private", func(t *testing.T) {
		a := newAccount(t, fakeaws.Zone{VPCs: []fakeaws.VPC{{ID: "vpc-1", Region: "eu-west-1"}}},
			"  networkID: vpc-1\n  topology: {dns: {type: Private}}\n")
		a.addLoadBalancer(1)
		a.cli.Exits(0, a.with("apply", "--yes")...)
		// The cloud lists a new load balancer before DNS has its name.
		got, text := states(a.cli, 3, a.flags...)
		mentions(t, got+text, "api A wrong", "has no address yet")
		a.DeleteLoadBalancer("api1")
		// DNS shows it, and so does the cloud where there is no root to ask.
		for _, flags := range [][]string{a.flags, {"-f", "cluster.yaml"}} {
			got, text := states(a.cli, 3, flags...)
			mentions(t, got+text, "api A wrong", "which is gone")
		}
		a.addLoadBalancer(9)
		a.cli.Exits(0, a.with("apply", "--yes")...)
		states(a.cli, 0, a.flags...)
	})
}

func TestAWaitAsksTheCloudAgain(t *testing.T) {
	t.Parallel()
	a := newAccount(t, fakeaws.Zone{}, "")
	a.serve(t)
	a.addLoadBalancer(1)
	a.cli.Exits(0, a.with("apply", "--yes")...)

	var denials atomic.Int32
	a.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if strings.HasSuffix(call.Action, "DescribeLoadBalancers") && denials.Add(1) == 1 {
			return fakeaws.Deny
		}
		return fakeaws.None
	})
	a.cli.Exits(0, a.with("status", "--wait=1m")...)
	if denials.Load() < 2 {
		t.Errorf("the load balancers were listed %d times", denials.Load())
	}

	a.addLoadBalancer(2)
	waiting := a.cli.Background(a.with("status", "--wait=5m")...)
	waiting.Says("A: wrong")
	a.addLoadBalancer(3)
	a.cli.Exits(0, a.with("apply", "--yes")...)
	waiting.Exits(0)
}

func deniesLaterListings() func(fakeaws.Call) fakeaws.Fault {
	var listings atomic.Int32
	return func(call fakeaws.Call) fakeaws.Fault {
		if strings.HasSuffix(call.Action, "DescribeLoadBalancers") && listings.Add(1) > 1 {
			return fakeaws.Deny
		}
		return fakeaws.None
	}
}

func TestApplyWaitsForTheLoadBalancerAndThenWrites(t *testing.T) {
	t.Parallel()
	a := newAccount(t, fakeaws.Zone{}, "")
	a.serve(t)
	isAlias := func() bool { return strings.Contains(a.zone.Dump(), "elb.eu-west-1") }

	out := a.cli.Exits(3, a.with("apply", "--yes", "--wait=2s")...).Stdout
	if !strings.Contains(out, "is still pending") || strings.Contains(out, "Served") {
		t.Errorf("with no load balancer in time:\n%s", out)
	}
	a.Intercept(deniesLaterListings())
	mentions(t, a.cli.Exits(1, a.with("apply", "--yes", "--wait=1s")...).Stderr, "DescribeLoadBalancers was denied")
	a.Intercept(nil)
	// Without consent, and for a saved plan, there is nothing to wait for.
	a.cli.Exits(3, a.with("apply", "--wait=1h")...)
	a.cli.Exits(0, "plan", "-f", "cluster.yaml", "--out=plan.json")
	a.addLoadBalancer(1)
	a.cli.Exits(3, slices.Concat([]string{"apply", "--plan=plan.json", "--provider=route53", "--wait=1h"}, a.flags[:2])...)
	if isAlias() {
		t.Fatalf("a saved plan gained a change:\n%s", a.zone.Dump())
	}

	// Consent covers the pending name, and nothing that has come to differ meanwhile.
	a.DeleteLoadBalancer("api1")
	waiting := a.cli.Background(a.with("apply", "--yes", "--adopt", "--wait=5m")...)
	waiting.Says("waiting: no Network load balancer")
	a.zone.Put(fakeaws.NewSet("api.c1."+dev, 60, "A", "198.51.100.1"))
	a.addLoadBalancer(1)
	waiting.Exits(3)
	if isAlias() {
		t.Fatalf("a record that nobody had seen was adopted:\n%s", a.zone.Dump())
	}

	a.zone.Delete("api.c1."+dev, "A")
	a.DeleteLoadBalancer("api1")
	waiting = a.cli.Background(a.with("apply", "--yes", "--wait=5m")...)
	waiting.Says("waiting: no Network load balancer")
	a.addLoadBalancer(1)
	waiting.Exits(0)
	waiting.Says("Served c1.")
	a.cli.Exits(0, "plan", "-f", "cluster.yaml", "--detailed-exitcode")
}
