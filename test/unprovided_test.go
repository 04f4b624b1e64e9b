package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// With no provider, validate goes by DNS alone.
func TestValidateWithNoProvider(t *testing.T) {
	t.Parallel()
	const (
		named      = "zone: {name: dev.example.com}"
		private    = "zone: {name: dev.example.com, private: true}"
		ownServers = "zone: {private: true, nameServers: {ns1.dns.net: ['#.11']}}"
		inParent   = "api.c1.dev A 192.0.2.10\n"
	)
	undelegated := func(n *tree) { n.parent("") }
	lame := func(n *tree) { n.lame(harness.Server1, harness.Server2) }
	for _, c := range []struct {
		name, spec, flags string
		change            func(*tree)
		code              int
		// want is "ID STATUS: TEXT".
		want []string
	}{
		{"the zone is found", "", "", nil, 0,
			[]string{"zone pass: DNS leads to dev.example.com;", "delegation pass: ", "records skip: ", "negative-ttl pass: 15m"}},
		{"the zone is named", named, "", nil, 0, []string{"zone pass: no provider was asked", "nameservers pass: ", "resolver pass: "}},
		{"no delegation", named, "", undelegated, 3, []string{"delegation fail: example.com has no delegation"}},
		{"the spec's servers word the fix", "zone: {name: dev.example.com, nameServers: {ns1.dns.net: []}}", "", undelegated, 3,
			[]string{"delegation fail: dev.example.com. 300 IN NS ns1.dns.net."}},
		{"and decide nothing", "zone: {name: dev.example.com, nameServers: {old.dns.net: []}}", "", nil, 0, []string{"delegation pass: "}},
		{"no subzone is asked for", "", "", undelegated, 0, []string{"zone pass: DNS leads to example.com;"}},
		{"the records are in the parent", named, "", func(n *tree) { n.parent(inParent) }, 0,
			[]string{"zone warn: example.com answers for the cluster's names", "delegation pass: "}},
		{"other records are", named, "", func(n *tree) { n.parent("api.c1.dev A 192.0.2.99\n") }, 3, []string{"delegation fail: "}},
		{"a wildcard is", named, "", func(n *tree) { n.parent("* A 192.0.2.10\n") }, 3, []string{"delegation fail: a wildcard"}},
		{"an unregistered domain", "", "", func(n *tree) { n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\n" }, 3,
			[]string{"delegation fail: com has no delegation for example.com"}},
		{"lame servers", "", "", lame, 3, []string{"nameservers fail: lame"}},
		{"below the named zone", "zone: {name: example.com}", "", lame, 3,
			[]string{"zone warn: dev.example.com answers", "nameservers fail: lame"}},
		{"a name is delegated", "", "", func(n *tree) { n.zone(devServers + "api.c1 NS old.dns.net.\n") }, 0,
			[]string{"records warn: is in the zone api.c1.dev.example.com"}},
		{"a name is outside", "records: [{name: x.example.com, target: 192.0.2.1}]", "", nil, 3,
			[]string{"spec fail: outside the zone dev.example.com"}},

		{"only the resolver", "", "--recursive-only", nil, 0,
			[]string{"zone pass: DNS leads to dev.example.com;", "delegation warn: only the resolver"}},
		{"which gets nothing", "", "--recursive-only", lame, 3, []string{"delegation fail: servers of dev.example.com"}},
		{"which is down", "", "--recursive-only --resolver=#.54", nil, 1, []string{"zone unknown: the resolver"}},
		{"a named server", named, "--nameserver=#.11", undelegated, 0,
			[]string{"delegation warn: only the named servers", "nameservers pass: ", "negative-ttl pass: 15m"}},
		{"that lacks the zone", named, "--nameserver=#.31", nil, 3, []string{"nameservers fail: does not answer for dev.example.com"}},
		{"that has the records in the parent", named, "--nameserver=#.4", func(n *tree) { n.parent(inParent) }, 0,
			[]string{"zone warn: example.com answers"}},

		{"private, at the resolver", private, "", undelegated, 0, []string{"delegation skip: ", "nameservers pass: "}},
		{"which lacks it", private, "", lame, 3, []string{"nameservers fail: the resolver"}},
		{"private, at the spec's servers", ownServers, "--resolver=#.54", undelegated, 0,
			[]string{"zone pass: DNS leads to dev.example.com;", "nameservers pass: "}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			if c.change != nil {
				c.change(n)
			}
			const spec = "apiVersion: dnsctl/v1alpha1\nkind: ClusterDNS\nmetadata: {name: c1.%s}\n" +
				"spec:\n  api: {target: 192.0.2.10, internalName: none}\n  %s\n"
			expand := strings.NewReplacer("#.", n.Prefix+".").Replace
			harness.WriteFile(t, filepath.Join(dir, "c1.yaml"), expand(fmt.Sprintf(spec, dev, c.spec)))
			flags := slices.Concat(n.Start(t, dir), []string{"-f", "c1.yaml", "--resolver", n.Addr(53)}, strings.Fields(expand(c.flags)))
			resolver := n.resolver(t)

			checks, code := validate(harness.CLI{T: t, Dir: dir}, flags...)
			if code != c.code {
				t.Errorf("exit %d, want %d: %+v", code, c.code, checks)
			}
			for _, want := range c.want {
				checks.have(t, want)
			}
			if asked := resolver.Asked(); slices.Contains(asked, "api.c1."+dev+".") {
				t.Errorf("the resolver was asked about %v", asked)
			}
		})
	}
}

