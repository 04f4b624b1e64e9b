package test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// modelEvent is something that the histories must meet, or the properties would hold emptily. Most
// are counted from what the stores show, and not from what the test set out to do.
type modelEvent string

const (
	historyPassed    modelEvent = "a history passed"
	ordersCompared   modelEvent = "two orders were compared"
	otherWriterWrote modelEvent = "another writer wrote"
	savedPlanWrote   modelEvent = "a saved plan wrote"
	clusterDeleted   modelEvent = "a cluster was deleted"
	specsClashed     modelEvent = "specs clashed"

	namePassed         modelEvent = "a name passed"
	passedAcrossTypes  modelEvent = "a name passed to another type"
	passedFromCNAME    modelEvent = "a name passed from a CNAME to addresses"
	passedAsText       modelEvent = "a TXT set passed"
	namesSwapped       modelEvent = "two clusters swapped names"
	sharedSetCreated   modelEvent = "a shared set was created"
	sharedSetChanged   modelEvent = "a shared set was changed"
	passedUnchanged    modelEvent = "a set passed unchanged"
	keptForBlocked     modelEvent = "a giver kept a set for a blocked taker"
	keptForNoTarget    modelEvent = "a giver kept a set for a taker with no target"
	zoneCreated        modelEvent = "a zone was created"
	zoneDelegated      modelEvent = "a zone was delegated"
	zoneDeleted        modelEvent = "a zone was deleted"
	zoneUndelegated    modelEvent = "an NS set was removed"
	zoneKeptInUse      modelEvent = "a zone in use was kept"
	zoneKeptForParent  modelEvent = "a zone was kept for a parent elsewhere"
	teardownRacedApply modelEvent = "a teardown raced an apply"
	danglingNS         modelEvent = "an NS set outlived its zone"
	zoneLostNS         modelEvent = "a zone was left without its NS set"

	clusterPruned    modelEvent = "a cluster was pruned"
	pruneKeptSet     modelEvent = "prune kept a set for a cluster that stays"
	pruneMetChange   modelEvent = "prune found a cluster changed"
	clusterReverted  modelEvent = "a cluster was reverted"
	passingReverted  modelEvent = "a name that had passed went back"
	adoptionReverted modelEvent = "an adoption was reverted"
	revertWasStale   modelEvent = "a revert was stale"

	overtakenToTheEnd modelEvent = "a run ended while another waited"
	overtakenInPart   modelEvent = "two runs took turns"
	requestLost       modelEvent = "the request is lost"
	replyLost         modelEvent = "the reply is lost"
	requestThrottled  modelEvent = "throttled"
	interrupted       modelEvent = "interrupted before the reply"
	cutBeforeRequest  modelEvent = "cut off before the request arrives"
	cutBeforeReply    modelEvent = "cut off before the reply"
)

// danglingNS and zoneLostNS are in neither list, since a better product might never meet them.
var (
	eventsOnEveryStore = []modelEvent{
		ordersCompared, otherWriterWrote, savedPlanWrote, clusterDeleted, namePassed, zoneDelegated,
		overtakenToTheEnd, overtakenInPart,
		clusterPruned, pruneMetChange, clusterReverted, revertWasStale,
	}
	eventsOnSomeStore = []modelEvent{
		specsClashed, passedAcrossTypes, passedFromCNAME, passedAsText, namesSwapped, sharedSetCreated, sharedSetChanged,
		passedUnchanged, keptForBlocked, keptForNoTarget, zoneCreated, zoneDeleted, zoneUndelegated, zoneKeptInUse,
		zoneKeptForParent, teardownRacedApply, requestLost, replyLost, cutBeforeRequest, cutBeforeReply, requestThrottled,
		interrupted, pruneKeptSet, passingReverted, adoptionReverted,
	}
)

type eventCounts map[modelEvent]int

func (c eventCounts) add(more eventCounts) {
	for event, count := range more {
		c[event] += count
	}
}

func (c eventCounts) countIf(happened bool, event modelEvent) {
	if happened {
		c[event]++
	}
}

func (c eventCounts) require(t *testing.T, lists ...[]modelEvent) {
	t.Helper()
	var table strings.Builder
	for _, event := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&table, "\n%6d  %s", c[event], event)
	}
	t.Log(table.String())
	for _, event := range slices.Concat(lists...) {
		if c[event] == 0 {
			t.Errorf("no history met this event, so run more of them: %s", event)
		}
	}
}

func (h *history) countWrite(w observedWrite) {
	h.counts.countIf(w.createsZone(), zoneCreated)
	h.counts.countIf(w.deletesZone(), zoneDeleted)
	h.counts.countIf(w.removesNS(), zoneUndelegated)
	h.counts.countIf(w.after.isDelegated() && !w.before.isDelegated(), zoneDelegated)
	h.counts.countIf(w.run.saved && len(w.changes) > 0, savedPlanWrote)
	for _, change := range w.changes {
		if change.New == nil {
			h.counts.countIf(isInventoryName(change.Old.Name), clusterDeleted)
			continue
		}
		isShared := len(w.run.clustersThat(func(wish clusterWish) bool { return wish.wantsSet(change.New) })) > 1
		h.counts.countIf(isShared && change.Old == nil, sharedSetCreated)
		h.counts.countIf(isShared && isRealSet(change.Old), sharedSetChanged)
	}
	h.countPassing(w)
}

func (h *history) countPassing(w observedWrite) {
	type pass struct{ giver, taker string }
	passes := map[pass]bool{}
	for _, name := range commonNames {
		giver, given := w.before.holderOf(name)
		taker, taken := w.after.holderOf(name)
		if given == nil || taken == nil || giver == taker || w.after.lists(giver, given) {
			continue
		}
		h.counts[namePassed]++
		h.counts.countIf(given.Equal(taken), passedUnchanged)
		h.counts.countIf(given.Type != taken.Type, passedAcrossTypes)
		h.counts.countIf(given.Type == "CNAME" && taken.Type != "CNAME" && isAddressSet(taken), passedFromCNAME)
		h.counts.countIf(given.Type == "TXT" && taken.Type == "TXT", passedAsText)
		h.counts.countIf(passes[pass{giver: taker, taker: giver}], namesSwapped)
		passes[pass{giver: giver, taker: taker}] = true
	}
}

// holderOf returns a cluster that owns a real set at the name, and that set.
func (s snapshot) holderOf(name string) (string, *dnsprovider.RecordSet) {
	for _, set := range s.sets.at(name) {
		if owners := s.owners(set, fleetNames); isRealSet(set) && len(owners) > 0 {
			return owners[0], set
		}
	}
	return "", nil
}

// countResult counts the sets that an undisturbed run left with a giver.
func (h *history) countResult(r *fleetRun, blocked []string) {
	if r.goal != plan.Converge {
		return
	}
	for _, key := range rrset.SortedKeys(r.end.sets) {
		set := r.end.sets[key]
		givers := r.clustersThat(func(w clusterWish) bool { return !w.wantsName(key.Name) && !slices.Contains(blocked, w.name) })
		if !isRealSet(set) || len(r.end.owners(set, givers)) == 0 {
			continue
		}
		for _, taker := range r.wishes {
			h.counts.countIf(taker.wantsName(key.Name) && slices.Contains(blocked, taker.name), keptForBlocked)
			h.counts.countIf(taker.wantsName(key.Name) && len(taker.data[key.Name]) == 0, keptForNoTarget)
		}
	}
}
