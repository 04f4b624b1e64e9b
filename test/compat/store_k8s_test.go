//go:build compat

package compat

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/dnsctl/dnsctl/test/harness"
)

const coreDNSObjects = `{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: %[1]s}, data: {Corefile: %[2]q}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: %[1]s}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      containers:
      - name: coredns
        image: coredns
        args: [-conf, /etc/coredns/Corefile]
        volumeMounts: [{name: config, mountPath: /etc/coredns}, {name: custom, mountPath: /etc/coredns/custom}]
      volumes:
      - {name: config, configMap: {name: coredns}}
      - {name: custom, configMap: {name: coredns-custom, optional: true}}
`

// installCoreDNS returns a new namespace with a Corefile and a Deployment. No pod runs.
func installCoreDNS(t *testing.T, kube *harness.Kubernetes, corefileTail string) (namespace string) {
	t.Helper()
	namespace = strings.ToLower(rand.Text())
	corefile := ".:53 {\n    kubernetes cluster.local\n    reload\n}\n" + corefileTail
	kube.Apply(t, fmt.Sprintf(coreDNSObjects, namespace, corefile))
	return namespace
}

// configMaps is a namespace of its own in an API server that the tests share.
type configMaps struct {
	t         *testing.T
	kube      *harness.Kubernetes
	namespace string
}

// newConfigMaps has the release create topZone, since this store holds no zones but dnsctl's.
func newConfigMaps(t *testing.T, kube *harness.Kubernetes, corefileTail string, release harness.CLI) store {
	s := configMaps{t, kube, installCoreDNS(t, kube, corefileTail)}
	release.Env = s.env()
	mustExit(release, 0, "precreate setup.example.com --dns-zone example.com --create-zone --provider "+s.url())
	mustExit(release, 0, "delete setup.example.com --yes --provider "+s.url())
	return s
}

func (s configMaps) url() string   { return "coredns+k8s://" + s.namespace + "/coredns" }
func (s configMaps) env() []string { return s.kube.Admin.Env() }

func (s configMaps) listPath() string { return "/api/v1/namespaces/" + s.namespace + "/configmaps" }

func (s configMaps) list() []corev1.ConfigMap {
	var list corev1.ConfigMapList
	s.kube.Get(s.t, s.listPath(), &list)
	return list.Items
}

// zoneFile finds a zone in a ConfigMap of its own, or in coredns-custom.
func (s configMaps) zoneFile(zone string) (configMapName, key, text string) {
	for _, configMap := range s.list() {
		for _, key := range []string{zone + ".zone", "dnsctl-" + zone + ".zone"} {
			if text, ok := configMap.Data[key]; ok {
				return configMap.Name, key, text
			}
		}
	}
	s.t.Fatalf("no ConfigMap holds %s", zone)
	return "", "", ""
}

func (s configMaps) records(zone string) []string {
	_, _, text := s.zoneFile(zone)
	return parseZone(s.t, zone, text)
}

func (s configMaps) content() map[string]string {
	var deployment appsv1.Deployment
	s.kube.Get(s.t, "/apis/apps/v1/namespaces/"+s.namespace+"/deployments/coredns", &deployment)
	template, err := yaml.Marshal(deployment.Spec.Template)
	if err != nil {
		s.t.Fatal(err)
	}
	content := map[string]string{"the pod template": string(template)}
	for _, configMap := range s.list() {
		content[configMap.Name] = fmt.Sprint(configMap.Labels)
		for key, text := range configMap.Data {
			content[configMap.Name+"/"+key] = text
		}
	}
	return content
}

func (s configMaps) replacePlaceholder(name, address string) {
	configMapName, key, text := s.zoneFile(topZone)
	patch := map[string]any{"data": map[string]string{key: withAddress(text, name, address)}}
	if _, err := s.kube.Request(http.MethodPatch, s.listPath()+"/"+configMapName, patch); err != nil {
		s.t.Fatal(err)
	}
}
