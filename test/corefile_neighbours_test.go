package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// These tests are about what else uses a zone's name, its file or its port.

const (
	newAPI   = "api.c1.dev.example.com"
	apiValue = "60 192.0.2.10"
)

func inOldZone(args ...string) []string {
	return append(args, "c1.example.com", "--api-target=192.0.2.10", "--dns-zone=example.com")
}

func (d corefileDir) refers(name string) bool {
	d.T.Helper()
	defer harness.CoreDNS(d.T, d.Dir, d.addr).Stop()
	reply, _, err := (&dns.Client{Net: "tcp"}).Exchange(new(dns.Msg).SetQuestion(name+".", dns.TypeA), d.addr)
	if err != nil {
		d.T.Fatalf("%s: %v", name, err)
	}
	return len(reply.Ns) > 0 && reply.Ns[0].Header().Rrtype == dns.TypeNS
}

func TestANewZoneEndsNoReferralInSilence(t *testing.T) {
	t.Parallel()
	const spec = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c1.dev.eu.example.com}, " +
		"spec: {zone: {name: dev.eu.example.com, create: true, nameServers: {ns.example.org: []}}, api: {target: 192.0.2.10}}}"
	for cut, c := range map[string]struct {
		code  int
		warns bool
	}{
		"dev.eu NS ns.other.net.":                    {3, true},
		"eu NS ns.other.net.":                        {0, true},
		"dev.eu NS NS.example.org.":                  {0, false},
		"dev.eu NS ns.other.net.;@ NS ns.other.net.": {0, true},
	} {
		files := map[string]string{"example.com.zone": bareZone + cut, "s.yaml": spec}
		d := newCorefileDir(t, "example.com {{;file example.com.zone;}", files)
		before := d.refers("shop.dev.eu.example.com")
		if result := d.Exits(c.code, "plan", "-f", "s.yaml"); strings.Contains(result.Stdout+result.Stderr, "refers queries") != c.warns {
			t.Errorf("%s: %+v", cut, result)
		}
		if c.code == 0 {
			d.Exits(0, "plan", "-f", "s.yaml", "--out=saved.json")
		} else {
			d.Exits(0, "plan", "-f", "s.yaml", "--out=saved.json", "--adopt=dev.eu.example.com")
		}
		d.Exits(0, "apply", "--plan=saved.json")
		if !before || d.refers("shop.dev.eu.example.com") {
			t.Errorf("%s: CoreDNS should refer before, and only then", cut)
		}
	}
}

func TestAFileOfTwoZonesIsNotWritten(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		corefile, link, origin string
		code                   int
	}{
		"a link":                       {link: "example.net.zone", code: 1},
		"one block":                    {corefile: "example.com example.net {{;file example.com.zone;}", code: 1},
		"a link in the Corefile":       {corefile: "example.net {{;file net.txt;}", link: "net.txt", code: 1},
		"a link that names no zone":    {link: "current.zone"},
		"a file that fits only itself": {link: "example.net.zone", origin: "$ORIGIN example.com.;"},
	} {
		d := newCorefileDir(t, c.corefile, map[string]string{"example.com.zone": c.origin + bareZone})
		if c.link != "" {
			if err := os.Symlink("example.com.zone", filepath.Join(d.Dir, c.link)); err != nil {
				t.Fatal(err)
			}
		}
		result := d.Run(inOldZone("apply", "--yes")...)
		if result.Code != c.code || strings.Contains(result.Stderr, "also the file of the zone example.net") != (c.code == 1) {
			t.Errorf("%s: %+v", name, result)
		}
		// NSD judges where it is installed.
		if checker, err := exec.LookPath("nsd-checkzone"); err == nil && c.code == 1 {
			if output, err := exec.Command(checker, "example.net", filepath.Join(d.Dir, "example.com.zone")).CombinedOutput(); err != nil {
				t.Errorf("%s: NSD no longer loads the other zone: %s", name, output)
			}
		}
	}
}

func TestAZoneFileMayLinkToOneOfItsEditions(t *testing.T) {
	t.Parallel()
	for _, edition := range []string{"example.com.prod.zone", "example.com-live.zone", "db.example.com.current"} {
		d := newCorefileDir(t, "", map[string]string{edition: bareZone})
		if err := os.Symlink(edition, filepath.Join(d.Dir, "example.com.zone")); err != nil {
			t.Fatal(err)
		}
		d.Exits(0, inOldZone("apply", "--yes")...)
		if !strings.Contains(harness.ReadFile(t, filepath.Join(d.Dir, edition)), "192.0.2.10") {
			t.Errorf("%s was not written", edition)
		}
	}
}

