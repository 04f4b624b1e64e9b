package plan

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// CheckFleet says which two clusters want different records at one name. It does no I/O.
func CheckFleet(clusters []Cluster) error {
	type place struct {
		provider dnsprovider.Provider
		private  bool
		name     string
	}
	type want struct {
		model.DNSName
		of *Cluster
	}
	wants := map[place][]want{}
	for i := range clusters {
		c := &clusters[i]
		if c.Provider == nil {
			continue
		}
		// Make reports a spec that does not build.
		tasks, _ := model.Build(c.Spec, c.Provider.Traits())
		for _, task := range tasks.Names {
			if task.Unmanaged {
				continue
			}
			at, repeated := place{c.Provider, c.Spec.Zone.Private, task.Name}, false
			for _, other := range wants[at] {
				if other.of == c || !collides(task.Type, other.Type) || inOtherZones(c, other.of) {
					continue
				}
				if task.Target.LoadBalancer != "" || fmt.Sprint(task) != fmt.Sprint(other.DNSName) {
					return fmt.Errorf("%s: %s wants other records at %s than %s does (%s); a name holds one set of a type",
						c.Spec.Source, c.Spec.Name, task.Name, other.of.Spec.Name, other.of.Spec.Source)
				}
				repeated = true
			}
			if !repeated {
				wants[at] = append(wants[at], want{task, c})
			}
		}
	}
	return nil
}

// inOtherZones reports whether two specs certainly use different zones, as private zones of one
// name on different networks are.
func inOtherZones(a, b *Cluster) bool {
	x, y := a.Spec.Zone, b.Spec.Zone
	return x.ID != "" && y.ID != "" && x.ID != y.ID ||
		x.Private && len(x.Networks) > 0 && len(y.Networks) > 0 && len(unattached(dnsprovider.Zone{Networks: x.Networks}, y.Networks)) == len(y.Networks)
}

// findNewCuts stops a cluster whose names, or whose own delegation, a delegation of this run would hide.
func findNewCuts(plans []*Plan) {
	type cut struct {
		provider     dnsprovider.Provider
		zoneID, name string
	}
	cuts := map[cut]bool{}
	for _, p := range plans {
		if p.Writable() && slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Delegation && c.Type == "NS" }) {
			cuts[cut{p.Parent, p.parent.ID, p.Zone.Name}] = true
		}
	}
	for _, p := range plans {
		if len(cuts) == 0 || p.Err != nil || p.intent == nil {
			continue
		}
		var places []cut
		for _, name := range append(p.intent.names(), p.Spec.Name) {
			for _, node := range dnsname.PathBelow(name, p.Zone.Name) {
				places = append(places, cut{p.Provider, p.Zone.ID, node})
			}
		}
		for _, node := range dnsname.PathBelow(dnsname.Parent(p.Zone.Name), p.parent.Name) {
			places = append(places, cut{p.Parent, p.parent.ID, node})
		}
		if i := slices.IndexFunc(places, func(place cut) bool { return cuts[place] }); i >= 0 {
			p.Conflicts = append(p.Conflicts, Finding{
				Cluster: p.Spec.Name, Name: places[i].name, Reason: Hidden,
				Message: "is delegated by another cluster of this run, which would hide what this one writes under it",
				Fix:     "apply again once that zone exists, or name it in this cluster's spec",
			})
		}
	}
}

// shareWants keeps one cluster from removing a record that another in the zone relies on.
func shareWants(group []*Plan) {
	fleet := map[setKey]*dnsprovider.RecordSet{}
	for _, p := range group {
		p.intent.fleet = fleet
		for _, set := range p.intent.sets {
			fleet[keyOf(&set)] = &set
		}
	}
}

// refuseTwins fails the two halves of a split horizon that ended up in one zone, where each would
// remove the other's records.
func refuseTwins(group []*Plan) {
	first := map[string]*Plan{}
	for _, p := range group {
		if twin := first[p.Spec.Name]; twin != nil {
			p.Err = SpecError{fmt.Errorf("%s and %s use the same zone, %s; a split horizon needs two zones, or two providers",
				twin.Spec.Source, p.Spec.Source, p.Zone.Name)}
			twin.Err = p.Err
		}
		first[p.Spec.Name] = p
	}
}
