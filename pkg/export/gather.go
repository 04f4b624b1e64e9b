package export

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// store is where zones are kept. The zero value is a zone file.
type store struct {
	scheme, project string
	login           providerurl.Login
}

// part is what one cluster wants of one store: its names, or its PTR sets.
type part struct {
	spec      cluster.Spec
	store     store
	state     desired.State
	isReverse bool
}

// record is one set, and the first part that wants it.
type record struct {
	*model.DNSName
	*part
}

// gathering is the records of a run, and what is left out.
type gathering struct {
	parts   []*part
	records []record
	omitted []Omission
}

// placing returns the stores of a cluster's names and of its PTR sets.
type placing func(cluster.Spec) (forward, reverse store, err error)

func gather(specs []cluster.Spec, place placing) (*gathering, error) {
	specs = slices.Clone(specs)
	for i := range specs {
		if err := specs[i].Validate(); err != nil {
			return nil, err
		}
	}
	// The public half of a split horizon comes first.
	slices.SortStableFunc(specs, func(a, b cluster.Spec) int {
		byVisibility := strings.Compare(observe.Visibility(b.Zone.Private), observe.Visibility(a.Zone.Private))
		return cmp.Or(strings.Compare(a.Name, b.Name), byVisibility)
	})

	g := &gathering{}
	for _, spec := range specs {
		if err := g.addCluster(spec, place); err != nil {
			return nil, err
		}
	}
	if err := g.checkClashes(); err != nil {
		return nil, err
	}
	g.listRecords()
	return g, nil
}

func (g *gathering) omit(spec cluster.Spec, name, format string, args ...any) {
	g.omitted = append(g.omitted, Omission{Cluster: spec.Name, Name: name, Message: fmt.Sprintf(format, args...)})
}

// omissions returns each once, although a name may have several types and several clusters.
func (g *gathering) omissions() []Omission {
	first := lists.Map(lists.GroupBy(g.omitted, Omission.String), func(same []Omission) Omission { return same[0] })
	slices.SortStableFunc(first, func(a, b Omission) int { return strings.Compare(a.Cluster, b.Cluster) })
	return first
}

func (g *gathering) addCluster(spec cluster.Spec, place placing) error {
	if spec.Unpublished != "" {
		g.omit(spec, spec.Name, "publishes no DNS: %s", spec.Unpublished)
		return nil
	}
	forward, reverse, err := place(spec)
	if err != nil {
		return err
	}
	traits := dnsprovider.Traits{Aliases: forward.scheme == providerurl.Route53}
	tasks, err := model.Build(spec, traits)
	if err != nil {
		return err
	}
	state, err := desired.Build(spec, traits)
	if err == nil && state.Zone.Name != "" {
		// Its warnings are of placeholders, which no export has.
		_, _, err = state.InZone(state.Zone.Name)
	}
	if err != nil {
		return err
	}

	g.omitUnwritten(spec, state)
	for _, name := range tasks.AwaitingPointers {
		g.omit(spec, name, "has no PTR record, as its address is not known yet")
	}
	pointers := state.WithSets(state.Pointers)
	pointers.Zone = desired.ZoneWish{Private: state.Zone.Private, Networks: state.Zone.Networks}
	g.parts = append(g.parts, &part{spec, forward, state, false}, &part{spec, reverse, pointers, true})
	return nil
}

// omitUnwritten tells of the names that are not dnsctl's to give a target.
func (g *gathering) omitUnwritten(spec cluster.Spec, state desired.State) {
	hasTarget := map[string]bool{}
	for _, set := range state.Sets {
		hasTarget[set.Name] = hasTarget[set.Name] || set.Task != nil && rdata.IsAddressOrCNAME(set.Type)
	}
	for _, set := range state.Sets {
		switch {
		case set.Mode == desired.Unmanaged, set.Listed && !hasTarget[set.Name]:
			g.omit(spec, set.Name, "is left out: another tool writes it")
		case set.Mode != desired.Placeholder, hasTarget[set.Name]:
		case state.Controller != "" && state.Controller != "none":
			g.omit(spec, set.Name, "is left out: the cluster's %s writes it", state.Controller)
		default:
			g.omit(spec, set.Name, "is left out: the spec gives it no target yet")
		}
	}
	for _, name := range state.Unconfirmed {
		g.omit(spec, name, "is left out: without the cluster's InstanceGroups, it is not known whether there is a bastion")
	}
}

func (g *gathering) checkClashes() error {
	for _, parts := range lists.GroupBy(g.parts, func(p *part) store { return p.store }) {
		states := lists.Map(parts, func(p *part) desired.State { return p.state })
		errs := desired.Clashes(states, false)
		// It is the later of two that contradicts the earlier.
		slices.Reverse(errs)
		if err := cmp.Or(errs...); err != nil {
			return err
		}
	}
	return nil
}

// listRecords takes each set once. Sets of one name and type in one zone are equal, as none clash.
func (g *gathering) listRecords() {
	takenIn := map[store]map[rrset.Key][]int{}
	for _, p := range g.parts {
		if takenIn[p.store] == nil {
			takenIn[p.store] = map[rrset.Key][]int{}
		}
		taken := takenIn[p.store]
		for _, set := range p.state.Sets {
			if set.Task == nil || set.Mode == desired.Unmanaged {
				continue
			}
			same := lists.Find(taken[set.Key], func(i int) bool { return mayBeOneZone(g.records[i].state.Zone, p.state.Zone) })
			if same != nil {
				g.records[*same].Optional = g.records[*same].Optional && set.Task.Optional
				continue
			}
			taken[set.Key] = append(taken[set.Key], len(g.records))
			g.records = append(g.records, record{new(set.Asked()), p})
		}
		// The records now say the same, and a fleet's sets take much memory.
		p.state.Sets, p.state.Pointers = nil, nil
	}
}

func mayBeOneZone(a, b desired.ZoneWish) bool {
	haveOtherNames := a.Name != "" && b.Name != "" && a.Name != b.Name
	return !haveOtherNames && !desired.InOtherZones(a, b)
}
