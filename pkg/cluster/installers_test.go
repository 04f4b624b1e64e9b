package cluster_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

var samples = []string{"openshift", "clusterapi", "kubeadm", "talos", "talos-1.14"}

// sample returns a file of testdata/installers, with each pair's first text replaced by its second.
func sample(t testing.TB, name string, pairs ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "installers", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(pairs); i += 2 {
		if !strings.Contains(string(content), pairs[i]) {
			t.Fatalf("%s has no %q", name, pairs[i])
		}
	}
	return strings.NewReplacer(pairs...).Replace(string(content))
}

func read(in cluster.Input, documents ...string) (cluster.Contents, error) {
	in.Paths, in.Stdin = []string{"-"}, strings.NewReader(strings.Join(documents, "\n---\n"))
	return in.Read()
}

func clusterDNS(name, spec string) string {
	return "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: " + name + "}, spec: {" + spec + "}}"
}

func installConfig(platform string) string {
	return "{apiVersion: v1, baseDomain: example.com, metadata: {name: ocp}, platform: {" + platform + "}}"
}

func kubeadm(fields string) string {
	return "{apiVersion: kubeadm.k8s.io/v1beta3, kind: ClusterConfiguration, " + fields + "}"
}

// outline gives a line for the cluster, for each of its names that has no target, and for each set.
func outline(t *testing.T, spec cluster.Spec) []string {
	t.Helper()
	if err := spec.Validate(); err != nil {
		t.Fatal(err)
	}
	tasks, err := model.Build(spec, dnsprovider.Traits{})
	if err != nil {
		t.Fatal(err)
	}
	lines := []string{"cluster " + spec.Name}
	for _, endpoint := range spec.Endpoints() {
		if spec.API.Unmanaged {
			lines = append(lines, endpoint.Name+" is another tool's")
		} else if endpoint.Target.IsZero() {
			lines = append(lines, endpoint.Name+" has no target")
		}
	}
	for _, task := range append(tasks.Names, tasks.Pointers...) {
		values := strings.Join(task.Target.Values, " ") + task.Target.DescribeTags()
		if !strings.HasSuffix(task.Name, ".ip6.arpa") {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(task.Name, " ", task.Type, " ", values, " ", task.Target.Region)))
		}
	}
	return lines
}

