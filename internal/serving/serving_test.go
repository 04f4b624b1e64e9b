package serving

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// A real CoreDNS judges most of this package, in the test module. These are the plugins that its build lacks.

type emptyDisk struct{}

func (emptyDisk) Glob(string) ([]string, error)      { return nil, nil }
func (emptyDisk) Read(string) (corefile.File, error) { return corefile.File{}, fs.ErrNotExist }

func (emptyDisk) Sees(string) bool { return true }

var ownFile = File{Path: "/own", Resolve: path.Clean}

// verdict reviews a zone with an api name. In the Corefile a semicolon ends a line.
func verdict(t *testing.T, text, zone string, isNew bool) string {
	t.Helper()
	before, err := corefile.Load(corefile.File{Path: "/Corefile", Text: strings.ReplaceAll(text, ";", "\n")}, emptyDisk{})
	if err != nil {
		t.Fatal(err)
	}
	after := before
	if isNew {
		after = before.With(corefile.Block{Zone: zone, Path: "/own"})
	}
	query := dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: zone}, Sets: []dnsprovider.RecordSet{{Name: "api." + zone, Type: "A"}}}
	switch review := (CoreDNS{Before: before, After: after, Disk: emptyDisk{}}).Review(query, ownFile); {
	case len(review.Displaced) > 0:
		return "displaces"
	case len(review.Hidden) > 0:
		return "hidden"
	case len(review.Warnings) > 0:
		return "warning"
	}
	return ""
}

func TestWhatANewBlockTakesFromAStore(t *testing.T) {
	const cluster = ". {;kubernetes cluster.local in-addr.arpa;}"
	for _, c := range []struct{ corefile, zone, want string }{
		{cluster, "example.com", ""},
		{cluster, "local", "displaces"},
		{cluster, "default.svc.cluster.local", "displaces"},
		{cluster, "nodes.cluster.local", ""},
		{cluster, "96.10.in-addr.arpa", "warning"},
		{". {;kubernetes cluster.local 10.96.0.0/15;}", "97.10.in-addr.arpa", "displaces"},
		{"cluster.local {;kubernetes;}", "local", ""},
		{". {;etcd lan.example.com;}", "example.com", "displaces"},
		{". {;etcd example.com;}", "dev.example.com", "warning"},
		{". {;etcd example.net;}", "example.com", ""},
		{".:54 {;etcd example.com;}", "example.com", "warning"},
		{". {;k8s_external lb.example.com;}", "example.com", "displaces"},
		{". {;nomad dev.example.com;}", "example.com", "displaces"},
		{". {;nomad;}", "example.com", ""},
		{". {;dynupdate lan.example.com {;file lan.zone;};}", "example.com", "displaces"},
		{". {;route53 example.com.:Z1;}", "example.com", "displaces"},
		{". {;azure group:example.com;}", "example.com", "displaces"},
		{". {;forward . 192.0.2.53 {;except example.com;};}", "dev.example.com", ""},
		{". {;etcd {$ZONE};}", "example.com", "warning"},
		{". {;view lan {;expr true;};}", "example.com", "warning"},
		{". {;errors;};example.com:{$PORT} {;errors;}", "example.com", "warning"},
		{". {;import custom/*.override;}", "example.com", ""},
		{". {;hosts /unseen;}", "example.com", "warning"},
	} {
		if got := verdict(t, c.corefile, c.zone, true); got != c.want {
			t.Errorf("%s beside %s: got %q, want %q", c.zone, c.corefile, got, c.want)
		}
	}
}

func TestWhoGetsADeletedZonesNames(t *testing.T) {
	const own = "example.com {;file own;};"
	for text, want := range map[string]string{
		own:                                   "",
		own + ". {;forward . 192.0.2.53;}":    "forward",
		own + ".:54 {;forward . 192.0.2.53;}": "",
		own + ". {;etcd lan.example.com;}":    "etcd",
		own + "lan.example.com {;etcd;}":      "",
	} {
		config, err := corefile.Load(corefile.File{Path: "/Corefile", Text: strings.ReplaceAll(text, ";", "\n")}, emptyDisk{})
		if err != nil {
			t.Fatal(err)
		}
		query := dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: "example.com"}, IsDeleted: true}
		var got string
		for _, handover := range (CoreDNS{Before: config, After: config, Disk: emptyDisk{}}).Review(query, ownFile).Handovers {
			got += handover.Source
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatComesBeforeTheZonesFile(t *testing.T) {
	const own = "example.com {;file own;"
	for text, want := range map[string]string{
		own + "kubernetes;}":                                          "hidden",
		own + "kubernetes {;fallthrough;};}":                          "",
		own + "kubernetes {;fallthrough in-addr.arpa;};}":             "hidden",
		own + "kubernetes cluster.local;}":                            "",
		own + "dynupdate {;file seed.zone;};}":                        "hidden",
		own + "route53 example.com.:Z1;}":                             "hidden",
		own + "etcd;}":                                                "",
		own + "};api.example.com {;etcd;}":                            "hidden",
		own + "};api.example.com {;view lan {;expr true;};}":          "warning",
		"example.com example.com:54 {;file own;};api.example.com {;}": "warning",
		"example.com {;file other;}":                                  "warning",
		"example.com {;file db.example.com.signed;sign own;}":         "",
	} {
		if got := verdict(t, text, "example.com", false); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// A search through all short names is the judge.
func TestAnExampleIsFoundIfThereIsOne(t *testing.T) {
	const zone = "b.c"
	labels := []string{"a", "b", "c", "ab", "a1"}
	names := []string{zone}
	for _, first := range labels {
		names = append(names, first+"."+zone)
		for _, second := range labels {
			names = append(names, first+"."+second+"."+zone)
		}
	}
	pieces := []string{"", "^", "$", "a", `\.`, `b\.`, `c\.`, ".*", "[0-9]", "(a|c)", `[^.]+`}
	for i := range len(pieces) * len(pieces) * len(pieces) {
		n := len(pieces)
		pattern := regexp.MustCompile(fmt.Sprint(pieces[i%n], pieces[i/n%n], pieces[i/n/n]))
		got := example(pattern, zone, false)
		if got != "" && (!pattern.MatchString(got+".") || !dnsname.Within(got, zone) || strings.Contains("."+got, "..")) {
			t.Errorf("%s: %q is no example", pattern, got)
		}
		for _, name := range names {
			if got == "" && pattern.MatchString(name+".") {
				t.Fatalf("%s: found none, and %s is one", pattern, name)
			}
		}
	}
}
