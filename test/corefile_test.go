package test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// In these tests a real CoreDNS judges what dnsctl says of a Corefile.

const bareZone = "$TTL 60\n@ SOA ns.example.net. host 1 1h 10m 1w 60\n@ NS ns.example.net.\n"

// corefileDir is a directory of zone files with a Corefile whose blocks listen on loopback.
type corefileDir struct {
	harness.CLI
	addr string
}

// newCorefileDir writes the files. In them "ZONE {{" opens a server block, and a semicolon ends a line.
func newCorefileDir(t *testing.T, corefile string, files map[string]string) corefileDir {
	port := harness.FreePort(t)
	cli := harness.CLI{T: t, Dir: t.TempDir(), Env: []string{"DNSCTL_PROVIDER=coredns+file://."}}
	d := corefileDir{cli, fmt.Sprint("127.0.0.1:", port)}
	expand := strings.NewReplacer(" {{;", fmt.Sprintf(":%d {\nbind 127.0.0.1\n", port), "PORT", fmt.Sprint(port), ";", "\n")
	d.write("Corefile", expand.Replace(corefile+";"))
	for name, text := range files {
		d.write(name, expand.Replace(text+";"))
	}
	return d
}

func (d corefileDir) write(name, text string) {
	harness.WriteFile(d.T, filepath.Join(d.Dir, name), text)
}

func (d corefileDir) read(name string) string {
	return harness.ReadFile(d.T, filepath.Join(d.Dir, name))
}

// ask starts CoreDNS, and returns its addresses for each name.
func (d corefileDir) ask(names ...string) []string {
	d.T.Helper()
	defer harness.CoreDNS(d.T, d.Dir, d.addr).Stop()
	var answers []string
	for _, name := range names {
		addresses, err := harness.Ask(d.addr, name, "A")
		if err != nil {
			d.T.Fatalf("%s: %v", name, err)
		}
		answers = append(answers, strings.Join(addresses, ", "))
	}
	return answers
}

func inNewZone(args ...string) []string {
	return append(args, "c1.dev.example.com", "--api-target=192.0.2.10", "--dns-zone=dev.example.com", "--create-zone")
}

func TestANewBlockListensWithTheOthersAndIsShown(t *testing.T) {
	t.Parallel()
	for name, corefile := range map[string]string{
		"plain":                ". {{;errors;}",
		"in a snippet":         "(listen) {;bind 127.0.0.1;};.:PORT {;import listen;errors;}",
		"in an import":         "import conf/*.server",
		"with an exception":    ".:PORT {;bind 127.0.0.1 192.0.2.1 {;except 192.0.2.1;};errors;}",
		"with CRLF":            "DNS.Example.NET.:PORT {\r;bind 127.0.0.1\r;errors\r;}\r",
		"only dnsctl's block":  "# dnsctl:begin com;com {{;errors;};# dnsctl:end com",
		"after a side block":   "consul:PORT {;bind 127.0.0.2;errors;};example.com {{;errors;}",
		"in the closest block": ".:PORT {;bind 127.0.0.2;errors;};example.com {{;errors;}",
		"beside its twin":      "(other) {;bind 127.0.0.2;};dev.example.com:PORT {;import other;errors;};. {{;errors;}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newCorefileDir(t, corefile, map[string]string{"conf/main.server": ". {{;errors;}"})
			before, plan := d.read("Corefile"), d.Exits(0, inNewZone("plan")...).Stdout
			d.Exits(0, inNewZone("apply", "--yes")...)
			added := strings.TrimPrefix(d.read("Corefile"), before)
			mentions(t, added, "bind 127.0.0.1")
			if got := d.ask("api.c1.dev.example.com"); got[0] != "60 192.0.2.10" {
				t.Errorf("CoreDNS answers %q with\n%s", got, d.read("Corefile"))
			}

			removal := d.Exits(0, "delete", "--yes", "c1.dev.example.com", "--delete-zone").Stdout
			for line := range strings.Lines(strings.ReplaceAll(added, "\r", "")) {
				mentions(t, plan, "+ "+line)
				mentions(t, removal, "- "+line)
			}
			if after := d.read("Corefile"); after != before {
				t.Errorf("the Corefile ends as %q, and was %q", after, before)
			}
		})
	}
}

