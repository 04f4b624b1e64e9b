//go:build e2e

package test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/dnsctl/dnsctl/test/harness"
)

const runningCluster = `apiVersion: v1
kind: Namespace
metadata: {name: default, labels: {pod-security.kubernetes.io/enforce: restricted}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data: {Corefile: ".:53 {\n kubernetes in-addr.arpa k.example\n}"}
---
{apiVersion: v1, kind: Service, metadata: {name: kube-dns, namespace: kube-system}, spec: {clusterIP: 10.96.0.10, ports: [{port: 53}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: kube-dns, namespace: kube-system}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec: {containers: [{name: kubedns, image: kube-dns, args: [--domain, old.example.]}]}
---
apiVersion: v1
kind: Node
metadata: {name: node-1}`

// liveCluster plays the scheduler and the kubelet for a real API server.
type liveCluster struct{ *harness.Kubernetes }

func startLiveCluster(t *testing.T) liveCluster {
	c := liveCluster{harness.StartKubernetes(t, t.TempDir())}
	c.Apply(t, runningCluster)
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !regexp.MustCompile(`^/containerLogs/[a-z]+/dnsctl-probe-\w+/probe$`).MatchString(r.URL.Path) {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintln(w, "search default.svc.k.example svc.k.example k.example ec2.internal")
	}))
	t.Cleanup(kubelet.Close)
	port := kubelet.Listener.Addr().(*net.TCPAddr).Port
	c.send(t, http.MethodPatch, "/api/v1/nodes/node-1/status", fmt.Sprintf(
		"status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: %d}}}", port))
	return c
}

func (c liveCluster) send(t *testing.T, method, path, body string) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(body))
	if err == nil {
		_, err = c.Request(method, path, json.RawMessage(encoded))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (c liveCluster) pods(t *testing.T) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	c.Get(t, "/api/v1/pods", &list)
	return list.Items
}

// succeed does for a pod what a scheduler and a kubelet would.
func (c liveCluster) succeed(t *testing.T) func(string, *exec.Cmd) {
	return func(path string, _ *exec.Cmd) {
		pod := path[strings.LastIndex(path, "/")+1:]
		c.send(t, http.MethodPost, path+"/binding", "{metadata: {name: "+pod+"}, target: {name: node-1}}")
		c.send(t, http.MethodPatch, path+"/status", "status: {phase: Succeeded}")
	}
}

// discover requires the exit code, that no pod is left, and that the JSON, as lines, holds each of
// want. If onPod is not nil, a probe pod must appear, and onPod gets its path.
func (c liveCluster) discover(t *testing.T, user harness.KubeUser, args string, onPod func(string, *exec.Cmd), code int, want ...string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := harness.CLI{T: t, Env: user.Env()}.Command(strings.Fields("discover -o json " + args)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Process.Kill() //nolint:errcheck // It has ended, unless the test failed.
	if onPod != nil {
		var pods []corev1.Pod
		harness.Eventually(t, func() error {
			pods = c.pods(t)
			if len(pods) == 0 {
				return errors.New("there is no probe pod")
			}
			return nil
		})
		onPod("/api/v1/namespaces/"+pods[0].Namespace+"/pods/"+pods[0].Name, cmd)
	}
	_ = cmd.Wait() // The exit code is checked below.

	var document struct {
		Domain, Source string
		ClusterDNS     []string
		Attempts       []struct{ Source, Outcome, Detail string }
	}
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		t.Fatalf("%v\n%s%s", err, &stdout, &stderr)
	}
	got := fmt.Sprintf("%s from %s at %v\n", document.Domain, document.Source, document.ClusterDNS)
	for _, attempt := range document.Attempts {
		got += fmt.Sprintf("%s %s: %s\n", attempt.Source, attempt.Outcome, attempt.Detail)
	}
	got += stderr.String()
	for _, line := range want {
		if !regexp.MustCompile("(?m)" + line).MatchString(got) {
			t.Errorf("discover %s: no %q in\n%s", args, line, got)
		}
	}
	if left := c.pods(t); cmd.ProcessState.ExitCode() != code || len(left) > 0 {
		t.Fatalf("discover %s: exit code %d, want %d; %d pods are left\n%s", args, cmd.ProcessState.ExitCode(), code, len(left), got)
	}
}

