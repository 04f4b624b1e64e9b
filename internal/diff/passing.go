package diff

import (
	"cmp"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file is how a name passes from one cluster of a run to another without being absent in between.

// standsFor reports whether a set of one type takes the place of a set of the other.
func standsFor(a, b string) bool {
	return rrset.Collide(a, b) || rdata.IsAddressOrCNAME(a) && rdata.IsAddressOrCNAME(b)
}

// isWritten reports whether the set will be in place after this run.
func (w want) isWritten() bool { return w.by.isActive && w.Mode == desired.Write }

// holdsName reports whether the name will have the set after this run, or a placeholder for it.
func (w want) holdsName() bool {
	return w.isWritten() || w.by.isActive && w.Mode == desired.Placeholder
}

// whoWaitsFor returns another cluster that would miss a set which this one gives up, or "".
func (c *clusterDraft) whoWaitsFor(set *dnsprovider.RecordSet) string {
	wants := c.zone.wantsAt(set.Name)
	if slices.ContainsFunc(wants, func(w want) bool { return w.isWritten() && rrset.Collide(w.Type, set.Type) }) {
		return ""
	}
	for _, w := range wants {
		if w.by != c && c.zone.wouldMiss(w, set) {
			return w.by.Cluster
		}
	}
	if other := c.zone.reserved[set.Name]; other != c.Cluster && !c.zone.isTargeted(set.Name) {
		return other
	}
	return ""
}

// wouldMiss reports whether a cluster relies on a set at a name that it wants and does not write in this run.
func (z *zoneDraft) wouldMiss(w want, set *dnsprovider.RecordSet) bool {
	switch {
	case w.isWritten():
		return false
	case w.by.isActive && w.Mode == desired.Placeholder && !isRealAddress(set):
		// Its placeholder serves as well.
		return false
	case standsFor(w.Type, set.Type):
		return w.Mode == desired.Write || !z.isTargeted(set.Name)
	}
	// The set is of another kind, and matters only if it is what keeps the name in existence.
	hasOwnKind := slices.ContainsFunc(z.before[set.Name], func(held dnsprovider.RecordSet) bool { return standsFor(w.Type, held.Type) })
	return !hasOwnKind && !slices.ContainsFunc(z.wantsAt(set.Name), want.holdsName)
}

// passing is a set that one cluster gives up and another replaces, or keeps as its own.
type passing struct{ from, to *clusterDraft }

// takeOverReleased makes it this cluster's change to replace what others gave up in a set's place,
// and puts them in one batch with it.
func (c *clusterDraft) takeOverReleased(set *dnsprovider.RecordSet) {
	z := c.zone
	for _, held := range z.before[set.Name] {
		key := rrset.KeyOf(&held)
		released, isEdited := z.edits[key]
		if !isEdited || released.after != nil || released.by == c || !standsFor(set.Type, held.Type) {
			continue
		}
		// A CNAME that had to make way for text does not pass to a cluster that only holds the name open.
		if precreate.IsPlaceholder(set) && isRealAddress(&held) {
			continue
		}
		z.edits[key] = edit{nil, c}
		z.passings[key] = passing{from: cmp.Or(z.passings[key].from, released.by), to: c}
		c.joinBatch(released.by)
		// A real set that several list must be struck from all of their inventories at once.
		for _, holder := range z.holdersOf(key) {
			if holder.by.isActive && !precreate.IsPlaceholder(&held) {
				c.joinBatch(holder.by)
			}
		}
	}
}

// reportPassings tells the giver, who has no change to show for it, and a taker who has none either.
func (z *zoneDraft) reportPassings() {
	for _, key := range rrset.SortedKeys(z.passings) {
		set, from, to := z.before.Get(key), z.passings[key].from, z.passings[key].to
		if from == to {
			continue
		}
		from.skip(set, finding.Passed, rrset.Describe(set)+" passes to "+to.Cluster, "")
		if _, isEdited := z.edits[key]; !isEdited && !to.found.Holds(set) {
			to.skip(set, finding.Passed, rrset.Describe(set)+" passes from "+from.Cluster, "")
		}
	}
}

// joinBatch makes two clusters' changes land together.
func (c *clusterDraft) joinBatch(other *clusterDraft) {
	first, second := c.firstOfBatch(), other.firstOfBatch()
	if second.Cluster < first.Cluster {
		first, second = second, first
	}
	if first != second {
		second.partner = first
	}
}

func (c *clusterDraft) firstOfBatch() *clusterDraft {
	for c.partner != nil {
		c = c.partner
	}
	return c
}