func TestInstallersGiveTheseRecords(t *testing.T) {
	const (
		ownEndpoint = "    controlPlaneEndpoint:\n      host: api.shop.example.com\n      port: 6443\n"
		region      = "    region: eu-west-1\n"
		balancer    = "shop-1.eu-west-1.elb.amazonaws.com"
		vips        = "apiVIP: 192.0.2.5, ingressVIP: 192.0.2.6"
		uncertified = "is neither the API's endpoint nor among its certificate names"
	)
	oneHost := "{apiVersion: v1alpha1, kind: AgentConfig, metadata: {name: ocp}, hosts: [{hostname: m0, " +
		"networkConfig: {interfaces: [{ipv4: {address: [{ip: 192.0.2.10}]}}]}}]}"
	for name, c := range map[string]struct {
		documents []string
		want      string
		warning   string
	}{
		"OpenShift on bare metal": {documents: []string{sample(t, "openshift")}, want: `cluster ocp.example.com
			api.ocp.example.com A 192.0.2.5
			api.ocp.example.com AAAA 2001:db8::5
			api-int.ocp.example.com A 192.0.2.5
			api-int.ocp.example.com AAAA 2001:db8::5
			*.apps.ocp.example.com A 192.0.2.6
			master-0.ocp.example.com A 192.0.2.10
			master-0.ocp.example.com AAAA 2001:db8::10
			master-1.ocp.example.com A 192.0.2.11
			worker-0.ocp.example.com A 192.0.2.20
			bootstrap.ocp.example.com A 192.0.2.9
			5.2.0.192.in-addr.arpa PTR api-int.ocp.example.com api.ocp.example.com
			9.2.0.192.in-addr.arpa PTR bootstrap.ocp.example.com
			10.2.0.192.in-addr.arpa PTR master-0.ocp.example.com
			11.2.0.192.in-addr.arpa PTR master-1.ocp.example.com
			20.2.0.192.in-addr.arpa PTR worker-0.ocp.example.com`},
		"vSphere with a static bootstrap": {
			documents: []string{installConfig(
				"vsphere: {" + vips + ", hosts: [{role: bootstrap, networkDevice: {ipAddrs: [192.0.2.9/24]}}]}")},
			want: `cluster ocp.example.com
			api.ocp.example.com A 192.0.2.5
			api-int.ocp.example.com A 192.0.2.5
			*.apps.ocp.example.com A 192.0.2.6
			bootstrap.ocp.example.com A 192.0.2.9
			5.2.0.192.in-addr.arpa PTR api-int.ocp.example.com api.ocp.example.com
			9.2.0.192.in-addr.arpa PTR bootstrap.ocp.example.com`},
		"OpenStack": {
			documents: []string{installConfig("openstack: {" + vips + ", apiFloatingIP: 198.51.100.5, ingressFloatingIP: 198.51.100.6}")},
			want: `cluster ocp.example.com
			api.ocp.example.com A 198.51.100.5
			api-int.ocp.example.com A 192.0.2.5
			*.apps.ocp.example.com A 198.51.100.6`},
		"no platform": {documents: []string{installConfig("none: {}")}, warning: "*.apps.ocp.example.com is left out",
			want: `cluster ocp.example.com
			api.ocp.example.com has no target
			api-int.ocp.example.com has no target`},
		"a ClusterDNS gives targets, and moves a host": {
			documents: []string{installConfig("none: {}"), oneHost, clusterDNS("ocp.example.com",
				"from: {kind: OpenShift, name: ocp}, api: {target: lb.example.net}, records: "+
					"[{name: '*.apps.ocp.example.com', target: lb.example.net}, {name: m0.ocp.example.com, target: 192.0.2.99}]")},
			want: `cluster ocp.example.com
			api.ocp.example.com CNAME lb.example.net
			api-int.ocp.example.com CNAME lb.example.net
			*.apps.ocp.example.com CNAME lb.example.net
			m0.ocp.example.com A 192.0.2.99
			99.2.0.192.in-addr.arpa PTR m0.ocp.example.com`},
		"a ClusterDNS turns PTR records off": {
			documents: []string{
				installConfig("baremetal: {" + vips + "}"), oneHost,
				clusterDNS("ocp.example.com", "from: {kind: OpenShift}, api: {reverse: false}"),
			},
			want: `cluster ocp.example.com
			api.ocp.example.com A 192.0.2.5
			api-int.ocp.example.com A 192.0.2.5
			*.apps.ocp.example.com A 192.0.2.6
			m0.ocp.example.com A 192.0.2.10`},
		"a host outside the cluster's domain": {
			documents: []string{installConfig("nutanix: {" + vips + "}"), strings.Replace(oneHost, "m0", "www.example.com", 1)},
			warning:   "its name is not under ocp.example.com", want: `cluster ocp.example.com
			api.ocp.example.com A 192.0.2.5
			api-int.ocp.example.com A 192.0.2.5
			*.apps.ocp.example.com A 192.0.2.6`},
		"an older version, and hosts with a lease beside a static address": {
			documents: []string{
				strings.Replace(installConfig("nutanix: {"+vips+"}"), "v1,", "v1beta4, networking: {machineCIDR: 192.0.2.0/24},", 1),
				"{apiVersion: v1beta1, metadata: {name: ocp}, hosts: [" +
					"{hostname: m0, networkConfig: {interfaces: [{ipv4: {dhcp: true}}, {ipv4: {address: [{ip: 10.0.0.10}]}}]}}, " +
					"{hostname: m1, networkConfig: {interfaces: [{ipv4: {dhcp: true}}, {ipv4: {address: [{ip: 192.0.2.11}]}}]}}, " +
					"{hostname: m2, networkConfig: {interfaces: [{ipv6: {dhcp: true}, ipv4: {address: [{ip: 10.0.0.12}]}}]}}]}",
			},
			warning: "hosts[0]: this host gets no record", want: `cluster ocp.example.com
			api.ocp.example.com A 192.0.2.5
			api-int.ocp.example.com A 192.0.2.5
			*.apps.ocp.example.com A 192.0.2.6
			m1.ocp.example.com A 192.0.2.11
			m2.ocp.example.com A 10.0.0.12`},
		"OpenShift writes its own": {documents: []string{installConfig("gcp: {projectID: p}")}, want: `cluster ocp.example.com
			api.ocp.example.com is another tool's`},
		"OpenShift on AWS with the user's DNS": {
			documents: []string{installConfig("aws: {region: eu-west-1, userProvisionedDNS: Enabled}")}, want: `cluster ocp.example.com
			api.ocp.example.com has no target
			api-int.ocp.example.com has no target
			*.apps.ocp.example.com CNAME kubernetes.io/service-name=openshift-ingress/router-default eu-west-1`},

		"Cluster API on AWS, with no status": {documents: []string{sample(t, "clusterapi")}, want: "cluster shop.example.com\n" +
			"api.shop.example.com CNAME sigs.k8s.io/cluster-api-provider-aws/role=apiserver and " +
			"sigs.k8s.io/cluster-api-provider-aws/cluster/shop eu-west-1"},
		"with a status": {
			documents: []string{sample(t, "clusterapi", "    sshKeyName: PLANTED-ssh",
				"  status: {networkStatus: {apiServerElb: {dnsName: "+strings.ToUpper(balancer)+"}}}")},
			want: "cluster shop.example.com\napi.shop.example.com CNAME " + balancer},
		"the infrastructure's endpoint is a load balancer": {
			documents: []string{sample(t, "clusterapi", ownEndpoint, "", region, "    controlPlaneEndpoint: {host: "+balancer+"}\n")},
			want:      "cluster shop.example.net\napi.shop.example.net CNAME " + balancer},
		"the infrastructure's endpoint is an address": {
			documents: []string{sample(t, "clusterapi", "AWSCluster", "Metal3Cluster",
				region, "    controlPlaneEndpoint: {host: 192.0.2.30}\n")},
			want: "cluster shop.example.com\napi.shop.example.com A 192.0.2.30"},
		"the infrastructure's endpoint is the same name": {
			documents: []string{sample(t, "clusterapi", "AWSCluster", "GCPCluster", region, ownEndpoint)},
			want:      "cluster shop.example.com\napi.shop.example.com has no target"},
		"a custom name on the AWSCluster": {
			documents: []string{sample(t, "clusterapi", region, ownEndpoint), clusterDNS("shop.example.com",
				"from: {kind: ClusterAPI, name: team-a/shop}, api: {target: 192.0.2.30}")},
			want: "cluster shop.example.com\napi.shop.example.com A 192.0.2.30", warning: "stops the AWS provider"},
		"the infrastructure is in another namespace": {
			documents: []string{sample(t, "clusterapi", "team-a\n  spec:\n    region", "team-b\n  spec:\n    region")},
			want:      "cluster shop.example.com\napi.shop.example.com has no target", warning: "this object is not in the input"},
		"a ClusterClass hides the certificate's names": {
			documents: []string{"{apiVersion: cluster.x-k8s.io/v1beta1, kind: Cluster, metadata: {name: a}, spec: {topology: {}}}"},
			want:      "cluster a.example.net\napi.a.example.net has no target", warning: "see that the API's certificate covers api.a."},
		"EKS": {
			documents: []string{sample(t, "clusterapi", "KubeadmControlPlane", "AWSManagedControlPlane",
				"api.shop.example.com", "https://0A1B.gr7.eu-west-1.eks.amazonaws.com")},
			want: "cluster shop.example.net"},

		"kubeadm": {documents: []string{sample(t, "kubeadm")}, want: "cluster k8s.lab.example.com\nk8s.lab.example.com has no target"},
		"kubeadm at an address": {
			documents: []string{kubeadm("controlPlaneEndpoint: '[2001:db8::1]:6443'")},
			want:      "cluster kubernetes.example.net\napi.kubernetes.example.net AAAA 2001:db8::1", warning: uncertified},
		"kubeadm at a short name": {
			documents: []string{kubeadm("controlPlaneEndpoint: cluster-endpoint, apiServer: {certSANs: [API.c1.example.com.]}"),
				clusterDNS("c1.example.com", "from: {kind: Kubeadm, name: kubernetes}")},
			want: "cluster c1.example.com\napi.c1.example.com has no target"},

		"Talos":      {documents: []string{sample(t, "talos")}, want: "cluster edge.example.com\napi.edge.example.com A 192.0.2.50"},
		"Talos 1.14": {documents: []string{sample(t, "talos-1.14")}, want: "cluster home.example.com\nhome.example.com A 192.0.2.60"},
		"Talos at its loopback": {
			documents: []string{sample(t, "talos", "api.edge.example.com:6443", "127.0.0.1:7445")},
			want:      "cluster edge.example.net\napi.edge.example.net A 192.0.2.50", warning: uncertified},
		"Talos under a name of its certificate": {
			documents: []string{sample(t, "talos-1.14"),
				clusterDNS("home.example.com", "from: {kind: Talos}, api: {publicName: k8s.example.com}")},
			want: "cluster home.example.com\nk8s.example.com A 192.0.2.60"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := read(cluster.Input{BaseDomain: "Example.NET."}, c.documents...)
			if err != nil || len(got.Specs) != 1 || len(got.PassedOver) > 0 {
				t.Fatalf("got %+v, %v", got, err)
			}
			if diff := cmp.Diff(strings.Split(strings.ReplaceAll(c.want, "\t", ""), "\n"), outline(t, got.Specs[0])); diff != "" {
				t.Error(diff)
			}
			if warnings := strings.Join(got.Warnings, "\n"); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("warnings: got %q, want %q", warnings, c.warning)
			}
		})
	}
}

