//go:build e2e

package worlds

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// The zones that a world may have. It always has the first and the last. Without one of those between, the cut
// below spans two labels.
const (
	rootZone    = "."
	hostingZone = "hosting." // It lies beside the way to the cluster, and holds name servers' names and CNAME targets.
	topZone     = "corp."
	middleZone  = "example.corp."
	clusterZone = "dev.example.corp."
)

const (
	cluster      = "c1." + clusterZone
	apiName      = "api." + cluster
	internalName = "api.internal." + cluster
)

const maxFaults = 3

// signing is how a zone proves that something does not exist, if it is signed at all.
type signing string

const (
	unsigned signing = "unsigned"
	nsec     signing = "NSEC"
	nsec3    signing = "NSEC3"
	optOut   signing = "opt-out"
)

// world describes a DNS tree. Everything else is worked out from it, so a smaller description is a smaller world.
type world struct {
	// zones has parents before their children.
	zones  []zoneSpec
	faults []fault
}

type zoneSpec struct {
	name    string
	signing signing
}

// fault is a mistake or an oddity in one zone, or in its delegation.
type fault struct {
	kind *kind
	zone string
	// server says which of two servers, for the kinds that touch only one.
	server int
}

func (w world) String() string {
	var zones, faults []string
	for _, z := range w.zones {
		zones = append(zones, fmt.Sprintf("%s %s", z.name, z.signing))
	}
	for _, f := range w.faults {
		text := f.kind.name + " at " + f.zone
		if f.kind.onServer != nil {
			text += fmt.Sprintf(" (ns%d)", f.server+1)
		}
		faults = append(faults, text)
	}
	return fmt.Sprintf("[%s] in [%s]", strings.Join(faults, ", "), strings.Join(zones, ", "))
}

// draw returns the world of a seed. Seeds take the kinds in turn for their first fault, and no other fault hides it
// in the first round, so that even a short run meets every kind.
func draw(seed int) world {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	first := kinds[seed%len(kinds)]
	for {
		w := world{zones: drawZones(random), faults: make([]fault, 1+random.IntN(maxFaults))}
		// Trying again with the same zones and count keeps those that few faults fit from becoming rare.
		for range 100 {
			for i := range w.faults {
				w.faults[i] = fault{pick(random, kinds), pick(random, w.zones).name, random.IntN(2)}
			}
			w.faults[0].kind = first
			if w.isPossible() && (seed > len(kinds) || w.exposes(0)) {
				return w
			}
		}
	}
}

func drawZones(random *rand.Rand) []zoneSpec {
	between := pick(random, [][]string{
		{}, {topZone}, {middleZone}, {hostingZone},
		{topZone, middleZone}, {topZone, middleZone}, {hostingZone, topZone}, {hostingZone, middleZone},
	})
	var zones []zoneSpec
	for _, name := range slices.Concat([]string{rootZone}, between, []string{clusterZone}) {
		zones = append(zones, zoneSpec{name, pick(random, []signing{unsigned, nsec, nsec, nsec3, optOut})})
	}
	return zones
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (w world) isPossible() bool {
	t := grow(w)
	return t != nil && !t.hasIdleZone() && !t.resolversDiffer()
}

// exposes reports whether a resolver gets as far as fault i, because the name resolves without it.
func (w world) exposes(i int) bool {
	rest := grow(w.withoutFault(i))
	return rest != nil && rest.predict().api == specAnswer
}

func (w world) withoutFault(i int) world {
	return world{w.zones, slices.Delete(slices.Clone(w.faults), i, i+1)}
}

// smaller returns the possible worlds with one zone, one fault or one zone's signatures less.
func (w world) smaller() []world {
	var worlds []world
	for i := 1; i < len(w.zones)-1; i++ {
		faults := slices.DeleteFunc(slices.Clone(w.faults), func(f fault) bool { return f.zone == w.zones[i].name })
		worlds = append(worlds, world{slices.Delete(slices.Clone(w.zones), i, i+1), faults})
	}
	for i := range w.faults {
		worlds = append(worlds, w.withoutFault(i))
	}
	for i, z := range slices.Backward(w.zones) {
		if z.signing != unsigned {
			zones := slices.Clone(w.zones)
			zones[i].signing = unsigned
			worlds = append(worlds, world{zones, w.faults})
		}
	}
	return slices.DeleteFunc(worlds, func(w world) bool { return !w.isPossible() })
}
