package test

import (
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file changes the fleet's specs between runs, as their users would.

func (h *history) newWish(name string) clusterWish {
	wish := clusterWish{name: name, data: map[string]recordData{}}
	h.retargetAPI(&wish)
	return wish
}

func (h *history) retargetAPI(wish *clusterWish) {
	delete(wish.data, wish.publicName)
	wish.publicName = inDev(pick(h, "api.", "api.", "k8s.") + wish.name)
	wish.data[wish.publicName] = pick(h, targetChoices...)
	wish.data[wish.internalName()] = pick(h, targetChoices...)
	// An internal name with no target of its own gets the public one's.
	if len(wish.data[wish.internalName()]) == 0 {
		wish.data[wish.internalName()] = wish.data[wish.publicName]
	}
}

// editFleet makes one change, and returns the clusters that it concerns.
func (h *history) editFleet() []string {
	name := pick(h, commonNames...)
	holders := h.holdersOf(name)
	other := pick(h, fleetNames...)
	if len(holders) == 0 {
		h.fleet[other].data[name] = pick(h, recordChoices...)
		return []string{other}
	}
	holder := pick(h, holders...)
	data := h.fleet[holder].data[name]

	switch pick(h, "pass", "pass", "pass", "swap", "swap", "share", "share", "change", "give up", "retarget") {
	case "pass":
		h.setName(holders, name, nil)
		h.fleet[other].data[name] = pick(h, data, pick(h, recordChoices...), pick(h, recordChoices...))
	case "swap":
		return h.swapNames(name, pick(h, commonNames...))
	case "share":
		h.fleet[other].data[name] = data
	case "change":
		h.setName(holders, name, pick(h, recordChoices...))
	case "give up":
		delete(h.fleet[holder].data, name)
	case "retarget":
		h.retargetAPI(h.fleet[other])
	}
	return append(holders, other)
}

// swapNames gives each name to the other's holders, who keep their values.
func (h *history) swapNames(one, other string) []string {
	concerned := slices.Concat(h.holdersOf(one), h.holdersOf(other))
	for _, cluster := range lists.SortedSet(concerned) {
		data := h.fleet[cluster].data
		data[one], data[other] = data[other], data[one]
		maps.DeleteFunc(data, func(_ string, values recordData) bool { return values == nil })
	}
	return concerned
}

func (h *history) holdersOf(name string) []string {
	return lists.Filter(fleetNames, func(cluster string) bool { return h.fleet[cluster].wantsName(name) })
}

// setName with nil takes the name out of the clusters' specs.
func (h *history) setName(clusters []string, name string, data recordData) {
	for _, cluster := range clusters {
		if data == nil {
			delete(h.fleet[cluster].data, name)
		} else {
			h.fleet[cluster].data[name] = data
		}
	}
}

// wishesOf copies the specs of these clusters, in a random order.
func (h *history) wishesOf(clusters []string) []clusterWish {
	var wishes []clusterWish
	for _, cluster := range shuffled(h, lists.SortedSet(clusters)) {
		wish := *h.fleet[cluster]
		wish.data = maps.Clone(wish.data)
		wishes = append(wishes, wish)
	}
	return wishes
}

// addZoneWishes puts each wish about the zone in only some of the specs.
func (h *history) addZoneWishes(wishes []clusterWish, create, delegate bool) {
	giveToSome := func(give func(*clusterWish)) {
		chosen := h.random.IntN(len(wishes))
		for i := range wishes {
			if i == chosen || h.oneIn(5) {
				give(&wishes[i])
			}
		}
	}
	if create {
		giveToSome(func(w *clusterWish) { w.createsZone = true })
	}
	if delegate {
		giveToSome(func(w *clusterWish) { w.givesParent = true })
	}
	if (create || delegate) && !h.traits.AssignsNameServers {
		giveToSome(func(w *clusterWish) { w.givesNameServers = true })
	}
}

// addStrayWish has one spec ask for a common name whatever the others want there. It may clash.
func (h *history) addStrayWish(wishes []clusterWish) {
	pick(h, wishes...).data[pick(h, commonNames...)] = pick(h, recordChoices...)
}