func TestInstallersGiveTheKubeletsSettings(t *testing.T) {
	const ownKubelet = "{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration, clusterDNS: [169.254.20.10]}"
	for _, c := range []struct{ text, want string }{
		{sample(t, "openshift"), "{cluster.local  172.31.0.0/16,fd02::/112}"},
		{installConfig("none: {}"), "{cluster.local  172.30.0.0/16}"},
		{sample(t, "clusterapi"), "{shop.local  10.128.0.0/12}"},
		{sample(t, "clusterapi", "        apiServer:", "        networking: {serviceSubnet: 10.1.0.0/16}\n        apiServer:"),
			"{shop.local  10.1.0.0/16}"},
		{sample(t, "clusterapi", "clusterNetwork", "other"), "{cluster.local  10.96.0.0/12}"},
		{sample(t, "clusterapi", "clusterNetwork", "other", "KubeadmControlPlane", "RKE2ControlPlane"), "{cluster.local  }"},
		{sample(t, "kubeadm"), "{lab.local  10.100.0.0/16,fd00:100::/112}"},
		{ownKubelet + "\n---\n" + kubeadm(""), "{cluster.local 169.254.20.10 10.96.0.0/12}"},
		{sample(t, "talos"), "{cluster.local 10.96.0.10,fd00:96::a 10.96.0.0/12,fd00:96::/112}"},
		{sample(t, "talos", "type: worker", "kubelet: {clusterDNS: [169.254.2.53]}"),
			"{cluster.local 169.254.2.53 10.96.0.0/12,fd00:96::/112}"},
		{sample(t, "talos-1.14"), "{home.local 10.112.0.10 10.112.0.0/12}"},
		{sample(t, "talos") + "---\n" + clusterDNS("edge.example.com", "from: {kind: Talos}, kubelet: {serviceCIDR: 10.5.0.0/16}"),
			"{cluster.local 10.5.0.10 10.5.0.0/16}"},
	} {
		got, err := read(cluster.Input{KubeletOnly: true}, c.text)
		if err != nil || fmt.Sprint(got.Specs[0].Kubelet) != c.want {
			t.Errorf("%.200q:\n got %+v, %v\nwant %s", c.text, got.Specs, err, c.want)
		}
	}
}

