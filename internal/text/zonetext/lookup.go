package zonetext

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// compareBackwards orders names from their last byte to their first, so that all under one domain are neighbours.
func compareBackwards(a, b string) int {
	for i, j := len(a)-1, len(b)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		if a[i] != b[j] {
			return cmp.Compare(a[i], b[j])
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (z *Zone) index() {
	z.byName = make([]int32, len(z.records))
	for i := range z.byName {
		z.byName[i] = int32(i)
	}
	slices.SortFunc(z.byName, func(a, b int32) int {
		return cmp.Or(compareBackwards(z.records[a].owner, z.records[b].owner), cmp.Compare(a, b))
	})
}

// recordsFrom returns the records from a place in the index on, for as long as their owners match.
func (z *Zone) recordsFrom(first string, matches func(owner string) bool) []record {
	start := sort.Search(len(z.byName), func(i int) bool { return compareBackwards(z.records[z.byName[i]].owner, first) >= 0 })
	var found []record
	for _, i := range z.byName[start:] {
		if !matches(z.records[i].owner) {
			break
		}
		found = append(found, z.records[i])
	}
	return found
}

func (z *Zone) recordsAt(name string) []record {
	return z.recordsFrom(name, func(owner string) bool { return owner == name })
}

func (r record) recordType() string { return dns.Type(r.rrtype).String() }

// NameServers returns the zone's own NS set.
func (z *Zone) NameServers() []string {
	if set := z.set(z.source.Origin, "NS"); set != nil {
		return set.Values
	}
	return nil
}

// Get returns every set at exactly these names.
func (z *Zone) Get(names []string) []dnsprovider.RecordSet {
	names = lists.SortedSet(names)
	// A fleet's list is long, and would be in memory twice each time it grew.
	size := 0
	for _, name := range names {
		size += len(z.typesAt(name))
	}
	sets := slices.Grow([]dnsprovider.RecordSet(nil), size)
	for _, name := range names {
		for _, recordType := range z.typesAt(name) {
			sets = append(sets, *z.set(name, recordType))
		}
	}
	return sets
}

func (z *Zone) typesAt(name string) []string {
	var types []string
	for _, r := range z.recordsAt(name) {
		types = append(types, r.recordType())
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (z *Zone) set(name, recordType string) *dnsprovider.RecordSet {
	var set *dnsprovider.RecordSet
	for _, r := range z.recordsAt(name) {
		if r.recordType() != recordType {
			continue
		}
		if set == nil {
			set = &dnsprovider.RecordSet{Name: name, Type: recordType, TTL: r.ttl}
		}
		set.TTL = min(set.TTL, r.ttl)
		set.Values = append(set.Values, r.value)
		if !r.inBlock && set.ReadOnly == "" {
			set.ReadOnly = fmt.Sprintf("it is outside dnsctl's block, at %s:%d", z.source.Path, r.line)
		}
	}
	if set != nil {
		slices.Sort(set.Values)
		set.Values = slices.Compact(set.Values)
	}
	return set
}

// Contents returns every set but the SOA, the zone's own NS set and its servers' addresses.
func (z *Zone) Contents() []dnsprovider.RecordSet {
	servers := z.NameServers()
	return lists.Filter(z.Below(""), func(set dnsprovider.RecordSet) bool {
		isRequired := set.Name == z.source.Origin && (set.Type == "SOA" || set.Type == "NS")
		// An address in dnsctl's block is a cluster's, even at a name server's name.
		isGlue := slices.Contains(servers, set.Name) && (set.Type == "A" || set.Type == "AAAA") && set.ReadOnly != ""
		return !isRequired && !isGlue
	})
}

// Below returns the sets at and under a name.
func (z *Zone) Below(domain string) []dnsprovider.RecordSet {
	suffix := "." + domain
	if domain == "" {
		suffix = ""
	}
	under := z.recordsFrom(suffix, func(owner string) bool { return strings.HasSuffix(owner, suffix) })
	return z.Get(append(lists.Map(under, func(r record) string { return r.owner }), domain))
}
