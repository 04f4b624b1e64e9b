package clusterdomain

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

const deploymentPath = "/apis/apps/v1/namespaces/kube-system/deployments/kube-dns"

// configMaps lists ConfigMaps, given as names and Corefiles, after one that has no Corefile.
func configMaps(namesAndCorefiles ...string) http.HandlerFunc {
	items := []any{map[string]any{"metadata": map[string]string{"name": "ca"}}}
	for pair := range slices.Chunk(namesAndCorefiles, 2) {
		items = append(items, map[string]any{
			"metadata": map[string]string{"name": pair[0]}, "data": map[string]string{"Corefile": pair[1]},
		})
	}
	return func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, map[string]any{"items": items}) }
}

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPlatforms(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/platforms.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, platform := range []string{"kubeadm", "eks", "aks", "gke", "k3s", "rke2", "openshift"} {
		t.Run(platform, func(t *testing.T) {
			var want, resolvConf, namespace string
			api := routes{}
			for _, file := range archive.Files {
				switch name, mine := strings.CutPrefix(file.Name, platform+"/"); {
				case !mine:
				case name == "domain":
					want = strings.TrimSpace(string(file.Data))
				case name == "resolv.conf":
					resolvConf = tempFile(t, string(file.Data))
				case name == "kube-dns.yaml":
					api[deploymentPath] = serves(string(file.Data))
				default:
					namespace, name, _ = strings.Cut(name, "/")
					api["/api/v1/namespaces/"+namespace+"/configmaps"] = configMaps(name, string(file.Data))
				}
			}
			expect(t.Context(), t, ResolvConf(resolvConf), "found "+want)
			cluster := api.cluster(t, namespace)
			if result, err := First(t.Context(), cluster.Corefile(), cluster.KubeDNS()); err != nil || result.Domain != want {
				t.Errorf("got %+v, %v; want %s", result, err, want)
			}
		})
	}
}

func TestResolvConf(t *testing.T) {
	const search = "search a.svc.k.example svc.k.example k.example"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(search + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]string{
		"search default.svc.cluster.local svc.cluster.local cluster.local ec2.internal": "found cluster.local",
		"search svc.corp.example":                                      "absent: lists no domain D together with svc.D: svc.corp.example",
		"search svc.corp.example k.example svc.k.example":              "found k.example",
		"search svc.svc.k.example svc.k.example k.example":             "found k.example",
		"search a.svc.svc.corp svc.svc.corp svc.corp corp":             "found svc.corp",
		"search svc.corp corp a.svc.k.example svc.k.example k.example": "found k.example",
		"search\tSVC.K.Example.  k.example.\r\n":                       "found k.example",
		"\ufeff" + search:                                              "found k.example",
		utf16:                                                          "found k.example",
		"search svc.old old\n" + search:                                "found k.example",
		search + "\nsearch lan":                                        "absent: lan",
		"# " + search + "\n;" + search:                                 "absent: has no search line",
		"search lan # svc.lan":                                         "absent: lists no domain",
		"search svc. .":                                                "absent: lists no domain",
		"":                                                             "absent: has no search line",
		"search svc.a\x1bb a\x1bb":                                     "error: is not a valid DNS name",
		strings.Repeat("#", maxResolvConf+1):                           "error: larger than the limit of 64 KiB",
	} {
		expect(t.Context(), t, ResolvConf(tempFile(t, content)), want)
	}
	expect(t.Context(), t, ResolvConf(filepath.Join(t.TempDir(), "none")), "error: no such file")
}

func TestSearchListOfAnyPodGivesItsDomain(t *testing.T) {
	testenv.SeedProperties(t)
	label := rapid.SampledFrom([]string{"svc", "cluster", "local", "a"})
	name := rapid.Map(rapid.SliceOfN(label, 1, 4), func(labels []string) string { return strings.Join(labels, ".") })
	rapid.Check(t, func(t *rapid.T) {
		domain := name.Draw(t, "domain")
		line := fmt.Sprintf("search %s.svc.%s svc.%[2]s %[2]s %s",
			label.Draw(t, "namespace"), domain, strings.Join(rapid.SliceOfN(name, 0, 4).Draw(t, "host"), " "))
		if got := fromResolvConf("", line).Domain; got != domain {
			t.Fatalf("%s gives %q", line, got)
		}
	})
}

