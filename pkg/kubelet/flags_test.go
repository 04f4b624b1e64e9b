package kubelet_test

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/kubelet"
)

func parse(t *testing.T, line string) kubelet.Args {
	t.Helper()
	args, err := kubelet.Parse(strings.Fields(line))
	if err != nil {
		t.Fatal(err)
	}
	return args
}

// flags returns the result as text: the flags with these prefixes, or else the error or the warnings.
func flags(in kubelet.Input, prefixes string) string {
	args, warnings, err := kubelet.Flags(in)
	if err != nil {
		return "error: " + err.Error()
	}
	if prefixes == "warnings" {
		return strings.Join(warnings, "\n")
	}
	return strings.Join(slices.DeleteFunc(args.Strings(), func(flag string) bool {
		return !slices.ContainsFunc(strings.Fields(prefixes), func(prefix string) bool { return strings.HasPrefix(flag, "--"+prefix) })
	}), " ")
}

// The manifests of kops's own integration tests are not part of this project.
func TestKopsManifestsGiveKopsSettings(t *testing.T) {
	const dir = "../../../shared/kops-manifests"
	manifests, _ := filepath.Glob(dir + "/*.yaml")
	content, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s is absent", dir)
	}
	var expected map[string]struct{ ClusterDNS, ClusterDomain string }
	if err := errors.Join(err, json.Unmarshal(content, &expected)); err != nil || len(manifests) == 0 {
		t.Fatalf("%d manifests: %v", len(manifests), err)
	}
	for _, manifest := range manifests {
		specs, _, err := cluster.Load([]string{manifest}, nil)
		if err != nil {
			t.Fatal(err)
		}
		want := expected[filepath.Base(manifest)]
		got := flags(kubelet.Input{DNS: kubelet.DNS{Spec: specs[0].Kubelet}}, "c")
		if got != "--cluster-dns="+want.ClusterDNS+" --cluster-domain="+want.ClusterDomain {
			t.Errorf("%s: got %s, want %+v", manifest, got, want)
		}
	}
	t.Logf("%d manifests", len(manifests))
}

func TestServiceAddress(t *testing.T) {
	for cidr, want := range map[string]string{
		"172.29.0.0/16":             "172.29.0.10",
		"fd00:1::/108":              "fd00:1::a",
		"10.0.0.240/28":             "10.0.0.250",
		"10.96.3.7/12":              "10.96.0.10",
		"fd00:1::/108, 10.0.0.0/16": "fd00:1::a",
		"10.0.0.0/29":               "the service range 10.0.0.0/29 is too small to hold the DNS address, which is its tenth",
		"255.255.255.248/29":        "the service range 255.255.255.248/29 is too small to hold the DNS address, which is its tenth",
		"10.0.0.0":                  `expected a service range such as 10.96.0.0/12, found "10.0.0.0"`,
	} {
		address, err := kubelet.ServiceAddress(cidr)
		if got := strings.Replace(fmt.Sprint(address, err), "invalid IP ", "", 1); strings.TrimSuffix(got, " <nil>") != want {
			t.Errorf("%s: got %s, want %s", cidr, got, want)
		}
	}
}

