package fleet_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// Yesterday there were two clusters, and today the input has one.
func ExamplePrune() {
	ctx := context.Background()
	store, specs, cleanUp := twoClustersOfYesterday(ctx)
	defer cleanUp()

	pruning, err := fleet.Prune(ctx, store, fleet.PruneOptions{Owner: "ci", Options: fleet.Options{Input: specs[:1]}})
	check(err)
	plan.Apply(ctx, pruning.Plans)
	for _, p := range pruning.Plans {
		fmt.Println("pruned", p.Spec.Name+":", p.Outcome())
	}

	listing, err := fleet.List(ctx, store, fleet.Options{})
	check(err)
	for _, c := range listing.Clusters {
		fmt.Println("left", c.Name)
	}
	// Output:
	// pruned b.example.com: done
	// left a.example.com
}

func twoClustersOfYesterday(ctx context.Context) (fleet.Store, []cluster.Spec, func()) {
	dir, err := os.MkdirTemp("", "zones")
	check(err)
	provider, err := zonefile.New(zonefile.Options{Dir: dir})
	check(err)

	var specs []cluster.Spec
	var clusters []plan.Cluster
	for _, name := range []string{"a.example.com", "b.example.com"} {
		spec, err := cluster.New(name)
		check(err)
		spec.Owner, spec.Zone = "ci", cluster.Zone{Name: "example.com", Create: true}
		specs, clusters = append(specs, spec), append(clusters, plan.Cluster{Spec: spec, Provider: provider})
	}
	plan.Apply(ctx, plan.Make(ctx, clusters, plan.Options{Goal: plan.Precreate, Now: time.Now().AddDate(0, 0, -1)}))
	return fleet.Store{Provider: provider}, specs, func() { check(os.RemoveAll(dir)) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
