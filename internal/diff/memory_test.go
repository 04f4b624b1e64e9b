package diff

import (
	"fmt"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// hosts returns a fleet of one cluster with this many addresses.
func hosts(count int) Fleet {
	state := desired.State{Cluster: "c.z", InventoryName: "_dnsctl.c.z"}
	for i := range count {
		data := &dnsprovider.RecordSet{Name: fmt.Sprintf("h%d.c.z", i), Type: "A", TTL: 60, Values: []string{"192.0.2.1"}}
		state.Sets = append(state.Sets, desired.Set{Key: rrset.KeyOf(data), Data: data})
	}
	return Fleet{States: []desired.State{state}}
}

func TestADraftIndexesItsWantsInLittleMemory(t *testing.T) {
	const sets = 5000
	fleet, zone := hosts(sets), observe.Zone{Zone: dnsprovider.Zone{ID: "Z1", Name: "z"}}
	if perSet := testenv.Allocated(func() { newZoneDraft(fleet, zone, Policy{Remove: true}) }) / sets; perSet > 100 {
		t.Errorf("it takes %d bytes for each set", perSet)
	}
}

func TestADraftLetsGoOfInventoriesAsItsResultsCome(t *testing.T) {
	fleet, zone := hosts(3), observe.Zone{Zone: dnsprovider.Zone{ID: "Z1", Name: "z"}}
	policy := Policy{Targets: true, Now: time.Unix(0, 0)}
	var written []dnsprovider.RecordSet
	for _, change := range Records(fleet, zone, policy)[0].Changes {
		written = append(written, *change.After)
	}
	zone.Records = rrset.Index(written)

	draft := decide(fleet, zone, policy, nil)
	c := draft.clusters[0]
	listed := len(c.found.Claims)
	if draft.results(); listed != 3 || len(c.found.Claims)+len(c.claims) > 0 {
		t.Errorf("of %d claims, it still has %d as read and %d to write", listed, len(c.found.Claims), len(c.claims))
	}
}