func node(t *testing.T, fields string) *kubelet.NodeConfig {
	t.Helper()
	config, err := kubelet.ReadNodeConfig("node.yaml", strings.NewReader("{kind: NodeConfig, "+fields+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestEachOriginWinsOverTheNext(t *testing.T) {
	in := kubelet.Input{
		DNS: kubelet.DNS{Domain: "five", Addresses: []netip.Addr{netip.MustParseAddr("10.5.0.10"), netip.MustParseAddr("fd00::a")}},
	}
	const fields = "dnsIP: 10.3.0.10, dnsDomain: Three."
	for _, step := range []struct {
		add  func()
		want string
	}{
		{func() { in.Node = node(t, "dnsIP: '', dnsDomain: null") }, "--cluster-dns=10.5.0.10,fd00::a --cluster-domain=five"},
		{
			func() {
				in.DNS.Spec = cluster.Kubelet{ClusterDomain: "four", ServiceCIDR: "10.4.0.0/16"}
			}, "--cluster-dns=10.4.0.10 --cluster-domain=four",
		},
		{func() { in.DNS.Spec.ClusterDNS = "169.254.20.10" }, "--cluster-dns=169.254.20.10 --cluster-domain=four"},
		// What is overridden need not be valid.
		{
			func() {
				in.Node, in.DNS.Spec = node(t, fields), cluster.Kubelet{ServiceCIDR: "10.4.0.0/29"}
			}, "--cluster-dns=10.3.0.10 --cluster-domain=three",
		},
		{func() {
			in.Node = node(t, fields+", kubeletArguments: {cluster-dns: [10.2.0.2, 10.2.0.1], --cluster_domain: Two.}")
		}, "--cluster-dns=10.2.0.2 --cluster-dns=10.2.0.1 --cluster-domain=Two."},
		{func() { in.Args = parse(t, "--cluster-dns 10.1.0.10 --cluster-domain=") }, "--cluster-dns=10.1.0.10 --cluster-domain="},
	} {
		step.add()
		if flags(in, "cluster") != step.want {
			t.Errorf("got %s, want %s", flags(in, "cluster"), step.want)
		}
	}
}

func TestDiscoveryThatDisagreesIsAWarning(t *testing.T) {
	dns := kubelet.DNS{Domain: "k.example", Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.10"), netip.MustParseAddr("fd00::a")}}
	for _, c := range []struct{ line, want string }{
		{"--cluster-dns=FD00:0::A --cluster-domain=x --cluster-domain=K.example.", ""},
		{"--cluster-dns=10.0.0.10,10.0.0.11", "--cluster-dns=10.0.0.10,10.0.0.11, from the arguments, " +
			"but discovery found 10.0.0.10,fd00::a"},
		{"--cluster-domain=cluster.local", "--cluster-domain=cluster.local, from the arguments, but discovery found k.example"},
	} {
		if got := flags(kubelet.Input{Args: parse(t, c.line), DNS: dns}, "warnings"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.line, got, c.want)
		}
	}
}

func TestNodeConfigRules(t *testing.T) {
	const (
		certificates = "servingInfo: {certFile: /c, keyFile: /k}"
		rotating     = certificates + ", kubeletArguments: {feature-gates: [A=true, 'B=false, RotateKubeletServerCertificate=true']}"
		twice        = "given twice; the last one counts"
		image        = "imageConfig: {format: 'o/${component}:${version}'"
	)
	for _, test := range []struct{ fields, args, show, want string }{
		{
			"nodeName: '', servingInfo: {bindAddress: ''}, podManifestConfig: {fileCheckIntervalSeconds: 0}",
			"", "host address port file kube root", "",
		},
		{"servingInfo: {bindAddress: '[::]:10251'}", "", "address port", "--address=:: --port=10251"},
		{"servingInfo: {bindAddress: ':10251'}", "", "address port", "--port=10251"},
		{"servingInfo: {bindAddress: 0.0.0.0}", "--port=1", "", `error: --address, from node.yaml:1: servingInfo.bindAddress: ` +
			`expected host:port, such as 0.0.0.0:10250, found "0.0.0.0"`},
		{"servingInfo: {bindAddress: 'node:70000'}", "", "", "error: --address, from node.yaml:1: servingInfo.bindAddress: " +
			"expected an IP address, found \"node\"\n--port, from node.yaml:1: servingInfo.bindAddress: 70000 is not a port number"},
		{certificates, "", "tls-cert tls-p", "--tls-cert-file=/c --tls-private-key-file=/k"},
		{rotating, "", "tls-cert tls-p", "--tls-cert-file= --tls-private-key-file="},
		{rotating, "--tls-cert-file=/a --tls-private-key-file=/b", "tls-cert tls-p", "--tls-cert-file=/a --tls-private-key-file=/b"},
		{
			certificates, "--feature-gates=RotateKubeletServerCertificate=true --feature-gates=RotateKubeletServerCertificate=false",
			"tls-cert", "--tls-cert-file=/c",
		},
		{rotating, "--feature-gates=A=true", "warnings", "the arguments' --feature-gates takes the place of --feature-gates=A=true " +
			"--feature-gates=B=false, RotateKubeletServerCertificate=true, from node.yaml:1: kubeletArguments.feature-gates"},
		{"servingInfo: {minTLSVersion: VersionTLS13}", "", "tls-min", "--tls-min-version=VersionTLS13"},
		{"servingInfo: {minTLSVersion: 1.2}", "", "", `error: --tls-min-version, from node.yaml:1: servingInfo.minTLSVersion: ` +
			`expected one of VersionTLS10, VersionTLS11, VersionTLS12, VersionTLS13, found "1.2"`},
		{
			"servingInfo: {cipherSuites: [TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305, TLS_RSA_WITH_AES_128_CBC_SHA]}", "", "tls-ci",
			"--tls-cipher-suites=TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305 --tls-cipher-suites=TLS_RSA_WITH_AES_128_CBC_SHA",
		},
		{"servingInfo: {cipherSuites: [AES]}", "", "", `error: --tls-cipher-suites, from node.yaml:1: servingInfo.cipherSuites: ` +
			`expected the name of a cipher suite, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, found "AES"`},
		{"kubeletArguments: {cgroups-per-qos: [false]}", "", "enforce", "--enforce-node-allocatable="},
		{"kubeletArguments: {cgroups-per-qos: [false]}", "--enforce-node-allocatable=none", "enforce", "--enforce-node-allocatable=none"},
		{"kubeletArguments: {cgroups-per-qos: [false]}", "--cgroups-per-qos", "enforce", ""},
		{
			"kubeletArguments: {max-pods: [], anonymous-auth: [false], resolv-conf: ['']}",
			"", "max anon resolv", "--anonymous-auth=false --max-pods=250 --resolv-conf=",
		},
		{"kubeletArguments: {cloud-config: [/c]}", "", "warnings", "--cloud-config, from node.yaml:1: " +
			"kubeletArguments.cloud-config, is not a flag of kubelet 1.34"},
		{"masterKubeConfig: a, volumeDirectory: b", "--root-dir=c", "warnings", "the kubelet looks for a relative path in its " +
			"working directory, not beside node.yaml: --kubeconfig=a"},
		{"dnsIp: 0.0.0.0, nodeIP: 192.0.2.1", "", "cluster", "--cluster-dns=192.0.2.1"},
		{"dnsIP: 0.0.0.0", "", "", "error: --cluster-dns, from node.yaml:1: dnsIP: 0.0.0.0 stands for the node's own address; " +
			"set nodeIP, or leave dnsIP empty to use the cluster's DNS Service"},
		{"dnsIP: 1.1.1.1, dnsIp: 1.1.1.2", "", "cluster", "--cluster-dns=1.1.1.2"},
		{"volumeDirectory: /v,\n volumeDirectory: /v", "", "warnings", "node.yaml:2:2: volumeDirectory: " + twice},
		{"servingInfo: {keyFile: /a,\n keyFile: /b}", "", "warnings", "node.yaml:2:2: servingInfo.keyFile: " + twice},
		{"kubeletArguments: {v: [1], --v: [2]}", "", "v", "--v=2"},
		{"kubeletArguments: {v: [1],\n --v: [2]}", "", "warnings", "node.yaml:2:2: kubeletArguments.--v: " + twice},
		{"servingInfo: {<<: {certFile: /c}}", "", "tls-cert", "--tls-cert-file=/c"},
		{"servingInfo: {<<: {keyFile: /a}, keyFile: /k}", "", "warnings", ""},
		{"nodeName: [a]", "--hostname-override=b", "host", "--hostname-override=b"},
		{"nodeName: [a]", "", "", "error: --hostname-override, from node.yaml:1: nodeName: expected a single value, found a list"},
		{`nodeName: "a\n--anonymous-auth"`, "", "", `error: --hostname-override, from node.yaml:1: nodeName: ` +
			`"a\n--anonymous-auth" holds a line break or another character that cannot be printed`},
		{"authConfig: {authenticationCacheTTL: 300}", "", "", `error: --authentication-token-webhook-cache-ttl, from node.yaml:1: ` +
			`authConfig.authenticationCacheTTL: expected a duration such as 5m, found "300"`},

		{"networkConfig: {networkPluginName: kubenet}, " + image + "}", "", "network pod-infra allow iptables", ""},
		{"networkConfig: {networkPluginName: kubenet}", "legacy", "network pod-infra", "--network-plugin=kubenet"},
		{"proxyArguments: {iptables-masquerade-bit: ['14']}", "legacy", "iptables", ""},
		{"proxyArguments: {iptables-masquerade-bit: ['14', '14']}", "legacy", "iptables", "--iptables-masquerade-bit=0"},
		{"kubeletArguments: {iptables-masquerade-bit: [3]}", "legacy", "iptables", "--iptables-masquerade-bit=3"},
		{image + ", latest: True}", "legacy", "pod-infra", "--pod-infra-container-image=o/pod:latest"},
		{image + "}", "legacy", "", "error: --pod-infra-container-image, from node.yaml:1: imageConfig.format: " +
			"${version} has no value; give --image-version, or set imageConfig.latest"},
		{"imageConfig: {format: '${HOME}'}", "legacy", "", `error: --pod-infra-container-image, from node.yaml:1: ` +
			`imageConfig.format: expected no variable but ${component} and ${version}, found "${HOME}"`},
	} {
		in := kubelet.Input{Node: node(t, test.fields), Legacy: &kubelet.Legacy{}}
		if test.args != "legacy" {
			in.Args, in.Legacy = parse(t, test.args), nil
		}
		if got := flags(in, test.show); got != test.want {
			t.Errorf("%s %s:\ngot  %s\nwant %s", test.fields, test.args, got, test.want)
		}
	}
}

func TestDefaultCipherSuitesAreSecure(t *testing.T) {
	got := strings.Fields(flags(kubelet.Input{Node: node(t, "servingInfo: {cipherSuites: []}")}, "tls-cipher"))
	if !slices.Contains(got, "--tls-cipher-suites=TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256") {
		t.Errorf("got %q", got)
	}
	for _, suite := range tls.InsecureCipherSuites() {
		if slices.Contains(got, "--tls-cipher-suites="+suite.Name) {
			t.Errorf("%s is among them", suite.Name)
		}
	}
}

func TestNonsenseThatTheKubeletTakesIsRefused(t *testing.T) {
	for flag, want := range map[string]string{
		"--cluster-dns=10.0.0.10,notip":   `expected an IP address, found "notip"`,
		"--cluster-dns=10.0.0.10:53":      "expected an IP address",
		"--cluster-dns=fe80::1%eth0":      "expected an IP address",
		"--cluster-dns=::":                "pods cannot reach a DNS server at ::",
		"--cluster-domain=a..b":           "it has an empty label",
		"--cluster-domain=10.0.0.10":      "is an address, not a domain",
		"--cluster-domain=bücher.example": "write xn--bcher-kva.example",
		"--node-ip=192.0.2.1,node":        `found "node"`,
	} {
		if got := flags(kubelet.Input{Args: parse(t, flag)}, ""); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %s", flag, got, want)
		}
	}
}

func TestReadNodeConfig(t *testing.T) {
	const config, want = "kind: NodeConfig\ndnsIP: 10.0.0.10\n", "--cluster-dns=10.0.0.10"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(config)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ content, want string }{
		{"\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"), want},
		{utf16, want},
		{"---\n---\n# nothing\n---\nkind: Other\n---\n" + config + "---\n", want},
		{`{"kind": "NodeConfig", "dnsIP": "10.0.0.10"}`, want},
		{"kind: NodeConfig\nnodeIP: &ip 10.0.0.10\ndnsIP: *ip", want},
		{"", "node.yaml: expected one document with kind: NodeConfig, found 0"},
		{config + "---\n" + config, "node.yaml: expected one document with kind: NodeConfig, found 2"},
		{config + config, "node.yaml:3:1: kind: given twice; is a --- missing"},
		{config + "x: [", "node.yaml: not valid YAML or JSON: line"},
		{config + "servingInfo:\n\tkeyFile: /k", "node.yaml:4:1: a tab"},
		{config + "kubeletArguments: [--v=2]", "node.yaml:3:19: kubeletArguments: expected a mapping"},
		{config + "kubeletArguments: {'a b': [1]}", "kubeletArguments.a b: not the name of a flag"},
		{config + "kubeletArguments: {v: [[1]]}", "kubeletArguments.v[0]: expected a single value"},
		{config + "servingInfo: &a {<<: *a}", "aliases expand past the limit"},
		{config + strings.Repeat("#", 1<<20), "larger than the limit of 1 MiB"},
		{config + "a: &a " + strings.Repeat("x", 1<<19) + "\nkubeletArguments: {v: [*a, *a, *a]}", "aliases expand past the limit"},
	} {
		read, err := kubelet.ReadNodeConfig("node.yaml", strings.NewReader(c.content))
		got := fmt.Sprint(err)
		if err == nil {
			got = flags(kubelet.Input{Node: read}, "cluster")
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.100q: got %s, want %s", c.content, got, c.want)
		}
	}
}

func TestANodeLabelNeedsNoValue(t *testing.T) {
	const flag = "--node-labels=spot,pool=a"
	if got := flags(kubelet.Input{Args: parse(t, flag)}, "node-labels"); got != flag {
		t.Errorf("got %q", got)
	}
}
