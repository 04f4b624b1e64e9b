package plan_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/fakeaws"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

type world struct {
	*testing.T
	aws      *fakeaws.Server
	zone     *fakeaws.Zone
	provider *route53.Provider
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, aws: fakeaws.Start()}
	t.Cleanup(w.aws.Close)
	testenv.Setenv(t, w.aws.URL)
	w.zone = w.aws.AddZone(fakeaws.Zone{ID: "Z1", Name: "z.test"})
	var err error
	w.provider, err = route53.New(t.Context(), route53.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func clusterDNS(name, spec string) string {
	return "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: " + name + ".z.test}, spec: {zone: {name: " +
		"z.test}, " + spec + "}}\n"
}

func kops(spec string) string {
	return "---\n{apiVersion: kops/v1alpha2, kind: Cluster, metadata: {name: c.z.test}, spec: {cloudProvider: aws, " + spec + "}}\n"
}

func (w *world) make(opts plan.Options, input string) []*plan.Plan {
	w.Helper()
	return plan.Make(w.Context(), w.clusters(input), opts)
}

func (w *world) clusters(input string) []plan.Cluster {
	w.Helper()
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(input))
	if err != nil {
		w.Fatal(err)
	}
	clusters := make([]plan.Cluster, len(specs))
	for i, spec := range specs {
		clusters[i] = plan.Cluster{Spec: spec, Provider: w.provider}
	}
	return clusters
}

// run applies one cluster, and requires that it went well and that planning again finds nothing.
func (w *world) run(opts plan.Options, input string) {
	w.Helper()
	plans := w.make(opts, input)
	plan.Apply(w.Context(), plans)
	if p := plans[0]; p.Err != nil || len(p.Conflicts) > 0 {
		w.Fatalf("%v %+v", p.Err, p.Conflicts)
	}
	if again := w.make(opts, input)[0]; len(again.Changes) > 0 {
		w.Fatalf("planning again finds %+v", again.Changes)
	}
}

