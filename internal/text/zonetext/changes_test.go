package zonetext_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func TestALargeBatchIsIndexedInLittleMemory(t *testing.T) {
	const sets = 5000
	var block strings.Builder
	var removals []dnsprovider.Change
	for i := range sets {
		set := *api
		set.Name = fmt.Sprintf("h%d.example.com", i)
		fmt.Fprintf(&block, "%s. 10 IN A 192.0.2.1\n", set.Name)
		removals = append(removals, dnsprovider.Change{Old: &set})
	}
	zone, err := zonetext.Parse(soa+"; dnsctl:begin records\n"+block.String()+"; dnsctl:end records\n", source)
	if err != nil {
		t.Fatal(err)
	}
	if perSet := testenv.Allocated(func() { _, err = zone.Apply(removals) }) / sets; err != nil || perSet > 400 {
		t.Errorf("it takes %d bytes for each set: %v", perSet, err)
	}
	if _, err := zone.Apply(append(removals, removals[sets/2])); err == nil || !strings.Contains(err.Error(), "changed twice") {
		t.Errorf("got %v", err)
	}
}