func TestValidateMixesClustersWithAndWithoutAProvider(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags := append(n.Start(t, dir), "validate", "-f", "fleet.yaml", "--resolver", n.Addr(53))
	n.resolver(t)
	cli := n.cli(t, dir)
	cli.Env = nil
	const document = "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s}, spec: {%s}}\n"
	fleet := fmt.Sprintf(document+document+document, "a."+dev, "", "b."+dev, "provider: 'coredns+file://provider'", "c.example.com", "")
	harness.WriteFile(t, filepath.Join(dir, "fleet.yaml"), fleet)

	var headings []string
	for line := range strings.Lines(cli.Exits(0, flags...).Stdout) {
		if strings.HasPrefix(line, "Cluster ") {
			headings = append(headings, line)
		}
	}
	want := []string{
		"Cluster a.dev.example.com, zone dev.example.com (from DNS alone, public)\n",
		"Cluster b.dev.example.com, zone dev.example.com (coredns+file dev.example.com.zone, public)\n",
		"Cluster c.example.com, zone example.com (from DNS alone, public)\n",
	}
	if !slices.Equal(headings, want) {
		t.Errorf("got %q", headings)
	}

	const shared = "records: [{name: www.dev.example.com, target: 192.0.2.%d}]"
	fleet = fmt.Sprintf(document+document, "a."+dev, fmt.Sprintf(shared, 1), "b."+dev, fmt.Sprintf(shared, 2))
	harness.WriteFile(t, filepath.Join(dir, "fleet.yaml"), fleet)
	if out := cli.Exits(3, flags...).Stdout; !strings.Contains(out, "wants other records at www.dev.example.com") {
		t.Errorf("a clash is reported as\n%s", out)
	}
}

func TestStatusBlamesTheDelegationOfADomainThatTheRegistryLacks(t *testing.T) {
	t.Parallel()
	far := newWideTree(t, liveNames, false).startFar(t, 0)
	result := far.cli.Exits(3, append([]string{"status", "c1." + dev}, far.flags...)...)
	mentions(t, result.Stdout, "com has no delegation for example.com", "at the registrar of example.com")
	// The root and com have 26 addresses each. To check com as a zone would take hundreds of queries.
	if queries := far.queries.Load(); queries > 4*26 {
		t.Errorf("it sent %d queries", queries)
	}
}

func TestStatusWarnsOfANamedZoneThatIsNotDelegated(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, cli := append(n.Start(t, dir), "--resolver", n.Addr(53), "status"), harness.CLI{T: t, Dir: dir}
	result := cli.Exits(3, append(flags, "c1.test.example.com", "--dns-zone=test.example.com")...)
	mentions(t, result.Stderr, "test.example.com is not delegated, so example.com answers in its place")
	mentions(t, result.Stdout, "delegate test.example.com first")
	// Here the zone that is named is delegated, and so is one below it.
	if result = cli.Exits(3, append(flags, "c9."+dev, "--dns-zone=example.com")...); strings.Contains(result.Stderr, "not delegated") {
		t.Errorf("got\n%s", result.Stderr)
	}
}

func TestStatusDoesNotCallAZoneUndelegatedThatItDidNotAskAbout(t *testing.T) {
	t.Parallel()
	// This leaves room for the API's name, but not for the inventory's.
	long := strings.Repeat(strings.Repeat("a", 57)+".", 4) + "example.com"
	for zone, api := range map[string]string{long: "api." + long, dev: "api.c1.example.com"} {
		n, dir := newTree(t), t.TempDir()
		n.parent(delegation + strings.ReplaceAll(delegation, "dev ", long+". ") + "api.c1 A 192.0.2.10\n")
		n.Zones[harness.Server1][long] = devServers + "api A 192.0.2.10\n"
		n.Zones[harness.Server2][long] = n.Zones[harness.Server1][long]
		const spec = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.example.com}, " +
			"spec: {api: {publicName: %s, internalName: none, target: 192.0.2.10}}}"
		harness.WriteFile(t, filepath.Join(dir, "c1.yaml"), fmt.Sprintf(spec, api))
		args := append([]string{"status", "-f", "c1.yaml", "--dns-zone=" + zone, "--resolver", n.Addr(53)}, n.Start(t, dir)...)
		if result := (harness.CLI{T: t, Dir: dir}).Exits(0, args...); strings.Contains(result.Stderr, "not delegated") {
			t.Errorf("got\n%s", result.Stderr)
		}
	}
}

func TestStatusFindsNamesThatAreInARegistrysOwnZone(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.Zones[harness.TLD]["com"] += "api.c1.company A 192.0.2.10\napi.internal.c1.company A 192.0.2.11\n"
	cli := harness.CLI{T: t, Dir: dir}
	cli.Exits(0, append([]string{"status", "c1.company.com", "--resolver", n.Addr(53)}, n.Start(t, dir)...)...)
}

func TestStatusTakesNoZoneThatTheSpecNamesForARegistrys(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	cli := harness.CLI{T: t, Dir: dir}
	result := cli.Exits(3, append([]string{"status", "c1.com", "--dns-zone=com.", "--resolver", n.Addr(53)}, n.Start(t, dir)...)...)
	mentions(t, result.Stdout, "does not exist", "dnsctl apply creates it")
}

func TestAWildcardAboveTheClusterIsNoWrongAnswerForACNAME(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	n.serve(devServers + "* A 192.0.2.99\n")
	writeSpec(t, dir, "target: a.example.com", "")
	cli := harness.CLI{T: t, Dir: dir}
	result := cli.Exits(3, append([]string{"status", "-f", "c1.yaml", "--resolver", n.Addr(53)}, n.Start(t, dir)...)...)
	mentions(t, result.Stdout, "missing", "is a wildcard's")
}
