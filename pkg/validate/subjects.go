package validate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// subject is a name and type to report on, and all that is known of it.
type subject struct {
	spec             *cluster.Spec
	name, recordType string
	endpoint         cluster.Endpoint
	// optional marks a guess, which is not reported if it is not there.
	optional bool
	// want is nil where the spec gives no target, or where its lookup failed or is pending.
	want    *dnsprovider.RecordSet
	failure error
	pending string
	// stored is what the provider answers from, if hasStore; gone is what was deleted there.
	hasStore     bool
	stored, gone *dnsprovider.RecordSet
	answers      []answer
	// wildcard is set when the answers came from a wildcard above the cluster's name.
	wildcard bool
}

func (s subject) isAddress() bool { return rdata.IsAddressOrCNAME(s.recordType) }

func isInventoryHeader(value string) bool { return strings.HasPrefix(value, "v=dnsctl") }

func find(sets []dnsprovider.RecordSet, recordType string) *dnsprovider.RecordSet {
	if i := slices.IndexFunc(sets, func(set dnsprovider.RecordSet) bool { return set.Type == recordType }); i >= 0 {
		return &sets[i]
	}
	return nil
}

// subjectsOf lists the spec's names or, for a cluster known by name, the inventory's and the defaults.
func subjectsOf(p *plan.Plan, inventory *dnsprovider.RecordSet) ([]subject, error) {
	spec := p.Spec
	var traits dnsprovider.Traits
	if p.Provider != nil {
		traits = p.Provider.Traits()
	}
	tasks, err := model.Build(spec, traits)
	if err != nil {
		return nil, err
	}
	endpoints := map[string]cluster.Endpoint{}
	for _, endpoint := range spec.Endpoints() {
		endpoints[endpoint.Name] = endpoint
	}
	var subjects []subject
	covered := map[string]bool{}
	add := func(s subject) {
		s.spec, s.endpoint = &spec, endpoints[s.name]
		subjects = append(subjects, s)
	}

	wanted := p.Wanted()
	for _, task := range tasks.Names {
		add(subjectOfTask(task, wanted, p))
		covered[task.Name] = covered[task.Name] || rdata.IsAddressOrCNAME(task.Type)
	}
	// A leftover of the other family gets a share of the clients.
	for _, task := range tasks.Names {
		if other := map[string]string{"A": "AAAA", "AAAA": "A"}[task.Type]; other != "" {
			add(subject{name: task.Name, recordType: other, optional: true})
		}
	}
	if inventory != nil {
		listed, err := plan.Listed(inventory, spec.Name)
		if err != nil {
			return nil, fmt.Errorf("the inventory %s: %w", inventory.Name, err)
		}
		for _, set := range listed {
			add(subject{name: set.Name, recordType: set.Type})
		}
	}
	spec.API.Unmanaged = false
	placeholders := precreate.Placeholders(spec)
	spec.API.Unmanaged = p.Spec.API.Unmanaged
	for _, placeholder := range placeholders {
		if set := placeholder.Set; !covered[set.Name] {
			add(subject{name: set.Name, recordType: set.Type, optional: inventory != nil})
		}
	}
	if spec.NameOnly {
		for _, name := range []string{spec.API.PublicName, spec.API.InternalName, "kops-controller.internal." + spec.Name} {
			if !covered[name] {
				add(subject{name: name, recordType: "A", optional: true})
				add(subject{name: name, recordType: "AAAA", optional: true})
			}
		}
	}
	return subjects, nil
}

func subjectOfTask(task model.DNSName, wanted []dnsprovider.RecordSet, p *plan.Plan) subject {
	s := subject{name: task.Name, recordType: task.Type}
	known := slices.IndexFunc(wanted, func(set dnsprovider.RecordSet) bool { return set.Name == task.Name && set.Type == task.Type })
	pending := slices.IndexFunc(p.Pending, func(f plan.Finding) bool { return f.Name == task.Name })
	switch {
	case len(task.Target.Values) > 0:
		s.want = &dnsprovider.RecordSet{Name: task.Name, Type: task.Type, Values: task.Target.Values}
	case known >= 0:
		s.want = &wanted[known]
	case pending >= 0:
		s.pending = p.Pending[pending].Message
	case !task.Unmanaged:
		s.failure = p.Err
	}
	return s
}

// addChanges puts the sets that a plan changed first, so that they win over the spec's rows.
func addChanges(subjects []subject, p *plan.Plan) []subject {
	var changed []subject
	for _, change := range p.Changes {
		if change.IsRecord() && !change.Inventory {
			changed = append(changed, subject{spec: &p.Spec, name: change.Name, recordType: change.Type, gone: change.Before})
		}
	}
	return append(changed, subjects...)
}

// sources returns the subject's name, and the wildcards under the cluster's that could answer for it.
func (s subject) sources() []string {
	names := []string{s.name}
	for _, node := range dnsname.PathBelow(s.name, s.spec.Name) {
		names = append(names, "*."+dnsname.Parent(node))
	}
	return names
}

// readStore finds the set from which the provider answers each subject.
func (r *round) readStore(ctx context.Context, q inquiry, zonesNames []string) error {
	held, err := r.stores.Get(keyOf(q.Plan), func() (map[string][]dnsprovider.RecordSet, error) {
		sets, err := q.Provider.Get(ctx, q.Zone, sortedSet(zonesNames))
		held := map[string][]dnsprovider.RecordSet{}
		for _, set := range sets {
			held[set.Name] = append(held[set.Name], set)
		}
		return held, err
	})
	for i := range q.subjects {
		s := &q.subjects[i]
		s.hasStore = true
		// The planner knows which wildcards answer: it writes to no name that one does.
		planned := slices.ContainsFunc(q.Changes, func(c plan.Change) bool { return c.Name == s.name })
		for _, name := range s.sources() {
			if s.stored = s.pick(held[name]); len(held[name]) > 0 || s.want != nil || planned {
				break
			}
		}
	}
	return err
}

// pick returns the set of the subject's type or, for an address, the one that stands in its place.
func (s subject) pick(sets []dnsprovider.RecordSet) *dnsprovider.RecordSet {
	if set := find(sets, s.recordType); set != nil || !s.isAddress() || s.gone != nil {
		return set
	}
	for _, set := range sets {
		otherFamily := s.want != nil && s.recordType != "CNAME" && set.Type != "CNAME" && !precreate.IsPlaceholder(&set)
		if rdata.IsAddressOrCNAME(set.Type) && !otherFamily {
			return &set
		}
	}
	return nil
}
