package diff

import (
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// LargestBatch returns the changes that would replace each of a cluster's sets, and last its
// inventory. A cluster for which that is too much could be created, but never changed or removed.
func LargestBatch(state desired.State, now time.Time) []dnsprovider.Change {
	sets := map[rrset.Key]*dnsprovider.RecordSet{}
	for _, set := range state.In(desired.Placeholder) {
		sets[set.Key] = set.Data
		if set.Ownership != nil {
			sets[rrset.KeyOf(set.Ownership)] = set.Ownership
		}
	}
	for _, set := range state.In(desired.Write) {
		sets[set.Key] = set.Data
	}
	for _, set := range state.In(desired.Keep) {
		sets[set.Key] = &dnsprovider.RecordSet{Name: set.Name, Type: set.Type}
	}

	inv := inventory.New(state.Owner, now)
	var changes []dnsprovider.Change
	for _, key := range rrset.SortedKeys(sets) {
		inv.Claims[key] = inventory.Claim{Digest: inventory.Digest(sets[key])}
		changes = append(changes, dnsprovider.Change{Old: sets[key], New: sets[key]})
	}
	listing := inv.Encode(state.InventoryName, state.Cluster)
	return append(changes, dnsprovider.Change{Old: listing, New: listing})
}
