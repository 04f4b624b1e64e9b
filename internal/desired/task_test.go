package desired

import (
	"testing"

	"github.com/dnsctl/dnsctl/pkg/cloud"
)

func TestASetSharesItsValuesWithItsTask(t *testing.T) {
	set := Set{Task: &Task{values: []string{"192.0.2.1"}}}
	if allocations := testing.AllocsPerRun(10, func() { set, _ = set.PointedAt(cloud.LoadBalancer{}) }); allocations > 1 {
		t.Errorf("its data takes %v allocations", allocations)
	}
}
