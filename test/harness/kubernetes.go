package harness

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/dnsctl/dnsctl/internal/service/kubeclient"
)

// maxUsers is the number of tokens, all of which the API server reads when it starts.
const maxUsers = 200

// Kubernetes is a real kube-apiserver with RBAC, on a real etcd. It has no controller, scheduler or
// kubelet: a Deployment makes no pods, a pod stays Pending, and a deleted namespace never goes.
type Kubernetes struct {
	URL string
	// Admin may do everything.
	Admin KubeUser
	dir   string
	http  *http.Client
	users atomic.Int32
}

// KubeUser is a user's name, and the path of a kubeconfig file that logs in as that user.
type KubeUser struct{ Name, Kubeconfig string }

// Env returns the setting that makes a CLI run as the user.
func (u KubeUser) Env() []string { return []string{"KUBECONFIG=" + u.Kubeconfig} }

// StartKubernetes runs etcd and kube-apiserver from the PATH, with their files in dir. That takes
// seconds, so subtests should share one. Services get addresses in 10.96.0.0/16.
func StartKubernetes(t T, dir string) *Kubernetes {
	t.Helper()
	etcd := "http://" + StartEtcd(t, dir)

	port := FreePort(t)
	k := &Kubernetes{URL: fmt.Sprint("https://127.0.0.1:", port), dir: dir}
	k.writeSecrets(t)
	k.Admin = k.login(t, "admin")
	Start(t, dir, k.ready, "kube-apiserver", "--etcd-servers="+etcd,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprint("--secure-port=", port), "--cert-dir=certs",
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-account-issuer="+k.URL, "--service-account-key-file=sa.key", "--service-account-signing-key-file=sa.key",
		"--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount",
		"--kubelet-preferred-address-types=InternalIP")
	return k
}

func (k *Kubernetes) writeSecrets(t T) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatalf("%v", err)
	}
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	WriteFile(t, filepath.Join(k.dir, "sa.key"), string(encoded))
	tokens := "admin-token,admin,admin,system:masters\n"
	for i := range maxUsers {
		tokens += fmt.Sprintf("user-%d-token,user-%[1]d,user-%[1]d\n", i+1)
	}
	WriteFile(t, filepath.Join(k.dir, "tokens.csv"), tokens)
}

func (k *Kubernetes) login(t T, name string) KubeUser {
	t.Helper()
	user := KubeUser{name, filepath.Join(k.dir, name+".kubeconfig")}
	WriteFile(t, user.Kubeconfig, fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: certs/apiserver.crt}}]
users: [{name: test, user: {token: %s-token}}]
`, k.URL, name))
	return user
}

// ready reads the certificate anew each time, since the server may still be writing it.
func (k *Kubernetes) ready() error {
	config, err := kubeclient.Config(k.Admin.Kubeconfig, "")
	if err != nil {
		return err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	config.CAFile = ""
	k.http, err = rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	for _, path := range []string{"/readyz", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/default/services/kubernetes"} {
		if _, err := k.Request(http.MethodGet, path, nil); err != nil {
			return err
		}
	}
	return nil
}

// NewUser returns a user who has no rights yet.
func (k *Kubernetes) NewUser(t T) KubeUser {
	t.Helper()
	n := k.users.Add(1)
	if n > maxUsers {
		t.Fatalf("one API server has only %d users", maxUsers)
	}
	return k.login(t, fmt.Sprint("user-", n))
}

// Rule allows verbs on resources of one API group. Both are lists with commas.
func Rule(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Split(resources, ","), Verbs: strings.Split(verbs, ",")}
}

// Grant gives a user rules in a namespace, or everywhere for "", and waits until they are in force.
func (k *Kubernetes) Grant(t T, user KubeUser, namespace string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	kind := "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	version := rbacv1.SchemeGroupVersion.String()
	names := metav1.ObjectMeta{Name: user.Name + "-" + strings.ToLower(rand.Text()), Namespace: namespace}
	k.ApplyObject(t, rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind}, ObjectMeta: names, Rules: rules})
	k.ApplyObject(t, rbacv1.RoleBinding{
		TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: kind + "Binding"}, ObjectMeta: names,
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user.Name}},
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: names.Name},
	})
	for _, rule := range rules {
		Eventually(t, func() error { return k.allows(user, namespace, rule) })
	}
}

func (k *Kubernetes) allows(user KubeUser, namespace string, rule rbacv1.PolicyRule) error {
	asked := authorizationv1.ResourceAttributes{Namespace: namespace, Verb: rule.Verbs[0], Group: rule.APIGroups[0]}
	asked.Resource, asked.Subresource, _ = strings.Cut(rule.Resources[0], "/")
	if len(rule.ResourceNames) > 0 {
		asked.Name = rule.ResourceNames[0]
	}
	review := authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user.Name, ResourceAttributes: &asked},
	}
	reply, err := k.Request(http.MethodPost, "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
	if err == nil {
		err = json.Unmarshal(reply, &review)
	}
	if err == nil && !review.Status.Allowed {
		return fmt.Errorf("%s is still denied %v", user.Name, rule)
	}
	return err
}

// Apply creates or changes the objects of YAML documents, as kubectl apply --server-side does. An
// object of a namespaced kind must name its namespace.
func (k *Kubernetes) Apply(t T, manifests string) {
	t.Helper()
	for manifest := range strings.SplitSeq(manifests, "\n---\n") {
		var object metav1.PartialObjectMetadata
		if err := yaml.Unmarshal([]byte(manifest), &object); err != nil {
			t.Fatalf("%v in\n%s", err, manifest)
		}
		target := k.URL + objectPath(object) + "?fieldManager=harness&force=true&fieldValidation=Strict"
		if _, err := send(k.http, http.MethodPatch, target, "application/apply-patch+yaml", []byte(manifest)); err != nil {
			t.Fatalf("%v", err)
		}
	}
}

// ApplyObject is Apply for a value that has its apiVersion and kind.
func (k *Kubernetes) ApplyObject(t T, object any) {
	t.Helper()
	manifest, err := json.Marshal(object)
	if err != nil {
		t.Fatalf("%v", err)
	}
	k.Apply(t, string(manifest))
}

func objectPath(object metav1.PartialObjectMetadata) string {
	path := "/api/" + object.APIVersion
	if strings.Contains(object.APIVersion, "/") {
		path = "/apis/" + object.APIVersion
	}
	if object.Namespace != "" {
		path += "/namespaces/" + object.Namespace
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return path + "/" + resource.Resource + "/" + object.Name
}

// Get decodes the object or list at a path, such as /api/v1/namespaces/default/pods.
func (k *Kubernetes) Get(t T, path string, into any) {
	t.Helper()
	reply, err := k.Request(http.MethodGet, path, nil)
	if err == nil {
		err = json.Unmarshal(reply, into)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Request is sent as the admin, with body as JSON unless it is nil. A PATCH is a merge patch.
func (k *Kubernetes) Request(method, path string, body any) (reply []byte, err error) {
	var encoded []byte
	if body != nil {
		encoded, err = json.Marshal(body)
		if err != nil {
			return nil, err
		}
	}
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	return send(k.http, method, k.URL+path, contentType, encoded)
}

func send(client *http.Client, method, url, contentType string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %s", method, url, response.Status, reply)
	}
	return reply, err
}