func TestAZoneStaysWhileAnotherBlockNamesItsFile(t *testing.T) {
	t.Parallel()
	for _, isMoved := range []bool{false, true} {
		d := newCorefileDir(t, ". {{;errors;};import *.conf", nil)
		original := d.read("Corefile")
		d.Exits(0, inNewZone("apply", "--yes")...)
		teardown := []string{"delete", "c1.dev.example.com", "--dns-zone=dev.example.com", "--delete-zone"}
		d.Exits(0, append(teardown, "--dry-run", "--out=saved.json")...)
		if isMoved {
			d.write("other.conf", strings.TrimPrefix(d.read("Corefile"), original))
			d.write("Corefile", original)
		} else {
			const block = "example.org:%s {\nbind 127.0.0.1\nfile dev.example.com.zone dev.example.com {\nreload 0\n}\n}\n"
			d.write("other.conf", fmt.Sprintf(block, strings.TrimPrefix(d.addr, "127.0.0.1:")))
		}
		mentions(t, d.Exits(3, "apply", "--plan=saved.json").Stdout, "other.conf: line")
		mentions(t, d.Exits(3, append(teardown, "--yes")...).Stdout, "other.conf: line")
		d.Exits(0, inNewZone("apply", "--yes")...)
		if got := d.ask(newAPI); got[0] != apiValue {
			t.Errorf("CoreDNS answers %q", got)
		}
		d.write("other.conf", "")
		d.Exits(0, append(teardown, "--yes")...)
	}
}

func TestDeletingAZoneWarnsOfACorefileThatCannotBeLoaded(t *testing.T) {
	t.Parallel()
	d := newCorefileDir(t, ". {{;errors;}", nil)
	d.Exits(0, inNewZone("apply", "--yes")...)
	d.write("Corefile", d.read("Corefile")+"u.example {\n")
	result := d.Exits(0, "delete", "c1.dev.example.com", "--dns-zone=dev.example.com", "--delete-zone", "--yes")
	mentions(t, result.Stdout+result.Stderr, "could not tell what answers for the names in dev.example.com", "is never closed")
}

func TestAPlanWarnsOfWhatANewBlockMayMiss(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ corefile, options, want string }{
		{"import {$CONF}/*.conf", "", "import {$CONF}/*.conf (Corefile: line 1)"},
		{"import main.conf", "", "import main.conf (Corefile: line 1)"},
		{"import /no/such/directory/*.conf", "", "import /no/such/directory/*.conf"},
		{"{$ZONE} {{;errors;}", "", "the key {$ZONE}:"},
		{". {{;errors;}", "?plugins=lgo", `"lgo" is not a plugin`},
		{". {{;errors;}", "?plugins=forward", `"forward" needs arguments`},
		{". {{;acl {;block;};}", "", "the acl of the block for ."},
		{"example.com:1053 example.com {;errors;}", "", "does not listen on port 1053"},
		{". {;bind 127.0.0.2;};example.com {;bind 127.0.0.1;}", "", "does not listen on port 53 of 127.0.0.2"},
		{"# dnsctl:begin a.test;a.test:5353 {;errors;};# dnsctl:end a.test", "", "listens on port 53, and the block for a.test:5353"},
	} {
		d := newCorefileDir(t, c.corefile, nil)
		mentions(t, d.Exits(0, inNewZone("plan", "--provider=coredns+file://."+c.options)...).Stderr, c.want)
	}

	d := newCorefileDir(t, "consul:8600 {;acl {;block;};};. {{;errors;};import conf/*.server", nil)
	if warnings := d.Exits(0, inNewZone("plan", "--provider=coredns+file://.?plugins=log")...).Stderr; strings.Count(warnings, "\n") != 1 {
		t.Errorf("want only the warning about name servers:\n%s", warnings)
	}
}

func TestAStaleCopyOfTheServedFileGetsAWarning(t *testing.T) {
	t.Parallel()
	files := map[string]string{"example.com.zone": bareZone, "zones/example.com.zone": bareZone}
	d := newCorefileDir(t, "example.com {{;file zones/example.com.zone;}", files)
	mentions(t, d.Exits(0, inOldZone("apply", "--yes")...).Stderr, "does not see what dnsctl writes to example.com.zone")
	if got := d.ask("api.c1.example.com"); got[0] != "" {
		t.Errorf("CoreDNS answers %q", got)
	}
}

func TestATemplateAgainstIPv6StopsNoCluster(t *testing.T) {
	t.Parallel()
	const corefile = "example.com {{;template ANY AAAA {;rcode NOERROR;};file example.com.zone;}"
	d := newCorefileDir(t, corefile, map[string]string{"example.com.zone": bareZone})
	result := d.Exits(0, inOldZone("apply", "--yes", "--api-target=2001:db8::10")...)
	mentions(t, result.Stderr, "the AAAA records of api.c1.example.com are not served")
	defer harness.CoreDNS(t, d.Dir, d.addr).Stop()
	harness.Answers(t, d.addr, "api.c1.example.com", "A", apiValue)
	harness.Answers(t, d.addr, "api.c1.example.com", "AAAA")
}
