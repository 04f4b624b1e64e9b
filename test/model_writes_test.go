package test

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file has the properties that hold after every write, whatever disturbs the run.

// observedWrite is what one request of a run did to the zone.
type observedWrite struct {
	run           *fleetRun
	before, after snapshot
	changes       []dnsprovider.Change
}

// observe reads the stores after a write. The writer is nil for anyone but dnsctl.
func (h *history) observe(writer *fleetRun) {
	before := h.now
	h.now = h.readStores()
	w := observedWrite{run: writer, before: before, after: h.now, changes: before.sets.changesTo(h.now.sets)}
	h.logWrite(w)
	for _, r := range h.running {
		r.note(w)
	}
	if writer != nil {
		h.checkOnlyItsOwnChanged(w)
		h.checkInventories(w)
		h.checkPlaceholders(w)
		h.checkWantedNamesStay(w)
		h.checkNewZone(w)
		h.countWrite(w)
	}
	if writer != nil && w.createsZone() {
		h.createdWithParent = writer.knowsParent()
	}
	h.noteHandovers()
}

func (h *history) logWrite(w observedWrite) {
	for _, change := range slices.Concat(w.changes, w.before.delegation.changesTo(w.after.delegation)) {
		if change.Old != nil && (change.New == nil || !isInventoryName(change.Old.Name)) {
			h.logf("      - %s", setText(change.Old))
		}
		if change.New != nil {
			h.logf("      + %s", setText(change.New))
		}
	}
	switch {
	case w.createsZone():
		h.logf("      + the zone, on %v", w.after.zone.NameServers)
	case w.deletesZone():
		h.logf("      - the zone")
	}
}

func (w observedWrite) createsZone() bool { return w.before.zone == nil && w.after.zone != nil }

func (w observedWrite) deletesZone() bool { return w.before.zone != nil && w.after.zone == nil }

func (w observedWrite) removesNS() bool { return w.before.nsSet() != nil && w.after.nsSet() == nil }

// note keeps what the run's later checks need to know of a write, its own or another's.
func (r *fleetRun) note(w observedWrite) {
	if w.run == r && len(w.changes) > 0 {
		r.batches = append(r.batches, w.changes)
		r.sawDelegation = false
	}
	r.sawDelegation = r.sawDelegation || w.after.isDelegated()
	if w.run == r {
		r.removedNS = (r.removedNS || w.removesNS()) && !w.deletesZone()
		return
	}
	for _, change := range w.changes {
		r.othersChanged[change.Set().Name] = true
		if change.New == nil {
			r.othersRemoved[change.Old.Name] = true
		}
	}
}

func (h *history) noteHandovers() {
	for _, cluster := range fleetNames {
		exists := h.now.sets[inventoryKey(cluster)] != nil
		for _, name := range apiNames(cluster) {
			h.handedOver[name] = exists && (h.handedOver[name] || slices.ContainsFunc(h.now.sets.at(name), precreate.IsPlaceholder))
		}
	}
}

// checkOnlyItsOwnChanged: a run changes placeholders, and sets that its clusters' inventories list.
func (h *history) checkOnlyItsOwnChanged(w observedWrite) {
	for _, change := range w.changes {
		old := change.Old
		switch {
		case old == nil || isInventoryName(old.Name):
		case w.run.goal == plan.Precreate:
			h.failf("ownership", "precreate changed %s", setText(old))
		case precreate.IsPlaceholder(old):
		case change.New == nil && h.deleteMayRemove(w.run, old):
			delete(h.theirs, rrset.KeyOf(old))
		case h.theirs[rrset.KeyOf(old)] != nil:
			h.failf("ownership", "another writer's %s is now %s", setText(old), setText(change.New))
		case len(w.before.owners(old, w.run.clusters())) == 0:
			h.failf("ownership", "no cluster of the run owned %s", setText(old))
		}
	}
}

// deleteMayRemove is the one exception: an address that replaced a placeholder at an API name.
func (h *history) deleteMayRemove(r *fleetRun, set *dnsprovider.RecordSet) bool {
	isItsAPIName := r.has(func(w clusterWish) bool { return slices.Contains(apiNames(w.name), set.Name) })
	return r.goal == plan.Remove && isItsAPIName && h.handedOver[set.Name] && isAddressSet(set)
}