func TestANewZoneTakesNoNameInSilence(t *testing.T) {
	t.Parallel()
	const nas, conflict, warning, nothing = "nas.dev.example.com", "conflict", "warning", "nothing"
	const answer = `answer "{{ .Name }} 60 A 192.0.2.7"`
	const target = "hosts /dev/null {;192.0.2.7 nas.example.net;};"
	files := map[string]string{
		"lan.hosts":              "# The LAN\r;192.0.2.7\tprinter NAS.Dev.Example.Com. # ours\r",
		"hosts.override":         "hosts lan.hosts",
		"with.db.txt":            bareZone + "nas.dev A 192.0.2.7",
		"without.db.txt":         bareZone + "www A 192.0.2.7;*.prod A 192.0.2.7",
		"wildcard.db.txt":        bareZone + "* A 192.0.2.7",
		"example.com.zone":       bareZone + "nas.dev A 192.0.2.7",
		"auto/db.example.com":    bareZone + "nas.dev A 192.0.2.7",
		"sub/x.dev.example.com.": bareZone + "@ A 192.0.2.7",
	}
	for name, c := range map[string]struct{ corefile, probe, want string }{
		"hosts":                {". {{;hosts {;192.0.2.7 " + nas + ";fallthrough;};}", nas, conflict},
		"a hosts file":         {"example.com {{;hosts lan.hosts;}", nas, conflict},
		"hosts by a snippet":   {"(lan) {;hosts lan.hosts;};. {{;import lan;}", nas, conflict},
		"hosts by an import":   {". {{;import *.override;}", nas, conflict},
		"a template":           {". {{;template IN A example.com {;" + answer + ";};}", nas, conflict},
		"a template's pattern": {`. {{;template IN A {;match ^n[a-z]+\.(dev|qa)\.example\.com\.$;` + answer + ";};}", nas, conflict},
		"an exact rewrite":     {". {{;rewrite name NAS.dev.example.com nas.example.net;" + target + "}", nas, conflict},
		"a suffix rewrite": {
			". {{;rewrite stop {;name suffix .dev.example.com .example.net;answer auto;};" + target + "}", nas, conflict,
		},
		"a regex rewrite": {
			`. {{;rewrite name regex (.*)\.dev\.example\.com {1}.example.net answer auto;` + target + "}", nas, conflict,
		},
		"the zone above":         {"example.com {{;file with.db.txt;}", nas, conflict},
		"the zone above by auto": {". {{;auto {;directory auto;};}", nas, conflict},
		"a zone below":           {". {{;root sub;file x.dev.example.com. x.dev.example.com;}", "x.dev.example.com", conflict},
		"auto on another listener": {
			`example.com:PORT {;bind 127.0.0.2;errors;};` +
				`. {{;auto {;directory . (.*)\.zone {1};};}`, nas, conflict,
		},

		"a wildcard above": {"example.com {{;file wildcard.db.txt;}", nas, warning},
		"a prefix rewrite": {
			". {{;rewrite name prefix nas. disk. answer auto;hosts /dev/null {;192.0.2.7 disk.dev.example.com;};}", nas, conflict,
		},
		"a forward": {". {{;forward . 127.0.0.2:PORT;};.:PORT {;bind 127.0.0.2;hosts lan.hosts;}", nas, warning},

		"other hosts":    {". {{;" + target + "}", "nas.example.net", nothing},
		"a closer block": {". {{;hosts lan.hosts;};" + nas + " {{;hosts lan.hosts;}", nas, nothing},
		"another pattern": {
			`. {{;template IN A {;match ^n[a-z]+\.qa\.example\.com\.$;` + answer + ";};}", "nas.qa.example.com", nothing,
		},
		"another rewrite":       {". {{;rewrite name nas.example.com nas.example.net;" + target + "}", "nas.example.com", nothing},
		"other names above":     {"example.com {{;file without.db.txt;}", "www.example.com", nothing},
		"hosts for other zones": {". {{;hosts lan.hosts printer;}", "printer", nothing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newCorefileDir(t, c.corefile, files)
			corefile, before := d.read("Corefile"), d.ask(c.probe)
			result, got := d.Run(inNewZone("apply", "--yes")...), nothing
			switch {
			case result.Code == 3 && d.read("Corefile") == corefile:
				got = conflict
				mentions(t, result.Stdout, "--adopt=dev.example.com")
				d.Exits(3, inNewZone("apply", "--yes", "--adopt")...)
				mentions(t, d.Exits(0, inNewZone("apply", "--yes", "--adopt=dev.example.com")...).Stderr, " now, and ")
			case result.Code != 0:
				t.Fatalf("%+v", result)
			case strings.Contains(result.Stderr, "with the new block"):
				got = warning
			}
			if got != c.want {
				t.Errorf("got %s, want %s: %+v", got, c.want, result)
			}
			after := d.ask(c.probe)
			if before[0] == "" || slices.Equal(before, after) != (c.want == nothing) {
				t.Errorf("CoreDNS answered %s with %q, and now with %q", c.probe, before, after)
			}
			d.Exits(0, inNewZone("plan", "--detailed-exitcode")...)
		})
	}
}