func TestInstallersFaultsNamePlaceAndCause(t *testing.T) {
	const template = "a template's ${VARIABLE} or {{ }} is left here"
	openShift, talos := sample(t, "openshift"), sample(t, "talos")
	install, agent, _ := strings.Cut(openShift, "---\n")
	over := func(name, spec string) string { return "\n---\n" + clusterDNS(name, spec) }
	for _, c := range [][2]string{
		{sample(t, "openshift", "baseDomain: example.com", "baseDomain: ${DOMAIN}"), "stdin:2:13: baseDomain: " + template},
		{sample(t, "openshift", "baseDomain: example.com", "baseDomain: {{ domain }}"), "stdin:2:13: baseDomain: " + template},
		{sample(t, "openshift", "baseDomain: example.com", "baseDomain: {{ env }}.example.com"), "stdin:2:13: " + template},
		{sample(t, "openshift", "\n    - 192.0.2.6", " [${VIP}]"), "stdin:17:19: " + template},
		{sample(t, "openshift", "\n    - 192.0.2.6", " {{ vips }}"), "ingressVIPs: " + template},
		{sample(t, "openshift", "baseDomain: example.com\n", ""), "baseDomain: a value is missing"},
		{sample(t, "openshift", "192.0.2.6", "192.0.2.600"), "stdin:18:7: platform.baremetal.ingressVIPs[0]: expected an IP address"},
		{sample(t, "openshift", "baremetal:", "mainframe:"), "platform: expected exactly one of baremetal, "},
		{sample(t, "openshift", "PLANTED-bmc", "*PLANTED-bmc"), "line 25: an alias has no anchor"},
		{sample(t, "openshift", "sshKey", "\u00a0sshKey"), "stdin:35:1: a no-break space"},
		{agent, "belongs to the install-config of the same name"},
		{openShift + "---\n" + agent, "also has the agent-config at stdin:38"},
		{install + "---\n" + install, "ocp.example.com is also defined at stdin:1"},
		{installConfig("aws: {userProvisionedDNS: true}"), "expected one of Disabled, Enabled"},
		{installConfig("aws: {}") + over("ocp.example.com", "from: {kind: OpenShift}, api: {managed: true}"),
			"the installer writes the API's"},
		{sample(t, "clusterapi", "host: api.shop.example.com", "host: ${HOST}"), "controlPlaneEndpoint.host: " + template},
		{sample(t, "clusterapi", "'*.shop.example.net'", "${NAME}"), "certSANs[0]: " + template},
		{kubeadm("controlPlaneEndpoint: 192.0.2.1"), "stdin:1: " + cluster.ErrNoName.Error()},
		{kubeadm("controlPlaneEndpoint: '192.0.2.1O:6443'"), "expected a host name or an IP address"},
		{sample(t, "talos", "---\n", ""), "version: given twice; is a --- missing"},
		{talos + "  clusterName: other", "has the same endpoint as the one at stdin:18, and another value"},
		{"{version: v1alpha1, machine: {type: worker}}", "cluster.controlPlane.endpoint: a value is missing"},
		{talos + over("edge.example.com", "from: {kind: Kubeadm}"), "the input has no Kubeadm cluster"},
		{talos + over("edge.example.com", "from: {kind: Talos, name: egde}"), "no Talos cluster in the input has this name"},
		{talos + over("edge.example.com", "from: {kind: k3s}"), `"k3s" is not one of OpenShift, ClusterAPI, Kubeadm, Talos`},
		{talos + over("other.example.com", "from: {kind: Talos}"), "is edge.example.com, so this ClusterDNS must have that name"},
		{kubeadm("") + "\n---\n" + kubeadm("") + over("c.example.com", "from: {kind: Kubeadm}"),
			"fits the clusters at stdin:1 and at stdin:3"},
		{"{apiVersion: kops/v1alpha2, kind: Cluster, metadata: {name: c.example.com}}" + over("c.example.com", "from: {kind: Talos}"),
			"already adds to the kops Cluster"},
	} {
		if _, _, err := load(c[0]); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.200q:\n got %v\nwant %s", c[0], err, c[1])
		}
	}
}

