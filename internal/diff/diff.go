// Package diff decides the record changes of all of one zone's clusters together. It does no I/O,
// and knows neither specs nor providers.
package diff

import (
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Policy says what a run may do.
type Policy struct {
	// Targets writes the sets whose data is known, and removes those that have left the spec.
	Targets bool
	// Placeholders holds open the names that have no address.
	Placeholders bool
	// Remove takes away all that is the clusters', and their inventories.
	Remove bool

	// Adopt lists names whose records may be taken over. AdoptAll stands for every name of the
	// states, which an inventory's name is not.
	Adopt    []string
	AdoptAll bool
	// AllowAdopt lets the states' Adoptions count.
	AllowAdopt bool
	// Cautious is for a removal of clusters that no one has named. Those that list one name go together
	// or not at all, and a placeholder that is not known to be theirs stays.
	Cautious bool
	// Now is the creation time of a new inventory.
	Now time.Time
}

func (p Policy) adopts(name string) bool { return p.AdoptAll || p.adoptsByName(name) }

func (p Policy) adoptsByName(name string) bool { return slices.Contains(p.Adopt, name) }

// Fleet is the clusters of a run, as one zone sees them.
type Fleet struct {
	// States are the zone's clusters that may write.
	States []desired.State
	// Idle are those that will write nothing. What they want still counts.
	Idle []desired.State
	// Reserved gives, for a name, a cluster that wants it, and that is outside the run or not known to be in this zone.
	Reserved map[string]string
}

// Result is one cluster's part.
type Result struct {
	// State is the cluster's, less what was only assumed of it and has proved wrong.
	State   desired.State
	Changes []Change
	// Conflicts and Err stop all of the cluster's writes.
	Conflicts []finding.Finding
	Err       error
	// Skipped are names that stay as they are, each with the reason.
	Skipped []finding.Finding
	// Batch is the first, by name, of the clusters whose changes must land together with these.
	// That is the cluster itself unless a name passes between it and another.
	Batch string
}

// IsBlocked reports whether the changes must not be made.
func (r Result) IsBlocked() bool { return r.Err != nil || len(r.Conflicts) > 0 }

// Change replaces one set by another. A nil set is one that is absent.
type Change struct {
	rrset.Key
	Before, After *dnsprovider.RecordSet
	// Inventory marks dnsctl's own bookkeeping, and Adopted a set that was not dnsctl's.
	Inventory, Adopted bool
	// From is the cluster that gives Before up, if that is another.
	From string
}

// Records returns a result for each of the fleet's States, in their order. The order changes nothing else.
//
// A cluster that turns out to be blocked gives nothing up and takes nothing, which the others have
// to allow for. So they are decided again, until no more are blocked.
func Records(fleet Fleet, zone observe.Zone, policy Policy) []Result {
	results := map[string]Result{}
	active := slices.SortedFunc(slices.Values(fleet.States), desired.ByCluster)
	idle := slices.Clone(fleet.Idle)
	var doomed map[string]bool
	for decided := false; !decided; {
		draft := decide(Fleet{States: active, Idle: idle, Reserved: fleet.Reserved}, zone, policy, doomed)
		var unblocked []desired.State
		for i, result := range draft.results() {
			results[active[i].Cluster] = result
			if result.IsBlocked() {
				idle = append(idle, active[i])
			} else {
				unblocked = append(unblocked, active[i])
			}
		}
		decided = len(unblocked) == len(active) && len(doomed) == 0
		active, doomed = unblocked, draft.doomed()
	}

	ordered := make([]Result, len(fleet.States))
	for i, state := range fleet.States {
		ordered[i] = results[state.Cluster]
	}
	return ordered
}

// decide takes each step for all the clusters before the next. So all that is given up is free by
// the time that anything is placed, and real records are in place before any placeholder.
func decide(fleet Fleet, zone observe.Zone, policy Policy, doomed map[string]bool) *zoneDraft {
	z := newZoneDraft(fleet, zone, policy)
	for _, c := range z.active {
		c.isDoomed = doomed[c.Cluster]
	}
	var steps []func(*clusterDraft)
	if policy.Targets {
		steps = append(steps, (*clusterDraft).releaseLeftovers, (*clusterDraft).updateOwnSets, (*clusterDraft).placeTargets)
	}
	if policy.Placeholders {
		steps = append(steps, (*clusterDraft).placePlaceholders, (*clusterDraft).reportSharedAddresses, (*clusterDraft).reportUnmanaged)
	}
	if policy.Remove {
		steps = append(steps, (*clusterDraft).removeListed, (*clusterDraft).removeTheRest, (*clusterDraft).reportWhatIsLeft)
	}
	for _, step := range steps {
		for _, c := range z.active {
			step(c)
		}
	}
	if policy.Cautious {
		z.joinSharers()
	}
	return z
}

// doomed returns the clusters that will be blocked next, as they replace a set of one that is blocked
// or doomed. Finding them one at a time would decide a long chain once for each of its links.
func (z *zoneDraft) doomed() map[string]bool {
	takers := map[*clusterDraft][]*clusterDraft{}
	for key, passed := range z.passings {
		edit, isEdited := z.edits[key]
		set := z.before.Get(key)
		needsGiver := len(z.holdersOf(key)) == 1 && !passed.to.owns(set) && !passed.to.adopts(set)
		if isEdited && edit.after != nil && needsGiver {
			takers[passed.from] = append(takers[passed.from], passed.to)
		}
	}
	doomed := map[string]bool{}
	queue := lists.Filter(z.clusters, func(c *clusterDraft) bool { return len(c.conflicts) > 0 })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, taker := range takers[queue[0]] {
			if !doomed[taker.Cluster] && len(taker.conflicts) == 0 {
				doomed[taker.Cluster] = true
				queue = append(queue, taker)
			}
		}
	}
	return doomed
}
