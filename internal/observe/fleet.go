package observe

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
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
	// Pointers finds and reads the clusters' reverse zones too. Forget has those that need not be reached.
	Pointers bool
	Forget   []string
	// Progress, if not nil, is told of each cluster whose zone has been looked for.
	Progress func(cluster string)
}

// Fit returns a cluster's state as it can be in the zone of this name, as State.InZone does.
func (s Scope) Fit(state desired.State, zone string) (desired.State, []string, error) {
	if s.Removal || s.Answers {
		state = state.AsFoundIn(zone)
	}
	return state.InZone(zone)
}

// Cluster is a cluster's state and the services that it is planned against. Fleet fills in the rest.
type Cluster struct {
	// State gains the load balancers and the network that were found.
	State            desired.State
	Provider, Parent dnsprovider.Provider
	// Cloud is asked about Spec.
	Cloud cloud.Finder
	Spec  cluster.Spec
	// Reverse, if not nil, has the reverse zones in place of Provider. Aliases may be nil.
	Reverse dnsprovider.Provider
	Aliases AliasFinder
	// Forward is set in a part, which is a cluster in one of its reverse zones.
	Forward *Cluster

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
	Pointers  PointerZones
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
	// readAhead has what was read of reverse zones, to find the CNAMEs in them.
	readAhead map[Place]*Zone
}

// Fleet finds the zone of each cluster that has not failed yet, and reads each zone once. One
// cluster's failure is its Err. The groups of reverse zones come last.
func Fleet(ctx context.Context, clusters []*Cluster, scope Scope) []*Group {
	r := &reader{Scope: scope, catalogue: catalogue{searches: map[dnsprovider.Provider]int{}}, readAhead: map[Place]*Zone{}}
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

	if !scope.Pointers {
		return r.readAll(ctx, clusters)
	}

	r.placePointers(ctx, Sound(clusters))
	groups := r.readAll(ctx, clusters)
	r.findListedZones(ctx, groups)
	// dnsctl neither creates nor deletes a reverse zone.
	r.Teardown, r.Orphans = false, false
	return append(groups, r.readAll(ctx, partsOf(clusters))...)
}

func (r *reader) readAll(ctx context.Context, clusters []*Cluster) []*Group {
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

// rejectStrangers fails a cluster that is known by name alone, is not under the zone's name and has
// no inventory in it. Its name is more likely mistyped than that there is nothing to do.
func (g *Group) rejectStrangers() {
	for _, c := range Sound(g.Clusters) {
		isOutside := c.State.Partial && c.Forward == nil && !dnsname.Within(c.State.Cluster, g.Zone.Name)
		if isOutside && g.Zone.Records.Get(c.State.InventoryKey()) == nil && dnsname.Parent(c.State.Cluster) != "" {
			c.Err = desired.SpecError{Err: fmt.Errorf("%s: the cluster is outside the zone %s, and has no inventory there; "+
				"--dns-zone picks another zone", c.State.Source, g.Zone.Name)}
		}
	}
}

// rejectSharedInventories fails two clusters such as prod and prod.example.com, whose inventories would have one name.
func (g *Group) rejectSharedInventories() {
	for _, alike := range lists.GroupBy(Sound(g.Clusters), func(c *Cluster) string { return c.State.InventoryName }) {
		if len(alike) == 1 {
			continue
		}
		for _, c := range alike {
			c.Err = desired.SpecError{Err: fmt.Errorf("%s and %s would both have their inventory at %s; rename one",
				alike[0].State.Cluster, alike[1].State.Cluster, c.State.InventoryName)}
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
