package fleet_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/testing/fakegcp"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/clouddns"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// namesakes is a project with one reverse zone, and zones z0, z1 and so on that all have the name example.com.
type namesakes struct {
	*fakegcp.Server
	t        *testing.T
	provider dnsprovider.Provider
}

func startNamesakes(t *testing.T, zones int) namesakes {
	server := fakegcp.Start()
	t.Cleanup(server.Close)
	server.AddZone("p", fakegcp.ManagedZone{Name: "reverse", DNSName: reverseZone + "."})
	for i := range zones {
		server.AddZone("p", fakegcp.ManagedZone{Name: fmt.Sprint("z", i), DNSName: "example.com."})
	}
	provider, err := clouddns.New(t.Context(), clouddns.Options{Project: "p", Endpoint: server.URL})
	check(err)
	return namesakes{server, t, provider}
}

// createYesterday takes each cluster as its first label, a space, and the fields of its spec.
func (n namesakes) createYesterday(documents ...string) []cluster.Spec {
	var input strings.Builder
	for _, document := range documents {
		label, fields, _ := strings.Cut(document, " ")
		fmt.Fprintf(&input, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s.example.com}, spec: {%s}}\n",
			label, fields)
	}
	specs, _, err := cluster.Parse("the fleet", []byte(input.String()))
	check(err)
	clusters := lists.Map(specs, func(spec cluster.Spec) plan.Cluster { return plan.Cluster{Spec: spec, Provider: n.provider} })
	n.apply(plan.Make(n.t.Context(), clusters, plan.Options{Goal: plan.Converge, Now: time.Now().AddDate(0, 0, -1)}))
	return specs
}

func (n namesakes) apply(plans []*plan.Plan) {
	plan.Apply(n.t.Context(), plans)
	for _, p := range plans {
		if p.Outcome() != plan.Done {
			n.t.Fatalf("%s in %s: %v, %v", p.Spec.Name, p.Zone.ID, p.Err, p.Conflicts)
		}
	}
}

func (n namesakes) prune(input []cluster.Spec) {
	opts := fleet.PruneOptions{Max: new(1000), Options: fleet.Options{Input: input}}
	pruning, err := fleet.Prune(n.t.Context(), fleet.Store{Provider: n.provider}, opts)
	check(err)
	n.apply(pruning.Plans)
}

func (n namesakes) has(zoneID, name string) bool {
	sets, err := n.provider.Get(n.t.Context(), dnsprovider.Zone{ID: zoneID, Name: "example.com"}, []string{name})
	check(err)
	return len(sets) > 0
}

func TestZonesOfOneNameShareOneWriteToTheReverseZone(t *testing.T) {
	const size = 20
	n := startNamesakes(t, size)
	var documents []string
	for i := range size {
		documents = append(documents, fmt.Sprintf("c%d zone: {id: z%[1]d}, api: {target: 192.0.2.%d, reverse: true}", i, i+1))
	}
	specs := n.createYesterday(documents...)
	n.TakeCalls()

	n.prune(specs[:size/2])
	writes := lists.Filter(n.TakeCalls(), func(call string) bool { return strings.Contains(call, "changes.create") })
	// A forward zone is written before the reverse zone and after it.
	if len(writes) != 2*(size/2)+1 {
		t.Errorf("%d clusters took %d writes", size/2, len(writes))
	}
}

func TestAClusterThatStaysKeepsNoNameInAZoneOfTheSameName(t *testing.T) {
	n := startNamesakes(t, 2)
	const www = "records: [{name: www.example.com, target: 192.0.2.1}]"
	n.createYesterday("gone0 zone: {id: z0}, "+www, "gone1 zone: {id: z1}", "theirs zone: {id: z1}, owner: others, "+www)

	n.prune(n.createYesterday("alive zone: {id: z0}"))
	got := []bool{n.has("z0", "www.example.com"), n.has("z1", "www.example.com"), n.has("z1", "api.gone1.example.com")}
	if !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("the dead cluster's www, the other owner's www and the dead one's API beside that are there: %v", got)
	}
}
