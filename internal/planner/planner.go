// Package planner takes a run's clusters down the road: what they want, what is there, and what
// has to change. plan, validate and status all start from its result. It writes nothing.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/internal/zoneplan"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Options apply to every cluster of a run.
type Options struct {
	Scope  observe.Scope
	Policy diff.Policy
	// DelegationWait is how long a teardown may wait between a zone's NS set and the zone.
	DelegationWait time.Duration
	// Bystanders are not planned, and lose no name that they want.
	Bystanders []cluster.Spec
}

// Cluster is one cluster on its way down the road.
type Cluster struct {
	observe.Cluster
	// In is its zone's plan, or nil if it has no zone.
	In *Zone
	// Records are its record changes, with the conflicts among them.
	Records diff.Result
	// ZoneConflicts are those of the delegation that it asks for, or that would hide it, and
	// those of its zone's DNS server.
	ZoneConflicts []finding.Finding
	// Skipped is what is said of the cluster as a whole.
	Skipped []finding.Finding
	// Reviewed is what its provider had to say of its records.
	Reviewed []string
	// Effects are what its changes do to the answers for other names.
	Effects []finding.Effect
	// Parts are the cluster in each of its reverse zones.
	Parts []*Cluster
}

// New returns a cluster to plan. The provider may be nil for one that publishes nothing.
func New(spec cluster.Spec, provider, parent dnsprovider.Provider, finder cloud.Finder) *Cluster {
	if finder == nil {
		finder = cloud.None{}
	}
	return &Cluster{Cluster: observe.Cluster{Spec: spec, Provider: provider, Parent: parent, Cloud: finder}}
}

// CheckedState returns the cluster's state, less what was only assumed of it and has proved wrong.
func (c *Cluster) CheckedState() desired.State {
	if c.Records.State.Cluster != "" {
		return c.Records.State
	}
	return c.State
}

// TakeChanges hands over the cluster's record changes, so that a fleet's are not in memory twice.
// Only the inventory's stays, for KeepsInventory.
func (c *Cluster) TakeChanges() []diff.Change {
	changes := c.Records.Changes
	c.Records.Changes = lists.Filter(changes, func(change diff.Change) bool { return change.Key == c.State.InventoryKey() })
	return changes
}

// Conflicts returns all that stops the cluster's writes, but for Err.
func (c *Cluster) Conflicts() []finding.Finding {
	return slices.Concat(c.ZoneConflicts, c.Records.Conflicts)
}

// IsBlocked reports whether nothing may be written for the cluster.
func (c *Cluster) IsBlocked() bool { return c.Err != nil || len(c.Conflicts()) > 0 }

// Zone is what happens to one zone, decided once for all of its clusters.
type Zone struct {
	*observe.Group
	// Members are in the order of their names.
	Members    []*Cluster
	SetUp      zoneplan.SetUp
	Delegation zoneplan.Delegation
	Teardown   zoneplan.Teardown
	// ServingWarnings are about the zone's DNS server. Displaces is set if the zone is allowed to take
	// names that the server now answers from elsewhere.
	ServingWarnings []string
	Displaces       bool
	// Last is the member that the teardown is reported with, or nil.
	Last *Cluster

	opts Options
	// handovers are the effects of the zone's coming or going on its server's other sources.
	handovers []finding.Effect
	// reserved is the diff's.
	reserved map[string]string
}

// Plan fills in each cluster, and returns their zones. A cluster may come with an Err already.
func Plan(ctx context.Context, clusters []*Cluster, opts Options) []*Zone {
	ctx = snapshot.New(ctx, len(clusters))
	zones := observeAll(ctx, clusters, opts)
	for _, z := range zones {
		z.planSetUp()
	}
	rejectHiddenByNewCuts(zones)
	created := newZonesUnder(zones)
	parallel.Each(zones, observe.ParallelZones, func(z *Zone) { z.reviewServing(ctx, created) })

	reserveNames(zones, clusters, opts)
	lost := lists.Filter(clusters, func(c *Cluster) bool { return c.Err != nil && c.In == nil && c.Parent != nil })
	planAllRecords(ctx, zones, clusters)
	parallel.Each(zones, observe.ParallelZones, func(z *Zone) {
		z.planTeardown(lost)
		z.reviewDeletion(ctx)
	})
	checkRoom(ctx, zones)
	findEffects(ctx, zones)
	return zones
}

// Observe is the first half of Plan: it fills in what the clusters want and what is there, and
// decides nothing.
func Observe(ctx context.Context, clusters []*Cluster, opts Options) []*Zone {
	return observeAll(snapshot.New(ctx, len(clusters)), clusters, opts)
}

