package export

import (
	"slices"
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cluster"
)

func TestAGatheringHoldsEachSetOnlyAsARecord(t *testing.T) {
	specs, _, err := cluster.Parse("in.yaml", []byte(
		"{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c.z}, spec: {provider: route53, api: {target: 192.0.2.1}}}"))
	if err != nil {
		t.Fatal(err)
	}
	g, err := gather(specs, cloudStores)
	if err != nil {
		t.Fatal(err)
	}
	if len(g.records) == 0 || slices.ContainsFunc(g.parts, func(p *part) bool { return len(p.state.Sets) > 0 }) {
		t.Errorf("it has %d records, and the first part %d sets", len(g.records), len(g.parts[0].state.Sets))
	}
}
