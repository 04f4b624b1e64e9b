package export_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/export"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type exporter func([]cluster.Spec) (export.Result, error)

var exporters = map[string]exporter{"zone": export.Zone, "tf": export.Terraform}

func parse(t testing.TB, documents string) []cluster.Spec {
	t.Helper()
	specs, _, err := cluster.Parse("in.yaml", []byte(documents))
	if err != nil {
		t.Fatal(err)
	}
	return specs
}

// document is a ClusterDNS on Route 53 with these further fields.
func document(name, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s}, spec: {provider: route53, %s}}\n",
		name, fields)
}

// The servers in the test module judge these same inputs.
func TestGoldenFilesInAnyOrder(t *testing.T) {
	for _, golden := range []string{"route53.zone", "route53.tf", "clouddns.tf"} {
		name, format, _ := strings.Cut(golden, ".")
		input, err := os.ReadFile("testdata/" + name + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		specs := parse(t, string(input))
		for range 2 {
			result, err := exporters[format](specs)
			if err == nil && *update {
				err = os.WriteFile("testdata/"+golden, []byte(result.Text), 0o644)
			}
			if err != nil {
				t.Fatal(err)
			}
			want, _ := os.ReadFile("testdata/" + golden)
			if diff := cmp.Diff(string(want), result.Text); diff != "" {
				t.Errorf("%s:\n%s", golden, diff)
			}
			slices.Reverse(specs)
		}
	}
}

func TestWhatCouldNeverBeServedIsAnError(t *testing.T) {
	const www = "records: [{name: www.example.com, target: %s}]"
	for want, input := range map[string]string{
		"wants other records at www.example.com": document("a.example.com", fmt.Sprintf(www, "192.0.2.1")) +
			document("b.example.com", fmt.Sprintf(www, "host.example.net")),
		"wants other records at 1.2.0.192.in-addr.arpa": document("a.example.com", "api: {target: 192.0.2.1, reverse: true}") +
			document("b.example.com", "api: {target: 192.0.2.1, reverse: true}"),
		"outside the zone a.example.com": document("a.example.com", "zone: {name: a.example.com}, "+fmt.Sprintf(www, "192.0.2.1")),
		"a CNAME at the top": document("a.example.com",
			"zone: {name: example.com}, records: [{name: example.com, target: h.example.net}]"),
	} {
		for format, write := range exporters {
			if _, err := write(parse(t, input)); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", format, err, want)
			}
		}
	}
}

