package observe

import (
	"context"
	"maps"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Owner is who wrote a set. At most one of its fields is filled.
type Owner struct {
	Cluster string
	// ExternalDNS is that controller's owner id.
	ExternalDNS string
}

// Owners says who owns each of these sets, where a record in the zone shows it. Without scanning the zone, it
// can find only these clusters, one at or above the set's name, and one at or above where a PTR set leads.
func Owners(ctx context.Context, provider dnsprovider.Provider, zone Zone, keys []rrset.Key, known []string) (map[rrset.Key]Owner, error) {
	var names []string
	clusters := append([]string{zone.Name}, known...)
	for _, key := range keys {
		names = append(names, ownershipNames(key)...)
		if !dnsname.IsReverse(zone.Name) {
			clusters = append(clusters, dnsname.PathBelow(key.Name, zone.Name)...)
		}
		if set := zone.Records.Get(key); set != nil && set.Type == "PTR" {
			for _, host := range set.Values {
				clusters = append(clusters, dnsname.PathBelow(host, "")...)
			}
		}
	}
	inventories := lists.SortedSet(lists.Map(clusters, func(cluster string) string { return inventory.NameIn(cluster, zone.Name) }))
	records := maps.Clone(zone.Records)
	if err := fill(ctx, provider, zone.Zone, records, ownerNames(append(names, inventories...))); err != nil {
		return nil, err
	}

	owners := map[rrset.Key]Owner{}
	for _, key := range keys {
		owners[key] = Owner{ExternalDNS: externalDNSOwner(records, key)}
	}
	for _, name := range inventories {
		stored := records.Get(rrset.Key{Name: name, Type: "TXT"})
		if stored == nil {
			continue
		}
		cluster := inventory.ClusterOf(stored)
		inv, _ := inventory.Decode(stored, cluster) // One that is mangled shows no owner.
		for key := range inv.Claims {
			if set := records.Get(key); set != nil && inv.Holds(set) {
				owners[key] = Owner{Cluster: cluster}
			}
		}
	}
	return owners, nil
}

// ownershipNames returns where external-dns may note that it owns a set. It has filed aliases under
// both cname- and a-, and at first used the set's own name.
func ownershipNames(key rrset.Key) []string {
	names := []string{strings.ToLower(key.Type) + "-" + key.Name, key.Name}
	if key.Type == "A" || key.Type == "AAAA" {
		names = append(names, "cname-"+key.Name, "a-"+key.Name)
	}
	return names
}

func externalDNSOwner(records rrset.ByName, key rrset.Key) string {
	for _, name := range ownershipNames(key) {
		set := records.Get(rrset.Key{Name: name, Type: "TXT"})
		if set == nil {
			continue
		}
		for _, value := range set.Values {
			rest, isOwnership := strings.CutPrefix(strings.Trim(value, `"`), "heritage=external-dns,")
			_, rest, hasOwner := strings.Cut(rest, "external-dns/owner=")
			if id, _, _ := strings.Cut(rest, ","); isOwnership && hasOwner {
				return id
			}
		}
	}
	return ""
}