func TestNamesThatCoreDNSWouldNotServeAreRefused(t *testing.T) {
	t.Parallel()
	const own = "example.com {{;file example.com.zone;"
	const answer = `answer "{{ .Name }} 60 A 192.0.2.7"`
	files := map[string]string{
		"example.com.zone": bareZone, "other.txt": bareZone, "c1.server": "C1.Example.Com. {{;hosts /dev/null;}",
	}
	for name, c := range map[string]struct {
		corefile string
		isServed bool
	}{
		"a closer block":            {own + "};c1.example.com {{;hosts {;192.0.2.50 node.c1.example.com;fallthrough;};}", false},
		"an imported one":           {own + "};import *.server", false},
		"a block for one name":      {own + "};api.c1.example.com {{;errors;}", false},
		"a block below the root's":  {". {{;file example.com.zone example.com;};example.com {{;file other.txt;}", false},
		"a closer zone":             {own + "file other.txt c1.example.com;}", false},
		"hosts with the name":       {own + "hosts {;192.0.2.7 api.c1.example.com;fallthrough;};}", false},
		"hosts with a wildcard":     {own + "hosts {;192.0.2.7 *.c1.example.com;fallthrough;};}", false},
		"hosts with no fallthrough": {own + "hosts {;192.0.2.7 nas.example.com;};}", false},
		"a template":                {own + `template IN ANY {;match ^api\.;` + answer + ";fallthrough;};}", false},
		"a template that stops all": {own + `template IN A {;match ^nas\.;` + answer + ";};}", false},
		"a rewrite":                 {own + "rewrite name suffix c1.example.com c2.example.com;}", false},
		"auto behind a file":        {". {{;file other.txt com;auto {;directory . (.*)\\.zone {1};};}", false},
		"a rewrite that continues": {
			own + "rewrite continue name api.c1.example.com api.c1.example.com;rewrite name suffix c1.example.com c2.example.com;}", false,
		},

		"a rewrite to itself": {own + "rewrite name suffix .example.com .example.com answer auto;}", true},
		"a rewrite that exempts": {
			own + `rewrite stop name exact api.c1.example.com api.c1.example.com;rewrite name regex ^api\.c1\.(.*)\.$ www.{1};}`, true,
		},
		"a rewrite there and back": {
			own + `rewrite continue name regex ^api\.(.*)\.$ www.{1};rewrite name prefix www. api.;}`, true,
		},
		"a forward above":            {own + "};. {{;forward . 127.0.0.2:PORT;}", true},
		"a block beside":             {own + "};c2.example.com {{;errors;};x.api.c1.example.com {{;errors;}", true},
		"a block on another address": {own + "};c1.example.com:PORT {;bind 127.0.0.2;errors;}", true},
		"a closer block of its own":  {own + "};c1.example.com {{;file example.com.zone example.com;}", true},
		"hosts that falls through":   {own + "hosts {;192.0.2.7 nas.example.com;fallthrough;};}", true},
		"hosts for another zone":     {own + "hosts /dev/null lan.example.com;}", true},
		"a template for AAAA":        {own + "template ANY AAAA {;rcode NOERROR;};}", true},
		"a template that passes on":  {own + `template IN A {;match ^nas\.;` + answer + ";fallthrough;};}", true},
		"other rewrites":             {own + "rewrite name c1.example.com c2.example.com;rewrite ttl nas.example.com 5;}", true},
		"a zone above":               {". {{;file other.txt com;file example.com.zone example.com;}", true},
		"auto":                       {". {{;auto {;directory . (.*)\\.zone {1};};}", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newCorefileDir(t, c.corefile, files)
			apply := []string{
				"apply", "--yes", "c1.example.com", "--api-target=192.0.2.10", "--dns-zone=example.com", "--adopt=example.com",
			}
			if result := d.Run(apply...); c.isServed && (result.Code != 0 || strings.Contains(result.Stderr, "Corefile")) ||
				!c.isServed && (result.Code != 3 || !strings.Contains(result.Stdout, "would never be served")) {
				t.Errorf("%+v", result)
			}

			// With no Corefile to look at, dnsctl writes the records in any case.
			corefile := d.read("Corefile")
			if err := os.Remove(filepath.Join(d.Dir, "Corefile")); err != nil {
				t.Fatal(err)
			}
			d.Exits(0, apply...)
			d.write("Corefile", corefile)
			if got := d.ask("api.c1.example.com"); (got[0] == "60 192.0.2.10") != c.isServed {
				t.Errorf("CoreDNS answers %q", got)
			}
			d.Exits(0, "delete", "--yes", "c1.example.com")
		})
	}
}

