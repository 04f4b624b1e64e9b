package scan

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// Cluster is one that has records in a zone.
type Cluster struct {
	Name string
	// Stored is the inventory's set. It is nil for a cluster that was recognised by its names.
	Stored *dnsprovider.RecordSet
	// Inventory lists nothing if there is none, or if Err says why it cannot be read.
	Inventory inventory.Inventory
	Err       error
	// Sets are those at the names that the inventory lists, and at the names that installers give a cluster.
	Sets []Set
}

// Set returns the cluster's set of this name and type, or nil.
func (c Cluster) Set(key rrset.Key) *Set {
	return lists.Find(c.Sets, func(set Set) bool { return set.Key == key })
}

// IsReverse reports whether these are the PTR records of a cluster whose own zone is another.
func (c Cluster) IsReverse() bool { return c.Inventory.Horizon != "" }

// ListedNames returns the names in the inventory, in order.
func (c Cluster) ListedNames() []string {
	return slices.Compact(lists.Map(rrset.SortedKeys(c.Inventory.Claims), func(key rrset.Key) string { return key.Name }))
}

var (
	// telltales are how the names start that only kops and OpenShift use.
	telltales = []string{"api.internal.", "kops-controller.internal.", "api-int."}
	// usualNames are how all of their clusters' names start.
	usualNames = append([]string{"api.", "bastion.", "*.apps."}, telltales...)
)

// clusters returns those with an inventory, and those that a name which no inventory lists gives away.
func (c contents) clusters() []Cluster {
	found := map[string]Cluster{}
	isListed := map[string]bool{}
	for name, stored := range c.inventories {
		cluster := managedCluster(inventory.ClusterOf(&stored), stored)
		found[strings.TrimPrefix(name, model.InventoryName(""))] = cluster
		for key := range cluster.Inventory.Claims {
			isListed[key.Name] = true
		}
	}
	for name, sets := range c.sets {
		cluster := clusterBehind(name)
		_, isKnown := found[cluster]
		hasAddress := slices.ContainsFunc(sets, func(set Set) bool { return rdata.IsAddressOrCNAME(set.Type) })
		if cluster != "" && !isKnown && !isListed[name] && hasAddress && dnsname.Within(cluster, c.zone) {
			found[cluster] = Cluster{Name: cluster}
		}
	}

	var clusters []Cluster
	for _, name := range slices.Sorted(maps.Keys(found)) {
		// Above the zone's top there is no cluster, only a zone that is called _dnsctl.
		if cluster := found[name]; dnsname.Within(name, c.zone) {
			cluster.Sets = c.setsOf(cluster)
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}

func managedCluster(name string, stored dnsprovider.RecordSet) Cluster {
	cluster := Cluster{Name: name, Stored: &stored}
	if stored.Policy != "" {
		cluster.Err = errors.New("it has a routing policy")
		return cluster
	}
	cluster.Inventory, cluster.Err = inventory.Decode(&stored, name)
	return cluster
}

// clusterBehind returns the cluster that a name gives away, or "".
func clusterBehind(name string) string {
	for _, prefix := range telltales {
		if cluster, matches := strings.CutPrefix(name, prefix); matches {
			return cluster
		}
	}
	return ""
}

func (c contents) setsOf(cluster Cluster) []Set {
	names := cluster.ListedNames()
	for _, prefix := range usualNames {
		names = append(names, prefix+cluster.Name)
	}
	var sets []Set
	for _, name := range lists.SortedSet(names) {
		sets = append(sets, c.sets[name]...)
	}
	return sets
}
