package test

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// This file has the properties that hold when a run has ended.

// checkReport: what any run says of itself is true.
func (h *history) checkReport(r *fleetRun) {
	if r.cutDead && r.outcome() == plan.Done {
		h.failf("a cut is reported", "%s was cut off, and ends as done", r.label)
	}
	for i, p := range r.plans {
		if p.Outcome() == plan.ChangesPlanned {
			h.failf("true report", "%s was applied, and ends with changes planned", p.Spec.Name)
		}
		h.checkBatchIsWhole(r, p)
		if p.Outcome() == plan.Done && r.goal != plan.Remove {
			h.checkWishIsMet(r, r.wishes[i])
		}
	}
	h.checkDoneMeansDelegated(r)
}

// checkBatchIsWhole: a cluster's record changes land in one write, or not at all.
func (h *history) checkBatchIsWhole(r *fleetRun, p *plan.Plan) {
	const nowhere = -1
	landedIn := map[int]string{}
	for _, change := range p.Changes {
		if change.Adopted && (change.Action != plan.DeleteZone || !r.adoptsZone) {
			h.failf("no adoption", "%s adopts %s %s", p.Spec.Name, change.Name, change.Type)
		}
		// Another run may have made the same change, or a cluster that shares the set.
		if !change.IsRecord() || r.othersChanged[change.Name] || !change.Applied && r.isAnothersToMake(p, change) {
			continue
		}
		batch := slices.IndexFunc(r.batches, func(batch []dnsprovider.Change) bool {
			return slices.ContainsFunc(batch, func(made dnsprovider.Change) bool {
				return made.Old.Equal(change.Before) && made.New.Equal(change.After)
			})
		})
		if change.Before.Equal(change.After) {
			continue
		}
		if change.Applied && batch == nowhere {
			h.failf("true report", "%s reports %s %s as applied, and it is not", p.Spec.Name, change.Name, change.Type)
		}
		landedIn[batch] = change.Name
	}
	if len(landedIn) > 1 {
		h.failf("whole batches", "the changes of %s are split: by write, with -1 for none, %v", p.Spec.Name, landedIn)
	}
}

// isAnothersToMake reports whether another cluster of the run, one with no conflict, has the same change.
func (r *fleetRun) isAnothersToMake(p *plan.Plan, change plan.Change) bool {
	isSame := func(other plan.Change) bool {
		return other.Before.Equal(change.Before) && other.After.Equal(change.After)
	}
	return slices.ContainsFunc(r.plans, func(other *plan.Plan) bool {
		return other != p && len(other.Conflicts) == 0 && slices.ContainsFunc(other.Changes, isSame)
	})
}

// checkWishIsMet looks at the names of a cluster that ended as done.
func (h *history) checkWishIsMet(r *fleetRun, wish clusterWish) {
	for _, set := range wish.sets() {
		held := r.end.sets[rrset.KeyOf(set)]
		if r.goal == plan.Converge && !r.othersChanged[set.Name] && !held.Equal(set) {
			h.failf("true report", "%s is done, and has %s for %s", wish.name, setText(held), setText(set))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wish.data)) {
		getsPlaceholder := len(wish.data[name]) == 0 || !slices.Contains(commonNames, name)
		if getsPlaceholder && !r.othersChanged[name] && !slices.ContainsFunc(r.end.sets.at(name), isAddressSet) {
			h.failf("true report", "%s is done, and %s has neither an address nor a placeholder", wish.name, name)
		}
	}
}

// checkResult: an undisturbed run does all that the rules allow, with no adoption, and no more.
func (h *history) checkResult(r *fleetRun) {
	switch {
	case r.start.isDangling():
		// Such a run may stop at the NS set. checkDanglingIsReported judges it.
	case r.goal == plan.Remove:
		h.checkRemoval(r)
	case r.start.zone == nil && !r.has(func(w clusterWish) bool { return w.createsZone }):
		h.requireOutcome(r, plan.Failed, "there is no zone")
	default:
		h.checkClashes(r)
		h.checkClusters(r)
	}
}