func TestASavedPlanIsStaleOnceTheCorefileIsInItsWay(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]*strings.Replacer{
		"configuration changed":    strings.NewReplacer("bind 127.0.0.1", "bind 127.0.0.2"),
		"answers for nas.dev":      strings.NewReplacer("errors", "hosts {\n192.0.2.7 nas.dev.example.com\n}"),
		"gets the queries under c": strings.NewReplacer(".:", "c1.dev.example.com:"),
	} {
		d := newCorefileDir(t, ". {{;errors;}", nil)
		corefile := d.read("Corefile")
		d.Exits(0, inNewZone("plan", "--out=saved.json")...)
		d.write("Corefile", edit.Replace(corefile))
		mentions(t, d.Exits(3, "apply", "--plan=saved.json").Stdout, want)
		d.write("Corefile", corefile)
		d.Exits(0, "apply", "--plan=saved.json")
	}

	d := newCorefileDir(t, ". {{;hosts {;192.0.2.7 nas.dev.example.com;};}", nil)
	d.Exits(0, inNewZone("plan", "--out=saved.json", "--adopt=dev.example.com")...)
	d.Exits(0, "apply", "--plan=saved.json")
}

func TestAZoneOfTheSameRunHidesNoCluster(t *testing.T) {
	t.Parallel()
	const spec = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s}, " +
		"spec: {zone: %s, api: {target: 192.0.2.10}}}\n---\n"
	d := newCorefileDir(t, "example.com {{;file example.com.zone;}", map[string]string{"example.com.zone": bareZone})
	d.write("fleet.yaml", fmt.Sprintf(spec, "c1.dev.example.com", "{name: dev.example.com, create: true}")+
		fmt.Sprintf(spec, "c2.dev.example.com", "{name: example.com}")+fmt.Sprintf(spec, "c3.example.com", "{name: example.com}"))
	mentions(t, d.Exits(3, "apply", "--yes", "-f", "fleet.yaml").Stdout, "the new block for dev.example.com")
	got := d.ask("api.c1.dev.example.com", "api.c3.example.com")
	if !slices.Equal(got, []string{"60 192.0.2.10", "60 192.0.2.10"}) || strings.Contains(d.read("example.com.zone"), "c2") {
		t.Errorf("CoreDNS answers %q, and the parent is\n%s", got, d.read("example.com.zone"))
	}
}

func TestAZoneFileBelowTheCorefileIsFound(t *testing.T) {
	t.Parallel()
	apply := []string{"apply", "--yes", "c1.example.com", "--api-target=192.0.2.10"}
	for _, plugins := range []string{"file zones/db.example.com", "root zones;file db.example.com", "auto {;directory zones;}"} {
		d := newCorefileDir(t, "example.com {{;"+plugins+";}", map[string]string{"zones/db.example.com": bareZone})
		mentions(t, d.Exits(0, "zones").Stdout, "zones/db.example.com")
		d.Exits(0, "plan", "--out=saved.json", "c1.example.com", "--api-target=192.0.2.10")
		d.Exits(0, "apply", "--plan=saved.json")
		if got := d.ask("api.c1.example.com"); got[0] != "60 192.0.2.10" {
			t.Errorf("%s: CoreDNS answers %q", plugins, got)
		}
		d.Exits(0, "delete", "--yes", "c1.example.com")

		// A file that is named for the zone goes first, though CoreDNS has the other.
		d.write("example.com.zone", bareZone)
		mentions(t, d.Exits(0, apply...).Stderr, "does not see what dnsctl writes to example.com.zone")
		if got := d.ask("api.c1.example.com"); got[0] != "" {
			t.Errorf("%s: CoreDNS answers %q", plugins, got)
		}
	}

	d := newCorefileDir(t, "example.com {{;file /etc/coredns/zones/db.example.com;}", map[string]string{"zones/db.example.com": bareZone})
	if advice := d.Exits(1, apply...).Stderr; !strings.Contains(advice, "mountDir=") || strings.Contains(advice, "--create-zone") {
		t.Errorf("with a container's path: %s", advice)
	}
	d.Exits(0, append(apply, "--provider=coredns+file://.?mountDir=/etc/coredns")...)
	mentions(t, d.read("zones/db.example.com"), "192.0.2.10")
}
