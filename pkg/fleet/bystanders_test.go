package fleet

import (
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

func TestARemovalGetsOnlyTheBystandersThatMayWantItsNames(t *testing.T) {
	input := indexInput([]cluster.Spec{
		{Name: "far.example", Records: []cluster.Record{{Name: "far.example"}}},
		{Name: "rival.example", Records: []cluster.Record{{Name: "WWW.example."}}},
	})
	gone := scan.Cluster{Name: "gone.example", Sets: []scan.Set{{Key: rrset.Key{Name: "www.example", Type: "A"}}}}
	zone := &scan.Zone{Clusters: []scan.Cluster{gone, {Name: "neighbour.example"}}}
	leaving := []candidate{{Cluster: gone, zone: zone}}
	got := lists.Map(input.bystandersOf(leaving, scannedNames(leaving)), func(spec cluster.Spec) string { return spec.Name })
	if !slices.Equal(got, []string{"rival.example", "neighbour.example"}) {
		t.Errorf("got %v", got)
	}
}
