package diff

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// owns reports whether the cluster may change a set unasked.
func (c *clusterDraft) owns(set *dnsprovider.RecordSet) bool {
	return precreate.IsPlaceholder(set) || c.found.Holds(set)
}

// canChange reports a conflict for a set that not even its owner can have dnsctl change.
func (c *clusterDraft) canChange(set *dnsprovider.RecordSet) bool {
	switch {
	case set.Policy != "":
		c.conflict(set, finding.Untouchable, rrset.Describe(set)+" is in the way, and dnsctl never changes a routing-policy record",
			"remove it by hand, or leave the name to its owner (--api-managed=false for a load balancer's name)")
	case set.ReadOnly != "":
		c.conflict(set, finding.Untouchable, rrset.Describe(set)+" has to change, but "+set.ReadOnly, "change or remove it by hand")
	default:
		return true
	}
	return false
}

// isUnmanaged reports whether a set is an address at a name that another tool writes.
func (c *clusterDraft) isUnmanaged(key rrset.Key) bool {
	return rdata.IsAddressOrCNAME(key.Type) && c.Wants(key.Name, func(set desired.Set) bool { return set.Mode == desired.Unmanaged })
}

// tookPlaceholdersPlace reports whether a set is what a controller put where the cluster left it a
// placeholder. A controller that replaces one family may add the other, or use a CNAME.
func (c *clusterDraft) tookPlaceholdersPlace(set *dnsprovider.RecordSet) bool {
	isHandover := func(recordType string) bool {
		return c.found.Claims[rrset.Key{Name: set.Name, Type: recordType}].Handover
	}
	wasReplaced := func(recordType string) bool {
		return isHandover(recordType) && !precreate.IsPlaceholder(c.zone.before.Get(rrset.Key{Name: set.Name, Type: recordType}))
	}
	switch {
	case set.Policy != "":
		return false
	case rdata.IsAddressOrCNAME(set.Type):
		return isHandover(set.Type) || wasReplaced("A") || wasReplaced("AAAA")
	}
	// external-dns adds to its ownership record; any other text there is someone else's.
	isForeign := func(value string) bool { return !strings.HasPrefix(value+",", c.OwnershipText+",") }
	return isHandover(set.Type) && !slices.ContainsFunc(set.Values, isForeign)
}

// openInventory reads the cluster's inventory. One that is not its own to use is a conflict.
func (c *clusterDraft) openInventory() {
	c.found = inventory.New(c.Owner, c.zone.Now)
	for _, set := range c.zone.before[c.InventoryName] {
		switch {
		case !rrset.Collide(set.Type, "TXT"):
		case set.Policy != "":
			c.canChange(&set)
		case set.Type == "CNAME":
			if c.mayReplaceInventory(&set, rrset.Describe(&set)+" is where the inventory belongs", "") {
				c.remove(&set)
			}
		default:
			c.decodeInventory(&set)
		}
	}
	// A cluster that is removed will list nothing.
	if c.zone.Remove {
		return
	}
	c.claims = maps.Clone(c.found.Claims)
	// The cluster gives up its claim on what another tool writes from now on.
	maps.DeleteFunc(c.claims, func(key rrset.Key, _ inventory.Claim) bool { return c.isUnmanaged(key) && !c.writes(key) })
}

func (c *clusterDraft) decodeInventory(set *dnsprovider.RecordSet) {
	inv, err := inventory.Decode(set, c.Cluster)
	switch {
	case errors.Is(err, inventory.ErrNewer):
		c.err = fmt.Errorf("the inventory %s: %w", set.Name, err)
	case errors.As(err, &inventory.OtherClusterError{}):
		c.mayReplaceInventory(set, fmt.Sprintf("the inventory has the right name, but %v", err), "rename one of the two; or, ")
	case err != nil:
		c.mayReplaceInventory(set, fmt.Sprintf("the inventory is mangled: %v", err), "")
	case c.IsNamesakes(inv):
		c.found = inv
		c.mayReplaceInventory(set, "the inventory is that of another cluster of this name, which is in the zone "+inv.Forward,
			"rename one of the two; or, if this is that cluster, ")
	case inv.Owner != c.Owner:
		c.found = inv
		c.mayReplaceInventory(set,
			fmt.Sprintf("this cluster name belongs to the owner %q since %s, and this run is by %q", inv.Owner, inv.Created, c.Owner),
			fmt.Sprintf("if that is you: --owner=%q; ", inv.Owner))
	case inv.Horizon != c.Horizon && !c.Partial:
		c.found = inv
		c.mayReplaceInventory(set, "the inventory is that of another half of this cluster, whose records this one would remove",
			"ask for PTR records in only one of them; or, if zone.private is all that has changed, ")
	default:
		c.found = inv
	}
}

func (c *clusterDraft) mayReplaceInventory(set *dnsprovider.RecordSet, message, fix string) bool {
	c.replacesInventory = c.zone.adoptsByName(c.InventoryName)
	if !c.replacesInventory {
		c.conflict(set, finding.BadInventory, message, fix+"to take it over: --adopt="+c.InventoryName)
	}
	return c.replacesInventory
}

// closeInventory returns the inventory's change, if it has one. A run that changes nothing leaves
// it alone, so a cluster that dnsctl never wrote to has none.
func (c *clusterDraft) closeInventory(changesRecords bool) []Change {
	change := Change{Key: c.InventoryKey(), Before: c.zone.before.Get(c.InventoryKey()), Inventory: true}
	change.Adopted = change.Before != nil && c.replacesInventory
	next := c.found.WithZones(c.LeftZones, c.ReverseZones)
	if !c.zone.Remove {
		c.dropSpentClaims()
	}
	if !c.Partial && !c.zone.Remove {
		next.Forward = c.Forward
	}
	listsTheSame := maps.Equal(c.claims, c.found.Claims) && slices.Equal(next.Zones, c.found.Zones) && next.Forward == c.found.Forward
	switch {
	case c.needsNoInventory(next, change.Before != nil):
	case listsTheSame && !changesRecords && !c.replacesInventory:
		return nil
	default:
		if !c.zone.Remove {
			c.claimStandingPlaceholders()
		}
		next.Owner, next.Claims = c.Owner, c.claims
		if !c.Partial {
			next.Horizon = c.Horizon
		}
		next.Serial++
		change.After = next.Encode(c.InventoryName, c.Cluster)
	}
	if change.Before == nil && change.After == nil || change.Before != nil && !c.canChange(change.Before) {
		return nil
	}
	return []Change{change}
}

// needsNoInventory reports whether the cluster leaves the zone. One that is removed keeps its forward
// inventory for as long as that has to lead to PTR records.
func (c *clusterDraft) needsNoInventory(next inventory.Inventory, hasInventory bool) bool {
	if c.zone.Remove {
		return len(next.Zones) == 0 || !hasInventory
	}
	return c.IsReverse() && len(c.claims) == 0
}

// dropSpentClaims stops listing the sets that will be gone, or that another cluster writes.
func (c *clusterDraft) dropSpentClaims() {
	maps.DeleteFunc(c.claims, func(key rrset.Key, claim inventory.Claim) bool {
		if edit, edited := c.zone.edits[key]; edited {
			return edit.by != c
		}
		if !c.zone.Targets || c.zone.before.Get(key) != nil || c.isBeyondPartialSpec(key) {
			return false
		}
		// A record of another type took the placeholder's place, and is to go when the cluster does.
		wasReplaced := claim.Handover && c.HandoverNames[key.Name] && c.zone.realAddress(key.Name) != nil
		return !wasReplaced || c.zone.isTargeted(key.Name)
	})
}
