//go:build e2e

package test

import (
	"path/filepath"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

func k8sHoldsPointers(t *testing.T, k *k8sCluster) {
	s := k.install(t, "Deployment", "", nil)
	s.readyPods()
	const header = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, "
	harness.WriteFile(t, filepath.Join(s.root, "zone.yaml"), header+
		"metadata: {name: 0.10.in-addr.arpa}, spec: {zone: {name: 0.10.in-addr.arpa, create: true}, "+
		"api: {publicName: none, internalName: none}}}")
	harness.WriteFile(t, filepath.Join(s.root, "c1.yaml"), header+
		"metadata: {name: c1.dev.example.com}, spec: {zone: {name: dev.example.com, create: true}, "+
		"api: {target: 10.0.0.10, internalName: none, reverse: true}}}")
	s.cli().Exits(3, "apply", "-f", "c1.yaml", "--yes")
	s.cli().Exits(0, "apply", "-f", "zone.yaml", "--yes")
	s.cli().Exits(0, "apply", "-f", "c1.yaml", "--yes")
	s.startPod()
	harness.Answers(t, s.addr, "10.0.0.10.in-addr.arpa", "PTR", "60 "+k8sAPI)
	s.cli().Exits(0, "status", "-f", "c1.yaml", "--nameserver", s.addr)

	// An upgrade puts the Corefile back, and the next run has both zones served again.
	s.setKey("coredns", "Corefile", s.corefile)
	s.cli().Exits(0, "apply", "-f", "c1.yaml", "--yes")
	mentions(t, s.configMaps()["coredns"]["Corefile"], "# dnsctl:begin 0.10.in-addr.arpa", "# dnsctl:begin "+k8sZone)

	s.cli().Exits(0, "delete", "c1."+k8sZone, "--yes")
	s.layOut()
	harness.Answers(t, s.addr, "10.0.0.10.in-addr.arpa", "PTR")
}