func TestCorefile(t *testing.T) {
	t.Setenv("ZONE", "local.example")
	local := tempFile(t, "kubernetes local.example\n")
	for _, c := range []struct{ corefile, want string }{
		{"k.example:53 in-addr.arpa {\n kubernetes {\n pods insecure\n }\n}", "found k.example"},
		{"10.in-addr.arpa, dns://K.Example.:53 {\n kubernetes\n}", "found k.example"},
		{"tls://k.example:853 {\n kubernetes\n}", "found k.example"},
		{".:53 {\n kubernetes in-addr.arpa ip6.arpa k.example other.example\n}", "found k.example"},
		{".:53 {\n kubernetes 10.96.0.0/12 fd00::/108 \"k.example.\"\n}", "found k.example"},
		{"10.0.0.0/8:53 {\n kubernetes\n}\nk.example {\n kubernetes\n}", "found k.example"},
		{"\ufeff.:53 {\r\n # kubernetes old.example\r\n kubernetes k.example\r\n}", "found k.example"},
		{".:53\nkubernetes k.example", "found k.example"},
		{"(old) {\n kubernetes old.example\n}\n(k) {\n kubernetes\n}\nk.example {\n import k\n}", "found k.example"},
		{
			"(a) {\n import b\n}\n(b) {\n import a\n}\n. {\n import a\n}",
			"absent: no kubernetes plugin names a forward zone in ConfigMap kube-system/coredns",
		},
		{".:53 {\n kubernetes\n}", "absent: no kubernetes plugin"},
		{".:53 {\n autopath @kubernetes\n x {\n kubernetes k.example\n }\n}", "absent: no kubernetes plugin"},
		{".:53 {\n import " + local + "\n}", "absent: imported files are not read"},
		{"", "absent: no kubernetes plugin"},
		{".:53 {\n kubernetes {$ZONE}\n}", `error: "{$ZONE}" depends on a variable`},
		{".:53 {\n kubernetes a..b\n}", "error: it has an empty label"},
		{".:53 {\n kubernetes k.example {\n}", "error: ConfigMap kube-system/coredns: line 1: this block is never closed"},
	} {
		api := routes{"/api/v1/namespaces/kube-system/configmaps": configMaps("coredns", c.corefile)}
		expect(t.Context(), t, api.cluster(t, "").Corefile(), c.want)
	}
}

func TestAnyCorefileGivesAValidDomainOrNone(t *testing.T) {
	testenv.SeedProperties(t)
	word := rapid.SampledFrom([]string{
		"{", "}", "\n", "\n", "\n", "kubernetes", "import", "(s)", "s", ".", "K.example:53,", `"`, `""`, "#", "ip6.arpa", "{$A}",
	})
	rapid.Check(t, func(t *rapid.T) {
		corefile := strings.Join(rapid.SliceOfN(word, 0, 30).Draw(t, "words"), " ")
		if domain, _ := corefileDomain(corefile); !slices.Contains([]string{"", "k.example", "s", "import", "kubernetes"}, domain) {
			t.Fatalf("%q gives %q", corefile, domain)
		}
	})
}

