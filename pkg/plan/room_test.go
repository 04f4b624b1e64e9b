package plan_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

var errFull = errors.New("the store is full")

type fullStore struct{ *zonefile.Provider }

func (fullStore) CheckRoom(context.Context, []dnsprovider.ZoneChanges) []error {
	return []error{errFull}
}

func TestAClusterThatCountsOnAWriteWithNoRoomFailsToo(t *testing.T) {
	store, err := zonefile.New(zonefile.Options{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	makePlans := func(provider dnsprovider.Provider, shared string) []*plan.Plan {
		const document = "{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: %s.example.com}, " +
			"spec: {zone: {name: example.com, create: true}, api: {target: 192.0.2.1}, records: [%s]}}\n---\n"
		input := fmt.Sprintf(document, "a", shared) + fmt.Sprintf(document, "b", shared) + fmt.Sprintf(document, "c", "")
		specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(input))
		if err != nil {
			t.Fatal(err)
		}
		var clusters []plan.Cluster
		for _, spec := range specs {
			clusters = append(clusters, plan.Cluster{Spec: spec, Provider: provider})
		}
		return plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Converge})
	}
	plan.Apply(t.Context(), makePlans(store, ""))

	for i, p := range makePlans(&fullStore{store}, "{name: www.example.com, target: 192.0.2.2}") {
		if shares := i < 2; errors.Is(p.Err, errFull) != shares || !shares && p.Outcome() != plan.Done {
			t.Errorf("%s ends as %q: %v", p.Spec.Name, p.Outcome(), p.Err)
		}
	}
}
