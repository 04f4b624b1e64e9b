package kubernetes

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnInstallerIsKnownByItsMarks(t *testing.T) {
	helm := map[string]string{"meta.helm.sh/release-name": "coredns"}
	for want, marks := range map[string]metav1.ObjectMeta{
		"kubeadm": {ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl-edit"}, {Manager: "kubeadm"}}},
		"Helm":    {Annotations: helm},
		"Argo CD": {Annotations: map[string]string{"argocd.argoproj.io/tracking-id": "dns"}, Labels: map[string]string{managedBy: "Helm"}},
		"Flux":    {Labels: map[string]string{"kustomize.toolkit.fluxcd.io/name": "dns"}},
		"EKS":     {Labels: map[string]string{"eks.amazonaws.com/component": "coredns"}},
		"kops":    {Labels: map[string]string{"addon.kops.k8s.io/name": "coredns.addons.k8s.io"}},
		"pulumi":  {Labels: map[string]string{managedBy: "pulumi"}},
		"":        {Labels: map[string]string{managedBy: manager}, ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl-edit"}}},
	} {
		s := newInstallation(t, stockCorefile)
		s.blocks.configMap.ObjectMeta = marks
		if got, _, _ := strings.Cut(strings.Join(s.upgradeWarnings(), ""), " manages "); got != want {
			t.Errorf("the warning names %q, want %q", got, want)
		}
	}
}

func TestOnlyABlockForDnsctlsOwnFileIsClaimed(t *testing.T) {
	const own = "/etc/dnsctl/dev.example/dev.example.zone"
	for block, isOwn := range map[string]bool{
		"dev.example:53 {\n    file " + own + " {\n        reload 2s\n    }\n}\n": true,
		"dev.example {\n file " + own + "\n}":                                     true,
		"dev.example {\n file /srv/dev.example/dev.example.zone\n}\n":             false,
		"dev.example other.example {\n file " + own + "\n}\n":                     false,
		"dev.example {\n file " + own + "\n file mine x.dev.example\n}\n":         false,
		"dev.example {\n file " + own + "\n} other.example {\n}\n":                false,
	} {
		s, opts := newInstallation(t, stockCorefile+block), Options{MountDir: defaultMountDir}
		served, err := s.plan("dev.example", true, opts)
		if isOwn != (err == nil) || isOwn && strings.Count(served.text, own) != 1 {
			t.Errorf("serving beside %q gives %q, %v", block, served.text, err)
		}
		want := stockCorefile + block
		if isOwn {
			want = stockCorefile
		}
		if removed, err := s.plan("dev.example", false, opts); err != nil || removed.text != want {
			t.Errorf("removing from %q gives %q, %v", block, removed.text, err)
		}
	}
}