func (h *history) requireOutcome(r *fleetRun, want plan.Outcome, why string) {
	if r.outcome() != want {
		h.failf("outcome", "the run ends as %q, not as %q: %s", r.outcome(), want, why)
	}
}

func (h *history) checkClashes(r *fleetRun) {
	clashing := r.clashing()
	err := plan.CheckFleet(r.input(h.directProviders()))
	if (err != nil) != (len(clashing) > 0) {
		h.failf("clashes", "the clusters that clash are %v, and CheckFleet says: %v", clashing, err)
	}
	for i, p := range r.plans {
		// A saved plan keeps only an error's text.
		_, isSpecError := errors.AsType[plan.SpecError](p.Err)
		isRefused := isSpecError || r.saved && p.Err != nil
		if slices.Contains(clashing, r.wishes[i].name) && !isRefused {
			h.failf("clashes", "%s clashes with another cluster, and its error is: %v", p.Spec.Name, p.Err)
		}
	}
	if len(clashing) > 0 {
		h.counts[specsClashed]++
	}
}

// blockedClusters returns those that can write nothing: each clashes, or needs a set out of its way
// that no cluster of the run can give up, since none owns it, or its owner is blocked too or needs it.
func (r *fleetRun) blockedClusters() []string {
	blocked := r.clashing()
	if r.goal == plan.Precreate {
		return blocked
	}
	// Each pass finds at least one more, or there are no more.
	for range r.wishes {
		free := r.clustersThat(func(w clusterWish) bool { return !slices.Contains(blocked, w.name) })
		for _, set := range r.start.sets {
			if isRealSet(set) {
				isBlocked := func(w clusterWish) bool { return w.isObstructedBy(set) && r.stays(set, w, free) }
				blocked = append(blocked, r.clustersThat(isBlocked)...)
			}
		}
	}
	return blocked
}

// stays reports whether a real set cannot make way for a cluster. An owner that now wants only a placeholder gives its
// CNAME up for another address, but not for a TXT set, since a real record never turns back into a placeholder.
func (r *fleetRun) stays(set *dnsprovider.RecordSet, taker clusterWish, free []string) bool {
	owners := r.start.owners(set, free)
	isNeeded := r.has(func(w clusterWish) bool {
		return slices.Contains(owners, w.name) && w.wantsName(set.Name) && len(w.data[set.Name]) == 0
	})
	isTextThere := func(own *dnsprovider.RecordSet) bool { return own.Name == set.Name && own.Type == "TXT" }
	return len(owners) == 0 || set.Type == "CNAME" && isNeeded && slices.ContainsFunc(taker.sets(), isTextThere)
}

func (h *history) checkClusters(r *fleetRun) {
	blocked := r.blockedClusters()
	free := r.clustersThat(func(w clusterWish) bool { return !slices.Contains(blocked, w.name) })
	for i, p := range r.plans {
		name := r.wishes[i].name
		switch {
		case slices.Contains(r.clashing(), name):
		case slices.Contains(blocked, name) && p.Outcome() != plan.Unmet:
			h.failf("outcome", "%s is blocked, and ends as %q", name, p.Outcome())
		case slices.Contains(free, name) && p.Outcome() != plan.Done:
			h.failf("no adoption", "nothing blocks %s, and it ends as %q", name, p.Outcome())
		}
		if slices.Contains(blocked, name) && !r.start.sets[inventoryKey(name)].Equal(r.end.sets[inventoryKey(name)]) {
			h.failf("whole batches", "%s is blocked, and its inventory changed", name)
		}
	}
	if r.goal == plan.Converge {
		h.checkOwners(r, free)
		h.checkNoClaimOutlivesItsSet(r, free)
	}
	h.countResult(r, blocked)
}

