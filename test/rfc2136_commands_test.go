//go:build e2e

package test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// requireSays requires each text in what a run printed, however its lines were wrapped.
func requireSays(t *testing.T, result harness.Result, texts ...string) {
	t.Helper()
	output := strings.Join(strings.Fields(result.Stdout+result.Stderr), " ")
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("no %q in\n%s%s", text, result.Stdout, result.Stderr)
		}
	}
}

func clusterFile(t *testing.T, dir, file, name, spec string) {
	t.Helper()
	const document = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s}, spec: {%s}}\n"
	harness.WriteFile(t, filepath.Join(dir, file), fmt.Sprintf(document, name, spec))
}

// onInternet makes the server that of example.com in a tree of its own. It returns the flags that lead there.
func onInternet(t *testing.T, server primaryKind, opts harness.PrimaryOptions) (harness.CLI, *harness.Primary, []string) {
	t.Helper()
	n, dir := harness.NewInternet(t, int(subnets.Add(1)%250+1)), t.TempDir()
	delete(n.Zones, harness.Parent1)
	delete(n.Zones, harness.Parent2)
	// BIND listens only on an address that an interface has.
	n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\nexample NS ns1.example\nns1.example A 127.0.0.1\n"
	opts.Addr = fmt.Sprint("127.0.0.1:", n.Port)
	primary := server.start(t, t.TempDir(), opts)
	env := []string{"DNSCTL_PROVIDER=rfc2136://" + primary.Addr, "DNSCTL_TSIG_KEY_FILE=" + primary.KeyFile}
	return harness.CLI{T: t, Dir: dir, Env: env}, primary, n.Start(t, dir)
}

func TestE2ERFC2136ClusterLivesWithoutATransfer(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		zones := exampleWith("* A 192.0.2.99\nwww.c2 A 192.0.2.80\n*.c3 A 192.0.2.98\ntheirs.internal.c3 TXT x\ntaken.c1 TXT x")
		cli, primary, lookup := onInternet(t, server, harness.PrimaryOptions{Zones: zones, NoTransfer: true})
		asking := func(args ...string) []string { return append(args, lookup...) }
		const apps = "records: [{name: '*.apps.c1.example.com', target: 192.0.2.20}]"

		clusterFile(t, cli.Dir, "c1.yaml", "c1.example.com", "api: {target: 192.0.2.10}, "+apps)
		cli.Exits(0, asking("validate", "-f", "c1.yaml")...)
		cli.Exits(0, "precreate", "-f", "c1.yaml")
		harness.Answers(t, primary.Addr, "api.c1.example.com", "A", "10 203.0.113.123")
		cli.Exits(2, "plan", "-f", "c1.yaml", "--detailed-exitcode", "--out=plan.json")
		cli.Exits(0, asking("apply", "--plan=plan.json", "--yes", "--wait=30s")...)
		cli.Exits(0, asking("status", "-f", "c1.yaml")...)
		cli.Exits(0, asking("status", "c1.example.com")...)
		cli.Exits(0, "plan", "-f", "c1.yaml", "--detailed-exitcode")

		clusterFile(t, cli.Dir, "c1.yaml", "c1.example.com", "api: {target: ns1.example.com}, "+apps)
		cli.Exits(0, "apply", "-f", "c1.yaml", "--yes", "--out=run.json")
		harness.Answers(t, primary.Addr, "api.c1.example.com", "CNAME", "60 ns1.example.com")
		cli.Exits(0, "revert", "run.json", "--yes")
		harness.Answers(t, primary.Addr, "api.c1.example.com", "A", "60 192.0.2.10")

		clusterFile(t, cli.Dir, "taken.yaml", "c1.example.com", "records: [{name: taken.c1.example.com, target: lb.example.net}]")
		requireSays(t, cli.Exits(3, "plan", "-f", "taken.yaml"), "taken.c1.example.com", `TXT "x"`)
		cli.Exits(0, asking("delete", "c1.example.com", "--yes", "--wait=30s")...)
		requireStored(t, providerFor(primary), "api.c1 api.internal.c1 *.apps.c1 _dnsctl.c1 taken.c1", `taken.c1 60 TXT "x"`)

		// The zone's wildcard stops at c4, which is new, and not at c2, which a record below makes exist.
		requireSays(t, cli.Exits(0, "apply", "c4.example.com", "--api-target=192.0.2.4", "--yes", "-o", "json"), `"*.example.com"`)
		requireSays(t, cli.Exits(0, "delete", "c4.example.com", "--yes", "-o", "json"), `"*.example.com"`)
		if plan := cli.Exits(0, "plan", "c2.example.com", "--api-target=192.0.2.2").Stdout; strings.Contains(plan, "*.example.com") {
			t.Errorf("a wildcard that does not answer for c2 is said to stop:\n%s", plan)
		}
		// The cluster's wildcard answers for api, and not under internal.
		cli.Exits(0, "precreate", "c3.example.com")
		requireStored(t, providerFor(primary), "api.c3 api.internal.c3", "api.internal.c3 10 A 203.0.113.123")
		cli.Exits(0, "precreate", "c3.example.com")

		// So many clusters would have another provider list its zones.
		for i := range 7 {
			clusterFile(t, cli.Dir, fmt.Sprintf("fleet/%d.yaml", i), fmt.Sprintf("f%d.example.com", i), "api: {target: 192.0.2.1}")
		}
		cli.Exits(0, "apply", "-f", "fleet", "--yes")
		harness.Answers(t, primary.Addr, "api.f6.example.com", "A", "60 192.0.2.1")

		requireSays(t, cli.Exits(1, "list", "--dns-zone=example.com"), "zone transfer (AXFR) of example.com was denied", "allow-transfer")
	})
}

