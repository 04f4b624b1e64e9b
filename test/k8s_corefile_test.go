//go:build e2e

package test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

// These tests are about what else is in a cluster's Corefile, and who else writes it.

func k8sRespectsOtherBlocks(t *testing.T, k *k8sCluster) {
	const nas = "nas." + k8sZone
	s := k.install(t, "Deployment", "", nil)
	s.setKey("coredns", "Corefile", strings.Replace(s.corefile, "\treload\n", "\treload\n\timport custom/*.override\n", 1)+importCustom)
	s.must(http.MethodPost, s.configMapPath(""), map[string]any{
		"metadata": map[string]string{"name": "coredns-custom"},
		"data": map[string]string{
			"lan.override": "hosts " + s.root + "/coredns/custom/lan.hosts {\n fallthrough\n}\n", "lan.hosts": "192.0.2.7 " + nas + "\n",
		},
	})
	s.newPodAnswers(nas, "3600 192.0.2.7")
	start := s.state()
	mentions(t, s.run(3, k8sZone, "precreate"), "key lan.override: line 1) answers for "+nas, "--adopt="+k8sZone)
	s.isStill(start)
	s.run(0, k8sZone, "apply", "--yes", "--api-target=192.0.2.1", "--adopt="+k8sZone)
	s.newPodAnswers(nas)
	s.newPodAnswers(k8sAPI, "60 192.0.2.1")

	s.setKey("coredns-custom", "c1.server", "c1."+k8sZone+strings.TrimPrefix(s.addr, "127.0.0.1")+" {\n bind 127.0.0.1\n}\n")
	mentions(t, s.run(3, k8sZone, "apply", "--yes", "--api-target=192.0.2.2"), "key c1.server: line 1) gets the queries under c1."+k8sZone)
	s.newPodAnswers(k8sAPI)
}

// k8sRefusesAFullRun leaves room for some of a run's clusters, and then for just all of them.
func k8sRefusesAFullRun(t *testing.T, k *k8sCluster) {
	const spec = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c%d.%s}, " +
		"spec: {zone: {name: %[2]s, create: true}, api: {target: 192.0.2.1}}}\n---\n"
	for configMap, c := range map[string]struct {
		tail  string
		zones []string
	}{
		k8sZoneMap:       {"", []string{k8sZone}},
		"coredns-custom": {importCustom, []string{k8sZone, "a.example.com", "b.example.com"}},
	} {
		// A first installation shows how much the run adds.
		var growth int
		for _, isTrial := range []bool{true, false} {
			s, fleet := k.install(t, "Deployment", c.tail, nil), ""
			for i := range 9 {
				fleet += fmt.Sprintf(spec, i+2, c.zones[i%len(c.zones)])
			}
			harness.WriteFile(t, filepath.Join(s.root, "fleet.yaml"), fleet)
			s.run(0, k8sZone, "precreate")
			used := s.sizeOf(configMap)
			if isTrial {
				s.cli().Exits(0, "apply", "--yes", "-f", "fleet.yaml")
				growth = s.sizeOf(configMap) - used
				continue
			}
			// The two installations' paths may differ in length.
			const slack = 20
			s.setKey(configMap, "notes", strings.Repeat("x", 1<<20-used-growth+slack))
			start := s.state()
			mentions(t, s.cli().Exits(1, "plan", "-f", "fleet.yaml").Stderr, "Kubernetes allows 1048576")
			s.cli().Exits(1, "apply", "--yes", "-f", "fleet.yaml")
			s.isStill(start)
			s.setKey(configMap, "notes", strings.Repeat("x", 1<<20-used-growth-slack))
			s.cli().Exits(0, "apply", "--yes", "-f", "fleet.yaml")
		}
	}
}

func (s *k8sInstallation) sizeOf(configMap string) (size int) {
	for _, text := range s.configMaps()[configMap] {
		size += len(text)
	}
	return size
}

func k8sNamesInstallers(t *testing.T, k *k8sCluster) {
	helm := map[string]string{"app.kubernetes.io/managed-by": "Helm"}
	mentions(t, k.install(t, "Deployment", "", helm).run(0, k8sZone, "plan"), "Helm manages ConfigMap", "may drop dnsctl's blocks")

	s := k.install(t, "Deployment", "", nil)
	s.must(http.MethodPatch, s.workloadPath(), map[string]any{"metadata": map[string]any{"labels": helm}})
	mentions(t, s.run(0, k8sZone, "plan"), "Helm manages Deployment", "may drop the zones' mounts")

	for _, s := range []*k8sInstallation{k.install(t, "Deployment", "", nil), k.install(t, "Deployment", importCustom, helm)} {
		if output := s.run(0, k8sZone, "plan"); strings.Contains(output, " manages ") {
			t.Errorf("nothing would undo this:\n%s", output)
		}
	}
}

