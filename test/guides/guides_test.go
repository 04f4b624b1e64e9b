package guides

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestNewKopsCluster(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.others = map[string]func(){
		"kops create -f cluster.yaml":                  func() {},
		"kops update cluster c1.dev.example.com --yes": func() { a.startKops(a.zone(dev), "c1."+dev, "api-c1") },
	}
	a.follow("new-kops-cluster.md")
}

func TestTakeOver(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	zone := a.addSubzone()
	a.startKops(zone, "c1."+dev, "api-c1")
	const ownership = `"heritage=external-dns,external-dns/owner=c1,external-dns/resource=ingress/shop/shop"`
	zone.Put(fakeaws.NewSet("vpn.c1."+dev, 300, "A", "192.0.2.30"),
		fakeaws.NewSet("shop.c1."+dev, 300, "A", "192.0.2.20"), fakeaws.NewSet("a-shop.c1."+dev, 300, "TXT", ownership))
	a.others = map[string]func(){"terraform state rm aws_route53_record.vpn": func() {}}
	a.follow("take-over.md")
	if !strings.Contains(zone.Dump(), "heritage=external-dns") {
		t.Errorf("external-dns's ownership record is gone:\n%s", zone.Dump())
	}
}

func TestClusterAPIKubeadmAndTalos(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.others = map[string]func(){
		"kubectl apply -f shop.yaml": func() {
			a.addLoadBalancer("shop-apiserver", map[string]string{
				"sigs.k8s.io/cluster-api-provider-aws/cluster/shop": "owned",
				"sigs.k8s.io/cluster-api-provider-aws/role":         "apiserver",
			})
		},
	}
	a.follow("cluster-api-kubeadm-talos.md")
}

func TestPullRequests(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.addSubzone()
	a.addLoadBalancer("c2-api", map[string]string{"cluster": "c2", "role": "api"})
	a.others = map[string]func(){}
	policies := map[string][]string{}
	for _, grant := range [][2]string{{"dns-plan", "read"}, {"dns-apply", "read"}, {"dns-apply", "write"}} {
		role, policy := grant[0], grant[1]
		const command = "aws iam put-role-policy --role-name %s --policy-name %s --policy-document file://%[2]s.json"
		a.others[fmt.Sprintf(command, role, policy)] = func() {
			policies[role] = append(policies[role], a.file(policy+".json"))
			if err := a.aws.SetPolicies(role, policies[role]...); err != nil {
				t.Fatal(err)
			}
		}
	}
	// Nothing on this page may work by the rights of the default profile.
	const denyAll = `{"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "*", "Resource": "*"}]}`
	if err := a.aws.SetPolicies("default", denyAll); err != nil {
		t.Fatal(err)
	}
	a.follow("pull-requests.md")
	for role := range policies {
		if unused := a.aws.UnusedActions(role); len(unused) > 0 {
			t.Errorf("%s does not need %v", role, unused)
		}
	}
}

func TestNightlyAudit(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	zone := a.addSubzone()
	a.addLoadBalancer("c2-api", map[string]string{"cluster": "c2"})
	a.others = map[string]func(){
		"months pass": func() {
			age(zone)
			a.deleteLoadBalancer("c2-api")
			zone.Put(fakeaws.NewSet("api.c1."+dev, 60, "A", "192.0.2.99"))
		},
	}
	a.follow("nightly-audit.md")
}

func TestMoveUndoRetire(t *testing.T) {
	t.Parallel()
	a := newAccount(t)
	a.others = map[string]func(){
		// A teardown waits for that TTL.
		"the delegation gets a TTL of one second": func() {
			a.parent.Put(fakeaws.NewSet(dev, 1, "NS", childServers[0]+".", childServers[1]+"."))
		},
	}
	a.follow("move-undo-retire.md")
	if left := a.parent.Dump(); left != "" || len(a.aws.Zones(dev)) > 0 {
		t.Errorf("%d subzones are left, and in the parent:\n%s", len(a.aws.Zones(dev)), left)
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInLinks = regexp.MustCompile(`[^\w -]`)
)

func hasHeading(page, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryGuideIsListedTestedAndLinksSoundly(t *testing.T) {
	dir := harness.Repo("docs/guides")
	pages, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	readme := harness.ReadFile(t, harness.Repo("README.md"))
	tests := harness.ReadFile(t, "guides_test.go") + harness.ReadFile(t, "bind_test.go")
	for _, page := range pages {
		name := page.Name()
		if !strings.Contains(readme, "(docs/guides/"+name+")") || !strings.Contains(tests, `follow("`+name+`")`) {
			t.Errorf("%s needs a row in the README, and a test that follows it", name)
		}
		for _, match := range link.FindAllStringSubmatch(harness.ReadFile(t, filepath.Join(dir, name)), -1) {
			target, anchor := match[1], match[2]
			if target == "" {
				target = name
			}
			text, err := os.ReadFile(filepath.Join(dir, target))
			if err != nil || anchor != "" && !hasHeading(string(text), anchor) {
				t.Errorf("%s: %s leads nowhere", name, match[0])
			}
		}
	}
}
