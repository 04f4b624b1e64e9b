package fleet

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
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

// bystandersOf returns the input's clusters that may want a name of those that leave, and each cluster that stays in
// one of their zones.
func (x *inputIndex) bystandersOf(leaving []candidate) []cluster.Spec {
	specs := x.rivalsOf(leaving)
	for _, inZone := range lists.GroupBy(leaving, candidate.home) {
		specs = append(specs, stayingBeside(inZone)...)
	}
	return specs
}

// rivalsOf can go by the names that the scan saw, since a plan that would remove any other is stale.
// That does not hold for reverse zones, which the scan may have left out.
func (x *inputIndex) rivalsOf(leaving []candidate) []cluster.Spec {
	var places []int
	for _, c := range leaving {
		if len(c.Inventory.Zones) > 0 || c.IsReverse() {
			return slices.Clip(x.specs)
		}
		for _, name := range knownNames(c.Cluster) {
			places = append(places, x.wanting[name]...)
		}
	}
	return lists.Map(lists.SortedSet(places), func(i int) cluster.Spec { return x.specs[i] })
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
