package zonetext

import (
	"cmp"
	"slices"
	"sort"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// changeIndex finds a batch's changes by their sets. A batch may be a whole fleet's, and a map of it would
// take ten times the memory.
type changeIndex struct {
	changes []dnsprovider.Change
	// byKey has the places in changes, in the order of their keys.
	byKey []int32
}

func indexChanges(changes []dnsprovider.Change) changeIndex {
	index := changeIndex{changes, make([]int32, len(changes))}
	for i := range index.byKey {
		index.byKey[i] = int32(i)
	}
	slices.SortFunc(index.byKey, func(a, b int32) int { return cmp.Or(index.keyAt(a).Compare(index.keyAt(b)), cmp.Compare(a, b)) })
	return index
}

func (x changeIndex) keyAt(place int32) rrset.Key { return rrset.KeyOf(x.changes[place].Set()) }

// from returns the places of this key and of all that follow it.
func (x changeIndex) from(key rrset.Key) []int32 {
	return x.byKey[sort.Search(len(x.byKey), func(i int) bool { return x.keyAt(x.byKey[i]).Compare(key) >= 0 }):]
}

// first returns the place of a set's first change, or -1.
func (x changeIndex) first(key rrset.Key) int {
	if places := x.from(key); len(places) > 0 && x.keyAt(places[0]) == key {
		return int(places[0])
	}
	return -1
}

func (x changeIndex) hasName(name string) bool {
	places := x.from(rrset.Key{Name: name})
	return len(places) > 0 && x.keyAt(places[0]).Name == name
}