// k8sLivesWithKubeadm has the real kubeadm install CoreDNS, and write it again as an upgrade does.
func k8sLivesWithKubeadm(t *testing.T, k *k8sCluster) {
	s := &k8sInstallation{
		T: t, k: k, kind: "Deployment", namespace: "kube-system", root: t.TempDir(), user: k.Admin,
		url: "coredns+k8s://kube-system/coredns",
	}
	corefile := func() string { return s.configMaps()["coredns"]["Corefile"] }
	// An old image, and an option that a later one has dropped, make kubeadm migrate the Corefile.
	upgrade := func() {
		pod := s.workload().Spec.Template.Spec
		pod.Containers[0].Image = "registry.invalid/coredns:1.6.7"
		s.must(http.MethodPatch, s.workloadPath(), map[string]any{"spec": map[string]any{"template": map[string]any{"spec": pod}}})
		s.setKey("coredns", "Corefile", strings.Replace(corefile(), "pods insecure", "pods insecure\nupstream", 1))
		if output := s.runKubeadm(); strings.Contains(corefile(), "upstream") {
			t.Fatalf("kubeadm did not migrate the Corefile:\n%s", output)
		}
	}
	harness.WriteFile(t, filepath.Join(s.root, "patches", "none"), "")
	s.runKubeadm()
	mentions(t, s.run(0, k8sZone, "precreate"), "kubeadm manages Deployment kube-system/coredns", "CoreDNSUnsupportedPlugins")

	upgrade()
	if strings.Contains(corefile(), "dnsctl:begin") || !strings.Contains(corefile(), k8sZone) {
		t.Fatalf("the migration should keep the block and drop its markers:\n%s", corefile())
	}
	mentions(t, s.run(2, k8sZone, "plan", "--detailed-exitcode"), "+ # dnsctl:begin "+k8sZone, "+ mount "+k8sZoneMap, "kubeadm manages")
	s.run(0, k8sZone, "precreate")
	s.run(0, k8sZone, "plan", "--detailed-exitcode")
	upgrade()
	s.run(0, k8sZone, "delete", "--yes", "--delete-zone")
	if strings.Contains(corefile(), k8sZone) || s.configMaps()[k8sZoneMap] != nil {
		t.Fatalf("something is left: %s", s.state())
	}

	// A mount that kubeadm knows nothing of is lost.
	s.url += "-custom"
	s.setKey("coredns", "Corefile", corefile()+"import /etc/coredns-custom/*.server\n")
	patch := harness.Repo("examples/kubeadm/corednsdeployment.yaml")
	mount := []string{"--namespace=kube-system", "patch", "deployment/coredns", "--patch-file=" + patch, "--cache-dir=" + s.root}
	s.runTool("kubectl", mount...)
	mentions(t, s.run(0, k8sZone, "plan"), "an upgrade drops the mount of coredns-custom")
	upgrade()
	s.run(1, k8sZone, "plan")

	// These are the documented steps.
	harness.WriteFile(t, filepath.Join(s.root, "patches", filepath.Base(patch)), harness.ReadFile(t, patch))
	s.runTool("kubectl", append(mount, "--field-manager=kubeadm")...)
	s.run(0, k8sZone, "precreate")
	upgrade()
	if output := s.run(0, k8sZone, "plan", "--detailed-exitcode"); strings.Contains(output, "kubeadm") {
		t.Errorf("nothing would undo this:\n%s", output)
	}
}

// runKubeadm runs the phase that an upgrade ends with. Given a version, an address and a socket, kubeadm looks for none.
func (s *k8sInstallation) runKubeadm() string {
	s.Helper()
	version := strings.TrimSpace(s.runTool("kubeadm", "version", "--output=short"))
	version = regexp.MustCompile(`^v\d+\.\d+\.\d+`).FindString(version)
	config := filepath.Join(s.root, "kubeadm.yaml")
	harness.WriteFile(s, config, fmt.Sprintf(`apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 192.0.2.1}
nodeRegistration: {name: node, criSocket: "unix://%[1]s/cri.sock"}
patches: {directory: "%[1]s/patches"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: %s
`, s.root, version))
	return s.runTool("kubeadm", "init", "phase", "addon", "coredns", "--config="+config, "--kubeconfig="+s.k.Admin.Kubeconfig)
}

func (s *k8sInstallation) runTool(program string, args ...string) string {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), program, args...)
	// kubeadm takes the kubeconfig's relative paths from its working directory.
	cmd.Dir, cmd.Env = filepath.Dir(s.k.Admin.Kubeconfig), append(testenv.Env(testenv.Closed), s.k.Admin.Env()...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}
