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

// specsOf takes each cluster as its first label, a space, and the fields of its spec.
func specsOf(documents ...string) []cluster.Spec {
	var input strings.Builder
	for _, document := range documents {
		label, fields, _ := strings.Cut(document, " ")
		fmt.Fprintf(&input, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s.example.com}, spec: {%s}}\n",
			label, fields)
	}
	specs, _, err := cluster.Parse("the fleet", []byte(input.String()))
	check(err)
	return specs
}

func (n namesakes) createYesterday(documents ...string) []cluster.Spec {
	specs := specsOf(documents...)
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

func TestClustersOfOneNameAreNotEachPlannedAgainstTheWholeInput(t *testing.T) {
	var alive []string
	for i := range 200 {
		alive = append(alive, fmt.Sprintf("c%d zone: {id: z0}, api: {target: 192.0.2.%[1]d, reverse: true}", i+1))
	}
	input := specsOf(alive...)
	// The fake allocates too, but no more for a longer input.
	allocationsForInput := func(gone int) float64 {
		n := startNamesakes(t, gone)
		for i := range gone {
			n.AddZone("p", fakegcp.ManagedZone{Name: fmt.Sprint("r", i), DNSName: fmt.Sprintf("%d.0.10.in-addr.arpa.", i)})
		}
		for i := range gone {
			n.createYesterday(fmt.Sprintf("gone zone: {id: z%d}, api: {target: 10.0.%[1]d.1, reverse: true}", i))
		}
		return n.allocationsOfPruning(input, 2*gone) - n.allocationsOfPruning(input[:1], 2*gone)
	}
	if few, many := allocationsForInput(2), allocationsForInput(20); many > 2*few {
		t.Errorf("the input takes %v allocations beside 2 clusters that are gone, and %v beside 20", few, many)
	}
}

func (n namesakes) allocationsOfPruning(input []cluster.Spec, plans int) float64 {
	return testing.AllocsPerRun(1, func() {
		opts := fleet.PruneOptions{Options: fleet.Options{Input: input}}
		if pruning, err := fleet.Prune(n.t.Context(), fleet.Store{Provider: n.provider}, opts); err != nil || len(pruning.Plans) != plans {
			n.t.Errorf("got %d plans and %v, want %d", len(pruning.Plans), err, plans)
		}
	})
}

func TestAPointerThatTheInputWantsStaysInAReverseZoneThatWasNotScanned(t *testing.T) {
	for address, stays := range map[string]bool{"192.0.2.1": true, "192.0.2.2": false} {
		n := startNamesakes(t, 1)
		n.createYesterday("gone zone: {id: z0}, api: {target: 192.0.2.1, reverse: true}")
		input := specsOf("heir zone: {id: z0}, api: {target: " + address + ", reverse: true}")
		opts := fleet.PruneOptions{Options: fleet.Options{Input: input, Zones: []dnsprovider.ZoneQuery{{ID: "z0"}}}}
		pruning, err := fleet.Prune(t.Context(), fleet.Store{Provider: n.provider}, opts)
		check(err)
		n.apply(pruning.Plans)

		sets, err := n.provider.Get(t.Context(), dnsprovider.Zone{ID: "reverse", Name: reverseZone}, []string{"1." + reverseZone})
		if err != nil || len(sets) > 0 != stays || n.has("z0", "api.gone.example.com") {
			t.Errorf("beside a cluster at %s, the PTR records are %v; error %v", address, sets, err)
		}
	}
}

func TestAPointerThatAnHeirHasAdoptedIsSaidToBeWanted(t *testing.T) {
	n := startNamesakes(t, 1)
	const fields = " zone: {id: z0}, api: {target: 192.0.2.1, reverse: true}"
	n.createYesterday("gone" + fields)
	input := specsOf("heir" + fields)
	heir := []plan.Cluster{{Spec: input[0], Provider: n.provider}}
	n.apply(plan.Make(t.Context(), heir, plan.Options{Goal: plan.Converge, Adopt: []string{"1." + reverseZone}}))

	opts := fleet.PruneOptions{Options: fleet.Options{Input: input, Zones: []dnsprovider.ZoneQuery{{ID: "z0"}}}}
	pruning, err := fleet.Prune(t.Context(), fleet.Store{Provider: n.provider}, opts)
	check(err)
	if left := pruning.Plans[len(pruning.Plans)-1].Skipped; len(left) != 1 || left[0].Reason != plan.Shared {
		t.Errorf("got %+v", left)
	}
}