// documentedUser has the rights of those roles in docs/discover.md whose names start with prefix.
func (c liveCluster) documentedUser(t *testing.T, prefix string) harness.KubeUser {
	t.Helper()
	user := c.NewUser(t)
	_, roles, _ := strings.Cut(harness.ReadFile(t, harness.Repo("docs/discover.md")), "```yaml\n")
	roles, _, _ = strings.Cut(roles, "```")
	for manifest := range strings.SplitSeq(roles, "---\n") {
		var role rbacv1.Role
		if err := yaml.UnmarshalStrict([]byte(manifest), &role); err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(role.Name, prefix) {
			c.Grant(t, user, role.Namespace, role.Rules...)
		}
	}
	return user
}

// The subtests run in order, since each counts the cluster's pods.
func TestE2EDiscover(t *testing.T) {
	t.Parallel()
	c := startLiveCluster(t)

	t.Run("a user who may do everything", func(t *testing.T) {
		c.discover(t, c.Admin, "", c.succeed(t), 0, `^k.example from resolv-conf at \[10.96.0.10\]\nresolv-conf found: .*\n\z`)
		c.discover(t, c.Admin, "--read-only", nil, 0, `^k.example from corefile .*\ncorefile found: ConfigMap kube-system/coredns\n\z`)
		c.discover(t, c.Admin, "--sources kube-dns,corefile", nil, 0, "^old.example from kube-dns")
		c.discover(t, c.Admin, "--all", c.succeed(t), 3,
			"disagree: resolv-conf says k.example, corefile says k.example, kube-dns says old.example",
			"^kubelet error: node node-1: .*address not allowed")
		c.discover(t, c.Admin, "--sources corefile,kube-dns --dns-namespace none", nil, 1, "^corefile absent", "^kube-dns absent")
		harness.CLI{T: t, Env: c.Admin.Env()}.Exits(3, "kubelet", "check", "--discover", "--", "--cluster-domain=cluster.local")
		flags := harness.CLI{T: t, Env: c.Admin.Env()}.Exits(0, "kubelet", "flags", "--discover")
		if want := "--cluster-dns=10.96.0.10\n--cluster-domain=k.example\n"; flags.Stdout != want || flags.Stderr != "" {
			t.Errorf("kubelet flags: %+v", flags)
		}
	})

	t.Run("a user who may do little", func(t *testing.T) {
		user := c.NewUser(t)
		c.discover(t, user, "", nil, 1,
			"^resolv-conf refused: missing the right to create pods in namespace default, "+
				"get pods in .*, delete pods in .*, get pods/log in ",
			"^corefile refused: missing the right to list configmaps in namespace kube-system$",
			"^kube-dns refused: missing the right to get deployments.apps in namespace kube-system$",
			"^kubelet refused: missing the right to list nodes, get nodes/proxy$")
		c.Grant(t, user, "default", harness.Rule("", "pods,pods/log", "create,get"))
		c.Grant(t, user, "", harness.Rule("", "nodes,configmaps", "list"))
		c.discover(t, user, "--all", nil, 0, `^k.example from corefile at \[\]`,
			"^resolv-conf refused: missing the right to delete pods in namespace default$",
			"^kubelet refused: missing the right to get nodes/proxy$",
			"no DNS address was found: Service kube-system/kube-dns: missing the right to get services in namespace kube-system")

		user = c.NewUser(t)
		c.Grant(t, user, "default", harness.Rule("", "pods,pods/log", "delete,get"))
		c.discover(t, user, "--sources resolv-conf", nil, 1,
			"^resolv-conf refused: missing the right to create pods in namespace default$")
	})

	t.Run("the documented roles are enough", func(t *testing.T) {
		c.discover(t, c.documentedUser(t, "dnsctl-resolv-conf"), "", c.succeed(t), 0, "^k.example from resolv-conf")
		c.discover(t, c.documentedUser(t, "dnsctl-corefile"), "", nil, 0, "^k.example from corefile")
		c.discover(t, c.documentedUser(t, "dnsctl-kube-dns"), "", nil, 0, "^old.example from kube-dns")
		c.discover(t, c.documentedUser(t, "dnsctl-kubelet"), "", nil, 1, "^kubelet error: .*address not allowed")
		c.discover(t, c.documentedUser(t, "dnsctl-address"), "", nil, 1, `at \[10.96.0.10\]`)
	})

	t.Run("no pod is left", func(t *testing.T) {
		for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
			c.discover(t, c.Admin, "", func(_ string, cmd *exec.Cmd) {
				if err := cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
			}, 1, "^error: .*signal")
		}
		c.discover(t, c.Admin, "--timeout 1s", nil, 1, "gave up after 1s")
		c.discover(t, c.Admin, "--probe-timeout 1s", nil, 0,
			"^resolv-conf error: the probe pod did not finish within 1s", "^corefile found")
		c.discover(t, c.Admin, "", func(path string, _ *exec.Cmd) {
			const unschedulable = "status: {conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}"
			c.send(t, http.MethodPatch, path+"/status", unschedulable)
		}, 0, "^resolv-conf error: the probe pod cannot be scheduled")
		c.discover(t, c.Admin, "--probe-namespace none", nil, 0, `^resolv-conf error: .*namespaces "none" not found`)
	})

	t.Run("admission", func(t *testing.T) {
		c.Apply(t, pickyNamespaces)
		harness.Eventually(t, func() error {
			const pod = `{"metadata": {"name": "p"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}`
			_, err := c.Request(http.MethodPost, "/api/v1/namespaces/closed/pods?dryRun=All", json.RawMessage(pod))
			if !strings.Contains(fmt.Sprint(err), "house rules") {
				return errors.Join(errors.New("the policy is not in force"), err)
			}
			return nil
		})
		c.discover(t, c.Admin, "--probe-namespace ranged", c.succeed(t), 0, "^k.example from resolv-conf")
		c.discover(t, c.Admin, "--probe-namespace closed", nil, 0, "^resolv-conf refused: create pods in namespace closed: .*house rules")
	})

	t.Run("DNS beside the API", func(t *testing.T) {
		user := c.documentedUser(t, "dnsctl-address")
		c.Apply(t, "{apiVersion: v1, kind: Endpoints, metadata: {name: kubernetes, namespace: default},"+
			" subsets: [{addresses: [{ip: 192.0.2.7}], ports: [{name: dns, port: 53}]}]}")
		c.discover(t, user, "--dns-namespace none", nil, 1, `at \[192.0.2.7\]`)
	})

	t.Run("NodeLocal DNS", func(t *testing.T) {
		check := func(user harness.KubeUser, code int) harness.Result {
			return harness.CLI{T: t, Env: user.Env()}.Exits(code, strings.Fields("kubelet check --discover -- "+
				"--authentication-token-webhook --authorization-mode=Webhook --tls-min-version=VersionTLS13 "+
				"--tls-cipher-suites=TLS_AES_128_GCM_SHA256 --cluster-domain=k.example --cluster-dns=169.254.20.10")...)
		}
		user := c.documentedUser(t, "dnsctl-")
		check(user, 3)
		c.Apply(t, nodeLocalDNS)
		if result := check(user, 0); result.Stderr != "" {
			t.Errorf("%+v", result)
		}
	})

	t.Run("a DNS Service of another name", func(t *testing.T) {
		user := c.documentedUser(t, "dnsctl-address")
		c.Apply(t, otherServices)
		remove := func(service string) {
			if _, err := c.Request(http.MethodDelete, "/api/v1/namespaces/kube-system/services/"+service, nil); err != nil {
				t.Fatal(err)
			}
		}
		remove("kube-dns")
		c.discover(t, user, "--read-only", nil, 1, `at \[10.96.0.43\]`)
		remove("rke2-coredns-rke2-coredns")
		c.discover(t, c.Admin, "--read-only", nil, 0, `at \[10.96.0.30\]`)
	})
}

