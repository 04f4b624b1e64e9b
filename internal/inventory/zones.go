package inventory

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// This file is for a cluster that has records in a zone which does not hold its name.

// QualifiedName returns where a cluster's inventory is in a reverse zone, or in any zone that does not hold its name.
func QualifiedName(cluster, zone string) string { return model.InventoryName(cluster) + "." + zone }

// NameIn returns where a cluster's inventory is in its forward zone.
func NameIn(cluster, zone string) string {
	if dnsname.Within(cluster, zone) {
		return model.InventoryName(cluster)
	}
	return QualifiedName(cluster, zone)
}

// Qualifier returns the zone in a QualifiedName, or "" for the plain name of the cluster's inventory.
func Qualifier(name, cluster string) string {
	if zone, isQualified := strings.CutPrefix(name, QualifiedName(cluster, "")); isQualified {
		return zone
	}
	return ""
}

// ClusterOf returns the cluster whose inventory a set is. Its name alone does not tell, since
// _dnsctl.prod.example.com is both that of prod.example.com and that of prod in example.com.
func ClusterOf(set *dnsprovider.RecordSet) string {
	for word := range strings.FieldsSeq(strings.Join(set.Values, " ")) {
		if cluster, isNamed := strings.CutPrefix(word, "cluster="); isNamed && Qualifier(set.Name, cluster) != "" {
			return cluster
		}
	}
	return strings.TrimPrefix(set.Name, model.InventoryName(""))
}

// OtherClusterError is the error for an inventory that is not that of the cluster which looked for it.
type OtherClusterError struct{ Cluster string }

func (e OtherClusterError) Error() string { return "it is that of the cluster " + e.Cluster }

// Zone is a reverse zone in which the cluster has an inventory too.
type Zone struct {
	Name string
	// Provider is the kind of its provider, or "" if that is the forward zone's. It is never a URL:
	// anyone can read a TXT record, and no record may choose where a run connects.
	Provider string
}

func (z Zone) String() string {
	if z.Provider == "" {
		return z.Name
	}
	return z.Name + "@" + z.Provider
}

// WithZones returns the inventory without the zones in left, and with those in held.
func (inv Inventory) WithZones(left, held []Zone) Inventory {
	zones := slices.Concat(lists.Filter(inv.Zones, func(zone Zone) bool { return !slices.Contains(left, zone) }), held)
	slices.SortFunc(zones, func(a, b Zone) int { return strings.Compare(a.String(), b.String()) })
	inv.Zones = slices.Compact(zones)
	return inv
}

var providerKind = regexp.MustCompile(`^[!-~]*$`)

func (inv *Inventory) unpackZones(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		text, provider, _ := strings.Cut(item, "@")
		name, err := dnsname.Parse(text)
		if err != nil || !providerKind.MatchString(provider) {
			return fmt.Errorf("%.40q is not ZONE or ZONE@PROVIDER", item)
		}
		inv.Zones = append(inv.Zones, Zone{Name: name, Provider: provider})
	}
	return nil
}
