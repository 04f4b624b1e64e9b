//go:build e2e

package surprise

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const (
	top      = "example.com"
	zoneDir  = "zones"
	specFile = "clusters.yaml"
	planFile = "plan.json"
	// dirMark stands in a file for the trial's directory.
	dirMark = "@DIR@"
	// unused is a label that nobody gives a record, so that only a wildcard answers for it.
	unused = "unused"
)

// The clusters' names lie under these, in the top zone or in a child zone of their own.
var (
	branches = []string{top, "shop." + top, "eu." + top, "k8s.eu." + top}
	children = []string{"dev." + top, "dev.eu." + top, "qa.eu." + top}
)

// story is a course of events that chance alone hardly ever brings about. The seeds take turns at them.
type story int

const (
	byChance story = iota
	// moving takes the first cluster from the top zone to a new one of its own, and then deletes that.
	moving
	// lateWildcard gives the top zone its wildcard between the first plan and its apply.
	lateWildcard
)

var stories = []story{byChance, byChance, moving, byChance, byChance, moving, byChance, lateWildcard}

// world is what a seed gives: where two clusters are, and what other people have around them.
type world struct {
	*rand.Rand
	// aside draws what is rare, so that a change to that leaves the rest of a seed as it is.
	aside    *rand.Rand
	story    story
	clusters []*cluster
	// names are all that a record, a block or a spec mentions.
	names []string
	// redirected are the names that have a DNAME, in any zone.
	redirected []string
	files      map[string]string
	provider   string
	features   []situation
	// addresses counts those handed out. No two records have the same, so an answer tells where it came from.
	addresses int
}

func drawWorld(seed int) *world {
	w := &world{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), files: map[string]string{}, provider: "coredns+file://" + zoneDir}
	w.aside = rand.New(rand.NewPCG(uint64(seed), 1))
	w.story = stories[seed%len(stories)]
	for _, label := range []string{"c1", "c2"} {
		w.clusters = append(w.clusters, w.drawCluster(label))
	}

	w.drawTopZone()
	return w
}

func (w *world) oneIn(n int) bool { return w.IntN(n) == 0 }

func pick[T any](w *world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w *world) newAddress() string {
	w.addresses++
	return fmt.Sprintf("10.0.%d.%d", w.addresses/250, 1+w.addresses%250)
}

// mention has a name asked for, and returns it.
func (w *world) mention(name string) string {
	w.names = append(w.names, name)
	return name
}

// childZones returns those that the clusters use, whether or not they exist yet.
func (w *world) childZones() []string {
	zones := lists.Map(w.clusters, func(c *cluster) string { return c.child })
	return lists.SortedSet(lists.Filter(zones, func(zone string) bool { return zone != "" }))
}

// nodes returns the names in a zone near which the clusters write, from the zone's own downwards.
func (w *world) nodes(zone string) []string {
	nodes := []string{zone}
	for _, c := range w.clusters {
		for _, name := range []string{"apps." + c.name, "internal." + c.name, c.outside()} {
			nodes = append(nodes, dnsname.PathBelow(name, zone)...)
		}
	}
	nodes = lists.SortedSet(nodes)
	slices.SortStableFunc(nodes, func(a, b string) int { return len(a) - len(b) })
	return nodes
}

// namesToAsk returns every name that was mentioned, those above it, and under each an unused name and the wildcard.
func (w *world) namesToAsk() []string {
	var names []string
	for _, mentioned := range w.names {
		for _, name := range dnsname.PathBelow(mentioned, "") {
			names = append(names, name)
			if !dnsname.IsWildcard(name) {
				names = append(names, unused+"."+name, "*."+name)
			}
		}
	}
	return lists.SortedSet(names)
}
