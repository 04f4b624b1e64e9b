package test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is whoever else writes to the zone and its parent.

// otherWriterWrites replaces whatever is in its way at one of the names, as an UPSERT or a person would.
func (h *history) otherWriterWrites(names []string) {
	if h.now.zone == nil {
		return
	}
	set := h.otherWritersSet(pick(h, names...))
	h.theirs = h.theirs.with(set)
	h.writeByHand(h.now.sets.with(set))
	h.counts[otherWriterWrote]++
}

// otherWritersSet is mostly unlike any other set, and sometimes just what a spec wants.
func (h *history) otherWritersSet(name string) *dnsprovider.RecordSet {
	for _, set := range h.fleet[pick(h, fleetNames...)].sets() {
		// A set that an inventory lists would be dnsctl's, whoever wrote it.
		if set.Name == name && len(h.now.owners(set, fleetNames)) == 0 {
			return set
		}
	}
	number := len(h.log)
	return pick(h,
		&dnsprovider.RecordSet{Name: name, TTL: 300, Type: "A", Values: []string{fmt.Sprintf("10.0.%d.%d", number/256, number%256)}},
		&dnsprovider.RecordSet{Name: name, TTL: 300, Type: "CNAME", Values: []string{fmt.Sprintf("h%d.example.org", number)}},
		&dnsprovider.RecordSet{Name: name, TTL: 300, Type: "TXT", Values: []string{fmt.Sprint("theirs ", number)}})
}

func (h *history) otherWriterLeaves() {
	next := maps.Clone(h.now.sets)
	maps.DeleteFunc(next, func(key rrset.Key, _ *dnsprovider.RecordSet) bool { return h.theirs[key] != nil })
	clear(h.theirs)
	h.writeByHand(next)
}

func (h *history) writeByHand(next setsByKey) {
	changes := h.now.sets.changesTo(next)
	if len(changes) == 0 {
		return
	}
	got(h.store.direct().Apply(h.Context(), *h.now.zone, changes))
	h.logf("  another writer:")
	h.observe(nil)
}

// removeDanglingDelegation is what a user does when told of an NS set whose zone is gone.
func (h *history) removeDanglingDelegation() {
	if !h.now.isDangling() {
		return
	}
	got(h.parentStore.direct().Apply(h.Context(), h.parent, h.now.delegation.changesTo(nil)))
	h.logf("  by hand:")
	h.observe(nil)
}

// contestedNames are where a write is likeliest to get in a run's way.
func contestedNames(command fleetCommand) []string {
	names := slices.Clone(commonNames)
	for _, wish := range command.wishes {
		names = append(names, wish.publicName, wish.internalName())
	}
	return names
}