func observeAll(ctx context.Context, clusters []*Cluster, opts Options) []*Zone {
	var sought []*observe.Cluster
	members := map[*observe.Cluster]*Cluster{}
	for _, c := range clusters {
		if c.prepare(opts) {
			sought = append(sought, &c.Cluster)
			members[&c.Cluster] = c
		}
	}
	if !opts.Scope.Removal && !opts.Scope.Answers {
		for i, err := range Clashes(sought) {
			sought[i].Err = cmp.Or(sought[i].Err, err)
		}
	}

	var zones []*Zone
	for _, group := range observe.Fleet(ctx, sought, opts.Scope) {
		z := &Zone{Group: group, opts: opts}
		for _, observed := range group.Clusters {
			if observed.Forward != nil {
				members[observed] = &Cluster{Cluster: *observed}
				members[observed.Forward].Parts = append(members[observed.Forward].Parts, members[observed])
			}
			members[observed].In = z
			z.Members = append(z.Members, members[observed])
		}
		zones = append(zones, z)
	}
	for _, observed := range sought {
		members[observed].explainAbsence(opts)
	}
	for _, z := range zones {
		z.Members = lists.Filter(z.Members, func(c *Cluster) bool { return c.In != nil })
	}
	return zones
}

// prepare works out what the cluster wants, and reports whether it has a zone to look for.
func (c *Cluster) prepare(opts Options) bool {
	if c.Spec.Unpublished != "" {
		return c.prepareUnpublished(opts)
	}
	if c.Err == nil {
		c.Err = c.buildState(opts)
	}
	return c.State.Cluster != ""
}

// buildState refuses, before any request, what could never be served.
func (c *Cluster) buildState(opts Options) error {
	spec, err := c.Spec.Normalized()
	if err != nil {
		return desired.SpecError{Err: err}
	}
	if c.Provider == nil {
		return fmt.Errorf("%s has no Provider", spec.Name)
	}
	if spec.ReverseProvider != "" && c.Reverse == nil && opts.Scope.Pointers && spec.Unpublished == "" {
		return fmt.Errorf("%s has a ReverseProvider, and Cluster.Reverse is nil; package connect opens both providers", spec.Name)
	}
	c.Spec = spec
	c.State, err = desired.Build(spec, c.Provider.Traits())
	if err != nil || spec.Unpublished != "" {
		return err
	}

	if !opts.Policy.Remove {
		if err := checkFit(c.Provider, diff.LargestBatch(c.State, opts.Policy.Now)); err != nil {
			return desired.SpecError{Err: fmt.Errorf("%s: %s %w", spec.Source, c.Provider.Traits().Name, err)}
		}
	}
	if zone := c.State.Zone.Name; zone != "" {
		_, _, err = opts.Scope.Fit(c.State, zone)
	}
	return err
}

// checkFit tells a set that the store cannot hold at all from a batch that is too large.
func checkFit(provider dnsprovider.Provider, batch []dnsprovider.Change) error {
	tooMuch := provider.Check(batch)
	if tooMuch == nil {
		return nil
	}
	sets := batch[:len(batch)-1]
	for _, change := range sets {
		if err := provider.Check([]dnsprovider.Change{{New: change.New}}); err != nil {
			return fmt.Errorf("cannot hold one of the cluster's record sets: %w", err)
		}
	}
	return fmt.Errorf("cannot replace the cluster's %d record sets and their inventory in one batch: %w", len(sets), tooMuch)
}

// Clashes returns an error, or nil, for each cluster. It is for those of one store that want
// different records at one name. It does no I/O.
func Clashes(clusters []*observe.Cluster) []error {
	byStore := map[observe.Place][]int{}
	// A provider may have to look at a disk to say where it is, so each is asked once.
	stores := map[dnsprovider.Provider]observe.Place{}
	for i, c := range clusters {
		if _, known := stores[c.Provider]; !known {
			stores[c.Provider] = observe.StoreOf(c.Provider)
		}
		byStore[stores[c.Provider]] = append(byStore[stores[c.Provider]], i)
	}
	errs := make([]error, len(clusters))
	for _, indices := range byStore {
		states := lists.Map(indices, func(i int) desired.State { return clusters[i].State })
		for at, err := range desired.Clashes(states, false) {
			errs[indices[at]] = err
		}
	}
	return errs
}

// IsSpecError reports whether an error is a spec whose records could never be served.
func IsSpecError(err error) bool {
	_, ok := errors.AsType[desired.SpecError](err)
	return ok
}
