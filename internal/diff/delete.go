package diff

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// whyDeleteKeeps returns why a set at one of a cluster's names outlives the cluster, or nil if it goes.
// isKnown says whether the spec or the inventory has its name and type.
func (c *clusterDraft) whyDeleteKeeps(set *dnsprovider.RecordSet, isKnown bool) *finding.Finding {
	keep := func(reason finding.Reason, why, fix string) *finding.Finding {
		return new(finding.About(set, reason, rrset.Describe(set)+" is left: "+why, fix))
	}
	switch {
	case c.isUnmanaged(rrset.KeyOf(set)):
		return keep(finding.Unmanaged, "another tool writes this name", "")
	case set.Policy != "":
		return keep(finding.Untouchable, "dnsctl never changes a routing-policy record", "")
	case c.zone.isGlue(set):
		return keep(finding.Untouchable, gluesDelegation, "")
	case c.zone.reserved[set.Name] != "":
		return keep(finding.Shared, c.zone.reserved[set.Name]+" still wants this name",
			"to make it that cluster's, apply that with --adopt="+set.Name)
	case c.found.Holds(set), isKnown && c.zone.adopts(set.Name):
		return nil
	case set.ReadOnly != "":
		return keep(finding.Untouchable, set.ReadOnly, "")
	case precreate.IsPlaceholder(set) && (isKnown || !c.zone.Cautious), c.tookPlaceholdersPlace(set):
		return nil
	case isKnown:
		return keep(finding.NotOurs, "it is not ours", "to remove it too: delete --adopt="+set.Name)
	}
	return keep(finding.NotOurs, "it is not ours", "")
}

// removeListed goes first for all clusters, so that a set is deleted together with the inventory that lists it.
func (c *clusterDraft) removeListed() {
	for _, key := range rrset.SortedKeys(c.found.Claims) {
		if !dnsname.Within(key.Name, c.zone.name) {
			c.conflict(&dnsprovider.RecordSet{Name: key.Name}, finding.BadInventory,
				"is in the inventory, but outside the zone "+c.zone.name, "name the zone that holds it with --dns-zone")
			return
		}
		if set := c.zone.setAfter(key); set != nil && c.found.Holds(set) && c.whyDeleteKeeps(set, true) == nil {
			c.remove(set)
		}
	}
}

// joinSharers keeps a cluster whose removal fails from losing a set to another's that goes through.
func (z *zoneDraft) joinSharers() {
	for _, c := range z.active {
		for key := range c.found.Claims {
			for _, set := range z.before[key.Name] {
				if remover := z.edits[rrset.KeyOf(&set)].by; remover != nil {
					c.joinBatch(remover)
				}
			}
		}
	}
}

// removeTheRest takes away placeholders, what took their places, and what is adopted.
func (c *clusterDraft) removeTheRest() {
	c.eachRemainingSet(func(set *dnsprovider.RecordSet, kept *finding.Finding) {
		if kept == nil {
			c.remove(set)
		}
	})
}

func (c *clusterDraft) reportWhatIsLeft() {
	if c.zone.before.Get(c.InventoryKey()) == nil {
		c.skip(&dnsprovider.RecordSet{Name: c.InventoryName}, finding.NothingOwned,
			"no inventory was found, so only placeholders count as dnsctl's", "")
	}
	for _, set := range c.In(desired.Write) {
		if remover := c.zone.edits[set.Key].by; remover != nil && remover != c {
			c.skip(set.Data, finding.Shared, "is shared with "+remover.Cluster+", and goes with that", "")
		}
	}
	c.eachRemainingSet(func(_ *dnsprovider.RecordSet, kept *finding.Finding) {
		if kept != nil {
			c.skipped = append(c.skipped, *kept)
		}
	})
}

// eachRemainingSet visits what is still in the draft at the cluster's names, with the reason to keep it.
func (c *clusterDraft) eachRemainingSet(visit func(set *dnsprovider.RecordSet, kept *finding.Finding)) {
	known := c.Managed()
	names := slices.Concat(c.Names(), c.Guesses)
	for _, name := range c.Guesses {
		known[rrset.Key{Name: name, Type: "A"}] = true
		known[rrset.Key{Name: name, Type: "AAAA"}] = true
	}
	for key := range c.found.Claims {
		known[key] = true
		names = append(names, key.Name)
	}
	for _, name := range lists.SortedSet(names) {
		for _, set := range c.zone.after(name) {
			isZonesOwn := name == c.zone.name && (set.Type == "SOA" || set.Type == "NS")
			if !isZonesOwn {
				visit(&set, c.whyDeleteKeeps(&set, known[rrset.KeyOf(&set)]))
			}
		}
	}
}
