package test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const stepsPerHistory = 12

// history is one random life of five clusters in a zone that someone else writes to as well.
type history struct {
	*testing.T
	random, trialRandom *rand.Rand
	log                 []string
	counts              eventCounts

	store, parentStore *modelStore
	traits             dnsprovider.Traits
	parent             dnsprovider.Zone

	fleet map[string]*clusterWish
	// now is read again after every write.
	now snapshot
	// running are the runs that have begun and are not yet judged.
	running []*fleetRun
	// theirs is what the other writer has put in the zone.
	theirs setsByKey
	// handedOver are the API names at which a placeholder has stood while its cluster has existed.
	handedOver map[string]bool
	// createdWithParent says that the run which created the zone was given its parent.
	createdWithParent bool
}

// newHistory creates the parent zone, in a store that may be the same as the zone's. A store with
// FixedZones has both from the start, and its histories delete no zone.
func newHistory(t *testing.T, store, parentStore *modelStore, seed string) *history {
	h := &history{
		T: t, random: rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed)))), counts: eventCounts{},
		trialRandom: rand.New(rand.NewChaCha8(sha256.Sum256([]byte("trials " + seed)))),
		store:       store, parentStore: parentStore, traits: store.direct().Traits().Completed(),
		fleet: map[string]*clusterWish{}, theirs: setsByKey{}, handedOver: map[string]bool{},
	}
	if parentStore != store {
		h.logf("The parent is in a store of its own.")
	}
	if creator, ok := h.parentStore.direct().(dnsprovider.ZoneCreator); ok {
		h.parent = got(creator.CreateZone(t.Context(), dnsprovider.NewZone{Name: modelParent}))
	} else {
		h.parent = got(h.parentStore.direct().Zones(t.Context(), dnsprovider.ZoneQuery{Name: modelParent}))[0]
	}
	for _, name := range fleetNames {
		h.fleet[name] = new(h.newWish(name))
	}
	h.now = h.readStores()
	return h
}

