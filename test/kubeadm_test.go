//go:build e2e

package test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

func realKubeadm(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "kubeadm", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, testenv.Env(testenv.Closed), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubeadm %s: %v\n%s", args, err, &stderr)
	}
	return string(output)
}

// kubeadm looks its own latest version up, so it runs where there is only loopback.
func TestE2EKubeadmsOwnFiles(t *testing.T) {
	t.Parallel()
	if !harness.InOwnNamespaces(t) {
		return
	}
	dir := t.TempDir()
	cli := harness.CLI{T: t, Dir: dir}
	write := func(text string) { harness.WriteFile(t, filepath.Join(dir, "kubeadm.yaml"), text) }

	write(realKubeadm(t, dir, "config", "print", "init-defaults", "--component-configs=KubeletConfiguration,KubeProxyConfiguration"))
	cli.Exits(1, "render", "-f", "kubeadm.yaml")
	rendered := cli.Exits(0, "render", "-f", "kubeadm.yaml", "--base-domain", "example.com").Stdout
	if !regexp.MustCompile(`placeholder +api.kubernetes.example.com`).MatchString(rendered) || strings.Contains(rendered, "DNSName") {
		t.Errorf("the defaults give\n%s", rendered)
	}

	defaults := strings.Replace(realKubeadm(t, dir, "config", "print", "init-defaults"), "/etc/kubernetes/pki", dir, 1)
	for _, c := range []struct{ endpoint, certificateNames, services, domain, apiName string }{
		{"k8s.example.com:6443", "", "10.96.0.0/12", "cluster.local", "k8s.example.com"},
		{"192.0.2.1:6443", "", "10.100.7.0/24,fd00:100::/112", "corp.example", "api.kubernetes.example.com"},
		{"192.0.2.1", "'*.kubernetes.example.com'", "172.16.0.64/26", "cluster.local", "api.kubernetes.example.com"},
		{"192.0.2.1", "'*.example.com'", "10.96.0.0/12", "cluster.local", "api.kubernetes.example.com"},
	} {
		write(strings.NewReplacer(
			"apiServer: {}", fmt.Sprintf("apiServer: {certSANs: [%s]}\ncontrolPlaneEndpoint: %s", c.certificateNames, c.endpoint),
			"10.96.0.0/12", c.services, "cluster.local", c.domain).Replace(defaults))

		// The kubelet must be sent to the Service that kubeadm would make, for the domain that it would serve.
		manifests := realKubeadm(t, dir, "init", "phase", "addon", "coredns", "--config=kubeadm.yaml", "--print-manifest")
		made := regexp.MustCompile(`(?s)kubernetes (\S+) in-addr.arpa.*clusterIP: (\S+)`).FindStringSubmatch(manifests)
		if made == nil {
			t.Fatalf("no domain and address in\n%s", manifests)
		}
		want := fmt.Sprintf("--cluster-dns=%s\n--cluster-domain=%s\n", made[2], made[1])
		if got := cli.Exits(0, "kubelet", "flags", "-f", "kubeadm.yaml").Stdout; got != want {
			t.Errorf("%+v: got\n%swant\n%s", c, got, want)
		}

		// The warning must come just where the certificate that kubeadm signs is refused.
		result := cli.Exits(0, "render", "-f", "kubeadm.yaml", "--base-domain", "example.com")
		refusal := apiCertificate(t, dir).VerifyHostname(c.apiName)
		if !strings.Contains(result.Stdout, " "+c.apiName+" ") || strings.Contains(result.Stderr, "certificate") != (refusal != nil) {
			t.Errorf("%+v: the certificate gives %v, and dnsctl\n%s%s", c, refusal, result.Stdout, result.Stderr)
		}
	}
}

func apiCertificate(t *testing.T, dir string) *x509.Certificate {
	t.Helper()
	pki := t.TempDir()
	config := strings.NewReplacer(dir, pki, "RSA-2048", "ECDSA-P256").Replace(harness.ReadFile(t, filepath.Join(dir, "kubeadm.yaml")))
	harness.WriteFile(t, filepath.Join(pki, "kubeadm.yaml"), config)
	for _, name := range []string{"ca", "apiserver"} {
		realKubeadm(t, pki, "init", "phase", "certs", name, "--config=kubeadm.yaml")
	}
	block, _ := pem.Decode([]byte(harness.ReadFile(t, filepath.Join(pki, "apiserver.crt"))))
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	return certificate
}