func TestSeveralCorefiles(t *testing.T) {
	const old, current = ". {\n kubernetes old.example\n}", ". {\n kubernetes k.example\n}"
	for want, list := range map[string]http.HandlerFunc{
		"found k.example: but ConfigMap kube-system/backup says old.example":     configMaps("backup", old, "coredns", current),
		"found k.example: but the Corefile in ConfigMap kube-system/a: line 1":   configMaps("a", ". {", "b", current),
		"absent: no ConfigMap in namespace kube-system has a Corefile":           configMaps(),
		"refused: missing the right to list configmaps in namespace kube-system": denied(),
		"refused: does not accept the credentials":                               fails(apierrors.NewUnauthorized("")),
		"error: forbidden, says the text": fails(
			apierrors.NewServiceUnavailable("forbidden, says the text")),
		"error: is malformed":    serves("items: [{data: 7}]"),
		"error: list configmaps": http.NotFound,
		"found k.example: ConfigMap kube-system/z": func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("continue") == "" {
				serves("metadata: {continue: more}")(w, r)
			} else {
				configMaps("z", current)(w, r)
			}
		},
	} {
		expect(t.Context(), t, routes{"/api/v1/namespaces/kube-system/configmaps": list}.cluster(t, "").Corefile(), want)
	}
}

func TestKubeDNS(t *testing.T) {
	for containers, want := range map[string]string{
		"{args: [--domain, k.example.]}":                                      "found k.example",
		"{command: [/kube-dns, --cluster-domain=k.example]}":                  "found k.example",
		"{command: [/kube-dns, --cluster-domain], args: [k.example]}":         "found k.example",
		"{args: [--domain=old.example, --domain=k.example]}":                  "found k.example",
		`{command: [sh, -c, "exec /kube-dns --domain='k.example' --v=2"]}`:    "found k.example",
		"{args: [--domain=$(D)], env: [{name: D, value: k.example}]}":         "found k.example",
		"{name: dnsmasq, args: [--domain=lan]}, {args: [--domain=k.example]}": "found k.example",
		"{args: [--domain=$(D)]}":                                             "error: not a valid DNS name",
		"{args: [--domain-suffix=x, --domain]}":                               "absent: has no --domain",
		"":                                                                    "absent: has no --domain",
	} {
		api := routes{deploymentPath: serves("spec: {template: {spec: {containers: [" + containers + "]}}}")}
		expect(t.Context(), t, api.cluster(t, "").KubeDNS(), want)
	}
	expect(t.Context(), t, routes{}.cluster(t, "dns").KubeDNS(), "absent: there is no Deployment dns/kube-dns")
}

func TestKubelet(t *testing.T) {
	const ready = "status: {conditions: [{type: Ready, status: 'True'}]}"
	nodes := serves("items: [{metadata: {name: down}}, {metadata: {name: a}, " + ready + "}, {metadata: {name: b}, " + ready + "}]")
	good, unset := serves("kubeletconfig: {clusterDomain: k.example.}"), serves("kubeletconfig: {}")
	down := fails(apierrors.NewServiceUnavailable("no route to host"))
	relayed := func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Forbidden (user=apiserver)", http.StatusForbidden)
	}
	for want, test := range map[string]struct{ nodes, a, others http.HandlerFunc }{
		"found k.example: the kubelet of node a":                       {nodes, good, good},
		"found k.example: the kubelet of node b":                       {nodes, down, good},
		"found k.example: node b ()":                                   {nodes, http.NotFound, good},
		"error: node a: get nodes/proxy: no route to host; node b":     {nodes, down, down},
		"error: node a: its configz is malformed":                      {nodes, serves("[]"), unset},
		"error: Forbidden (user=apiserver)":                            {nodes, relayed, relayed},
		"absent: no clusterDomain is set on the kubelet of a, b, down": {nodes, unset, unset},
		"absent: the cluster has no nodes":                             {serves("items: []"), good, good},
		"refused: missing the right to get nodes/proxy":                {nodes, denied(), good},
		"refused: missing the right to list nodes ()":                  {denied(), good, http.NotFound},
		"refused: missing the right to list nodes, get nodes/proxy":    {denied(), good, denied()},
	} {
		api := routes{
			"/api/v1/nodes": test.nodes, "/api/v1/nodes/a/proxy/configz": test.a, "/api/v1/nodes/{node}/proxy/configz": test.others,
		}
		expect(t.Context(), t, api.cluster(t, "").Kubelet(), want)
	}
}