func (h *history) logf(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

// failf prints the history, with the names in the zone shortened.
func (h *history) failf(property, format string, args ...any) {
	h.Helper()
	verdict := fmt.Sprintf(format, args...)
	text := fmt.Sprintf("%s\n\nThe stores now:\n%s\n\nBROKEN (%s): %s", strings.Join(h.log, "\n"), h.now, property, verdict)
	h.Fatal("\n" + strings.ReplaceAll(text, "."+dev, ""))
}

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

func pick[T any](h *history, items ...T) T { return items[h.random.IntN(len(items))] }

func shuffled[T any](h *history, items []T) []T {
	items = slices.Clone(items)
	h.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

// someClusters returns at least one.
func (h *history) someClusters() []string {
	return shuffled(h, fleetNames)[:1+h.random.IntN(len(fleetNames))]
}

func (h *history) live() {
	for step := range stepsPerHistory {
		h.logf("\nStep %d, from:\n%s", step+1, h.now)
		h.step()
		// Their draws come from a source of their own, so that they do not steer the history.
		own := h.random
		h.random = h.trialRandom
		h.tryPruneAndRevert()
		h.random = own
	}
	h.logf("\nThe end, from:\n%s", h.now)
	h.end()
}

func (h *history) step() {
	switch roll := h.random.IntN(16); {
	case roll < 6:
		h.runInTwoOrders(h.nextApply())
	case roll < 8:
		h.runInTwoOrders(h.nextCommand())
	case roll < 12:
		h.runDisturbed(disturbance{faults: true, otherWriter: h.oneIn(2)}, h.nextCommand())
	case roll < 15 || h.traits.ImplicitZones || h.traits.FixedZones:
		h.runDisturbed(disturbance{faults: h.oneIn(4), otherWriter: h.oneIn(4)}, h.nextCommand(), h.nextCommand())
	default:
		teardown, moveIn := h.prepareTeardownRace()
		h.runDisturbed(disturbance{faults: h.oneIn(4)}, shuffled(h, []fleetCommand{teardown, moveIn})...)
	}
	switch h.random.IntN(6) {
	case 0, 1:
		h.otherWriterWrites(commonNames)
	case 2:
		h.otherWriterLeaves()
	}
}

func (h *history) nextCommand() fleetCommand {
	switch h.random.IntN(8) {
	case 0, 1:
		command := fleetCommand{goal: plan.Precreate, wishes: h.wishesOf(h.someClusters())}
		h.addZoneWishes(command.wishes, h.oneIn(2), h.oneIn(2))
		return command
	case 2:
		return fleetCommand{goal: plan.Remove, saved: h.trialRandom.IntN(3) == 0, wishes: h.wishesOf(h.someClusters())}
	case 3:
		if !h.oneIn(4) {
			h.otherWriterLeaves()
		}
		clusters := pick(h, fleetNames, fleetNames, h.someClusters())
		if h.mustRememberParent() && h.oneIn(3) {
			return fleetCommand{goal: plan.Remove, deleteZone: true, wishes: h.wishesOf(clusters)}
		}
		return h.teardownOf(clusters)
	}
	return h.nextApply()
}

// nextApply edits the specs. Mostly the run has all the clusters that the edits concern.
func (h *history) nextApply() fleetCommand {
	var concerned []string
	for range 1 + h.random.IntN(4) {
		concerned = append(concerned, h.editFleet()...)
	}
	clusters := pick(h, fleetNames, fleetNames, append(concerned, pick(h, fleetNames...)), h.someClusters())
	command := fleetCommand{goal: plan.Converge, saved: h.oneIn(3), wishes: h.wishesOf(clusters)}
	if h.now.zone != nil && h.oneIn(5) {
		h.addStrayWish(command.wishes)
		return command
	}
	create := h.oneIn(3)
	if h.now.zone == nil {
		create = !h.oneIn(8)
	}
	h.addZoneWishes(command.wishes, create, h.oneIn(2))
	return command
}

func (h *history) teardownOf(clusters []string) fleetCommand {
	command := fleetCommand{goal: plan.Remove, saved: h.trialRandom.IntN(3) == 0, wishes: h.wishesOf(clusters)}
	command.deleteZone = !h.traits.FixedZones
	// dnsctl finds a parent at the zone's own provider by itself, and has to be told of any other.
	h.addZoneWishes(command.wishes, false, h.parentStore != h.store || !h.oneIn(4))
	return command
}

// prepareTeardownRace leaves a delegated zone to some clusters. It returns their teardown, and the
// apply of a cluster that moves in.
func (h *history) prepareTeardownRace() (teardown, moveIn fleetCommand) {
	clusters := shuffled(h, fleetNames)
	newcomer, leaving := clusters[:1], clusters[1:3]
	h.otherWriterLeaves()
	if len(h.now.sets) > 0 {
		h.runUndisturbed(fleetCommand{goal: plan.Remove, wishes: h.wishesOf(fleetNames)})
	}

	setUp := fleetCommand{goal: plan.Converge, wishes: h.wishesOf(leaving)}
	h.addZoneWishes(setUp.wishes, true, true)
	h.runUndisturbed(setUp)

	moveIn = fleetCommand{goal: plan.Converge, saved: h.oneIn(4), wishes: h.wishesOf(newcomer)}
	h.addZoneWishes(moveIn.wishes, h.oneIn(2), true)
	h.counts[teardownRacedApply]++
	return h.teardownOf(leaving), moveIn
}

// mustRememberParent reports whether the zone has been given a parent that a run cannot find by itself,
// whether at its creation or later.
func (h *history) mustRememberParent() bool {
	return !h.traits.FixedZones && h.parentStore != h.store && h.now.zone != nil && (h.createdWithParent || h.now.isDelegated())
}

// end deletes every cluster, and then the zone.
func (h *history) end() {
	h.runUndisturbed(fleetCommand{goal: plan.Remove, wishes: h.wishesOf(fleetNames)})
	left := lists.Filter(rrset.SortedKeys(h.now.sets), func(key rrset.Key) bool { return h.theirs[key] == nil })
	if len(left) > 0 {
		h.failf("delete leaves nothing", "%v is left after every cluster was deleted", left)
	}
	h.otherWriterLeaves()
	if h.mustRememberParent() {
		h.runUndisturbed(fleetCommand{goal: plan.Remove, deleteZone: true, wishes: h.wishesOf(fleetNames)})
	}
	last := h.teardownOf(fleetNames)
	last.adoptsZone = last.deleteZone && h.now.zone != nil && !h.now.isDelegated()
	h.runUndisturbed(last)
}