// checkInventories: a set and the inventories of its old and new owner change in one batch.
func (h *history) checkInventories(w observedWrite) {
	clusters := w.run.clusters()
	for _, cluster := range fleetNames {
		before, after := w.before.sets[inventoryKey(cluster)], w.after.sets[inventoryKey(cluster)]
		oldSerial, _ := w.before.inventory(cluster)
		newSerial, _ := w.after.inventory(cluster)
		switch {
		case before.Equal(after):
		case !slices.Contains(clusters, cluster):
			h.failf("ownership", "the inventory of %s changed, which is not in the run", cluster)
		case after != nil && newSerial <= oldSerial:
			h.failf("inventory", "the serial of %s went from %d to %d", cluster, oldSerial, newSerial)
		}
	}
	for _, change := range w.changes {
		if isInventoryName(change.Set().Name) {
			continue
		}
		if change.New != nil && len(w.after.owners(change.New, clusters)) == 0 {
			h.failf("inventory", "%s was written, and no inventory lists it", setText(change.New))
		}
		if isRealSet(change.Old) {
			h.checkStruckOff(w, change.Old)
		}
	}
	for key, set := range w.after.sets {
		before, after := w.before.owners(set, clusters), w.after.owners(set, clusters)
		claimers := lists.Filter(after, func(owner string) bool { return !slices.Contains(before, owner) })
		// A cluster that takes no part in this write may still list the set from a time when it was there.
		isBack := !w.before.sets[key].Equal(set) && len(claimers) == 1 && len(lists.Filter(after, w.changesInventoryOf)) == 1
		switch {
		case len(claimers) == 0 || !isRealSet(set):
		case len(after) > max(1, len(before)) && !isBack:
			h.failf("one owner", "%v all list %s", after, setText(set))
		case h.theirs[key] != nil:
			h.failf("ownership", "%v claimed another writer's %s", after, setText(set))
		}
	}
}

func (w observedWrite) changesInventoryOf(cluster string) bool {
	return !w.before.sets[inventoryKey(cluster)].Equal(w.after.sets[inventoryKey(cluster)])
}

// checkStruckOff: a set that goes leaves its owner's inventory in the same write. Separate runs can
// have given it a second owner, whose inventory stays as it is if that cluster is blocked.
func (h *history) checkStruckOff(w observedWrite, gone *dnsprovider.RecordSet) {
	before, after := w.before.owners(gone, w.run.clusters()), w.after.owners(gone, w.run.clusters())
	if len(after) > 0 && (len(after) >= len(before) || slices.ContainsFunc(after, w.changesInventoryOf)) {
		h.failf("one owner", "%s is gone, and %v still lists it", setText(gone), after)
	}
}

// checkPlaceholders: none replaces a real address, or goes beside one.
func (h *history) checkPlaceholders(w observedWrite) {
	for _, change := range w.changes {
		if change.New == nil || !precreate.IsPlaceholder(change.New) {
			continue
		}
		name := change.New.Name
		hadAddress := slices.ContainsFunc(w.before.sets.at(name), isRealAddress)
		keepsAddress := slices.ContainsFunc(w.after.sets.at(name), isRealAddress)
		// A condition covers one set, so an address of another type can arrive unseen.
		arrivedUnseen := keepsAddress && w.run.othersChanged[name]
		// A CNAME cannot stay beside a spec's text, so it goes whether or not a placeholder is wanted.
		hadCNAME := w.before.sets[rrset.Key{Name: name, Type: "CNAME"}] != nil
		gaveWayToText := hadCNAME && w.after.sets[rrset.Key{Name: name, Type: "TXT"}] != nil
		if hadAddress && !arrivedUnseen && !gaveWayToText {
			h.failf("placeholders", "%s had a real address, and got a placeholder", name)
		}
	}
}

// checkWantedNamesStay: a name that the run wants, and that was there, is never absent. Nor does it
// lose its addresses, or its text, while a cluster wants those.
func (h *history) checkWantedNamesStay(w observedWrite) {
	for _, change := range w.changes {
		name := change.Set().Name
		// The run may have counted on a set that someone else has removed since.
		if change.New != nil || !w.run.wantsName(name) || w.run.othersRemoved[name] {
			continue
		}
		left := w.after.sets.at(name)
		if len(left) == 0 {
			h.failf("never absent", "%s is wanted, and is gone", name)
		}
		isWantedKind := w.run.has(func(wish clusterWish) bool {
			return wish.wantsName(name) && (wish.data[name]["TXT"] == nil) == isAddressSet(change.Old)
		})
		hasSuccessor := slices.ContainsFunc(left, func(set *dnsprovider.RecordSet) bool {
			return isAddressSet(set) == isAddressSet(change.Old) || rrset.Collide(set.Type, change.Old.Type)
		})
		if isWantedKind && !hasSuccessor {
			h.failf("never absent", "%s went, and a cluster wants such a record there", setText(change.Old))
		}
	}
}

// checkNewZone: a zone is made only on request, and with the servers that any of the specs gives.
func (h *history) checkNewZone(w observedWrite) {
	switch {
	case w.deletesZone() && !w.run.deleteZone:
		h.failf("zone steps", "the zone was deleted unasked")
	case !w.createsZone():
	case !w.run.has(func(wish clusterWish) bool { return wish.createsZone }):
		h.failf("zone steps", "the zone was created unasked")
	case !h.traits.AssignsNameServers && !slices.Equal(w.after.zone.NameServers, []string{specNameServer}):
		h.failf("zone steps", "the new zone's servers are %v, not the specs'", w.after.zone.NameServers)
	}
}
