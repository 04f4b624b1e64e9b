// Package precreate says which placeholders a cluster needs. It does no I/O.
//
// A lookup made before a name exists is cached as a miss, often for 15 minutes. A placeholder with
// a short TTL prevents that, until a controller or apply replaces it.
package precreate

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// TTL is the TTL of a placeholder, in seconds.
const TTL = 10

// Placeholder is one dummy address set.
type Placeholder struct {
	Set dnsprovider.RecordSet
	// Endpoint is the name that it holds open.
	Endpoint cluster.Endpoint
	// Ownership, if not nil, is the TXT set without which external-dns will not replace it.
	Ownership *dnsprovider.RecordSet
}

// Value returns the placeholder address of type A or AAAA, which kops uses too, and otherwise "".
func Value(recordType string) string {
	switch recordType {
	case "A":
		return "203.0.113.123"
	case "AAAA":
		return "fd00:dead:add::"
	}
	return ""
}

// IsPlaceholder reports whether a set holds the placeholder address and nothing else.
func IsPlaceholder(set *dnsprovider.RecordSet) bool {
	return set != nil && set.Policy == "" && Value(set.Type) != "" && slices.Equal(set.Values, []string{Value(set.Type)})
}

// Placeholders returns those that belong in an empty zone.
func Placeholders(spec cluster.Spec) []Placeholder {
	targets, taken := map[string]cluster.Target{}, map[string]bool{}
	for _, record := range spec.Records {
		taken[record.Name] = true
		target := record.Target
		if Value(record.Type) != "" {
			// The values were checked when the spec was read.
			target, _ = cluster.ParseTarget(record.Values)
		}
		known := targets[record.Name]
		known.Addresses = append(known.Addresses, target.Addresses...)
		targets[record.Name] = known
	}

	var placeholders []Placeholder
	for _, endpoint := range spec.Endpoints() {
		if endpoint.Role == cluster.Bastion || endpoint.Balanced && spec.API.Unmanaged {
			continue
		}
		target := endpoint.Target
		if target.IsZero() {
			target = targets[endpoint.Name]
		}
		for _, recordType := range families(spec, endpoint.Role, target) {
			placeholder := Placeholder{Endpoint: endpoint, Set: dnsprovider.RecordSet{
				Name: endpoint.Name, Type: recordType, TTL: TTL, Values: []string{Value(recordType)},
			}}
			if txt := ownership(spec, endpoint, recordType); txt != nil && !taken[txt.Name] && !taken[endpoint.Name] {
				placeholder.Ownership = txt
			}
			placeholders = append(placeholders, placeholder)
		}
	}
	return placeholders
}

// families returns the types that the name will have in the end, so that no placeholder outlives it.
func families(spec cluster.Spec, role cluster.Role, target cluster.Target) []string {
	both := []string{"A", "AAAA"}
	types := []string{"A"}
	switch {
	case len(target.Addresses) > 0:
		types = lists.Filter(both, func(t string) bool { return len(target.Values(t)) > 0 })
	case spec.Kops != nil && spec.Kops.IPv6 && role == cluster.PublicAPI:
		types = both
	case spec.Kops != nil && spec.Kops.IPv6:
		types = []string{"AAAA"}
	}
	// A kops controller publishes its cluster's family whatever the API's aliases are.
	if spec.Kops != nil && role != cluster.PublicAPI && len(target.Addresses) == 0 {
		return types
	}
	if allowed := lists.Filter(types, spec.API.Allows); len(allowed) > 0 {
		return allowed
	}
	return lists.Filter(both, spec.API.Allows)
}

func ownership(spec cluster.Spec, endpoint cluster.Endpoint, recordType string) *dnsprovider.RecordSet {
	// external-dns deletes what it owns and does not want, so it must own only what it publishes.
	if spec.Kops == nil || spec.Kops.Publisher != "external-dns" || endpoint.Balanced || endpoint.Role == cluster.Listed {
		return nil
	}
	name := OwnershipName(endpoint.Name, recordType)
	if _, err := dnsname.Parse(name); err != nil {
		return nil
	}
	return &dnsprovider.RecordSet{Name: name, Type: "TXT", TTL: TTL, Values: []string{OwnershipText(spec.Name)}}
}

// OwnershipName returns where external-dns keeps its TXT record for a set of type A or AAAA.
func OwnershipName(name, recordType string) string {
	if recordType == "AAAA" {
		return "aaaa-" + name
	}
	return name
}

// OwnershipText returns how the TXT records of a kops cluster's external-dns start.
func OwnershipText(clusterName string) string {
	return "heritage=external-dns,external-dns/owner=kops-" + clusterName
}