func TestWhenAnInstallersDocumentCounts(t *testing.T) {
	documents := []string{head}
	for _, name := range samples {
		documents = append(documents, sample(t, name))
	}
	all := []string{"c1.example.com", "ocp.example.com", "shop.example.com", "k8s.lab.example.com", "edge.example.com", "home.example.com"}
	check := func(in cluster.Input, documents, counted, passed []string) {
		t.Helper()
		got, err := read(in, documents...)
		var names [2][]string
		for _, spec := range got.Specs {
			names[0] = append(names[0], spec.Name)
		}
		for _, one := range got.PassedOver {
			names[1] = append(names[1], one.Spec.Name)
		}
		if diff := cmp.Diff([2][]string{counted, passed}, names); err != nil || diff != "" || len(got.Warnings) > 0 {
			t.Errorf("%v, %q\n%s", err, got.Warnings, diff)
		}
	}
	check(cluster.Input{}, documents, all[:1], all[1:])
	check(cluster.Input{AllKinds: true}, documents, all, nil)
	check(cluster.Input{}, documents[1:], all[1:], nil)
	check(cluster.Input{}, append(documents[1:], clusterDNS(all[1], "from: {kind: OpenShift, name: ocp}")), all[1:2], all[2:])

	if _, warnings, err := load(strings.Join(documents, "---\n")); err != nil || len(warnings) != 1 {
		t.Errorf("Load gave %q, %v, want one warning", warnings, err)
	}
}

