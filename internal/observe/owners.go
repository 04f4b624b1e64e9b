package observe

import (
	"context"
	"maps"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// Owner is who wrote a set. At most one of its fields is filled.
type Owner struct {
	Cluster string
	// ExternalDNS is that controller's owner id.
	ExternalDNS string
}

// Owners says who owns each of these sets, where a record in the zone shows it. Without scanning the
// zone, it can find a cluster only for a set at or under that cluster's name.
func Owners(ctx context.Context, provider dnsprovider.Provider, zone Zone, keys []rrset.Key) (map[rrset.Key]Owner, error) {
	var names []string
	for _, key := range keys {
		names = append(names, ownershipNames(key)...)
		for _, cluster := range possibleClusters(key.Name, zone.Name) {
			names = append(names, model.InventoryName(cluster))
		}
	}
	records := maps.Clone(zone.Records)
	if err := fill(ctx, provider, zone.Zone, records, ownerNames(names)); err != nil {
		return nil, err
	}

	owners := map[rrset.Key]Owner{}
	for _, key := range keys {
		if cluster := listingCluster(records, key, zone.Name); cluster != "" {
			owners[key] = Owner{Cluster: cluster}
		} else {
			owners[key] = Owner{ExternalDNS: externalDNSOwner(records, key)}
		}
	}
	return owners, nil
}

func possibleClusters(name, zone string) []string { return append(dnsname.PathBelow(name, zone), zone) }

func listingCluster(records rrset.ByName, key rrset.Key, zone string) string {
	set := records.Get(key)
	for _, cluster := range possibleClusters(key.Name, zone) {
		stored := records.Get(rrset.Key{Name: model.InventoryName(cluster), Type: "TXT"})
		if set == nil || stored == nil {
			continue
		}
		if inv, err := inventory.Decode(stored, cluster); err == nil && inv.Holds(set) {
			return cluster
		}
	}
	return ""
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