// holds compares the zone, less the inventories, with lines of names relative to the zone.
func (w *world) holds(want ...string) {
	w.Helper()
	var got []string
	for line := range strings.Lines(w.zone.Dump()) {
		if !strings.HasPrefix(line, "_dnsctl") {
			got = append(got, strings.Replace(strings.TrimSpace(line), ".z.test.", "", 1))
		}
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		w.Fatalf("the zone holds\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (w *world) put(name string, recordType string, values ...string) {
	w.zone.Put(fakeaws.NewSet(name+".z.test", 60, recordType, values...))
}

var (
	apply     = plan.Options{Goal: plan.Converge}
	precreate = plan.Options{Goal: plan.Precreate}
	remove    = plan.Options{Goal: plan.Remove}
)

func TestARecordStaysWhileItsTargetIsAbsent(t *testing.T) {
	w := newWorld(t)
	w.run(apply, clusterDNS("c", "api: {target: '2001:db8::1', internalName: none}"))
	w.run(apply, clusterDNS("c", "api: {internalName: none}"))
	w.holds("api.c 60 AAAA 2001:db8::1")
	w.run(apply, clusterDNS("c", "api: {publicName: none, internalName: none}"))
	w.holds()
}

func TestEveryPlaceholderOfANameGoesWithItsTarget(t *testing.T) {
	w := newWorld(t)
	w.put("api.c", "A", "203.0.113.123")
	w.put("api.c", "AAAA", "fd00:dead:add:0:0:0:0:0")
	w.run(apply, clusterDNS("c", "api: {target: 192.0.2.1, internalName: none}"))
	w.holds("api.c 60 A 192.0.2.1")
}

func TestNoPlaceholderBesideARealAddress(t *testing.T) {
	w := newWorld(t)
	w.put("api.c", "AAAA", "2001:db8::1")
	w.put("api.internal.c", "A", "10.0.0.1", "203.0.113.123")
	w.run(precreate, kops("externalDns: {provider: external-dns}, kubernetesVersion: 1.19.0"))
	w.run(remove, kops(""))
	w.holds("api.c 60 AAAA 2001:db8::1", "api.internal.c 60 A 10.0.0.1 203.0.113.123")
}

func TestDeleteTakesOnlyReplacementsAtTheClustersOwnNames(t *testing.T) {
	w := newWorld(t)
	const heritage = `"heritage=external-dns,external-dns/owner=kops-c.z.test`
	spec := kops("masterPublicName: k8s.z.test, externalDns: {provider: external-dns}, etcdClusters: [{name: main, etcdMembers: " +
		"[{name: a}]}]")
	w.run(precreate, spec+clusterDNS("c", "etcdMembers: true, placeholders: oidc.c.z.test"))
	for _, name := range []string{"k8s", "oidc.c", "api.internal.c", "etcd-a.internal.c"} {
		w.put(name, "A", "10.0.0.1")
	}
	w.put("api.internal.c", "TXT", heritage+`,external-dns/resource=pod/x"`)
	w.put("kops-controller.internal.c", "TXT", heritage+`2"`)
	w.run(apply, spec+clusterDNS("c", "placeholders: oidc.c.z.test"))
	w.run(remove, spec)
	w.holds("kops-controller.internal.c 60 TXT "+heritage+`2"`, "oidc.c 60 A 10.0.0.1", "k8s 60 A 10.0.0.1")
}

func TestTheFirstClusterCannotTakeBackAnAdoptedName(t *testing.T) {
	w := newWorld(t)
	const shared = "api: {publicName: k8s.z.test, internalName: none, target: %s}"
	first, second := clusterDNS("a", fmt.Sprintf(shared, "192.0.2.1")), clusterDNS("b", fmt.Sprintf(shared, "192.0.2.2"))
	w.run(apply, first)
	w.run(plan.Options{AdoptAll: true}, second)
	if p := w.make(apply, first)[0]; len(p.Conflicts) != 1 || p.Writable() {
		t.Errorf("the first cluster plans %+v", p.Changes)
	}
	w.run(remove, first)
	w.holds("k8s 60 A 192.0.2.2")
}

func TestARightRecordIsClaimedOnlyOnRequest(t *testing.T) {
	w := newWorld(t)
	w.put("api.c", "A", "192.0.2.1")
	spec := clusterDNS("c", "api: {target: 192.0.2.1}")
	w.run(apply, spec)
	w.run(remove, spec)
	w.holds("api.c 60 A 192.0.2.1")
	w.run(plan.Options{AdoptAll: true}, spec)
	w.run(remove, spec)
	w.holds()
}

func TestPlaceholdersGiveWayToTheSpecsWildcard(t *testing.T) {
	w := newWorld(t)
	spec := clusterDNS("c", "api: {publicName: none, internalName: none}, placeholders: [x.apps.c.z.test, y.deep.apps.c.z.test], "+
		"records: [{name: '*.apps.c.z.test', target: 192.0.2.20}, {name: t.deep.apps.c.z.test, type: TXT, values: t}]")
	w.run(precreate, spec)
	w.run(apply, spec)
	w.holds(`\052.apps.c 60 A 192.0.2.20`, `t.deep.apps.c 60 TXT "t"`, "y.deep.apps.c 10 A 203.0.113.123")
}

func TestInventoriesThatAreNotOurs(t *testing.T) {
	w := newWorld(t)
	spec, byName := clusterDNS("c", ""), plan.Options{Adopt: []string{"_dnsctl.c.z.test"}}
	w.put("_dnsctl.c", "TXT", `"garbage"`)
	if p := w.make(plan.Options{AdoptAll: true}, spec)[0]; len(p.Conflicts) != 1 || p.Conflicts[0].Reason != plan.BadInventory {
		t.Fatalf("a mangled inventory gives %+v", p)
	}
	w.run(byName, spec)

	w.put("_dnsctl.c", "TXT", `"v=dnsctl1 owner=x created=2020-01-01T00:00:00Z serial=1 count=0 later=kept"`)
	w.run(byName, spec)
	if dump := w.zone.Dump(); !strings.Contains(dump, "later=kept") || !strings.Contains(dump, "owner= created=2020") {
		t.Fatalf("after a takeover the zone holds\n%s", dump)
	}

	w.put("_dnsctl.c", "TXT", `"v=dnsctl3"`)
	if p := w.make(byName, spec)[0]; p.Err == nil || !strings.Contains(p.Err.Error(), "newer dnsctl") {
		t.Fatalf("a newer inventory gives %v", p.Err)
	}
}

func TestAClusterMustBeReplaceableInOneBatch(t *testing.T) {
	w := newWorld(t)
	spec := func(sets int, address string) string {
		var records []string
		for i := range sets {
			records = append(records, fmt.Sprintf("{name: %s-%03d.c.z.test, target: %s}", strings.Repeat("x", 59), i, address))
		}
		return clusterDNS("c", "records: ["+strings.Join(records, ",")+"]")
	}
	w.run(apply, spec(150, "192.0.2.1"))
	w.run(apply, spec(150, "192.0.2.2"))
	w.aws.TakeCalls()
	if p := w.make(apply, spec(500, "192.0.2.1"))[0]; p.Err == nil || !strings.Contains(p.Err.Error(), "in one batch") ||
		len(w.aws.TakeCalls()) > 0 {
		t.Errorf("500 sets give %v", p.Err)
	}
}

func TestCancellingDuringAWriteStillReportsWhatLanded(t *testing.T) {
	w := newWorld(t)
	plans := w.make(precreate, clusterDNS("c", ""))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.aws.Intercept(func(call fakeaws.Call) fakeaws.Fault {
		if strings.Contains(call.Action, "Change") {
			inventory := plans[0].Changes[2].After
			w.put("_dnsctl.c", "TXT", `"`+inventory.Values[0]+`"`, `"`+inventory.Values[1]+`"`)
			cancel()
			return fakeaws.DropRequest
		}
		return fakeaws.None
	})
	plan.Apply(ctx, plans)
	if p := plans[0]; p.Err != nil || !p.Changes[0].Applied {
		t.Errorf("got %v, %+v", p.Err, p.Changes)
	}
}

func TestANeighbourTurnsAWildcardOff(t *testing.T) {
	w := newWorld(t)
	w.put("*.c", "A", "192.0.2.9")
	w.put("etcd-a.internal.c", "A", "10.0.0.1")
	w.run(precreate, clusterDNS("c", ""))
	w.holds(`\052.c 60 A 192.0.2.9`, "api.internal.c 10 A 203.0.113.123", "etcd-a.internal.c 60 A 10.0.0.1")
}

// plainBrowser hides that a provider's reads show more than was asked for.
type plainBrowser struct {
	dnsprovider.Provider
	dnsprovider.Browser
}

func TestAFleetsWildcardsAreLookedUnderTogether(t *testing.T) {
	const size = 12
	var input string
	for i := range size {
		input += clusterDNS(fmt.Sprint("c", i), "")
	}
	for _, c := range []struct {
		hasGlimpses    bool
		others, listed int
	}{
		// Each count includes the look for a wildcard beside the new names.
		{hasGlimpses: true, listed: 2},
		{listed: 4},
		// The shared listing is cut short after four pages, and each cluster's two nodes are listed after all.
		{others: 1500, listed: 3 + 4 + 2*size},
	} {
		w := newWorld(t)
		for i := range size {
			w.put(fmt.Sprint("*.c", i), "A", "192.0.2.9")
		}
		for i := range c.others {
			w.put(fmt.Sprint("a", i), "A", "192.0.2.9")
		}
		w.put("etcd-a.internal.c7", "A", "10.0.0.1")
		clusters := w.clusters(input)
		for i := range clusters {
			if !c.hasGlimpses {
				clusters[i].Provider = plainBrowser{w.provider, w.provider}
			}
		}

		var held []string
		for _, p := range plan.Make(t.Context(), clusters, precreate) {
			for _, change := range p.Changes {
				if !change.Inventory {
					held = append(held, change.Name)
				}
			}
		}
		listed := fakeaws.Count(w.aws.TakeCalls(), "route53:ListResourceRecordSets")
		if fmt.Sprint(held) != "[api.internal.c7.z.test]" || listed != c.listed {
			t.Errorf("%+v: placeholders at %v, after %d listings", c, held, listed)
		}
	}
}

func TestPrecreateGivesUpTheNamesThatItLeavesToAnotherTool(t *testing.T) {
	w := newWorld(t)
	w.run(precreate, clusterDNS("c", "api: {internalName: none}"))
	w.run(precreate, clusterDNS("c", "api: {internalName: none, managed: false}"))
	w.put("api.c", "A", "192.0.2.1")
	w.run(remove, clusterDNS("c", ""))
	w.holds("api.c 60 A 192.0.2.1")
}

func TestAReplacementOfAnotherTypeGoesWithTheCluster(t *testing.T) {
	w := newWorld(t)
	spec := clusterDNS("c", "")
	w.run(precreate, spec)
	w.zone.Delete("api.internal.c.z.test", "A")
	w.put("api.internal.c", "CNAME", "lb.example.net")
	w.put("api.c", "AAAA", "2001:db8::1")
	w.run(apply, spec)
	w.run(remove, spec)
	w.holds("api.c 60 AAAA 2001:db8::1")
}
