package kubernetes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/marked"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const stockCorefile = `.:53 {
    errors
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
    }
    forward . /etc/resolv.conf
    reload
}
`

// stockPod has a sidecar first, and fields that no client knows.
const stockPod = `{
	"containers": [
		{"name": "reloader", "volumeMounts": [{"name": "config", "mountPath": "/watch"}]},
		{"name": "dns", "args": ["-conf", "/etc/coredns/Corefile"],
			"volumeMounts": [{"name":"config","mountPath":"/etc/coredns","future":1}]}],
	"volumes": [{"name":"config","configMap":{"name":"coredns"}}, {"name":"dnsctl-mine","futureSource":{"a":1}}]}`

type fataler interface{ Fatal(...any) }

func newInstallation(t fataler, text string) *installation {
	w := &workload{kind: deployment}
	if err := json.Unmarshal([]byte(stockPod), &w.Spec.Template.Spec); err != nil {
		t.Fatal(err)
	}
	container, err := w.coreDNS("coredns")
	if err != nil {
		t.Fatal(err)
	}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "coredns"}, Data: map[string]string{defaultKey: text}}
	main := mounted{file{configMap, defaultKey}, w.pod().sources(container)[0]}
	return &installation{layout: layout{configMap: "coredns"}, workload: w, container: container, main: main, blocks: main, disk: disk{}}
}

// take makes the installation hold what an edit wants.
func (s *installation) take(e edit) {
	s.blocks.configMap.Data[defaultKey] = e.text
	s.workload.Spec.Template.Spec.Volumes, s.workload.pod().Containers[s.container].VolumeMounts = e.mounts.volumes, e.mounts.mounts
}

func (s *installation) state(t fataler) string {
	pod, err := json.Marshal(s.workload.pod())
	if err != nil {
		t.Fatal(err)
	}
	return s.blocks.text() + "\n" + string(pod)
}

func (s *installation) apply(t fataler, zone string, serve bool, opts Options) edit {
	opts.MountDir = defaultMountDir
	e, err := s.plan(zone, serve, opts)
	if err != nil {
		t.Fatal(err)
	}
	s.take(e)
	return e
}

func TestAnySequenceOfZonesKeepsTheUsersText(t *testing.T) {
	testenv.SeedProperties(t)
	zones := []string{"a-b.example", "a.b-example", "_x.example", "z.example", strings.Repeat("long.", 30) + "example"}
	pieces := rapid.SampledFrom([]string{
		"\n", "# a comment with { and dnsctl:begin\n", "\t \n", "(snippet) {\n  log\n}\n", "import custom/*.server\n", "# größe\n",
	})
	rapid.Check(t, func(t *rapid.T) {
		around := rapid.Map(rapid.SliceOfN(pieces, 0, 3), func(parts []string) string { return strings.Join(parts, "") })
		bom := rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "BOM")
		original := bom + around.Draw(t, "head") + stockCorefile + around.Draw(t, "tail")
		if rapid.Bool().Draw(t, "no final newline") {
			original = strings.TrimRight(original, "\n")
		}
		if rapid.Bool().Draw(t, "CRLF") {
			original = strings.ReplaceAll(original, "\n", "\r\n")
		}
		s, served := newInstallation(t, original), map[string]Options{}
		start := s.state(t)
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			zone, serve := rapid.SampledFrom(zones).Draw(t, "zone"), rapid.IntRange(0, 2).Draw(t, "action") > 0
			opts := Options{
				Port:    rapid.SampledFrom([]int{0, 5353}).Draw(t, "port"),
				Plugins: rapid.SampledFrom([][]string{nil, {"log", "cache 30"}}).Draw(t, "plugins"),
			}
			_, was := served[zone]
			before := s.workload.mountsOf(s.container)
			if restarts := len(before.diff(s.apply(t, zone, serve, opts).mounts)) > 0; restarts != (was != serve) {
				t.Fatalf("restart = %v for a zone that was served: %v, and is: %v", restarts, was, serve)
			}
			served[zone] = opts
			if !serve {
				delete(served, zone)
			}
			checkServed(t, s, original, served)
		}
		for _, zone := range rapid.Permutation(slices.Sorted(maps.Keys(served))).Draw(t, "order of removal") {
			s.apply(t, zone, false, Options{})
		}
		if end := s.state(t); end != start {
			t.Fatalf("with all zones removed:\n%q\nwant\n%q", end, start)
		}
	})
}

// checkServed requires the user's text, and the same bytes as adding just these zones in order gives.
func checkServed(t *rapid.T, s *installation, original string, served map[string]Options) {
	text, err := marked.Parse(s.blocks.text(), "#")
	if err != nil || !strings.HasPrefix(text.Content, original) || len(text.Blocks) != len(served) {
		t.Fatalf("%d zones give %q, %v", len(served), text.Content, err)
	}
	fresh := newInstallation(t, original)
	for _, zone := range slices.Sorted(maps.Keys(served)) {
		fresh.apply(t, zone, true, served[zone])
		if problems := validation.IsDNS1123Label(s.objectName(zone)); len(problems) > 0 {
			t.Fatal(problems)
		}
	}
	if got, want := s.state(t), fresh.state(t); got != want {
		t.Fatalf("the history shows:\n%s\nwant\n%s", got, want)
	}
	if got := len(s.workload.pod().Volumes); got != 2+len(served) || !strings.Contains(s.state(t), `"futureSource":{"a":1}`) {
		t.Fatalf("%d zones give the pod %s", len(served), s.state(t))
	}
}

func TestWhatWouldBreakClusterDNSIsRefused(t *testing.T) {
	const hides = "would hide the cluster domain"
	for _, c := range []struct{ zone, text, plugin, want string }{
		{"dev.example", stockCorefile + "DEV.Example.:53 {\n}\n", "", "line 9: there is already a block"},
		{"dev.example", stockCorefile + "other.example, dns://dev.example {\n}\n", "", "already a block"},
		{"dev.example", stockCorefile + "dev.example:5353 {\n}\n", "", ""},
		{"dev.example", stockCorefile + "# dnsctl:begin a.example\n", "", `has no "dnsctl:end a.example"`},
		{"dev.example", "# dnsctl:end a.example\n" + stockCorefile, "", `has no "dnsctl:begin a.example"`},
		{"dev.example", ".:53 {\n", "", "never closed"},
		{"dev.example", ".:53\nerrors\n", "", "has no braces"},
		{"dev.example", ".:{$PORT} {\n}\n", "", "give it as port="},
		{"dev.example", stockCorefile + "import /etc/dnsctl/dev.example/*\n", "", "would also take in the zone file"},
		{"dev.example", stockCorefile + "#" + strings.Repeat("x", corev1.MaxSecretSize-200) + "\n", "", "Kubernetes allows 1048576"},
		{"dev.example", stockCorefile, "lgo", `"lgo" is not a plugin`},
		{"dev.example", ".:53 {\n  inhouse\n}\n", "inhouse", ""},
		{"cluster.local", stockCorefile, "", hides},
		{"cluster.local", ".:53 {\n forward . 10.96.0.10\n}\n", "", hides},
		{"k8s.example", "(cluster) {\n kubernetes k8s.example\n}\n.:53 {\n import cluster\n}\n", "", hides},
		{"local", stockCorefile, "", hides},
		{"default.svc.cluster.local", stockCorefile, "", hides},
		{"in-addr.arpa", stockCorefile, "", hides},
		{"2.0.192.in-addr.arpa", stockCorefile, "", ""},
		{"mycluster.local", stockCorefile, "", ""},
		{"example.com", ".:53 {\n kubernetes K8s.Example.com.\n}\n", "", hides},
		{"example.com", "k8s.example.com:53 {\n kubernetes {\n }\n}\n", "", ""},
		{"svc.k8s.example.com", "k8s.example.com:53 {\n kubernetes {\n }\n}\n", "", hides},
	} {
		_, err := newInstallation(t, c.text).plan(c.zone, true, Options{MountDir: defaultMountDir, Plugins: strings.Fields(c.plugin)})
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s in %.200q: %v, want %q", c.zone, c.text, err, c.want)
		}
	}
}

func TestABlockListensWhereTheMainOneDoes(t *testing.T) {
	s := newInstallation(t, "other.example:53 {\n}\n.:8053 {\n  bind {$POD_IP}\n  kubernetes cluster.local\n}\n")
	text := s.apply(t, "dev.example", true, Options{}).text
	if !strings.Contains(text, "dev.example:8053 {") || strings.Count(text, "bind {$POD_IP}") != 2 {
		t.Errorf("got\n%s", text)
	}
	before := s.blocks.text()
	diff := corefile.Diff(before, s.apply(t, "dev.example", true, Options{Plugins: []string{"bind 127.0.0.1"}}).text, s.owns)
	if want := []string{"-     bind {$POD_IP}", "+     bind 127.0.0.1"}; !slices.Equal(diff, want) {
		t.Errorf("diff = %q, want %q", diff, want)
	}
}

func TestAVolumeThatASidecarMountsStays(t *testing.T) {
	s := newInstallation(t, stockCorefile)
	added := s.apply(t, "dev.example", true, Options{}).mounts
	s.workload.pod().Containers[0].VolumeMounts = added.mounts
	if left := s.apply(t, "dev.example", false, Options{}).mounts; len(left.volumes) != len(added.volumes) || len(left.mounts) != 1 {
		t.Errorf("left: %q", left.describe())
	}
}

func TestASubPathMountIsMendedOrRefused(t *testing.T) {
	s := newInstallation(t, stockCorefile)
	s.apply(t, "dev.example", true, Options{}).mounts.mounts[1].known.SubPath = "dev.example.zone"
	if mended := s.apply(t, "dev.example", true, Options{}).mounts.mounts[1].known; mended.SubPath != "" {
		t.Errorf("the zone's mount is %+v", mended)
	}
	s.blocks.source.mount.SubPath = defaultKey
	if _, err := s.plan("new.example", true, Options{MountDir: defaultMountDir}); !strings.Contains(fmt.Sprint(err), "with subPath") {
		t.Errorf("with the Corefile on a subPath: %v", err)
	}
}

func TestARolloutThatIsHeldBackIsNamed(t *testing.T) {
	for spec, want := range map[string]string{
		`{"paused": true}`:                         "paused",
		`{"updateStrategy": {"type": "OnDelete"}}`: "OnDelete",
		`{"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}}`: "partition",
	} {
		var w workload
		if err := json.Unmarshal([]byte(spec), &w.Spec); err != nil || !strings.Contains(w.heldBack(), want) {
			t.Errorf("%s: %q, %v", spec, w.heldBack(), err)
		}
	}
}

func TestTheReviewSeesOtherBlocksAndUnreadImports(t *testing.T) {
	opts, query := Options{MountDir: defaultMountDir}, dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: "dev.example"}}
	s := newInstallation(t, stockCorefile+"import /srv/*.conf\n")
	if review, err := s.review(s.lazyIndex(opts)(), query, opts); err != nil ||
		!strings.Contains(fmt.Sprint(review.Warnings), "import /srv/*.conf") {
		t.Errorf("with an import from no ConfigMap: %+v, %v", review, err)
	}

	s.apply(t, "dev.example", true, opts)
	query.IsDeleted = true
	if review, err := s.review(s.lazyIndex(opts)(), query, opts); err != nil || len(review.Dependents) > 0 {
		t.Errorf("with dnsctl's block alone: %+v, %v", review, err)
	}
	s.blocks.configMap.Data[defaultKey] += "dev.example:54 {\n file " + s.zonePath("dev.example", opts.MountDir) + "\n}\n"
	if review, err := s.review(s.lazyIndex(opts)(), query, opts); err != nil ||
		!strings.Contains(fmt.Sprint(review.Dependents), "dev.example:54") {
		t.Errorf("with the user's block for the file: %+v, %v", review, err)
	}
}
