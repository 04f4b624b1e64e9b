package fleet_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const reverseZone = "2.0.192.in-addr.arpa"

// countedFiles counts the writes to the reverse zone.
type countedFiles struct {
	*zonefile.Provider
	writes atomic.Int32
}

func (c *countedFiles) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	if zone.Name == reverseZone {
		c.writes.Add(1)
	}
	return c.Provider.Apply(ctx, zone, changes)
}

// zoneEach returns a store in which each cluster got a zone and a PTR record yesterday.
func zoneEach(t *testing.T, size int) (*countedFiles, []cluster.Spec) {
	dir := t.TempDir()
	check(os.WriteFile(filepath.Join(dir, reverseZone+".zone"), []byte("@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n"), 0o600))
	provider, err := zonefile.New(zonefile.Options{Dir: dir})
	check(err)
	var input strings.Builder
	for i := range size {
		fmt.Fprintf(&input, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c%d.example.com}, spec: {"+
			"api: {target: 192.0.2.%[1]d, reverse: true}, zone: {name: c%[1]d.example.com, create: true}}}\n", i+1)
	}
	specs, _, err := cluster.Parse("the fleet", []byte(input.String()))
	check(err)
	clusters := lists.Map(specs, func(spec cluster.Spec) plan.Cluster { return plan.Cluster{Spec: spec, Provider: provider} })
	plan.Apply(t.Context(), plan.Make(t.Context(), clusters, plan.Options{Goal: plan.Converge, Now: time.Now().AddDate(0, 0, -1)}))
	return &countedFiles{Provider: provider}, specs
}

func TestZonesArePrunedTogether(t *testing.T) {
	// Going through the input or the directory allocates for each cluster.
	allocations := func(size int) float64 {
		files, specs := zoneEach(t, size)
		var pruning fleet.Pruning
		count := testing.AllocsPerRun(1, func() {
			var err error
			opts := fleet.PruneOptions{Max: &size, Options: fleet.Options{Input: specs[:size/2]}}
			pruning, err = fleet.Prune(t.Context(), fleet.Store{Provider: files}, opts)
			check(err)
		})
		plan.Apply(t.Context(), pruning.Plans)
		done := lists.Filter(pruning.Plans, func(p *plan.Plan) bool { return p.Outcome() == plan.Done })
		if len(done) != size || files.writes.Load() != 1 {
			t.Errorf("of %d plans %d are done, by %d writes to the reverse zone", size, len(done), files.writes.Load())
		}
		return count
	}
	if few, many := allocations(10), allocations(100); many > 12*few {
		t.Errorf("10 clusters take %v allocations, and 100 take %v", few, many)
	}
}
