//go:build e2e

package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/transport"
	"sigs.k8s.io/yaml"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/kubernetes"
	"github.com/dnsctl/dnsctl/test/harness"
)

// k8sCluster is a real API server with the real controllers of the three kinds of workload.
type k8sCluster struct {
	*harness.Kubernetes
	namespaces atomic.Int32
}

func startK8sCluster(t *testing.T) *k8sCluster {
	t.Helper()
	dir := t.TempDir()
	k := &k8sCluster{Kubernetes: harness.StartKubernetes(t, dir)}
	harness.Start(t, dir, func() error { return nil }, "kube-controller-manager", "--kubeconfig="+k.Admin.Kubeconfig,
		"--controllers=deployment,replicaset,statefulset,daemonset", "--leader-elect=false",
		"--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=200")
	k.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: node}}")
	return k
}

// k8sInstallation is a namespace with a CoreDNS workload, and a user with the documented role there. The
// container's paths lie in a temporary directory, so that a real CoreDNS can run on them.
type k8sInstallation struct {
	*testing.T
	k               *k8sCluster
	namespace, kind string
	root, addr      string
	user            harness.KubeUser
	// corefile is the user's text, and url the provider's.
	corefile, url string
}

const k8sWorkload = `
apiVersion: apps/v1
kind: KIND
metadata: {name: coredns, namespace: NAMESPACE}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
      - {name: reloader, image: reloader, volumeMounts: [{name: config, mountPath: /watch}, {name: tmp, mountPath: /tmp}]}
      - name: dns
        image: dns
        args: [-conf, ROOT/coredns/Corefile]
        volumeMounts: [{name: config, mountPath: ROOT/coredns}, {name: custom, mountPath: ROOT/coredns/custom}]
      volumes:
      - {name: tmp, emptyDir: {}}
      - {name: config, configMap: {name: coredns, items: [{key: Corefile, path: Corefile}, {key: services, path: services}]}}
      - {name: custom, configMap: {name: coredns-custom, optional: true}}
`

// install adds tail to a Corefile in which a zone file stands in for the kubernetes plugin.
func (k *k8sCluster) install(t *testing.T, kind, tail string, labels map[string]string) *k8sInstallation {
	t.Helper()
	return k.installFor(t, k.NewUser(t), kind, tail, labels)
}

func (k *k8sCluster) installFor(t *testing.T, user harness.KubeUser, kind, tail string, labels map[string]string) *k8sInstallation {
	t.Helper()
	port := harness.FreePort(t)
	s := &k8sInstallation{
		T: t, k: k, kind: kind, namespace: fmt.Sprint("dns-", k.namespaces.Add(1)),
		root: t.TempDir(), addr: fmt.Sprint("127.0.0.1:", port), user: user,
	}
	s.corefile = fmt.Sprintf("# Ours.\n.:%d {\n\tbind 127.0.0.1\n\tfile %s/coredns/services cluster.local\n\treload\n}\n%s",
		port, s.root, tail)
	s.url = fmt.Sprintf("coredns+k8s://%s/coredns?mountDir=%s/zones", s.namespace, s.root)
	k.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+s.namespace+"}}")
	s.must(http.MethodPost, s.configMapPath(""), map[string]any{
		"metadata": map[string]any{"name": "coredns", "labels": labels},
		"data": map[string]string{
			"Corefile": s.corefile, "services": "@ 5 SOA ns host 1 1 1 1 1\nkubernetes.default.svc 5 A 10.96.0.1\n",
		},
	})
	k.Apply(t, strings.NewReplacer("KIND", kind, "NAMESPACE", s.namespace, "ROOT", s.root).Replace(k8sWorkload))

	var role rbacv1.Role
	documented := strings.Replace(harness.ReadFile(t, harness.Repo("examples/kubernetes-role.yaml")),
		"[deployments]", "["+strings.ToLower(kind)+"s]", 1)
	if err := yaml.UnmarshalStrict([]byte(documented), &role); err != nil {
		t.Fatal(err)
	}
	k.Grant(t, s.user, s.namespace, role.Rules...)
	return s
}

func (s *k8sInstallation) must(method, path string, body any) {
	s.Helper()
	if _, err := s.k.Request(method, path, body); err != nil {
		s.Fatal(err)
	}
}

func (s *k8sInstallation) configMapPath(name string) string {
	return strings.TrimSuffix("/api/v1/namespaces/"+s.namespace+"/configmaps/"+name, "/")
}

func (s *k8sInstallation) workloadPath() string {
	return "/apis/apps/v1/namespaces/" + s.namespace + "/" + strings.ToLower(s.kind) + "s/coredns"
}

func (s *k8sInstallation) setKey(configMap, key, text string) {
	s.Helper()
	s.must(http.MethodPatch, s.configMapPath(configMap), map[string]any{"data": map[string]string{key: text}})
}

// configMaps returns the data of each, by name.
func (s *k8sInstallation) configMaps() map[string]map[string]string {
	s.Helper()
	var list corev1.ConfigMapList
	s.k.Get(s, s.configMapPath(""), &list)
	data := map[string]map[string]string{}
	for _, configMap := range list.Items {
		data[configMap.Name] = configMap.Data
	}
	return data
}

