package cluster_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

const storedConfig = "apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nspec: {cloudProvider: aws, docker: {password: hunter2}}\n"

func storedFile(name, content string) cluster.File {
	return cluster.File{Name: name, Content: []byte(content)}
}

func TestAStoredFileIsNeverPassedOver(t *testing.T) {
	for name, content := range map[string]string{
		"empty":           "",
		"a comment":       "# hunter2\n",
		"a page":          "<html>hunter2</html>",
		"a proxy's JSON":  `{"message": "hunter2"}`,
		"another kind":    "{apiVersion: v1, kind: Secret, spec: {token: hunter2}}",
		"a ClusterDNS":    "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: a.example.com}, spec: {}}",
		"two documents":   storedConfig + "---\n" + storedConfig,
		"a broken second": storedConfig + "---\n{hunter2",
		"cut off":         "apiVersion: kops.k8s.io/v1alpha2\nkind: Cluster\nmetadata:\n",
		"another name":    storedConfig + "metadata: {name: b.example.com}\n",
		"a bad name":      storedConfig + "metadata: {name: a..example.com}\n",
	} {
		sound, bad := storedFile("sound", storedConfig), storedFile("bad", content)
		for _, stored := range []cluster.Stored{
			{Config: bad}, {Config: sound, Completed: &bad}, {Config: sound, InstanceGroups: []cluster.File{bad}},
		} {
			stored.Name = "a.example.com"
			_, _, err := cluster.Input{Stored: []cluster.Stored{{Name: "c.example.com", Config: sound}, stored}}.Load()
			if err == nil || !strings.HasPrefix(err.Error(), "bad:") || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestTheLimitsCoverStoresAndFilesTogether(t *testing.T) {
	const other = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: other.example.com}}"
	large := []cluster.Stored{{Name: "a.example.com", Config: storedFile("config", strings.Repeat("#", 32<<20-10))}}
	many := make([]cluster.Stored, 10_000)
	for i := range many {
		many[i] = cluster.Stored{Name: fmt.Sprintf("c%d.example.com", i), Config: storedFile("config", storedConfig)}
	}
	for want, stored := range map[string][]cluster.Stored{"limit of 32 MiB": large, "limit of 10000 clusters": many} {
		_, _, err := cluster.Input{Paths: []string{"-"}, Stdin: strings.NewReader(other), Stored: stored}.Load()
		if err == nil || !strings.HasPrefix(err.Error(), "stdin: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want stdin to pass the %s", err, want)
		}
	}
}

func TestThePackageLinksNoCloudSDK(t *testing.T) {
	dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, sdk := range []string{"github.com/aws/", "google.golang.org/api", "cloud.google.com/"} {
		if strings.Contains(string(dependencies), sdk) {
			t.Errorf("it depends on %s", sdk)
		}
	}
}
