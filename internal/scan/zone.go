package scan

import (
	"context"
	"hash/maphash"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// Zone is what a scan keeps of one zone. On a store that has no zones, one with no name is all of it.
type Zone struct {
	dnsprovider.Zone
	Err error

	// Servers is the zone's own NS set.
	Servers  []string
	Clusters []Cluster
	// Delegations, Pointers and Placeholders are in the order of their names, and leave out what is Hidden.
	// Pointers are the CNAMEs and aliases.
	Delegations            []Delegation
	Pointers, Placeholders []Set
	Hidden                 []HiddenSet

	// names has the sorted hashes of the names that exist, which take little room.
	names []uint64
}

// Set is a record set without the values that no one asks about.
type Set struct {
	rrset.Key
	// Digest is the one that an inventory would list. A set with a routing policy has none.
	Digest string
	// Target is where a CNAME or an alias leads.
	Target    string
	Addresses []netip.Addr
	// Hosts are where a PTR set leads.
	Hosts                  []string
	TTL                    uint32
	IsAlias, IsPlaceholder bool
}

// Delegation is an NS set below the zone's top.
type Delegation struct {
	dnsprovider.RecordSet
	// Glue has the addresses of those servers that lie inside the delegated zone.
	Glue map[string][]netip.Addr
}

// HiddenSet is one that no server answers with, as it lies at or below a delegation.
type HiddenSet struct {
	Set
	Cut string
}

var nameSeed = maphash.MakeSeed()

// Answers reports whether a server with this zone would say that a name exists, by its own records,
// by those below it or by a wildcard. For a name below a cut, it would not say.
func (z *Zone) Answers(name string) bool {
	if z.Delegates(name) {
		return false
	}
	for _, node := range dnsname.PathBelow(name, z.Name) {
		if parent := dnsname.Parent(node); !z.has(node) && (z.has(parent) || parent == z.Name) {
			return z.has("*." + parent)
		}
	}
	return true
}

// Delegates reports whether a name is at or below one of the zone's cuts.
func (z *Zone) Delegates(name string) bool {
	byName := func(delegation Delegation, name string) int { return strings.Compare(delegation.Name, name) }
	return slices.ContainsFunc(dnsname.PathBelow(name, z.Name), func(node string) bool {
		_, isCut := slices.BinarySearchFunc(z.Delegations, node, byName)
		return isCut
	})
}

func (z *Zone) has(name string) bool {
	_, found := slices.BinarySearch(z.names, maphash.String(nameSeed, name))
	return found
}

// contents is a zone while it is being read. Listings have no order to rely on, and an inventory
// may list a set that has gone by, so a summary of each set stays until the zone's end.
type contents struct {
	zone        string
	sets        map[string][]Set
	cuts        map[string]dnsprovider.RecordSet
	inventories map[string]dnsprovider.RecordSet
	// servers are the names in any NS set.
	servers map[string]bool
}

func (z *Zone) read(ctx context.Context, provider dnsprovider.Provider) error {
	c := contents{
		zone: z.Name, sets: map[string][]Set{}, cuts: map[string]dnsprovider.RecordSet{},
		inventories: map[string]dnsprovider.RecordSet{}, servers: map[string]bool{},
	}
	if err := eachSet(ctx, provider, z.Zone, c.add); err != nil {
		return err
	}

	z.Servers = c.cuts[z.Name].Values
	z.Clusters = c.clusters()
	for _, name := range slices.Sorted(maps.Keys(c.sets)) {
		for _, node := range dnsname.PathBelow(name, z.Name) {
			z.names = append(z.names, maphash.String(nameSeed, node))
		}
		cut := c.highestCut(name)
		for _, set := range c.sets[name] {
			z.keep(set, cut, c)
		}
	}
	z.names = slices.Clone(slices.Compact(slices.Sorted(slices.Values(z.names))))
	return nil
}

func (c contents) add(set dnsprovider.RecordSet) {
	set.Stored = nil
	c.sets[set.Name] = append(c.sets[set.Name], Summarize(&set))
	switch {
	case set.Type == "NS":
		c.cuts[set.Name] = set
		for _, server := range set.Values {
			c.servers[server] = true
		}
	case set.Type == "TXT" && inventory.IsName(set.Name):
		c.inventories[set.Name] = set
	}
}

// Summarize returns what a scan keeps of a set.
func Summarize(set *dnsprovider.RecordSet) Set {
	summary := Set{
		Key: rrset.KeyOf(set), Target: rrset.Target(set), Addresses: rrset.Addresses(set), TTL: set.TTL,
		IsAlias: set.Alias != nil, IsPlaceholder: precreate.IsPlaceholder(set),
	}
	if set.Type == "PTR" {
		summary.Hosts = set.Values
	}
	if set.Policy == "" {
		summary.Digest = inventory.Digest(set)
	}
	return summary
}

// highestCut returns the delegation at or above a name that resolvers meet first, or "".
func (c contents) highestCut(name string) string {
	for _, node := range slices.Backward(dnsname.PathBelow(name, c.zone)) {
		if _, isCut := c.cuts[node]; isCut {
			return node
		}
	}
	return ""
}

func (z *Zone) keep(set Set, cut string, c contents) {
	isGlue := len(set.Addresses) > 0 && c.servers[set.Name]
	isParentsOwn := set.Name == cut && slices.Contains([]string{"DS", "NSEC", "RRSIG"}, set.Type)
	switch {
	case set.Name == cut && set.Type == "NS":
		z.Delegations = append(z.Delegations, c.delegation(cut))
	case cut != "" && !isGlue && !isParentsOwn:
		z.Hidden = append(z.Hidden, HiddenSet{set, cut})
	case cut != "":
	case set.IsPlaceholder:
		z.Placeholders = append(z.Placeholders, set)
	case set.Target != "":
		z.Pointers = append(z.Pointers, set)
	}
}

func (c contents) delegation(cut string) Delegation {
	delegation := Delegation{RecordSet: c.cuts[cut], Glue: map[string][]netip.Addr{}}
	for _, server := range delegation.Values {
		if !dnsname.Within(server, cut) {
			continue
		}
		for _, set := range c.sets[server] {
			delegation.Glue[server] = append(delegation.Glue[server], set.Addresses...)
		}
	}
	return delegation
}