// workload reads any kind as a Deployment, whose template is in the same place.
func (s *k8sInstallation) workload() (w appsv1.Deployment) {
	s.Helper()
	s.k.Get(s, s.workloadPath(), &w)
	return w
}

// state is all that dnsctl could have changed.
func (s *k8sInstallation) state() string {
	s.Helper()
	text, err := json.MarshalIndent([]any{s.configMaps(), s.workload().Spec.Template}, "", " ")
	if err != nil {
		s.Fatal(err)
	}
	return string(text)
}

func (s *k8sInstallation) isStill(want string) {
	s.Helper()
	if diff := cmp.Diff(want, s.state()); diff != "" {
		s.Fatalf("(-want +got):\n%s", diff)
	}
}

// layOut does the kubelet's part: it writes the files that the container's mounts show.
func (s *k8sInstallation) layOut() {
	s.Helper()
	pod, configMaps := s.workload().Spec.Template.Spec, s.configMaps()
	for _, mount := range pod.Containers[1].VolumeMounts {
		source := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })].ConfigMap
		data, exists := configMaps[source.Name]
		if !exists && (source.Optional == nil || !*source.Optional) || mount.SubPath != "" {
			s.Fatalf("a pod would not start, or not see changes, with %+v of %+v", mount, source)
		}
		for key, text := range data {
			if len(source.Items) > 0 && !slices.ContainsFunc(source.Items, func(item corev1.KeyToPath) bool { return item.Key == key }) {
				continue
			}
			pending := filepath.Join(mount.MountPath, "..pending")
			harness.WriteFile(s, pending, strings.ReplaceAll(text, "reload 2s", "reload 20ms"))
			if err := os.Rename(pending, filepath.Join(mount.MountPath, key)); err != nil {
				s.Fatal(err)
			}
		}
	}
}

// startPod runs CoreDNS as a new pod would, and requires that it answers for the cluster.
func (s *k8sInstallation) startPod() *harness.Process {
	s.Helper()
	for _, dir := range []string{"coredns", "zones"} {
		if err := os.RemoveAll(filepath.Join(s.root, dir)); err != nil {
			s.Fatal(err)
		}
	}
	s.layOut()
	pod := harness.CoreDNS(s, filepath.Join(s.root, "coredns"), s.addr)
	harness.Answers(s, s.addr, "kubernetes.default.svc.cluster.local", "A", "5 10.96.0.1")
	return pod
}

// newPodAnswers requires the addresses that a pod started now gives for a name.
func (s *k8sInstallation) newPodAnswers(name string, want ...string) {
	s.Helper()
	defer s.startPod().Stop()
	harness.Answers(s, s.addr, name, "A", want...)
}

// readyPods does the kubelet's other part until the test ends.
func (s *k8sInstallation) readyPods() {
	var kubelet sync.WaitGroup
	s.Cleanup(kubelet.Wait)
	kubelet.Go(func() {
		for ; s.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			var pods corev1.PodList
			reply, _ := s.k.Request(http.MethodGet, "/api/v1/namespaces/"+s.namespace+"/pods?fieldSelector=status.phase=Pending", nil)
			_ = json.Unmarshal(reply, &pods) // The next round makes up for any failure.
			for _, pod := range pods.Items {
				_, _ = s.k.Request(http.MethodPatch, "/api/v1/namespaces/"+s.namespace+"/pods/"+pod.Name+"/status",
					json.RawMessage(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", `+
						`"lastTransitionTime": "2020-01-01T00:00:00Z"}]}}`))
			}
		}
	})
}

func (s *k8sInstallation) cli() harness.CLI {
	return harness.CLI{T: s, Dir: s.root, Env: append(s.user.Env(), "DNSCTL_PROVIDER="+s.url)}
}

// waiting adds --wait, with every DNS question sent to the installation's own CoreDNS.
func (s *k8sInstallation) waiting(args ...string) []string {
	return append(args, "--wait=60s", "--nameserver", s.addr, "--resolver", s.addr, "--recursive-only")
}

// run gives a command the cluster c1 in a zone that it may create, and returns all that it printed.
func (s *k8sInstallation) run(code int, zone string, args ...string) string {
	s.Helper()
	result := s.cli().Exits(code, append(args, "c1."+zone, "--dns-zone", zone, "--create-zone")...)
	return result.Stdout + result.Stderr
}

func (s *k8sInstallation) provider(wrap transport.WrapperFunc) *kubernetes.Provider {
	s.Helper()
	return s.providerFor("coredns", wrap)
}

func (s *k8sInstallation) providerFor(configMap string, wrap transport.WrapperFunc) *kubernetes.Provider {
	s.Helper()
	config, err := kubeclient.Config(s.user.Kubeconfig, "")
	if err != nil {
		s.Fatal(err)
	}
	config.Wrap(wrap)
	provider, err := kubernetes.New(config, kubernetes.Options{Namespace: s.namespace, ConfigMap: configMap, MountDir: s.root + "/zones"})
	if err != nil {
		s.Fatal(err)
	}
	return provider
}