func TestTerraformRefuses(t *testing.T) {
	plain := document("a.example.com", "")
	const alias = "{name: %s.example.com, target: %s.example.com, aliasZoneID: Z1}"
	for want, input := range map[string]string{
		"has no provider": strings.Replace(plain, "provider: route53", "owner: me", 1),
		"is coredns+file": strings.Replace(plain, "route53", "'coredns+file://zones'", 1),
		"needs a network": document("a.example.com", "zone: {name: example.com, create: true, private: true}"),
		"cannot be attached": document("a.example.com",
			"zone: {name: example.com, create: true, private: true, networks: [projects/p/global/networks/n]}"),
		"leads to no address": document("a.example.com",
			"records: ["+fmt.Sprintf(alias, "x", "y")+", "+fmt.Sprintf(alias, "y", "x")+"]"),
	} {
		if _, err := export.Terraform(parse(t, input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatIsLeftOutIsSaid(t *testing.T) {
	const kops = "{apiVersion: kops.k8s.io/v1alpha2, kind: Cluster, metadata: {name: a.example.com}, " +
		"spec: {kubernetesVersion: 1.32.0, %s}}\n"
	api := func(fields string) string { return document("a.example.com", "api: {internalName: none, "+fields+"}") }
	for _, c := range []struct{ formats, input, want string }{
		{"zone tf", api(""), "api.a.example.com is left out: the spec gives it no target yet"},
		{"zone tf", api("reverse: true"), "api.a.example.com has no PTR record"},
		{"zone tf", api("target: 192.0.2.1, managed: false"), "api.a.example.com is left out: another tool writes it"},
		{"zone tf", document("a.example.com", "placeholders: [x.example.com]"), "x.example.com is left out: another tool writes it"},
		{"zone tf", fmt.Sprintf(kops, "cloudProvider: aws, topology: {dns: {type: None}}"), "a.example.com publishes no DNS"},
		{"zone", api("target: {loadBalancer: {tags: {a: b}}}"), "tagged a=b is still to be looked up"},
		{"tf", api("target: {loadBalancer: {tags: {'aws:stack': b}}}"), "tags that start with aws:"},
		{"tf", fmt.Sprintf(kops, "cloudProvider: hetzner, api: {loadBalancer: {type: Public}}") + document("a.example.com", ""),
			"on neither AWS nor GCE"},
		{"tf", document("a.example.com", "zone: {delegateFrom: route53}"), "needs its zone delegated"},
		{"tf", document("a.example.com", "reverseProvider: 'coredns+file://z', "+
			"api: {publicName: none, internalName: none}, records: [{name: h.example.com, target: 192.0.2.1, reverse: true}]"),
			"1.2.0.192.in-addr.arpa is left out: its reverse zone is at coredns+file"},
	} {
		for format := range strings.FieldsSeq(c.formats) {
			result, err := exporters[format](parse(t, c.input))
			at := slices.IndexFunc(result.Omitted, func(o export.Omission) bool { return strings.Contains(o.String(), c.want) })
			if err != nil || at < 0 {
				t.Errorf("%s: no %q in %v, %v", format, c.want, result.Omitted, err)
				continue
			}
			omission := result.Omitted[at]
			if strings.Count(result.Text, omission.String()) != 1 || omission.Cluster != "a.example.com" {
				t.Errorf("%s: %+v is not told once in\n%s", format, omission, result.Text)
			}
			if strings.Contains(result.Text, omission.Name+". ") || strings.Contains(result.Text, `"`+omission.Name+`"`) {
				t.Errorf("%s: %s is written all the same:\n%s", format, omission.Name, result.Text)
			}
		}
	}
}

func TestALineThatWouldStopBINDIsCommentedOut(t *testing.T) {
	result, err := export.Zone(parse(t, document("a.test", `api: {publicName: none, internalName: none}, records: [
  {name: d_b.a.test, target: 192.0.2.1, reverse: true}, {name: _c.a.test, target: d_b.a.test},
  {name: _s._tcp.a.test, type: SRV, values: [0 0 1 d_b.a.test]}, {name: _t._tcp.a.test, type: SRV, values: [0 0 1 db.test]}]`)))
	var active []string
	for line := range strings.Lines(result.Text) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0] != ";" {
			active = append(active, fields[0])
		}
	}
	if err != nil || !slices.Equal(active, []string{"_c.a.test.", "_t._tcp.a.test."}) || len(result.Omitted) != 3 ||
		!strings.Contains(result.Text, "\n; 1.2.0.192.in-addr.arpa. 60 IN PTR d_b.a.test.\n") {
		t.Errorf("%v:\n%s", err, result.Text)
	}
}

func TestTerraformSaysOnceThatCloudDNSOverwrites(t *testing.T) {
	for _, c := range []struct {
		provider, zone string
		want           int
	}{{"'clouddns://p'", "", 1}, {"'clouddns://p'", "name: example.com, create: true", 0}, {"route53", "", 0}} {
		fields := "api: {target: 192.0.2.1}, zone: {" + c.zone + "}"
		input := strings.ReplaceAll(document("a.example.com", fields)+document("b.example.com", fields), "route53", c.provider)
		result, err := export.Terraform(parse(t, input))
		if got := strings.Count(fmt.Sprint(result.Omitted), "overwrites a set"); err != nil || got != c.want {
			t.Errorf("%+v: %v, %v", c, result.Omitted, err)
		}
	}
}

func TestTerraformDoesNotGuessAnInstallersLoadBalancer(t *testing.T) {
	for name, input := range map[string]string{
		"*.apps.a.example.com": "{apiVersion: v1, baseDomain: example.com, metadata: {name: a}, " +
			"platform: {aws: {region: eu-west-1, userProvisionedDNS: Enabled}}}",
		"api.a.example.com": `{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: a},
  spec: {controlPlaneEndpoint: {host: api.a.example.com}, infrastructureRef: {kind: AWSCluster, name: a}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSCluster, metadata: {name: a}, spec: {region: eu-west-1}}`,
	} {
		specs := parse(t, input)
		specs[0].Provider = "route53"
		result, err := export.Terraform(specs)
		isLeftOut := strings.Contains(result.Text, name+" is left out: Terraform cannot tell")
		if err != nil || !isLeftOut || strings.Contains(result.Text, "aws_lb") {
			t.Errorf("%s: %v\n%s", name, err, result.Text)
		}
	}
}

// moto's load balancers do not have AWS's zone ids, so only the text is checked.
func TestALoadBalancersHostNameGivesItsKindAndRegion(t *testing.T) {
	for host, want := range map[string]string{
		"a-1.elb.eu-west-1.amazonaws.com":           "network-eu-west-1",
		"dualstack.a-1.us-east-2.elb.amazonaws.com": "application-us-east-2",
	} {
		result, err := export.Terraform(parse(t, document("a.example.com", "zone: {id: Z1}, api: {target: "+host+"}")))
		kind, region, _ := strings.Cut(want, "-")
		lookup := fmt.Sprintf("data \"aws_lb_hosted_zone_id\" %q {\n  region             = %q\n  load_balancer_type = %q\n}",
			want, region, kind)
		uses := strings.Count(result.Text, "data.aws_lb_hosted_zone_id."+want+".id")
		if err != nil || !strings.HasPrefix(result.Text, lookup) || uses != 4 {
			t.Errorf("%v:\n%s", err, result.Text)
		}
	}
}

func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		var input strings.Builder
		for i := range size {
			input.WriteString(document(fmt.Sprintf("c%d.example.com", i), fmt.Sprintf(
				"api: {target: 10.0.%d.%d, reverse: true}, records: [{name: www.example.com, target: 192.0.2.1}]", i/256, i%256)))
		}
		specs := parse(b, input.String())
		for format, write := range exporters {
			b.Run(fmt.Sprint(format, size), func(b *testing.B) {
				for b.Loop() {
					if _, err := write(specs); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
