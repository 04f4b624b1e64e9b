package fleet

import (
	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// This file finds the clusters from which a removal must take no name.

// inputIndex spares each of many removals from going through the whole input, and from keeping a copy of it.
type inputIndex struct {
	specs []cluster.Spec
	// wanting has, for each name, places in specs.
	wanting map[string][]int
}

func indexInput(specs []cluster.Spec) *inputIndex {
	x := &inputIndex{specs, map[string][]int{}}
	for i, spec := range specs {
		for _, name := range desired.Mentioned(spec) {
			x.wanting[name] = append(x.wanting[name], i)
		}
	}
	return x
}

// bystandersOf returns the input's clusters that want one of these names, and each cluster that stays in a zone of those that leave.
func (x *inputIndex) bystandersOf(leaving []candidate, names []string) []cluster.Spec {
	specs := lists.Map(x.rivalsFor(names), func(i int) cluster.Spec { return x.specs[i] })
	for _, inZone := range lists.GroupBy(leaving, candidate.home) {
		specs = append(specs, stayingBeside(inZone)...)
	}
	return specs
}

// rivalsFor returns places in specs.
func (x *inputIndex) rivalsFor(names []string) []int {
	var places []int
	for _, name := range lists.SortedSet(names) {
		places = append(places, x.wanting[name]...)
	}
	return lists.SortedSet(places)
}

// scannedNames are all that a removal can change, except in a reverse zone that the scan left out.
func scannedNames(leaving []candidate) (names []string) {
	for _, c := range leaving {
		names = append(append(names, knownNames(c.Cluster)...), scannedNames(c.parts)...)
	}
	return names
}

// plannedNames has those that are left too, as the reason and the advice depend on who wants them.
func plannedNames(plans []*plan.Plan) (names []string) {
	for _, p := range plans {
		names = append(names, lists.Map(p.Changes, func(change plan.Change) string { return change.Name })...)
		names = append(names, lists.Map(p.Skipped, func(left plan.Finding) string { return left.Name })...)
	}
	return names
}

func stayingBeside(leaving []candidate) (specs []cluster.Spec) {
	isLeaving := map[string]bool{}
	for _, c := range leaving {
		isLeaving[c.Name] = true
	}
	zone := leaving[0].zone
	// With its zone's name as well as its ID, a cluster keeps nothing in the other zones of that name.
	home := cluster.Zone{ID: zone.ID, Name: zone.Name, Private: zone.Private}
	for _, c := range zone.Clusters {
		if isLeaving[c.Name] {
			continue
		}
		records := lists.Map(knownNames(c), func(name string) cluster.Record { return cluster.Record{Name: name} })
		specs = append(specs, cluster.Spec{Name: c.Name, Zone: home, Records: records})
	}
	return specs
}

func knownNames(c scan.Cluster) []string {
	return append(c.ListedNames(), lists.Map(c.Sets, func(set scan.Set) string { return set.Name })...)
}
