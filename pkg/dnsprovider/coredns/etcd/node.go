package etcd

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// entry is one key.
type entry struct {
	key      string
	revision int64
	value
	// broken is set if the plugin cannot read the value, and fails every query that meets it.
	broken bool
}

func (e entry) foreign() bool { return e.Role == "" }

// node is a name with the keys at and below it, in the order of the keys.
type node struct {
	name, key string
	entries   []entry
	// partial is set if there are more keys below the name than were read.
	partial bool
}

func hasKey(entries []entry, key string) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.key == key })
}

func (n node) depth(e entry) int {
	return strings.Count(e.key[len(n.key):], "/")
}

// owns reports whether a key is certain to be this name's and no other's. A key such as api/x1
// with no targetstrip may be meant as a value of api, or as the name x1.api.
func (n node) owns(e entry) bool {
	if strings.HasPrefix(path.Base(e.key), leafPrefix) {
		return n.depth(e) == 1
	}
	return n.depth(e) == 0 || n.depth(e) == e.TargetStrip
}

// records returns the name's own keys that hold a record.
func (n node) records() []entry {
	return lists.Filter(n.entries, func(e entry) bool { return n.owns(e) && e.recordType() != "" })
}

// consulted returns the keys that the plugin reads for any type but CNAME: those below the name, and
// only if there are none the name's own.
func (n node) consulted() []entry {
	if below := lists.Filter(n.entries, func(e entry) bool { return n.depth(e) > 0 }); len(below) > 0 {
		return below
	}
	return n.entries
}

// answered returns the keys that show up in some answer for the name.
func (n node) answered() []entry {
	forHosts := n.grouped(lists.Filter(n.consulted(), func(e entry) bool { return e.Host != "" }))
	forText := n.grouped(lists.Filter(n.consulted(), func(e entry) bool { return e.Host != "" || e.Text != "" }))
	return lists.Filter(n.consulted(), func(e entry) bool {
		switch e.recordType() {
		case "":
			return false
		case "A", "AAAA":
			return hasKey(forHosts, e.key)
		case "TXT":
			return hasKey(forText, e.key)
		}
		// A host at or below the name is dropped as a loop, except from an SRV answer.
		if dnsname.Within(dnsname.Canonical(e.Host), n.name) {
			return e.Port != noPort && hasKey(forHosts, e.key)
		}
		return hasKey(forHosts, e.key) || hasKey(forText, e.key)
	})
}

// grouped follows the plugin, quirks included. The first of the shallowest keys names the group,
// and keys of other groups are left out, unless one of them is just as shallow.
func (n node) grouped(entries []entry) []entry {
	if len(entries) == 0 {
		return nil
	}
	leader, looked := entries[0], entries
	for i, e := range entries {
		if n.depth(e) >= n.depth(leader) {
			continue
		}
		if e.Group == "" {
			looked = entries[:i]
			break
		}
		leader = e
	}
	fits := func(e entry) bool { return e.Group == "" || e.Group == leader.Group }
	if leader.Group == "" || slices.ContainsFunc(looked, func(e entry) bool { return !fits(e) && n.depth(e) == n.depth(leader) }) {
		return entries
	}
	return lists.Filter(entries, fits)
}

// sets returns the name's own sets. For a type that it has none of, other writers' keys below it
// count, if CoreDNS would go on answering with them beside keys of dnsctl's.
func (n node) sets() []dnsprovider.RecordSet {
	sets := n.setsFrom(lists.Filter(n.entries, n.owns))
	borrowed := lists.Filter(n.answered(), func(e entry) bool { return e.foreign() && !n.owns(e) && (e.Group == "" || n.depth(e) == 1) })
	for _, set := range n.setsFrom(borrowed) {
		if find(sets, set.Type) == nil {
			first := lists.Filter(borrowed, func(e entry) bool { return e.recordType() == set.Type })[0]
			set.ReadOnly = fmt.Sprintf("it comes from another writer's key, %s, which is also a name of its own", first.key)
			sets = append(sets, set)
		}
	}
	return sets
}

func (n node) setsFrom(entries []entry) []dnsprovider.RecordSet {
	byType := map[string][]entry{}
	for _, e := range entries {
		byType[e.recordType()] = append(byType[e.recordType()], e)
	}
	delete(byType, "")
	var sets []dnsprovider.RecordSet
	for _, recordType := range slices.Sorted(maps.Keys(byType)) {
		set := dnsprovider.RecordSet{Name: n.name, Type: recordType}
		for _, e := range byType[recordType] {
			if ttl := cmp.Or(e.TTL, defaultTTL); set.TTL == 0 || ttl < set.TTL {
				set.TTL = ttl
			}
			set.Values = append(set.Values, e.data(entries))
		}
		slices.Sort(set.Values)
		set.Values = slices.Compact(set.Values)
		sets = append(sets, set)
	}
	return sets
}

func find(sets []dnsprovider.RecordSet, recordType string) *dnsprovider.RecordSet {
	return lists.Find(sets, func(set dnsprovider.RecordSet) bool { return set.Type == recordType })
}

// nameServers returns the NS set that the plugin makes of the addresses under ns.dns.
func (n node) nameServers() []string {
	var servers []string
	for _, e := range n.answered() {
		if isAddress(e.recordType()) {
			name := n.name
			for _, label := range strings.Split(e.key[len(n.key):], "/")[1:] {
				name = label + "." + name
			}
			servers = append(servers, stripLabels(name, e.TargetStrip))
		}
	}
	slices.Sort(servers)
	return slices.Compact(servers)
}

func isAddress(recordType string) bool { return recordType == "A" || recordType == "AAAA" }

// home returns the name under whose key a set is stored.
func home(zone string, set *dnsprovider.RecordSet) string {
	if set.Name == zone && isAddress(set.Type) {
		return apexName(zone)
	}
	return set.Name
}

// sets returns a name's sets, wherever they are stored.
func (v view) sets(zone, name string) []dnsprovider.RecordSet {
	if name != zone {
		return v.nodes[name].sets()
	}
	var sets []dnsprovider.RecordSet
	apex := v.nodes[apexName(zone)]
	for _, set := range apex.sets() {
		set.Name = zone
		if isAddress(set.Type) {
			sets = append(sets, set)
		}
	}
	for _, set := range v.nodes[zone].sets() {
		switch {
		case !isAddress(set.Type):
			sets = append(sets, set)
		case len(apex.entries) == 0 && set.ReadOnly == "":
			set.ReadOnly = fmt.Sprintf("it is stored at %s, and a zone's own addresses belong below %s", v.nodes[zone].key, apex.key)
			sets = append(sets, set)
		}
	}
	return sets
}
