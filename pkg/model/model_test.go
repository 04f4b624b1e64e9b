package model_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

var route53 = dnsprovider.Traits{Aliases: true}

func kops(version, spec string) string {
	cloud := map[string]string{"v1alpha2": "aws", "v1alpha3": "{aws: {}}"}[version]
	return fmt.Sprintf("---\n{apiVersion: kops.k8s.io/%s, kind: Cluster, metadata: {name: c.test}, spec: {<<: {cloudProvider: "+
		"%s}, %s}}\n", version, cloud, spec)
}

func group(role, subnet string) string {
	return "---\n{apiVersion: kops.k8s.io/v1alpha2, kind: InstanceGroup, metadata: {labels: {kops.k8s.io/cluster: c.test}}, " +
		"spec: {role: " + role + ", subnets: [" + subnet + "]}}\n"
}

func clusterDNS(spec string) string {
	return "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c.test}, spec: {" + spec + "}}\n"
}

// render writes tasks as NAME/TYPE=TARGET and placeholders as NAME/TYPE, without the cluster's name.
func render(t *testing.T, input string) (names, placeholders, warnings string) {
	t.Helper()
	specs, warned, err := cluster.Load([]string{"-"}, strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := model.Build(specs[0], route53)
	if err != nil {
		return err.Error(), "", ""
	}
	for _, task := range tasks.Names {
		target := task.Target
		names += fmt.Sprintf(" %s/%s=%s", task.Name, task.Type,
			target.LoadBalancer+target.Class+target.Hostname+target.AliasZoneID+strings.Join(target.Values, ","))
	}
	for _, p := range precreate.Placeholders(specs[0]) {
		placeholders += " " + p.Set.Name + "/" + p.Set.Type
		if p.Ownership != nil {
			placeholders += "+" + p.Ownership.Name
		}
	}
	short := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, ".c.test", "")) }
	return short(names), short(placeholders), strings.Join(warned, "\n")
}

