package test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	ispZone       = "2.0.192.in-addr.arpa"
	classlessZone = "0/26." + ispZone
	// ispRecords delegate the first 64 addresses, of which two have their CNAMEs.
	ispRecords  = "@ NS ns.dns.net.\n0/26 NS ns1.dns.net.\n10 CNAME 10.0/26\n21 CNAME 21.0/26\n"
	pointerSpec = `{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, spec: {
  reverseProvider: "coredns+file://host11", api: {target: 192.0.2.10, reverse: true},
  records: [{name: node.c1.example.com, target: [192.0.2.21, "2001:db8::21"], reverse: true}]}}`
	ipv6Zone = "8.b.d.0.1.0.0.2.ip6.arpa"
)

// newReverseTree has a company whose IPv4 addresses are a classless part of its ISP's zone.
func newReverseTree(t *testing.T) *harness.Internet {
	n := harness.NewInternet(t, int(subnets.Add(1)%250+1))
	n.SingleParent()
	n.Zones[harness.Root]["."] += "arpa NS tld.dns.net.\n"
	n.Zones[harness.TLD]["arpa"] = "@ NS tld.dns.net.\n2.0.192.in-addr NS ns.dns.net.\n8.b.d.0.1.0.0.2.ip6 NS ns1.dns.net.\n"
	n.Zones[harness.Hosting][ispZone] = ispRecords
	n.Zones[harness.Server1] = map[string]string{classlessZone: "@ NS ns1.dns.net.\n", ipv6Zone: "@ NS ns1.dns.net.\n"}
	return n
}

// reverseCLI has example.com at one provider, and the reverse zones at another.
func reverseCLI(t *testing.T, dir string) harness.CLI {
	harness.WriteFile(t, filepath.Join(dir, "c1.yaml"), pointerSpec)
	return harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+file://host4"}}
}

// pointerStates returns the states of the PTR rows, and of the CNAMEs that lead to them.
func pointerStates(cli harness.CLI, code int, args ...string) string {
	cli.T.Helper()
	rows, _ := states(cli, code, args...)
	var found []string
	for row := range strings.SplitSeq(rows, ", ") {
		if name, state, _ := strings.Cut(row, " "); strings.HasSuffix(name, ".arpa") {
			found = append(found, strings.Split(name, ".")[0]+" "+state)
		}
	}
	return strings.Join(found, ", ")
}

func TestPointersBehindAnISPsZone(t *testing.T) {
	t.Parallel()
	n, dir := newReverseTree(t), t.TempDir()
	flags, cli, anonymous := n.Start(t, dir), reverseCLI(t, dir), harness.CLI{T: t, Dir: dir}
	spec := slices.Concat(flags, []string{"-f", "c1.yaml"})
	expect := func(when string, code int, want string) {
		t.Helper()
		for who, cli := range map[string]harness.CLI{"with the provider": cli, "from DNS alone": anonymous} {
			if got := pointerStates(cli, code, spec...); got != want {
				t.Errorf("%s, %s:\n got %s\nwant %s", when, who, got, want)
			}
		}
	}
	expect("at first", 3, "1 PTR missing, 10 PTR missing, 21 PTR missing")

	cli.Exits(0, slices.Concat([]string{"apply", "--yes", "--wait=20s"}, spec)...)
	harness.Answers(t, n.Addr(harness.Server1), "10."+classlessZone, "PTR", "60 api.c1.example.com", "60 api.internal.c1.example.com")
	const allLive = "1 PTR live, 10 PTR live, 21 PTR live"
	expect("after apply", 0, allLive)
	cli.Exits(0, slices.Concat([]string{"validate", "--resolver", n.Addr(harness.Parent1)}, spec)...)
	if got := pointerStates(anonymous, 0, append(flags[:2:2], "c1.example.com")...); got != allLive {
		t.Errorf("by name, from DNS alone: %s", got)
	}
	if got := pointerStates(cli, 1, append(flags[:2:2], "c1.example.com")...); !strings.Contains(got, "PTR unknown") {
		t.Errorf("by name, without the reverse provider: %s", got)
	}

	// The ISP drops one CNAME. The PTR record is still served, and no resolver gets to it.
	isp := strings.Replace(n.Expand(strings.Replace(ispRecords, "21 CNAME 21.0/26\n", "", 1)), " 1 1h", " 2 1h", 1)
	harness.WriteFile(t, filepath.Join(dir, harness.ZoneFile(harness.Hosting, ispZone)), isp)
	harness.Answers(t, n.Addr(harness.Hosting), "21."+ispZone, "CNAME")
	expect("without the CNAME", 3, "1 PTR live, 10 PTR live, 21 PTR missing")
	cli.Exits(3, slices.Concat([]string{"validate", "--resolver", n.Addr(harness.Parent1)}, spec)...)

	cli.Exits(0, slices.Concat([]string{"delete", "--yes", "--wait=20s"}, spec)...)
	harness.Answers(t, n.Addr(harness.Server1), "10."+classlessZone, "PTR")
}

func TestAPointerInAZoneThatIsNotDelegatedIsNotLive(t *testing.T) {
	t.Parallel()
	n, dir := newReverseTree(t), t.TempDir()
	n.Zones[harness.TLD]["arpa"] = "@ NS tld.dns.net.\n2.0.192.in-addr NS ns.dns.net.\n"
	flags, cli := n.Start(t, dir), reverseCLI(t, dir)
	spec := slices.Concat(flags, []string{"-f", "c1.yaml"})
	cli.Exits(0, slices.Concat([]string{"apply", "--yes"}, spec)...)
	harness.Eventually(t, func() error {
		if got := pointerStates(cli, 3, spec...); got != "1 PTR missing, 10 PTR live, 21 PTR live" {
			return errors.New(got)
		}
		return nil
	})
}

func TestAnInstallersPointersNeedNoReverseZone(t *testing.T) {
	t.Parallel()
	n, dir := harness.NewInternet(t, int(subnets.Add(1)%250+1)), t.TempDir()
	n.SingleParent()
	flags := append(n.Start(t, dir), "-f", harness.Repo("examples/openshift"))
	cli := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_PROVIDER=coredns+file://host4"}}
	result := cli.Exits(0, append([]string{"apply", "--yes", "--wait=20s"}, flags...)...)
	if !strings.Contains(result.Stderr, "no PTR record for") {
		t.Errorf("apply gave no warning: %+v", result)
	}
	for _, cli := range []harness.CLI{cli, {T: t, Dir: dir}} {
		if result := cli.Exits(0, append([]string{"status"}, flags...)...); !strings.Contains(result.Stderr, "reverse zone") {
			t.Errorf("status gave no warning: %+v", result)
		}
	}
}

func TestAClasslessZoneIsFoundByTheCorefile(t *testing.T) {
	t.Parallel()
	const file = "0-26." + ispZone + ".zone"
	files := map[string]string{"example.com.zone": bareZone, ispZone + ".zone": bareZone + "10 CNAME 10.0/26\n", file: bareZone}
	files["c1.yaml"] = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, " +
		"spec: {api: {target: 192.0.2.10, internalName: none, reverse: true}}}"
	d := newCorefileDir(t, classlessZone+" {{;file "+file+";}", files)
	d.Exits(0, "apply", "-f", "c1.yaml", "--yes")
	harness.CoreDNS(t, d.Dir, d.addr)
	harness.Answers(t, d.addr, "10."+classlessZone, "PTR", "60 api.c1.example.com")
}
