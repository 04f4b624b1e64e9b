package diff

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// zoneDraft is a zone while its changes are being decided. All of its clusters edit this one copy,
// so each sees what the others will have done, and no set has two changes.
type zoneDraft struct {
	Policy
	name     string
	before   rrset.ByName
	edits    map[rrset.Key]edit
	passings map[rrset.Key]passing

	// clusters are those that are being decided, and active those of them that nothing stopped at the start.
	clusters, active []*clusterDraft
	// wants and holdings are those of all the run's clusters, for wantsAt and holdersOf.
	wants    []want
	holdings []holding
	reserved map[string]string
	// targets are the wants that give a name a real address, for isTargeted.
	targets []want
	// unreadBranches exist because of records that are not among before.
	unreadBranches []string
	// tree is what realNames returns.
	tree observe.Tree
}

// edit is what a set will be, and the cluster that writes it. A nil set is deleted.
type edit struct {
	after *dnsprovider.RecordSet
	by    *clusterDraft
}

// clusterDraft is one cluster's part in a zoneDraft.
type clusterDraft struct {
	desired.State
	zone     *zoneDraft
	isActive bool
	// isDoomed is set for one that is decided only to learn its conflicts, and so gives nothing up.
	isDoomed bool
	// found is the inventory as it was read, and claims what it will list.
	found  inventory.Inventory
	claims map[rrset.Key]inventory.Claim
	// replacesInventory is set where the one that was read is mangled or another owner's, and is adopted.
	replacesInventory bool
	// partner leads to the first by name of the clusters that have to be in one batch with this one.
	partner *clusterDraft

	conflicts, skipped []finding.Finding
	err                error
}

func newZoneDraft(fleet Fleet, zone observe.Zone, policy Policy) *zoneDraft {
	z := &zoneDraft{
		Policy: policy, name: zone.Name, before: zone.Records, edits: map[rrset.Key]edit{}, reserved: fleet.Reserved,
		passings: map[rrset.Key]passing{}, unreadBranches: zone.UnreadBranches(),
	}
	for _, state := range fleet.States {
		c := &clusterDraft{State: state, zone: z}
		c.openInventory()
		if !policy.Remove {
			c.checkAssumptions()
			c.findCuts()
		}
		c.isActive = c.err == nil && len(c.conflicts) == 0
		z.clusters = append(z.clusters, c)
		z.admit(c)
	}
	for _, state := range slices.SortedFunc(slices.Values(fleet.Idle), desired.ByCluster) {
		z.admit(&clusterDraft{State: state, zone: z, found: zone.Inventory(state)})
	}
	z.sortIndices()
	return z
}

// admit notes what a cluster wants and what it holds.
func (z *zoneDraft) admit(c *clusterDraft) {
	if c.isActive {
		z.active = append(z.active, c)
	}
	for i := range c.Sets {
		z.wants = append(z.wants, want{&c.Sets[i], c})
	}
	for key := range c.found.Claims {
		if set := z.before.Get(key); set != nil && c.found.Holds(set) {
			z.holdings = append(z.holdings, holding{set, c})
		}
	}
}

// after returns the sets that a name will hold.
func (z *zoneDraft) after(name string) []dnsprovider.RecordSet {
	var sets []dnsprovider.RecordSet
	for _, set := range z.before[name] {
		if _, edited := z.edits[rrset.KeyOf(&set)]; !edited || set.Policy != "" {
			sets = append(sets, set)
		}
	}
	for _, recordType := range rdata.WritableTypes() {
		if set := z.edits[rrset.Key{Name: name, Type: recordType}].after; set != nil {
			sets = append(sets, *set)
		}
	}
	return sets
}

// setAfter returns the set that a name and type will hold, or nil.
func (z *zoneDraft) setAfter(key rrset.Key) *dnsprovider.RecordSet {
	if edit, edited := z.edits[key]; edited {
		return edit.after
	}
	return z.before.Get(key)
}

