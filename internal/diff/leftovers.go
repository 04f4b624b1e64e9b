package diff

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// releaseLeftovers gives up what the inventory lists and the spec no longer has. Another cluster
// may then take it over; otherwise it is deleted.
func (c *clusterDraft) releaseLeftovers() {
	if c.isDoomed {
		return
	}
	managed := c.Managed()
	for _, key := range rrset.SortedKeys(c.claims) {
		set := c.zone.before.Get(key)
		if set == nil || c.stillNeeds(set, managed) {
			continue
		}
		if other := c.whoWaitsFor(set); other != "" && c.mayRemove(set) {
			c.skip(set, finding.Shared, rrset.Describe(set)+" stays: "+other+" wants this name, and cannot take it over yet",
				"apply both clusters together once it can")
			continue
		}
		c.release(key)
	}
}

// stillNeeds reports whether the cluster has a reason of its own to keep a set that it lists.
func (c *clusterDraft) stillNeeds(set *dnsprovider.RecordSet, managed map[rrset.Key]bool) bool {
	key := rrset.KeyOf(set)
	return c.isInSpec(key, managed) || c.isBeyondPartialSpec(key) || c.isLastKnownAddress(set) || c.isLastKnownPointer(set) ||
		c.isControllers(set)
}

// isLastKnownPointer keeps the PTR set of a name whose address, or whose reverse zone, is not known today.
func (c *clusterDraft) isLastKnownPointer(set *dnsprovider.RecordSet) bool {
	return set.Type == "PTR" && slices.ContainsFunc(set.Values, func(host string) bool { return slices.Contains(c.KeepsPointersTo, host) })
}

// isInSpec is false for a placeholder, and for its ownership record, once the name gets a real address.
func (c *clusterDraft) isInSpec(key rrset.Key, managed map[rrset.Key]bool) bool {
	return c.writes(key) || managed[key] && !c.zone.isTargeted(key.Name)
}

func (c *clusterDraft) writes(key rrset.Key) bool {
	return c.Wants(key.Name, func(set desired.Set) bool { return set.Mode == desired.Write && set.Type == key.Type })
}

// isBeyondPartialSpec covers all that a cluster known by name alone has, but the addresses that its
// target replaces.
func (c *clusterDraft) isBeyondPartialSpec(key rrset.Key) bool {
	getsTarget := c.Wants(key.Name, func(set desired.Set) bool { return set.Mode == desired.Write })
	return c.Partial && (!getsTarget || !rdata.IsAddressOrCNAME(key.Type))
}

// isLastKnownAddress keeps the current address of a name whose target is unknown, such as a load
// balancer that was not found. A real record never turns back into a placeholder.
func (c *clusterDraft) isLastKnownAddress(set *dnsprovider.RecordSet) bool {
	if !isRealAddress(set) || c.zone.isTargeted(set.Name) {
		return false
	}
	return slices.Contains(c.Unconfirmed, set.Name) ||
		c.Wants(set.Name, func(wanted desired.Set) bool { return rdata.IsAddressOrCNAME(wanted.Type) })
}

// isControllers keeps the claim on what a controller put in a placeholder's place, so that it goes
// when the cluster does.
func (c *clusterDraft) isControllers(set *dnsprovider.RecordSet) bool {
	return c.HandoverNames[set.Name] && c.tookPlaceholdersPlace(set) && !c.owns(set)
}

func (c *clusterDraft) mayRemove(set *dnsprovider.RecordSet) bool {
	return c.owns(set) || c.zone.adoptsByName(set.Name)
}

// release gives up a claim, and deletes the set if it is still the cluster's.
func (c *clusterDraft) release(key rrset.Key) {
	delete(c.claims, key)
	_, isEdited := c.zone.edits[key]
	switch set := c.zone.before.Get(key); {
	case set == nil || isEdited:
	case c.zone.isGlue(set):
		c.skip(set, finding.Untouchable, rrset.Describe(set)+" is left: "+gluesDelegation, "")
	case c.mayRemove(set):
		c.remove(set)
	default:
		c.skip(set, finding.NotOurs, rrset.Describe(set)+" is left: it was changed after dnsctl wrote it",
			"if it is stale, remove it by hand")
	}
}

const gluesDelegation = "it is now the glue of a delegation above it"

func (z *zoneDraft) isGlue(set *dnsprovider.RecordSet) bool {
	return observe.IsGlue(observe.Cuts(z.before, z.name, set.Name), set)
}

func isRealAddress(set *dnsprovider.RecordSet) bool {
	return rdata.IsAddressOrCNAME(set.Type) && !precreate.IsPlaceholder(set)
}
