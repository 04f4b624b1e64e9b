package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

const head = "apiVersion: dnsctl/v1alpha1\nkind: ClusterDNS\nmetadata: {name: c1.example.com}\n"

func load(text string) ([]cluster.Spec, []string, error) {
	return cluster.Load([]string{"-"}, strings.NewReader(text))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = head + "spec:\n  zone: {name: example.com}\n  api: {target: [lb.example.net]}\n" +
		"  placeholders: [xn--bcher-kva.c1.example.com]\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want, _, err := load(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":             "\ufeff" + clean,
		"joined with cat": "\ufeffkind: Other\n---\n\ufeff" + clean,
		"UTF-16":          utf16,
		"case and dots":   strings.NewReplacer("example.com", "Example.COM.", "example.net", "EXAMPLE.net.").Replace(clean),
		"Unicode":         strings.Replace(clean, "xn--bcher-kva", "Bücher", 1),
		"empty documents": "---\n---\n# nothing\n---\n" + clean + "---\n",
		"other kinds":     "{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster}\n---\n- 1\n---\nkind: [odd]\n---\n" + clean,
		"a List":          "kind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
		"a lone value":    strings.Replace(clean, "[lb.example.net]", "lb.example.net", 1),
		"merge keys":      strings.Replace(clean, "{name: example.com}", "{<<: [{name: example.com}, {name: other.org}]}", 1),
	} {
		got, _, err := load(text)
		if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(cluster.Spec{}, "Source")); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestBadInputNamesPlaceAndCause(t *testing.T) {
	const kops = "apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nmetadata: {name: c1.example.com}\n"
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	var fleet strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&fleet, "---\n%s", strings.Replace(head, "c1", fmt.Sprint("c", i), 1))
	}
	for _, c := range [][2]string{
		{"", "no kops Cluster and no ClusterDNS document"},
		{head + "spec: [", "stdin: not valid YAML or JSON: line 4"},
		{head + head, "stdin:4:1: apiVersion: given twice; is a --- missing"},
		{head + "---\n" + head, "stdin:7:18: metadata.name: this ClusterDNS is also defined at stdin:1"},
		{kops + "---\n" + kops, "this Cluster is also defined at stdin:1"},
		{"apiVersion: dnsctl/v2\nkind: ClusterDNS", `stdin:1:13: apiVersion: expected dnsctl/v1alpha1, found "dnsctl/v2"`},
		{"apiVersion: kops/v1alpha1\nkind: Cluster", "apiVersion: expected kops.k8s.io/v1alpha2"},
		{"apiVersion: dnsctl/v1alpha1\nkind: ClusterDNS", "metadata.name: a value is missing"},
		{strings.Replace(head, "c1.", "c 1.", 1), `it contains ' '`},
		{strings.Replace(head, "c1.", "c1..", 1), "it has an empty label"},
		{head + "spec: {owner: a, owner: b}", "spec.owner: given twice"},
		{head + "spec: {zone: example.com}", "spec.zone: expected a mapping, found a single value"},
		{head + "spec: {zone: {private: 'true'}}", "expected true or false"},
		{head + "spec: {zone: {name: a.com, id: Z1}}", "name or its id, not both"},
		{head + "spec: {zone: {create: true}}", "needs spec.zone.name"},
		{head + "spec: {zone: {networks: [vpc-1]}}", "only a private zone has networks"},
		{head + "spec: {zone: {name: example.com, nameServers: {ns.example.com: []}}}", "needs an address"},
		{head + "spec: {api: {target: [192.0.2.1, lb.example.net]}}", "addresses or one host name"},
		{head + "spec: {api: {target: '192.0.2.1:6443'}}", `it contains ':'`},
		{head + "spec: {api: {target: 'fe80::1%eth0'}}", "is not an IP address"},
		{head + "spec: {api: {target: lb}}", "not a full host name"},
		{head + "spec: {api: {target: 127.1.1.9b}}", `spec.api.target: "127.1.1.9b" looks like a mistyped IP address`},
		{head + "spec: {api: {target: 192.0.2.l}}", "mistyped IP address"},
		{head + "spec: {api: {internalTarget: 10.0.O1}}", "mistyped IP address"},
		{head + "spec: {zone: {nameServers: {10.0.0.xxx: []}}}", "mistyped IP address"},
		{head + "spec: {records: [{name: a.example.com, type: CNAME, values: [192.0.2.1O.]}]}", "mistyped IP address"},
		{head + "spec: {records: [{name: a.example.com, type: SRV, values: [0 1 53 192.0.2.1a]}]}", "mistyped IP address"},
		{head + "spec:\n\towner: a", "stdin:5:1: a tab"},
		{kops + "spec:\n\u00a0\u00a0dnsZone: example.com", "stdin:5:1: a no-break space"},
		{head + "spec: {api: {publicName: '*.example.com'}}", "is a wildcard"},
		{head + "spec: {api: {ipFamilies: [IPv5]}}", "not IPv4 or IPv6"},
		{head + "spec: {records: [{name: a.example.com}]}", "needs a target, or a type and values"},
		{head + "spec: {records: [{name: a.example.com, type: MX, values: [x]}]}", `"MX" is not one of A, AAAA`},
		{head + "spec: {records: [{name: a.example.com, type: A, values: ['::1']}]}", "type AAAA, not A"},
		{head + "spec: {records: [{name: a.example.com, type: CNAME, values: [a.net, b.net]}]}", "a CNAME has one value"},
		{head + "spec: {records: [{name: a.example.com, type: SRV, values: ['0 1 70000 a.net']}]}", "the port"},
		{head + "spec: {records: [{name: a.example.com, type: CAA, values: [\"0 issue \\\"a\\\"\\n@ A 1.2.3.4\"]}]}", "FLAGS TAG"},
		{head + "spec: {records: [{name: a.example.com, ttl: -1, target: 192.0.2.1}]}", "spec.records[0].ttl"},
		{
			kops + "spec: {topology: {dns: {type: Secret}}}",
			`stdin:4:31: spec.topology.dns.type: "Secret" is not one of Public, Private, None`,
		},
		{kops + "spec: {cloudProvider: aws, api: {loadBalancer: {class: Gateway}}}", "is not one of Classic, Network"},
		{bomb, "YAML aliases expand past the limit"},
		{"a: &a [*a]", "YAML aliases expand past the limit"},
		{strings.Repeat("#", 32<<20+1), "larger than the limit of 32 MiB"},
		{"[" + strings.Repeat("1,", 1<<21) + "1]",
			"stdin has about 2097153 keys, list items and comments in 4.0 MiB: more than the limit of 2000000"},
		{"[" + strings.Repeat("a: b,", 1<<20) + "a: b]", "stdin has about 2097154 keys, list items and comments in 5.0 MiB"},
		{strings.Repeat("---\na: b # c\n", 1<<21), "stdin has about 6291456 keys, list items and comments in 26.0 MiB"},
		{fleet.String(), "limit of 10000 clusters"},
	} {
		if _, _, err := load(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200q:\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestDocumentsThatArePassedOverDoNotAddUpToTheLimit(t *testing.T) {
	dashboard := "---\napiVersion: v1\nkind: ConfigMap\ndata:\n  d.json: |\n    [" + strings.Repeat("1,", 100_000) + "1]\n"
	list := "---\napiVersion: example.com/v1\nkind: Table\nrows: [" + strings.Repeat("1,", 100_000) + "1]\n"
	for _, other := range []string{dashboard, list} {
		specs, _, err := load(strings.Repeat(other, 21) + "---\n" + head)
		if err != nil || len(specs) != 1 || specs[0].Name != "c1.example.com" {
			t.Errorf("%.50q: got %d clusters, %v", other, len(specs), err)
		}
	}
}

func TestHostsWithNumbersAreNoTypos(t *testing.T) {
	for _, host := range []string{"10.0.0.1.nip.io", "1.1.163.com", "0.pool.ntp.org", "lb.1.k8s", "lb.3com", "1.2.xn--p1ai"} {
		if target, err := cluster.ParseTarget([]string{host}); err != nil || target.Host != host {
			t.Errorf("%s: got %v, %v", host, target, err)
		}
	}
}

func TestSplitHorizonGivesKopsToItsVisibility(t *testing.T) {
	specs, _, err := load(head + "---\n" + head + "spec: {zone: {private: true}}\n---\n" +
		"{apiVersion: kops/v1alpha2, kind: Cluster, metadata: {name: c1.example.com}, " +
		"spec: {cloudProvider: aws, topology: {dns: {type: Private}}}}")
	if err != nil || len(specs) != 2 {
		t.Fatalf("got %d specs, %v", len(specs), err)
	}
	public, private := specs[0], specs[1]
	if public.Kops != nil || private.Kops == nil || public.DefaultProvider() != "route53" {
		t.Errorf("public %+v\nprivate %+v", public, private)
	}
}

func TestQuotesFromAZoneFileAreKeptWithAWarning(t *testing.T) {
	specs, warnings, err := load(head + `spec: {records: [{name: c1.example.com, type: txt, values: '"v=spf1 -all"'}]}`)
	if err != nil || specs[0].Records[0].Values[0] != `"v=spf1 -all"` || len(warnings) != 1 {
		t.Errorf("got %+v, %q, %v", specs, warnings, err)
	}
}
