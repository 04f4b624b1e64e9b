package kubernetes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file knows the tools that write CoreDNS's objects, by the marks that they leave.

// revertedBy names what undoes edits to a ConfigMap at once, or returns "".
func revertedBy(configMap *corev1.ConfigMap) string {
	const addonMode, k3sPrefix = "addonmanager.kubernetes.io/mode", "objectset.rio.cattle.io/"
	switch owner := metav1.GetControllerOf(configMap); {
	case configMap.Labels[addonMode] == "Reconcile":
		return "the add-on manager (" + addonMode + ": Reconcile)"
	case configMap.Labels[k3sPrefix+"hash"] != "" || configMap.Annotations[k3sPrefix+"owner-name"] != "":
		return "k3s or Rancher (" + k3sPrefix + ")"
	case owner != nil:
		return "the controller of its owner, " + owner.Kind + " " + owner.Name
	}
	return ""
}

const kubeadm = "kubeadm"

// installerOf names the tool that writes an object again at its next upgrade or sync, or returns "".
func installerOf(object metav1.ObjectMeta) string {
	has := func(key string) bool { return object.Labels[key] != "" || object.Annotations[key] != "" }
	switch {
	// kubeadm sets no label of its own, but the API server notes who wrote each field.
	case slices.ContainsFunc(object.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == kubeadm }):
		return kubeadm
	case has("argocd.argoproj.io/tracking-id") || has("argocd.argoproj.io/instance"):
		return "Argo CD"
	case has("kustomize.toolkit.fluxcd.io/name"):
		return "Flux"
	case has("meta.helm.sh/release-name"):
		return "Helm"
	case has("eks.amazonaws.com/component"):
		return "EKS"
	case has("addon.kops.k8s.io/name"):
		return "kops"
	case object.Labels[managedBy] != manager:
		return object.Labels[managedBy]
	}
	return ""
}

// kubeadmMounts reports whether kubeadm itself wrote a volume of the workload's, as it does from a patch.
func kubeadmMounts(workload metav1.ObjectMeta, volume string) bool {
	// This is the key of a list's item among the managed fields.
	item := strconv.Quote(`k:{"name":"` + volume + `"}`)
	return slices.ContainsFunc(workload.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kubeadm && entry.FieldsV1 != nil && strings.Contains(entry.FieldsV1.GetRawString(), item)
	})
}

// upgradeWarnings tells of the tools that will drop what dnsctl adds. In the shared layout it adds
// nothing to the Corefile or the workload.
func (s *installation) upgradeWarnings() []string {
	const steps = "; docs/coredns-k8s.md has the steps"
	ofBlocks, ofMounts := installerOf(s.blocks.configMap.ObjectMeta), installerOf(s.workload.ObjectMeta)
	if s.shared && ofMounts == kubeadm && !kubeadmMounts(s.workload.ObjectMeta, s.blocks.source.mount.Name) {
		return []string{fmt.Sprintf("kubeadm manages %s, and an upgrade drops the mount of %s unless kubeadm is given it as a patch%s",
			s.workload, s.configMap, steps)}
	}
	if s.shared {
		ofMounts = ""
	}
	switch {
	case ofBlocks == kubeadm || ofMounts == kubeadm:
		return []string{fmt.Sprintf("kubeadm manages %s: kubeadm upgrade stops at the plugin file unless it is given "+
			"--ignore-preflight-errors=CoreDNSUnsupportedPlugins, and it drops the zones' mounts, so apply again after each upgrade%s",
			s.workload, steps)}
	case ofBlocks != "":
		return []string{fmt.Sprintf("%s manages %s, and its next upgrade or sync may drop dnsctl's blocks; "+
			"apply again after each, or have the Corefile import a ConfigMap of your own%s", ofBlocks, s.blocks.file, steps)}
	case ofMounts != "":
		return []string{fmt.Sprintf("%s manages %s, and its next upgrade or sync may drop the zones' mounts; "+
			"apply again after each, or have the Corefile import a ConfigMap of your own%s", ofMounts, s.workload, steps)}
	}
	return nil
}