func TestRules(t *testing.T) {
	const (
		subnets = "subnets: [{name: p, type: Private}, {name: u, type: Utility}, {name: d, type: DualStack}]"
		etcd    = "etcdClusters: [{name: main, provider: Legacy, etcdMembers: [{name: a}]}, {name: events, etcdMembers: [{name: a}]}]"
		classic = "api/A=apiClassic api/AAAA=apiClassic"
		usual   = "api/A api.internal/A kops-controller.internal/A"
	)
	for name, c := range map[string]struct{ input, names, placeholders, warning string }{
		"no load balancer":       {kops("v1alpha2", "api: {dns: {}}, "+subnets) + group("Master", "p"), "", usual, ""},
		"an empty load balancer": {kops("v1alpha2", "api: {loadBalancer: {}}"), classic, usual, ""},
		"a null load balancer":   {kops("v1alpha2", "api: {loadBalancer: null}"), "", usual, ""},
		"private masters":        {kops("v1alpha2", subnets) + group("Master", "u, p"), classic, usual, ""},
		"dual-stack masters":     {kops("v1alpha2", subnets) + group("ControlPlane", "d") + group("Node", "p"), "", usual, ""},
		"API servers decide":     {kops("v1alpha2", subnets) + group("Master", "p") + group("APIServer", "u"), "", usual, ""},
		"not on OpenStack":       {kops("v1alpha2", "cloudProvider: openstack, "+subnets) + group("Master", "p"), "", usual, ""},
		"groups not given":       {kops("v1alpha2", subnets), "", usual, "no control-plane InstanceGroup is given"},
		"GCE":                    {kops("v1alpha2", "cloudProvider: gce, api: {loadBalancer: {}}"), "api/A=api", usual, ""},
		"v1alpha3": {
			kops("v1alpha3", "api: {publicName: K8s.c.test., loadBalancer: {class: Network, useForInternalAPI: true}}, "+
				"networking: {topology: {bastion: {publicName: b.c.test}}}") + group("Bastion", "u"),
			"k8s/A=apiNetwork k8s/AAAA=apiNetwork api.internal/A=apiNetwork api.internal/AAAA=apiNetwork b/A=bastionNetwork " +
				"b/AAAA=bastionNetwork",
			"k8s/A api.internal/A kops-controller.internal/A", "",
		},
		"a bastion name with no group": {
			kops("v1alpha2", "topology: {bastion: {bastionPublicName: b.c.test}}") + group("Node", "u"), "", usual, "",
		},
		"a bastion name with no groups at all": {
			kops("v1alpha2", "topology: {bastion: {bastionPublicName: b.c.test}}"), "", usual, "cannot tell whether there is a bastion",
		},
		"a placeholder on the inventory": {
			clusterDNS("placeholders: _dnsctl.c.test"),
			"stdin:2: _dnsctl.c.test: names that start with _dnsctl hold dnsctl's inventory", "", "",
		},
		"equal names merge": {
			kops("v1alpha2", "kubernetesVersion: 1.20, masterInternalName: api.c.test, api: {loadBalancer: {useForInternalApi: true}}"),
			classic, "api/A kops-controller.internal/A", "",
		},
		"an old cluster": {kops("v1alpha2", "kubernetesVersion: v1.19.9, masterInternalName: in.c.test"), "", "api/A in/A", ""},
		"an ignored internal name": {
			kops("v1alpha2", "kubernetesVersion: 1.26.0, masterInternalName: in.c.test"), "", usual, "kops ignores this",
		},
		"a version in a URL": {
			kops("v1alpha2", "kubernetesVersion: 'https://dl.example.net/ci/v1.19.0-beta.1'"), "", "api/A api.internal/A", "",
		},
		"a gossip name": {
			kops("v1alpha2", "masterPublicName: api.k8s.local, api: {loadBalancer: {}}"), "",
			"api.internal/A kops-controller.internal/A", "",
		},
		"type None": {
			kops("v1alpha3", "networking: {topology: {dns: None}}, api: {loadBalancer: {}}") + clusterDNS("owner: x"), "", "", "",
		},
		"type None with a target": {
			kops("v1alpha2", "topology: {dns: {type: None}}") + clusterDNS("api: {target: 192.0.2.1}"), "api/A=192.0.2.1", "api/A", "",
		},
		"legacy etcd": {kops("v1alpha2", etcd), "", usual + " etcd-a.internal/A", ""},
		"all etcd members": {
			kops("v1alpha2", etcd) + clusterDNS("etcdMembers: true"), "", usual + " etcd-a.internal/A etcd-events-a.internal/A", "",
		},
		"another tool's API": {
			kops("v1alpha2", "api: {loadBalancer: {}}") + clusterDNS("api: {managed: false}"), classic,
			"api.internal/A kops-controller.internal/A", "",
		},
		"ClusterDNS defaults": {clusterDNS(""), "", "api/A api.internal/A", ""},
		"IPv6 alone": {
			clusterDNS("api: {ipFamilies: [IPv6], internalName: none}, placeholders: x.c.test"), "", "api/AAAA x/AAAA", "",
		},
		"a host name": {
			clusterDNS("api: {target: lb.example.net, internalName: none}"), "api/CNAME=lb.example.net", "api/A", "",
		},
		"one set for a name": {
			clusterDNS("api: {target: 192.0.2.1}, records: [{name: api.c.test, target: 192.0.2.2}]"),
			"stdin:2: api.c.test A is also given at stdin:2; a name and type have one TTL and one list of values", "", "",
		},
		"the inventory is reserved": {
			clusterDNS("records: [{name: _dnsctl.c.test, type: TXT, values: x}]"),
			"stdin:2: _dnsctl.c.test: names that start with _dnsctl hold dnsctl's inventory", "", "",
		},
		"IPv6 and external-dns": {
			kops("v1alpha2", "nonMasqueradeCIDR: '::/0', externalDns: {provider: external-dns}"), "",
			"api/A+api api/AAAA+aaaa-api api.internal/AAAA+aaaa-api.internal " +
				"kops-controller.internal/AAAA+aaaa-kops-controller.internal", "",
		},
		"external-dns owns no load balancer's name": {
			kops("v1alpha3", "externalDNS: {provider: external-dns}, api: {loadBalancer: {}}"), classic,
			"api/A api.internal/A+api.internal kops-controller.internal/A+kops-controller.internal", "",
		},
		"the families of the target": {
			clusterDNS("api: {target: ['2001:DB8::1', 192.0.2.1, 192.0.2.1], internalTarget: 'fd00::1'}"),
			"api/A=192.0.2.1 api/AAAA=2001:db8::1 api.internal/AAAA=fd00::1", "api/A api/AAAA api.internal/AAAA", "",
		},
		"an alias zone is not lent to another kind of target": {
			clusterDNS("api: {target: a.elb.eu-west-1.amazonaws.com, aliasZoneID: Z9, ipFamilies: IPv4, internalTarget: lb.example.net}"),
			"api/A=a.elb.eu-west-1.amazonaws.comZ9 api.internal/CNAME=lb.example.net", "api/A api.internal/A", "",
		},
	} {
		names, placeholders, warnings := render(t, c.input)
		warnsAsWanted := strings.Contains(warnings, c.warning) && (c.warning != "" || warnings == "")
		if names != c.names || placeholders != c.placeholders || !warnsAsWanted {
			t.Errorf("%s:\n got %q, %q, %q\nwant %q, %q, %q", name, names, placeholders, warnings, c.names, c.placeholders, c.warning)
		}
	}
}

