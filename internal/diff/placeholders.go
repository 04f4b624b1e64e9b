package diff

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// placePlaceholders writes each placeholder that would hide no real answer.
func (c *clusterDraft) placePlaceholders() {
	reported := map[string]bool{}
	for _, placeholder := range c.In(desired.Placeholder) {
		if c.zone.Targets && c.zone.isTargeted(placeholder.Name) {
			continue
		}
		answer := c.answerFor(placeholder.Name)
		if answer == nil {
			c.createIfFree(placeholder.Data, placeholder.Name)
			c.createIfFree(placeholder.Ownership, placeholder.Name)
			continue
		}
		if answer.Name != placeholder.Name && c.zone.Targets {
			c.withdraw(placeholder)
		}
		if !reported[placeholder.Name] {
			c.reportAnswered(placeholder.Name, answer)
		}
		reported[placeholder.Name] = true
	}
}

// reportSharedAddresses says where the cluster counts on another to give an empty name its first address.
func (c *clusterDraft) reportSharedAddresses() {
	isAddress := func(set dnsprovider.RecordSet) bool { return rdata.IsAddressOrCNAME(set.Type) }
	isTarget := func(set desired.Set) bool {
		return c.zone.Targets && set.Mode == desired.Write && rdata.IsAddressOrCNAME(set.Type)
	}
	for _, name := range c.WithSets(c.In(desired.Placeholder)).Names() {
		if slices.ContainsFunc(c.zone.before[name], isAddress) || c.Wants(name, isTarget) {
			continue
		}
		for _, set := range lists.Filter(c.zone.after(name), isAddress) {
			if writer := c.zone.edits[rrset.KeyOf(&set)].by; writer != c {
				c.reportShared(&set, writer)
			}
		}
	}
}

func (c *clusterDraft) reportAnswered(name string, answer *dnsprovider.RecordSet) {
	waitsForLoadBalancer := c.Wants(name, func(set desired.Set) bool { return set.Mode == desired.Keep })
	switch {
	case !c.zone.Targets && answer.Name == name:
		c.skip(&dnsprovider.RecordSet{Name: name}, finding.Answered, "needs no placeholder: it has "+rrset.Describe(answer), "")
	case !c.zone.Targets:
		c.skip(&dnsprovider.RecordSet{Name: name}, finding.Answered, "needs no placeholder: "+answer.Name+" answers for it", "")
	case answer.Name == name && c.owns(answer) && !waitsForLoadBalancer:
		c.skip(answer, finding.NoTarget, rrset.Describe(answer)+" stays: the spec gives no target for it", "")
	}
}

// createIfFree writes a name's placeholder, or its ownership record if it has one.
func (c *clusterDraft) createIfFree(set *dnsprovider.RecordSet, name string) {
	if set == nil {
		return
	}
	collides := func(other dnsprovider.RecordSet) bool { return rrset.Collide(set.Type, other.Type) }
	if !slices.ContainsFunc(c.zone.after(set.Name), collides) {
		c.write(set, c.HandoverNames[name])
	}
}

// withdraw removes a placeholder of the cluster's that hides a wildcard.
func (c *clusterDraft) withdraw(placeholder desired.Set) {
	for _, set := range []*dnsprovider.RecordSet{placeholder.Data, placeholder.Ownership} {
		if set == nil {
			continue
		}
		if _, listed := c.claims[rrset.KeyOf(set)]; listed && !c.zone.needsPlaceholder(placeholder.Name) {
			c.release(rrset.KeyOf(set))
		}
	}
}

// needsPlaceholder asks every cluster that wants one, since a wildcard counts only for a cluster
// under whose name it is.
func (z *zoneDraft) needsPlaceholder(name string) bool {
	return slices.ContainsFunc(z.wantsAt(name), func(w want) bool { return w.Mode == desired.Placeholder && w.by.answerFor(name) == nil })
}

// answerFor returns the real address that a lookup will get, at the name or from a wildcard under
// the cluster's name, or nil.
func (c *clusterDraft) answerFor(name string) *dnsprovider.RecordSet {
	return c.zone.realAddress(c.zone.realNames().Source(name, c.Cluster))
}

// claimStandingPlaceholders lists the spec's placeholders that an installer or another run wrote.
func (c *clusterDraft) claimStandingPlaceholders() {
	for _, placeholder := range c.In(desired.Placeholder) {
		_, isEdited := c.zone.edits[placeholder.Key]
		set := c.zone.before.Get(placeholder.Key)
		isAnswered := c.zone.Targets && c.zone.isTargeted(placeholder.Name)
		if !isEdited && !isAnswered && precreate.IsPlaceholder(set) && set.ReadOnly == "" {
			c.claims[placeholder.Key] = inventory.Claim{Digest: inventory.Digest(set), Handover: c.HandoverNames[set.Name]}
		}
	}
}

// realAddress returns a set that will lead somewhere from this name, or nil.
func (z *zoneDraft) realAddress(name string) *dnsprovider.RecordSet {
	return lists.Find(z.after(name), func(set dnsprovider.RecordSet) bool { return isRealAddress(&set) })
}

// realNames returns the names that will exist, placeholders and their ownership records aside.
// Those are all that is written from here on, so it is worked out once.
func (z *zoneDraft) realNames() observe.Tree {
	if z.tree != nil {
		return z.tree
	}
	isOwnership := map[rrset.Key]bool{}
	for _, w := range z.wants {
		if w.Ownership != nil {
			isOwnership[rrset.KeyOf(w.Ownership)] = true
		}
	}
	z.tree = observe.Tree{}
	for _, name := range z.unreadBranches {
		z.tree.Add(name)
	}
	addIfReal := func(name string) {
		for _, set := range z.after(name) {
			if !precreate.IsPlaceholder(&set) && !isOwnership[rrset.KeyOf(&set)] {
				z.tree.Add(name)
			}
		}
	}
	for name := range z.before {
		addIfReal(name)
	}
	for key := range z.edits {
		addIfReal(key.Name)
	}
	return z.tree
}
