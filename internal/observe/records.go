package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// sampleSize is enough sets to hold a delegation with all its glue, and some of what else is there.
const sampleSize = 50

// Records returns the sets at these names.
func Records(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, names []string) (rrset.ByName, error) {
	records := rrset.ByName{}
	return records, fill(ctx, provider, zone, records, names)
}

// Reread returns the zone with these clusters' records as they are now.
func Reread(ctx context.Context, provider dnsprovider.Provider, zone Zone, states []desired.State, scope Scope) (Zone, error) {
	zone.Records, zone.Glimpses = rrset.ByName{}, nil
	err := readRecords(ctx, provider, &zone, states, scope)
	return zone, err
}

// readRecords fills zone.Records with the clusters' own names, and then with any others that turn
// out to matter: those that their inventories list, and those that turn a wildcard off.
func readRecords(ctx context.Context, provider dnsprovider.Provider, zone *Zone, states []desired.State, scope Scope) error {
	reader := &glimpsing{Provider: provider, glimpses: zone.Glimpses}
	var names []string
	for _, state := range states {
		names = append(names, lists.SortedSet(namesToRead(*zone, state, scope))...)
	}
	if err := fill(ctx, reader, zone.Zone, zone.Records, names); err != nil {
		return err
	}

	names = nil
	for _, state := range states {
		var listed []string
		for key := range zone.Inventory(state).Claims {
			// A cut above a listed set makes it glue, or hides it.
			listed = append(listed, key.Name)
			listed = append(listed, dnsname.PathBelow(key.Name, zone.Name)...)
		}
		names = append(names, lists.SortedSet(listed)...)
	}
	if !scope.Removal {
		zone.Glimpses = reader.glimpses
		neighbours, err := findNeighbours(ctx, provider, *zone, states, scope)
		if err != nil {
			return err
		}
		names = append(names, neighbours...)
	}
	err := fill(ctx, reader, zone.Zone, zone.Records, names)
	zone.Glimpses = reader.glimpses
	// A private zone may have no server to ask where its CNAMEs lead.
	if err == nil && scope.Answers && (zone.Private || slices.ContainsFunc(states, isPrivate)) {
		return readTargets(ctx, provider, *zone)
	}
	return err
}

func isPrivate(state desired.State) bool { return state.Zone.Private }

// readTargets follows the CNAMEs and aliases that were read, as far as they stay in the zone.
func readTargets(ctx context.Context, provider dnsprovider.Provider, zone Zone) error {
	for range dnswalk.MaxCNAMEs {
		var names []string
		for _, sets := range zone.Records {
			for _, set := range sets {
				if target := rrset.Target(&set); target != "" {
					names = append(names, namesBehind(target, zone.Name)...)
				}
			}
		}
		before := len(zone.Records)
		if err := fill(ctx, provider, zone.Zone, zone.Records, names); err != nil || len(zone.Records) == before {
			return err
		}
	}
	return nil
}

// Inventory returns the cluster's inventory, or one that lists nothing if that is absent or unreadable.
func (z Zone) Inventory(state desired.State) inventory.Inventory {
	set := z.Records.Get(state.InventoryKey())
	if set == nil {
		return inventory.Inventory{}
	}
	inv, _ := inventory.Decode(set, state.Cluster) // The diff reports why it cannot be decoded.
	return inv
}

// namesToRead returns the cluster's names and its inventory's, the places where a cut could hide
// one, and the wildcards that could answer for one.
func namesToRead(zone Zone, state desired.State, scope Scope) []string {
	names := append(state.Names(), state.InventoryName)
	if scope.Removal || scope.Answers {
		names = append(names, state.Guesses...)
	}
	if scope.Teardown && !state.Zone.IsNamed() {
		// If the cluster's zone is gone, this is its parent, and may still delegate it.
		names = append(names, dnsname.PathBelow(state.Cluster, zone.Name)...)
	}
	if scope.Removal {
		return names
	}

	for _, name := range names {
		names = append(names, dnsname.PathBelow(dnsname.Parent(name), zone.Name)...)
	}
	for _, set := range state.Sets {
		if isAliasInside(zone, set) {
			names = append(names, set.Data.Alias.Host())
		}
	}
	if zone.Traits.HoldsDNAME {
		names = append(names, zone.Name)
	}
	for _, name := range openNames(state, scope) {
		names = append(names, wildcardsOver(name, state.Cluster)...)
	}
	return ownerNames(names)
}

// openNames returns those for which a wildcard's answer would do.
func openNames(state desired.State, scope Scope) []string {
	var names []string
	for _, set := range state.Sets {
		if set.Mode == desired.Placeholder || scope.Answers {
			names = append(names, set.Name)
		}
	}
	if scope.Answers {
		names = append(names, state.Guesses...)
	}
	return names
}

// fill reads the names that have not been read yet. A zone that does not exist holds nothing.
func fill(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, records rrset.ByName, names []string) error {
	unread := lists.SortedSet(lists.Filter(names, func(name string) bool {
		_, known := records[name]
		return !known && dnsname.Within(name, zone.Name)
	}))
	if len(unread) == 0 || zone.ID == "" {
		return nil
	}
	sets, err := provider.Get(ctx, zone, unread)
	if err != nil {
		return err
	}
	for _, name := range unread {
		records[name] = nil
	}
	maps.Copy(records, rrset.Index(sets))
	return nil
}