func TestZoneTask(t *testing.T) {
	const private = "topology: {dns: {type: Private}}, "
	for spec, want := range map[string]model.DNSZone{
		"dnsZone: /hostedzone/Z1, networkID: vpc-1": {ZoneID: "Z1"},
		private + "dnsZone: Test.":                  {DNSName: "test", Private: true, ClusterNetwork: true},
		private + "networkID: vpc-1, subnets: [{zone: us-west-2-lax-1a}]": {
			Private: true, Networks: []dnsprovider.Network{{ID: "vpc-1", Region: "us-west-2"}},
		},
		private + "networkID: vpc-1, subnets: [{zone: us-gov-west-1b}]": {
			Private: true, Networks: []dnsprovider.Network{{ID: "vpc-1", Region: "us-gov-west-1"}},
		},
		private + "cloudProvider: gce, project: p, networkID: host/n": {
			Private: true, Networks: []dnsprovider.Network{{ID: "projects/host/global/networks/n"}},
		},
	} {
		specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(kops("v1alpha2", spec)))
		if err != nil {
			t.Fatal(err)
		}
		tasks, err := model.Build(specs[0], route53)
		if diff := cmp.Diff(&want, tasks.Zone); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", spec, err, diff)
		}
	}
}

// The manifests of kops's own integration tests are not part of this project.
func TestKopsManifestsGiveKopsRecords(t *testing.T) {
	const dir = "../../../shared/kops-manifests"
	content, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", dir)
	}
	type record struct{ Name, Type, Target, Class string }
	var expected map[string]struct {
		Cloud   string
		Records []record
	}
	if err := errors.Join(err, json.Unmarshal(content, &expected)); err != nil || len(expected) == 0 {
		t.Fatalf("no expectations: %v", err)
	}
	for file, want := range expected {
		specs, warnings, err := cluster.Load([]string{filepath.Join(dir, file)}, nil)
		if err != nil || len(warnings) > 0 {
			t.Fatalf("%s: %v %v", file, err, warnings)
		}
		tasks, err := model.Build(specs[0], route53)
		got := []record{}
		for _, task := range tasks.Names {
			got = append(got, record{task.Name, task.Type, task.Target.LoadBalancer, task.Target.Class})
		}
		if diff := cmp.Diff(want.Records, got); err != nil || want.Cloud == "aws" && diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}