// checkOwners: what the free clusters owned is gone or still owned, by one that has a reason to.
func (h *history) checkOwners(r *fleetRun, free []string) {
	for _, key := range rrset.SortedKeys(r.end.sets) {
		set := r.end.sets[key]
		owners := r.end.owners(set, free)
		wanters := r.clustersThat(func(w clusterWish) bool { return slices.Contains(free, w.name) && w.wantsSet(set) })
		isNoWanter := func(owner string) bool { return !slices.Contains(wanters, owner) }
		switch {
		case len(owners) > 0 && !r.wantsName(key.Name):
			h.failf("leftovers", "no spec has %s any more, and %v keeps it", setText(set), owners)
		case !isRealSet(set):
		case len(owners) == 0 && len(r.start.owners(set, free)) > 0:
			h.failf("one owner", "%s was given up, and is left with no owner", setText(set))
		case len(owners) > max(1, len(r.start.owners(set, free))):
			h.failf("one owner", "%v all list %s", owners, setText(set))
		case len(owners) > 1 && len(wanters) > 0 && slices.ContainsFunc(owners, isNoWanter):
			h.failf("passing", "%v all keep %s, which only %v want", owners, setText(set), wanters)
		case len(owners) == 1 && len(wanters) > 0 && !slices.Contains(wanters, owners[0]):
			h.failf("passing", "%s keeps %s, which should have passed to one of %v", owners[0], setText(set), wanters)
		case len(owners) == 1 && len(wanters) == 0 && r.isSettled(key.Name, free):
			h.failf("leftovers", "%s keeps %s, though all who want that name have their own sets", owners[0], setText(set))
		}
	}
}

// checkNoClaimOutlivesItsSet: of the clusters that list a set which goes, only a blocked one may go on listing it.
func (h *history) checkNoClaimOutlivesItsSet(r *fleetRun, free []string) {
	for _, change := range r.start.sets.changesTo(r.end.sets) {
		if isRealSet(change.Old) && len(r.end.owners(change.Old, free)) > 0 {
			h.failf("one owner", "%s is gone, and %v still lists it", setText(change.Old), r.end.owners(change.Old, free))
		}
	}
}

// isSettled reports whether every cluster that wants the name is free and has a target for it.
func (r *fleetRun) isSettled(name string, free []string) bool {
	return !r.has(func(w clusterWish) bool {
		return w.wantsName(name) && (len(w.data[name]) == 0 || !slices.Contains(free, w.name))
	})
}

func (h *history) checkRemoval(r *fleetRun) {
	for _, cluster := range r.clusters() {
		if r.end.sets[inventoryKey(cluster)] != nil {
			h.failf("delete leaves nothing", "the inventory of %s is left", cluster)
		}
	}
	for _, set := range r.end.sets {
		if isRealSet(set) && len(r.start.owners(set, r.clusters())) > 0 {
			h.failf("delete leaves nothing", "%s is left", setText(set))
		}
	}
	switch {
	case !r.deleteZone || h.traits.ImplicitZones:
		h.requireOutcome(r, plan.Done, "nothing stops a delete")
	case len(r.end.sets) > 0:
		h.requireOutcome(r, plan.Unmet, "the zone is in use")
		h.counts[zoneKeptInUse]++
	case r.start.zone != nil && h.parentStore != h.store && !r.knowsParent():
		h.requireOutcome(r, plan.Unmet, "the zone's parent is elsewhere, and the run was not told where")
		h.counts[zoneKeptForParent]++
	case r.start.zone != nil && r.start.zone.ForeignParent && !r.start.isDelegated() && !r.adoptsZone:
		h.requireOutcome(r, plan.Unmet, "the zone's NS set may be at another provider than the one that is named")
	case r.end.zone != nil || len(r.end.delegation) > 0:
		h.failf("zone steps", "the zone is empty, and it or its delegation is left")
	default:
		h.requireOutcome(r, plan.Done, "the zone and its delegation are gone")
	}
}

// checkNothingIsLeftToDo plans a command again that has just run undisturbed.
func (h *history) checkNothingIsLeftToDo(command fleetCommand) {
	for _, p := range command.makePlans(h.Context(), h.directProviders()) {
		if p.Writable() {
			h.failf("converges", "planning again finds changes for %s: %s", p.Spec.Name, got(json.Marshal(p.Changes)))
		}
	}
}
