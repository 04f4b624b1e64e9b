package desired

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// ZoneWish is what is wanted of a zone itself. With neither ID nor Name, the zone is the longest
// that holds the cluster's name.
type ZoneWish struct {
	ID, Name string
	Private  bool
	Create   bool
	// Networks must be attached to the zone. ClusterNetwork asks for the one that the cluster's
	// installer makes, which has to be looked up.
	Networks       []dnsprovider.Network
	ClusterNetwork bool
	NameServers    map[string][]netip.Addr
}

func wishOf(task *model.DNSZone) ZoneWish {
	return ZoneWish{
		ID: task.ZoneID, Name: task.DNSName, Private: task.Private, Create: task.Create,
		Networks: task.Networks, ClusterNetwork: task.ClusterNetwork, NameServers: task.NameServers,
	}
}

// IsNamed reports whether the spec says which zone it means.
func (w ZoneWish) IsNamed() bool { return w.ID != "" || w.Name != "" }

// Merge returns what the clusters of one zone want of it together, whatever their order. What one
// leaves unsaid another may say. The error is for two that give different name servers, and the
// wish then has those of the first by name.
func Merge(states []State) (ZoneWish, error) {
	merged := ZoneWish{Private: true}
	var serversFrom State
	var disagreement error
	for _, state := range slices.SortedFunc(slices.Values(states), ByCluster) {
		wish := state.Zone
		// Only on a store whose zones have no visibility can the clusters differ in this.
		merged.Private = merged.Private && wish.Private
		merged.Create = merged.Create || wish.Create
		merged.Networks = append(merged.Networks, Unattached(merged.Networks, wish.Networks)...)
		switch {
		case len(wish.NameServers) == 0:
		case merged.NameServers == nil:
			merged.NameServers, serversFrom = wish.NameServers, state
		case disagreement == nil && !maps.EqualFunc(merged.NameServers, wish.NameServers, slices.Equal):
			disagreement = SpecError{fmt.Errorf(
				"%s (%s) and %s (%s) give different name servers for one zone; make them the same, or give them once",
				serversFrom.Cluster, serversFrom.Source, state.Cluster, state.Source)}
		}
	}
	return merged, disagreement
}

// Unattached returns each of the wanted networks that is not among the attached ones.
func Unattached(attached, wanted []dnsprovider.Network) []dnsprovider.Network {
	var missing []dnsprovider.Network
	for _, network := range wanted {
		same := func(other dnsprovider.Network) bool { return other.ID == network.ID }
		if !slices.ContainsFunc(attached, same) && !slices.ContainsFunc(missing, same) {
			missing = append(missing, network)
		}
	}
	return missing
}
