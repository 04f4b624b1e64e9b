package effects

import (
	"fmt"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// unreadable is a provider that panics if it is asked for anything but its traits.
type unreadable struct{ dnsprovider.Provider }

func (unreadable) Traits() dnsprovider.Traits { return dnsprovider.Traits{} }

func TestUpdatesAloneNeedNoCopyOfTheZone(t *testing.T) {
	const sets = 5000
	records, write := rrset.ByName{}, &Write{}
	for i := range sets {
		set := dnsprovider.RecordSet{Name: fmt.Sprintf("h%d.z", i), Type: "A"}
		records[set.Name] = []dnsprovider.RecordSet{set}
		write.Records = append(write.Records, dnsprovider.Change{Old: &set, New: &set})
	}
	read := observe.Zone{Zone: dnsprovider.Zone{ID: "Z1", Name: "z"}, Records: records}
	zones := []*Zone{{Zone: read, Provider: unreadable{}, Writes: []*Write{write}}}
	if perSet := testenv.Allocated(func() { findShifts(t.Context(), zones) }) / sets; perSet > 150 {
		t.Errorf("it takes %d bytes for each set", perSet)
	}
}