// A name that may be wrong is worse than none, since prune would take the real one for gone.
func TestAPassedOverClusterHasItsNameOrAnError(t *testing.T) {
	for _, c := range [][2]string{
		{sample(t, "openshift", "192.0.2.6", "${VIP}"), "ocp.example.com"},
		{sample(t, "clusterapi", "eu-west-1", "${AWS_REGION}"), "shop.example.com"},
		{sample(t, "clusterapi", "kind: List", "kind: list", "kind: Cluster", "kind: cluster"), "shop.example.com"},
		{sample(t, "kubeadm", "ClusterConfiguration", "clusterconfiguration"), "k8s.lab.example.com"},
		{kubeadm("clusterName: lab"), "lab.example.net"},
		{sample(t, "clusterapi", "host: api.shop.example.com", "host: ${HOST}"), ""},
		{kubeadm("clusterName: lab, controlPlaneEndpoint: [a]"), ""},
		{kubeadm("clusterName: my lab"), ""},
		{"{apiVersion: v1beta1, kind: AgentConfig, metadata: {name: ocp}}", ""},
		{"{apiVersion: v1, metadata: {name: ocp}, baseDomain: }", ""},
		{"{version: v1alpha1, machine: {}}", ""},
		{sample(t, "kubeadm", "controlPlaneEndpoint", "\u00a0controlPlaneEndpoint"), ""},
		{sample(t, "kubeadm", "certificateKey", "\u00a0certificateKey"), "k8s.lab.example.com"},
	} {
		got, err := read(cluster.Input{BaseDomain: "example.net"}, head, c[0])
		if err != nil || len(got.Warnings) > 0 || len(got.PassedOver) != 1 {
			t.Fatalf("%.200q: got %+v, %v", c[0], got, err)
		}
		if passed := got.PassedOver[0]; passed.Spec.Name != c[1] || (passed.Err != nil) != (c[1] == "") {
			t.Errorf("%.200q: got %q, %v, want %q", c[0], passed.Spec.Name, passed.Err, c[1])
		}
	}
	if got, err := read(cluster.Input{}, head, kubeadm("")); err != nil || !errors.Is(got.PassedOver[0].Err, cluster.ErrNoName) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnAgentConfigGoesToItsOwnDirectory(t *testing.T) {
	// The installer never reads an agent-config's name, so it may be the template's or that of another directory's cluster.
	for _, c := range [][2]string{{"ocp", "ocp"}, {"ocp", "example-agent-config"}, {"shop", "ocp"}, {"shop", "${NAME}"}} {
		specs, _, err := cluster.Load([]string{twoOpenShiftDirs(t, c[0], c[1])}, nil)
		if err != nil || len(specs) != 2 || specs[1].Records[1].Name != "prod-0."+c[0]+".prod.example.com" {
			t.Errorf("%s: got %+v, %v", c, specs, err)
		}
	}
}

func TestADocumentWithNoHeaderIsPassedOverWhateverItsSpaces(t *testing.T) {
	if got, err := read(cluster.Input{}, head, "image:\n  \u00a0tag: v1"); err != nil || len(got.Specs) != 1 || len(got.Warnings) > 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// twoOpenShiftDirs writes dev and prod. The names are those in prod's two files.
func twoOpenShiftDirs(t *testing.T, installName, agentName string) string {
	t.Helper()
	dir := t.TempDir()
	for _, stage := range []string{"dev", "prod"} {
		install, agent, _ := strings.Cut(sample(t, "openshift", "example.com", stage+".example.com", "master-0", stage+"-0"), "---\n")
		if stage == "prod" {
			install = strings.Replace(install, "name: ocp", "name: "+installName, 1)
			agent = strings.Replace(agent, "name: ocp", "name: "+agentName, 1)
		}
		err := errors.Join(os.Mkdir(filepath.Join(dir, stage), 0o700),
			os.WriteFile(filepath.Join(dir, stage, "install-config.yaml"), []byte(install), 0o600),
			os.WriteFile(filepath.Join(dir, stage, "agent-config.yaml"), []byte(agent), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestInstallersClustersHaveTheRunsLimit(t *testing.T) {
	documents := make([]string, 10_001)
	for i := range documents {
		documents[i] = kubeadm(fmt.Sprintf("controlPlaneEndpoint: c%d.example.com", i))
	}
	if _, err := read(cluster.Input{}, documents...); err == nil || !strings.Contains(err.Error(), "limit of 10000 clusters") {
		t.Errorf("got %v", err)
	}
}