func TestE2ERFC2136FleetCommandsAndDelegation(t *testing.T) {
	onEachPrimary(t, func(t *testing.T, server primaryKind) {
		t.Parallel()
		cli, primary, lookup := onInternet(t, server, harness.PrimaryOptions{Zones: exampleWith(""), Signed: true})
		for _, name := range []string{"c1", "c2"} {
			clusterFile(t, cli.Dir, name+".yaml", name+".example.com", "owner: team, api: {target: 192.0.2.1}")
			cli.Exits(0, "apply", "-f", name+".yaml", "--yes")
		}
		const zone = "--dns-zone=example.com"
		requireSays(t, cli.Exits(0, "list", zone), "c1.example.com", "c2.example.com")
		requireSays(t, cli.Exits(3, append([]string{"audit", zone, "-f", "c1.yaml", "--strict"}, lookup...)...), "c2.example.com")
		cli.Exits(0, "prune", zone, "-f", "c1.yaml", "--owner=team", "--older-than=1ns", "--yes")
		requireStored(t, providerFor(primary), "api.c1 api.c2 _dnsctl.c2", "api.c1 60 A 192.0.2.1")
		for _, command := range []string{"zones", "list"} {
			requireSays(t, cli.Exits(1, command), "cannot list", "--dns-zone")
		}

		clusterFile(t, cli.Dir, "child.yaml", "c3."+dev,
			"api: {target: 192.0.2.3}, zone: {name: "+dev+", create: true, nameServers: {ns1."+dev+": [192.0.2.53]}}")
		child := []string{"-f", "child.yaml", "--yes", "--provider=coredns+file://zones", "--delegate=" + primary.URL}
		cli.Exits(0, append([]string{"apply"}, child...)...)
		requireStored(t, providerFor(primary), "dev ns1.dev", "dev 300 NS ns1."+dev, "ns1.dev 300 A 192.0.2.53")
		cli.Exits(0, append([]string{"delete", "--delete-zone"}, child...)...)
		requireStored(t, providerFor(primary), "dev ns1.dev")
	})
}

// BIND then keeps two copies of the zone, takes updates in one, and answers from the other a moment later.
func TestE2ERFC2136WithInlineSigning(t *testing.T) {
	const options = "inline-signing yes; allow-update { key " + harness.KeyName + "; };"
	primary := harness.StartBIND(t, t.TempDir(), harness.PrimaryOptions{Zones: exampleWith(""), Signed: true, ZoneOptions: options})
	cli := harness.CLI{T: t, Dir: t.TempDir(), Env: []string{"DNSCTL_PROVIDER=" + primary.URL}}
	for _, target := range []string{"192.0.2.1", "lb.example.net", "192.0.2.2"} {
		cli.Exits(0, "apply", "c1.example.com", "--api-target", target, "--yes")
		cli.Exits(0, "plan", "c1.example.com", "--api-target", target, "--detailed-exitcode")
	}
	requireStored(t, providerFor(primary), "api.c1", "api.c1 60 A 192.0.2.2")
}
