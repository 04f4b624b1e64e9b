package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// The defaults of PruneOptions.
const (
	DefaultOlderThan = time.Hour
	DefaultMax       = 10
)

// ErrNoInput means that nothing says which clusters are alive, nor bounds those that may go.
var ErrNoInput = errors.New("with no cluster in the input, every cluster looks gone")

// PruneOptions say which clusters are gone. Options.Input must have all of the owner's that are not.
type PruneOptions struct {
	Options
	// Owner is the one whose clusters may go. Clusters with no owner may be another team's.
	Owner string
	// OlderThan is the age that a cluster must have passed. The default is DefaultOlderThan. With no
	// Input it has to be given, and so has Owner.
	OlderThan time.Duration
	// Max is the most clusters that may go. If it is nil, that is DefaultMax.
	Max *int
}

// Pruning is what Prune decides.
type Pruning struct {
	// Plans remove the clusters that are gone. Give them to plan.Apply or plan.Save.
	Plans []*plan.Plan
	Kept  []Kept
	// Errs has an error for each zone that could not be read. Its clusters stay.
	Errs []error
}

// TooManyError means that more clusters would go than PruneOptions.Max, as when the input is incomplete.
type TooManyError struct {
	Clusters []string
	Max      int
}

func (e *TooManyError) Error() string {
	return fmt.Sprintf("%d clusters would go, and the most is %d", len(e.Clusters), e.Max)
}

// Prune plans the removal of the clusters that are gone. It writes nothing. A cluster goes only if no
// KeepReason applies to it, and a name that a cluster which stays wants or lists stays with it.
//
// The plans are exact: a cluster that has changed since it was read is stale, and loses nothing.
func Prune(ctx context.Context, store Store, opts PruneOptions) (Pruning, error) {
	g, err := newGuards(store, opts)
	if err != nil {
		return Pruning{}, err
	}
	scanned, err := store.scan(ctx, opts.Options)
	if err != nil {
		return Pruning{}, err
	}

	pruning := Pruning{Errs: listingOf(scanned).Errs}
	judged := g.judge(ctx, scanned)
	var gone []candidate
	for _, c := range judged {
		if c.reason == "" {
			gone = append(gone, c)
		} else {
			pruning.Kept = append(pruning.Kept, Kept{describe(c.zone, c.Cluster), c.reason, c.message})
		}
	}
	if names := lists.SortedSet(lists.Map(gone, func(c candidate) string { return c.Name })); len(names) > *g.Max {
		return pruning, &TooManyError{Clusters: names, Max: *g.Max}
	}

	pruning.Plans = planRemovals(ctx, store, g.Input, gone)
	return pruning, context.Cause(ctx)
}

func newGuards(store Store, opts PruneOptions) (guards, error) {
	switch {
	case opts.OlderThan < 0:
		return guards{}, errors.New("OlderThan must not be negative")
	case len(opts.Input) == 0 && (opts.Owner == "" || opts.OlderThan == 0):
		return guards{}, ErrNoInput
	}
	g := guards{PruneOptions: opts, inInput: map[string]bool{}, now: opts.now(), cloud: store.finder(), dns: opts.newClient()}
	if g.OlderThan == 0 {
		g.OlderThan = DefaultOlderThan
	}
	if g.Max == nil {
		g.Max = new(DefaultMax)
	}

	// A name that a program typed in another form must still protect its cluster.
	g.Input = make([]cluster.Spec, len(opts.Input))
	for i, spec := range opts.Input {
		normalized, err := spec.Normalized()
		if err != nil {
			return guards{}, err
		}
		g.Input[i], g.inInput[normalized.Name] = normalized, true
	}
	return g, nil
}

// candidate is a cluster in one zone, and the reason to keep it, if there is one.
type candidate struct {
	scan.Cluster
	zone    *scan.Zone
	reason  KeepReason
	message string
	// parts are its records in those of its reverse zones that were read. They go or stay with it.
	parts []candidate
}

// withParts moves each reverse zone's candidate to that of the forward zone which lists it.
func withParts(all []candidate) (whole []candidate) {
	for _, halves := range lists.GroupBy(all, func(c candidate) string { return c.Name }) {
		for _, part := range lists.Filter(halves, candidate.IsReverse) {
			forward := lists.Find(halves, func(c candidate) bool {
				listsIt := slices.Contains(c.Inventory.Zones, inventory.Zone{Name: part.zone.Name})
				// A store that has no zones has no name for the forward one.
				isItsZone := c.zone.ID == "" || cmp.Or(part.Inventory.Forward, c.zone.Name) == c.zone.Name
				return listsIt && isItsZone && c.Inventory.Owner == part.Inventory.Owner
			})
			if forward == nil {
				whole = append(whole, part)
			} else {
				forward.parts = append(forward.parts, part)
			}
		}
		whole = append(whole, lists.Filter(halves, func(c candidate) bool { return !c.IsReverse() })...)
	}
	return whole
}

func (g guards) judge(ctx context.Context, scanned *scan.Store) []candidate {
	var all []candidate
	g.targets = map[string][]string{}
	for _, zone := range scanned.Sound() {
		for _, set := range zone.Pointers {
			g.targets[set.Name] = append(g.targets[set.Name], set.Target)
		}
		for _, c := range zone.Clusters {
			all = append(all, candidate{Cluster: c, zone: zone})
		}
	}
	all = parallel.Map(withParts(all), func(c candidate) candidate {
		c.reason, c.message = g.byRecords(c.Cluster)
		if c.reason == "" {
			c.reason, c.message = byUnreadZones(c.Cluster, scanned.Zones)
		}
		if c.reason == "" {
			c.reason, c.message = g.byLoadBalancers(ctx, c.Cluster)
		}
		if c.reason == "" && c.IsReverse() {
			c.reason, c.message = g.byHosts(ctx, c.Cluster)
		}
		return c
	})

	// A sign of life in one half of a split horizon counts for the other.
	alive := map[string]candidate{}
	for _, c := range all {
		// PTR records that lead to a name which is about to go are no sign of life.
		if slices.Contains([]KeepReason{Young, InUse, Unchecked}, c.reason) && !c.IsReverse() {
			alive[c.Name] = c
		}
	}
	for i, c := range all {
		if half, isAlive := alive[c.Name]; isAlive && c.reason == "" {
			all[i].reason, all[i].message = half.reason, fmt.Sprintf("in the zone %s (%s), %s", half.zone.Name, half.zone.ID, half.message)
		}
	}
	return all
}
