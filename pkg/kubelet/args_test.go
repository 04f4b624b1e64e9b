package kubelet_test

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/kubelet"
)

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"/usr/bin/kubelet --port 1 --anonymous-auth --cluster_dns=a_b": "--anonymous-auth=true --cluster-dns=a_b --port=1",
		"-v 1 -v=2 -v3 --v 4":         "--v=1 --v=2 --v=3 --v=4",
		"--oom-score-adj -999":        "--oom-score-adj=-999",
		"--root-dir --anonymous-auth": "--root-dir=--anonymous-auth",
		"--root-dir=/var/lib/kubelet": "--root-dir=/var/lib/kubelet",
		"--new-a --new-b x --new-c":   "--new-a=true --new-b=x --new-c=true",
		"--anonymous-auth false":      "the kubelet refuses --anonymous-auth false; write --anonymous-auth=false",
		"--port":                      "--port needs a value",
		"-port=1":                     `"-port=1" is not a flag; the kubelet takes only --name=value and --name value`,
		"--port=1 --":                 `"--" is not a flag; give each flag as a word of its own, as --name=value`,
	} {
		args, err := kubelet.Parse(strings.Fields(line))
		got := strings.Join(args.Strings(), " ")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestTheUsersValuesSurviveAndTheOutputIsAFixedPoint(t *testing.T) {
	testenv.SeedProperties(t)
	config := node(t, "dnsIP: 10.0.0.1, nodeName: n, kubeletArguments: {max-pods: [1], node-labels: [a=b]}")
	flag := rapid.SampledFrom([]string{
		"--max-pods=7", "--max-pods 8", "--cluster-dns=", "--cluster-dns 10.0.0.2",
		"--cluster-domain=K.", "--node-labels=c=d", "--anonymous-auth=0",
		"--cgroups-per-qos=false", "--hostname-override=",
		"--feature-gates=RotateKubeletServerCertificate=1", "--tls-cert-file /c", "--novel",
	})
	rapid.Check(t, func(r *rapid.T) {
		user := parse(t, strings.Join(rapid.SliceOf(flag).Draw(r, "flags"), " "))
		in := kubelet.Input{Args: user, Node: config, DNS: kubelet.DNS{Domain: "found"}}
		first, _, err := kubelet.Flags(in)
		for name, values := range user {
			if err != nil || !slices.Equal(first[name], values) {
				r.Fatalf("--%s became %q: %v", name, first[name], err)
			}
		}
		in.Args = parse(t, strings.Join(first.Strings(), " "))
		if second, _, err := kubelet.Flags(in); err != nil || !maps.EqualFunc(first, second, slices.Equal) {
			r.Fatalf("%q became %q: %v", first, second, err)
		}
	})
}

func TestDropIn(t *testing.T) {
	config, rest, err := parse(t, `--cluster-dns=10.0.0.10,fd00::a --cluster-dns=10.0.0.11 --cluster-domain=no
		--max-pods=1 --max-pods=010 -v 2 --eviction-hard=memory.available<1Gi
		--system-reserved=cpu=1 --system-reserved=memory=1Gi --feature-gates=A=1 --enforce-node-allocatable=
		--register-with-taints=old:NoExecute --register-with-taints=a=b:NoSchedule --reserved-memory=0:memory=1Gi
		--manifest-url-header=a:1,a:2 --sync-frequency=0 --node-ip=192.0.2.1 --novel --address=`).DropIn()
	const want = `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
clusterDNS:
  - 10.0.0.10
  - fd00::a
  - 10.0.0.11
clusterDomain: "no"
enforceNodeAllocatable: []
evictionHard:
  memory.available: 1Gi
featureGates:
  A: true
logging:
  verbosity: 2
maxPods: 8
registerWithTaints:
  - effect: NoSchedule
    key: a
    value: b
reservedMemory:
  - limits:
      memory: 1Gi
    numaNode: 0
staticPodURLHeader:
  a:
    - "1"
    - "2"
syncFrequency: "0"
systemReserved:
  cpu: "1"
  memory: 1Gi
`
	if err != nil || string(config) != want {
		t.Errorf("got %v\n%s", err, config)
	}
	const wantRest = "--eviction-hard=memory.available<1Gi --node-ip=192.0.2.1 --novel=true --sync-frequency=0"
	if got := strings.Join(rest.Strings(), " "); got != wantRest {
		t.Errorf("left as flags: %s", got)
	}
}

func TestWhatTheKubeletWouldUndoStaysAFlag(t *testing.T) {
	const allSignals = "--eviction-hard=memory.available<1Gi,nodefs.available<1%,nodefs.inodesFree<1%,imagefs.available<1%," +
		"imagefs.inodesFree<1%"
	for flag, stays := range map[string]bool{
		"--max-pods=0": true, "--max-pods=1": false, "--read-only-port=0": false,
		"--cgroup-driver=": true, "--resolv-conf=": false, "--http-check-frequency=0s": true,
		"--pod-max-pids=-2": true, "--pod-max-pids=-1": false,
		"--eviction-hard=": true, "--eviction-hard=memory.available<1Gi": true, allSignals: false,
		"--kube-reserved=": true, "--kube-reserved=cpu=1": false, "--feature-gates=": false, "--enforce-node-allocatable=": false,
	} {
		if _, rest, err := parse(t, flag).DropIn(); err != nil || (len(rest) > 0) != stays {
			t.Errorf("%s leaves %q, %v", flag, rest, err)
		}
	}
}

func TestCheck(t *testing.T) {
	const good = "--authentication-token-webhook --authorization-mode Webhook " +
		"--tls_min_version=VersionTLS13 --tls-cipher-suites TLS_AES_128_GCM_SHA256 "
	spec := &kubelet.DNS{Spec: cluster.Kubelet{ClusterDomain: "k.example", ServiceCIDR: "10.0.0.0/16"}}
	found := &kubelet.DNS{Domain: "k.example", Addresses: []netip.Addr{netip.MustParseAddr("10.0.0.10"), netip.MustParseAddr("fd00::a")}}
	cached := func(dns kubelet.DNS) *kubelet.DNS {
		dns.NodeLocal = []netip.Addr{netip.MustParseAddr("169.254.20.10")}
		return &dns
	}
	const viaCache = good + "--cluster-domain=k.example --cluster-dns=169.254.20.10"
	for _, test := range []struct {
		line string
		dns  *kubelet.DNS
		want string
	}{
		{good, nil, ""},
		{viaCache, cached(*found), ""},
		{viaCache + ",10.0.0.10", cached(*spec), ""},
		{viaCache, found, "cluster-dns: set to 169.254.20.10; discovery gives 10.0.0.10,fd00::a; "},
		{
			viaCache, cached(kubelet.DNS{Spec: cluster.Kubelet{ClusterDNS: "10.0.0.53"}}),
			"cluster-dns: set to 169.254.20.10; the spec gives 10.0.0.53; ",
		},
		{
			viaCache + "1", cached(*spec),
			"cluster-dns: set to 169.254.20.101; the spec gives 10.0.0.10, and NodeLocal DNS listens at 169.254.20.10; ",
		},
		{"", nil, "authentication-token-webhook: missing; authorization-mode: missing; " +
			"tls-min-version: missing; tls-cipher-suites: missing; "},
		{"--authentication-token-webhook=false --authorization-mode=AlwaysAllow " + good, nil, ""},
		{
			good + "--authentication-token-webhook=0 --authorization-mode=webhook", nil,
			"authentication-token-webhook: set to 0; authorization-mode: set to webhook; ",
		},
		{good + "--tls-min-version= --tls-cipher-suites=", nil, "tls-min-version: empty; "},
		{"--root-dir " + good, nil, "authentication-token-webhook: missing; "},
		{good + "--cluster-dns=10.0.0.10 --cluster-domain=K.Example.", spec, ""},
		{good + "--cluster-dns=fd00::a --cluster-domain=k.example", found, ""},
		{good + "--cluster-dns=10.9.9.9 --cluster-dns=10.0.0.10", spec, "cluster-dns: set to 10.9.9.9,10.0.0.10; " +
			"the spec gives 10.0.0.10; cluster-domain: missing; the spec gives k.example; "},
		{good + "--cluster-dns=x --cluster-domain=k", &kubelet.DNS{}, `cluster-dns: expected an IP address, found "x"; `},
	} {
		findings, _, err := kubelet.Check(parse(t, test.line), test.dns)
		got, fixed := "", test.line
		for _, finding := range findings {
			if !finding.OK {
				got, fixed = got+fmt.Sprintf("%s: %s; ", finding.Flag, finding.Message), fixed+" "+finding.Fix
			}
		}
		if err != nil || got != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.line, got, err, test.want)
		}
		findings, _, _ = kubelet.Check(parse(t, fixed), nil)
		if slices.ContainsFunc(findings, func(f kubelet.Finding) bool { return !f.OK }) {
			t.Errorf("the fixes leave %+v", findings)
		}
	}
	if _, _, err := kubelet.Check(nil, &kubelet.DNS{Spec: cluster.Kubelet{ClusterDNS: "x"}}); err == nil {
		t.Error("a spec's bad address is taken")
	}
}
