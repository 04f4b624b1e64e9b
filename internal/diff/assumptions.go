package diff

import (
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// checkAssumptions is for a cluster that is known by name alone, and so has default names and TTLs.
// Its inventory knows better which of those names it has, and its records what their TTLs are.
func (c *clusterDraft) checkAssumptions() {
	hasInventory := c.found.Serial > 0
	if !c.Partial || !hasInventory {
		return
	}
	var sets, dropped []desired.Set
	for _, set := range c.Sets {
		switch {
		case !set.Assumed || set.Mode == desired.Unmanaged:
			sets = append(sets, set)
		case c.hasAddressAt(set.Name):
			sets = append(sets, c.withCurrentTTL(set))
		default:
			dropped = append(dropped, set)
		}
	}
	c.Sets = sets

	hasTarget := func(set desired.Set) bool { return set.Assumed && set.Task != nil }
	names := c.WithSets(lists.Filter(dropped, hasTarget)).Names()
	if !c.zone.Targets {
		return
	}
	for _, name := range names {
		if set := c.zone.realAddress(name); set != nil {
			c.skip(set, finding.NotOurs, rrset.Describe(set)+" is left: the inventory does not list it", "to take it over: --adopt="+name)
		} else if other := c.listedAddressOutsideSets(); other != "" {
			c.skip(&dnsprovider.RecordSet{Name: name}, finding.NothingOwned,
				"is not in the inventory; if the cluster's API has another name, such as "+other+", that keeps its address",
				"to change that too, give the cluster's spec")
		}
	}
	if len(names) > 0 && !slices.ContainsFunc(sets, hasTarget) {
		c.conflict(&dnsprovider.RecordSet{Name: c.InventoryName}, finding.NothingOwned,
			"does not list "+strings.Join(names, " or ")+", so there is no API name to give the target to",
			"give the cluster's spec, which says what its API names are")
	}
}

func (c *clusterDraft) listedAddressOutsideSets() string {
	for _, key := range rrset.SortedKeys(c.found.Claims) {
		isKnown := slices.Contains(c.Guesses, key.Name) || slices.Contains(c.Names(), key.Name)
		if rdata.IsAddressOrCNAME(key.Type) && !c.found.Claims[key].Handover && !isKnown {
			return key.Name
		}
	}
	return ""
}

// hasAddressAt reports whether the inventory lists an address at a name, or the name has one that
// the cluster may take.
func (c *clusterDraft) hasAddressAt(name string) bool {
	isListed := func(recordType string) bool {
		_, listed := c.found.Claims[rrset.Key{Name: name, Type: recordType}]
		return listed && rdata.IsAddressOrCNAME(recordType)
	}
	mayTake := func(set dnsprovider.RecordSet) bool {
		return precreate.IsPlaceholder(&set) || rdata.IsAddressOrCNAME(set.Type) && c.zone.adopts(name)
	}
	return slices.ContainsFunc(rdata.WritableTypes(), isListed) || slices.ContainsFunc(c.zone.before[name], mayTake)
}

// withCurrentTTL takes the TTL of the set that is to be replaced, or else of another address at the name.
func (c *clusterDraft) withCurrentTTL(set desired.Set) desired.Set {
	current := lists.Filter(c.zone.before[set.Name], func(held dnsprovider.RecordSet) bool {
		return rdata.IsAddressOrCNAME(held.Type) && held.Alias == nil && !precreate.IsPlaceholder(&held)
	})
	if set.Mode != desired.Write || set.Data.Alias != nil || len(current) == 0 {
		return set
	}
	data := *set.Data
	data.TTL = current[0].TTL
	if same := lists.Find(current, func(held dnsprovider.RecordSet) bool { return held.Type == set.Type }); same != nil {
		data.TTL = same.TTL
	}
	set.Data = &data
	return set
}
