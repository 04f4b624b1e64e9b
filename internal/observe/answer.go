package observe

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is what a server makes of a zone's records: cuts (RFC 1034, RFC 6672) and wildcards (RFC 4592).

// Cuts returns the sets that keep a server from answering for a name out of this zone, nearest
// first: an NS set at or above it, and a DNAME above it.
func Cuts(records rrset.ByName, zone, name string) []dnsprovider.RecordSet {
	var cuts []dnsprovider.RecordSet
	for _, node := range append(dnsname.PathBelow(name, zone), zone) {
		for _, set := range records[node] {
			if set.Type == "NS" && node != zone || set.Type == "DNAME" && node != name {
				cuts = append(cuts, set)
			}
		}
	}
	return cuts
}

// IsGlue reports whether a set is the address of a server that one of the cuts over it leads to.
func IsGlue(cuts []dnsprovider.RecordSet, set *dnsprovider.RecordSet) bool {
	namesIt := func(cut dnsprovider.RecordSet) bool { return cut.Type == "NS" && slices.Contains(cut.Values, set.Name) }
	return (set.Type == "A" || set.Type == "AAAA") && slices.ContainsFunc(cuts, namesIt)
}

// Tree is the names that are known to exist. A name exists if it, or any name below it, has a record.
type Tree map[string]bool

// TreeOf returns the names that these records make exist.
func TreeOf(records rrset.ByName) Tree {
	tree := Tree{}
	for name, sets := range records {
		if len(sets) > 0 {
			tree.Add(name)
		}
	}
	return tree
}

// Add notes that a name has a record.
func (t Tree) Add(name string) {
	for ; name != "" && !t[name]; name = dnsname.Parent(name) {
		t[name] = true
	}
}

// Source returns the name whose records answer for this one: itself if it exists, and otherwise
// the wildcard at its nearest ancestor that does. Wildcards above top do not count.
func (t Tree) Source(name, top string) string {
	if t[name] {
		return name
	}
	for _, node := range dnsname.PathBelow(name, top) {
		if parent := dnsname.Parent(node); t[parent] || parent == top {
			return wildcardBeside(node)
		}
	}
	return name
}

// wildcardsOver returns the wildcards under top that could answer for a name.
func wildcardsOver(name, top string) []string {
	var wildcards []string
	for _, node := range dnsname.PathBelow(name, top) {
		wildcards = append(wildcards, wildcardBeside(node))
	}
	return wildcards
}

// namesBehind returns the names that decide what a zone answers for one: those down to it, and the wildcards over it.
func namesBehind(name, zone string) []string {
	return ownerNames(slices.Concat([]string{name}, dnsname.PathBelow(name, zone), wildcardsOver(name, zone)))
}

// ownerNames drops a wildcard two characters too long to exist, which Route 53 would refuse to seek to.
func ownerNames(names []string) []string {
	return lists.Filter(names, func(name string) bool {
		_, err := dnsname.ParseOwner(name)
		return err == nil
	})
}

func wildcardBeside(name string) string { return "*." + dnsname.Parent(name) }
