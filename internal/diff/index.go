package diff

import (
	"slices"
	"sort"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file looks up who wants a name and who holds a set. A fleet has hundreds of thousands of each,
// and a sorted list of them takes a sixth of the memory of a map.

// want is one of a cluster's Sets, which no step edits.
type want struct {
	*desired.Set
	by *clusterDraft
}

// holding is a set of the zone that a cluster's inventory lists just as it is.
type holding struct {
	set *dnsprovider.RecordSet
	by  *clusterDraft
}

// sortIndices follows the last admit. Those of one name stay in the order in which they were admitted.
func (z *zoneDraft) sortIndices() {
	slices.SortStableFunc(z.wants, func(a, b want) int { return strings.Compare(a.Name, b.Name) })
	slices.SortStableFunc(z.holdings, func(a, b holding) int { return rrset.KeyOf(a.set).Compare(rrset.KeyOf(b.set)) })
	z.targets = lists.Filter(z.wants, func(w want) bool {
		return w.by.isActive && w.Mode == desired.Write && rdata.IsAddressOrCNAME(w.Type)
	})
}

// isTargeted reports whether a name gets a real address from an active cluster.
func (z *zoneDraft) isTargeted(name string) bool {
	_, found := slices.BinarySearchFunc(z.targets, name, func(w want, name string) int { return strings.Compare(w.Name, name) })
	return found
}

// wantsAt returns what any cluster of the run wants at a name.
func (z *zoneDraft) wantsAt(name string) []want {
	return matching(z.wants, func(w want) int { return strings.Compare(w.Name, name) })
}

// holdersOf returns a holding for each cluster of the run that has one of this set.
func (z *zoneDraft) holdersOf(key rrset.Key) []holding {
	return matching(z.holdings, func(h holding) int { return rrset.KeyOf(h.set).Compare(key) })
}

// matching returns the part of a sorted list for which compare gives 0.
func matching[T any](sorted []T, compare func(T) int) []T {
	start := sort.Search(len(sorted), func(i int) bool { return compare(sorted[i]) >= 0 })
	end := sort.Search(len(sorted), func(i int) bool { return compare(sorted[i]) > 0 })
	return sorted[start:end:end]
}