const nodeLocalDNS = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-local-dns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: node-local-dns}}
  template:
    metadata: {labels: {k8s-app: node-local-dns}}
    spec: {hostNetwork: true, containers: [{name: node-cache, image: node-cache, args: [-localip, 169.254.20.10]}]}`

// otherServices are in the shapes that RKE2 and OpenShift 4 give them.
const otherServices = `apiVersion: v1
kind: Service
metadata: {name: rke2-coredns-rke2-coredns, namespace: kube-system}
spec: {clusterIP: 10.96.0.43, selector: {k8s-app: kube-dns, app.kubernetes.io/name: rke2-coredns}, ports: [{port: 53, protocol: UDP}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: openshift-dns}}
---
apiVersion: v1
kind: Service
metadata: {name: dns-default, namespace: openshift-dns}
spec:
  clusterIP: 10.96.0.30
  selector: {dns.operator.openshift.io/daemonset-dns: default}
  ports: [{port: 53, protocol: UDP, targetPort: 5353}]`

// pickyNamespaces refuse every pod, or, as OpenShift does, one that chooses its own user id.
const pickyNamespaces = `{apiVersion: v1, kind: Namespace, metadata: {name: ranged}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: closed}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: picky}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
  - {reason: Forbidden, message: house rules, expression: "request.namespace != 'closed' && !has(object.spec.securityContext.runAsUser)"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: picky}
spec: {policyName: picky, validationActions: [Deny]}`