// write puts a set in the draft, and lists it in the cluster's inventory.
func (c *clusterDraft) write(set *dnsprovider.RecordSet, handover bool) {
	key := rrset.KeyOf(set)
	c.takeOverReleased(set)
	c.claims[key] = inventory.Claim{Digest: inventory.Digest(set), Handover: handover}
	if c.zone.before.Get(key).Equal(set) {
		delete(c.zone.edits, key)
	} else {
		c.zone.edits[key] = edit{set, c}
	}
}

// remove deletes a set from the draft, if that can be done at all.
func (c *clusterDraft) remove(set *dnsprovider.RecordSet) {
	if c.canChange(set) {
		c.zone.edits[rrset.KeyOf(set)] = edit{nil, c}
		delete(c.claims, rrset.KeyOf(set))
	}
}

func (c *clusterDraft) conflict(set *dnsprovider.RecordSet, reason finding.Reason, message, fix string) {
	c.addConflict(finding.About(set, reason, message, fix))
}

func (c *clusterDraft) addConflict(conflict finding.Finding) {
	if !slices.Contains(c.conflicts, conflict) {
		c.conflicts = append(c.conflicts, conflict)
	}
}

func (c *clusterDraft) skip(set *dnsprovider.RecordSet, reason finding.Reason, message, fix string) {
	c.skipped = append(c.skipped, finding.About(set, reason, message, fix))
}

// results turns the edits into each cluster's changes. It is the draft's last step but for doomed, and
// lets go of each part that it is done with, since a fleet's run needs the most memory here.
func (z *zoneDraft) results() []Result {
	z.reportPassings()
	z.tree = nil
	z.joinWritersOfOneName()
	edited := z.editedKeys()
	// What the two ends of a passing own is asked again later.
	takesPart := map[*clusterDraft]bool{}
	for _, passed := range z.passings {
		takesPart[passed.from], takesPart[passed.to] = true, true
	}

	results := make([]Result, len(z.clusters))
	for i, c := range z.clusters {
		own := c.changesTo(edited[c])
		if c.isActive && len(c.conflicts) == 0 {
			own = append(own, c.closeInventory(len(own) > 0)...)
		}
		delete(edited, c)
		c.claims = nil
		if !takesPart[c] {
			c.found = inventory.Inventory{}
		}
		results[i] = Result{
			State: c.State, Changes: own, Conflicts: c.conflicts, Err: c.err, Skipped: c.skipped, Batch: c.firstOfBatch().Cluster,
		}
	}
	return results
}

// editedKeys returns those that each cluster writes, in no order.
func (z *zoneDraft) editedKeys() map[*clusterDraft][]rrset.Key {
	keys := map[*clusterDraft][]rrset.Key{}
	for key, edit := range z.edits {
		keys[edit.by] = append(keys[edit.by], key)
	}
	return keys
}

// joinWritersOfOneName puts them in one batch, since whether a name may hold one set depends on its others.
func (z *zoneDraft) joinWritersOfOneName() {
	var previous rrset.Key
	for _, key := range rrset.SortedKeys(z.edits) {
		if earlier := z.edits[previous].by; earlier != nil && previous.Name == key.Name {
			z.edits[key].by.joinBatch(earlier)
		}
		previous = key
	}
}

// changesTo returns the changes of these sets in order, with room for the inventory's.
func (c *clusterDraft) changesTo(keys []rrset.Key) []Change {
	if len(keys) == 0 {
		return nil
	}
	slices.SortFunc(keys, rrset.Key.Compare)
	changes := make([]Change, 0, len(keys)+1)
	for _, key := range keys {
		changes = append(changes, c.changeTo(key, c.zone.edits[key].after))
	}
	return changes
}

func (c *clusterDraft) changeTo(key rrset.Key, after *dnsprovider.RecordSet) Change {
	change := Change{Key: key, Before: c.zone.before.Get(key), After: after}
	if change.Before == nil {
		return change
	}
	holder := c
	if giver := c.zone.passings[key].from; giver != nil && giver != c {
		holder, change.From = giver, giver.Cluster
	}
	change.Adopted = !holder.owns(change.Before) && (!c.zone.Remove || !c.tookPlaceholdersPlace(change.Before))
	return change
}
