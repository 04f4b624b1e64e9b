package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// ParallelZones is how many zones are read or written at a time.
const ParallelZones = 4

// Scope says what a run has to know.
type Scope struct {
	// Removal reads only what it takes to remove the clusters, and Teardown what it takes to remove
	// their zones too.
	Removal, Teardown bool
	// Targets looks up the load balancers.
	Targets bool
	// Answers is for a run that changes nothing. It reads all that a server would answer the clusters'
	// names from, and looks up the targets of the names that other tools write as well.
	Answers bool
	// Orphans looks in the parent of a zone that is missing.
	Orphans bool
	// Progress, if not nil, is told of each cluster whose zone has been looked for.
	Progress func(cluster string)
}

// Cluster is a cluster's state and the services that it is planned against. Fleet fills in the rest.
type Cluster struct {
	// State gains the load balancers and the network that were found.
	State            desired.State
	Provider, Parent dnsprovider.Provider
	// Cloud is asked about Spec.
	Cloud cloud.Finder
	Spec  cluster.Spec

	// Zone has no Name if none was chosen, and no ID if it does not exist.
	Zone dnsprovider.Zone
	// Missing says where the zone was looked for, if it does not exist.
	Missing *ZoneError
	// ChoiceWarnings say why Zone may not be the one that the user means.
	ChoiceWarnings []string
	// Pending says which load balancers and networks do not exist yet.
	Pending []finding.Finding
	// MayTurnUp is true if one of them is in a cloud that can be asked, so that waiting may help.
	MayTurnUp bool
	Warnings  []string
	Err       error
}

// Delegates reports whether the cluster names a parent for its zone.
func (c *Cluster) Delegates() bool { return c.Parent != nil && !c.Zone.Private }

// Group is one zone and the clusters of the run that are in it.
type Group struct {
	Zone Zone
	// Clusters are in the order of their names. Some may have failed.
	Clusters []*Cluster
	// Provider is the way to the zone for all that is not one cluster's, and Parent the way to its parent.
	Provider, Parent dnsprovider.Provider
	// Err says why the zone could not be read. Each cluster that had not failed before has it too.
	Err error
}

// reader is one run's reading.
type reader struct {
	Scope
	catalogue
}

// Fleet finds the zone of each cluster that has not failed yet, and reads each zone once. One
// cluster's failure is its Err.
func Fleet(ctx context.Context, clusters []*Cluster, scope Scope) []*Group {
	r := &reader{Scope: scope, catalogue: catalogue{searches: map[dnsprovider.Provider]int{}}}
	for _, c := range Sound(clusters) {
		if !c.State.Zone.IsNamed() {
			r.searches[c.Provider]++
		}
	}
	for _, c := range Sound(clusters) {
		c.Err = r.locate(ctx, c)
		if scope.Progress != nil {
			scope.Progress(c.State.Cluster)
		}
	}
	if !scope.Removal {
		joinNewZones(Sound(clusters))
	}

	groups := groupByZone(Sound(clusters))
	parallel.Each(groups, ParallelZones, func(g *Group) {
		g.fail(r.read(ctx, g))
	})
	return groups
}

// Sound returns the clusters that have not failed.
func Sound(clusters []*Cluster) []*Cluster {
	return lists.Filter(clusters, func(c *Cluster) bool { return c.Err == nil })
}

// States returns the clusters' states.
func States(clusters []*Cluster) []desired.State {
	return lists.Map(clusters, func(c *Cluster) desired.State { return c.State })
}

func groupByZone(clusters []*Cluster) []*Group {
	slices.SortStableFunc(clusters, func(a, b *Cluster) int { return desired.ByCluster(a.State, b.State) })
	var groups []*Group
	byPlace := map[Place]*Group{}
	for _, c := range clusters {
		if c.Zone.Name == "" {
			continue
		}
		place := PlaceOf(c.Provider, c.Zone)
		if byPlace[place] == nil {
			byPlace[place] = &Group{Zone: Zone{Zone: c.Zone, Traits: c.Provider.Traits().Completed()}, Provider: c.Provider}
			groups = append(groups, byPlace[place])
		}
		byPlace[place].Clusters = append(byPlace[place].Clusters, c)
	}
	for _, g := range groups {
		// A provider's options shape a new zone, so those of a cluster that asks for one count.
		if creator := lists.Find(g.Clusters, func(c *Cluster) bool { return c.State.Zone.Create }); creator != nil {
			g.Provider = (*creator).Provider
		}
	}
	return groups
}

// fail gives an error of the zone as a whole to each of its clusters.
func (g *Group) fail(err error) {
	g.Err = err
	for _, c := range Sound(g.Clusters) {
		c.Err = err
	}
}

// rejectSplitHorizonInOneZone fails the two halves of a cluster that ended up in one zone, where
// each would remove the other's records.
func (g *Group) rejectSplitHorizonInOneZone() {
	for i, c := range g.Clusters[1:] {
		previous := g.Clusters[i]
		if previous.State.Cluster != c.State.Cluster {
			continue
		}
		err := desired.SpecError{Err: fmt.Errorf("%s and %s use the same zone, %s; a split horizon needs two zones, or two providers",
			previous.State.Source, c.State.Source, g.Zone.Name)}
		// A half that publishes nothing has only come across the other's inventory.
		for _, half := range []*Cluster{previous, c} {
			if half.Spec.Unpublished != "" || previous.Spec.Unpublished == c.Spec.Unpublished {
				half.Err = err
			}
		}
	}
}

// rejectClashes finds those that the specs alone did not show, such as a public and a private
// cluster in one zone file.
func (g *Group) rejectClashes() {
	clusters := Sound(g.Clusters)
	for i, err := range desired.Clashes(States(clusters), true) {
		clusters[i].Err = err
	}
}
