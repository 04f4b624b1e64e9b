package validate

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// queriesOf lists the spec's names or, for a cluster known by name, the inventory's and the defaults.
func queriesOf(p *plan.Plan, inventory *dnsprovider.RecordSet) ([]namestatus.Query, error) {
	var traits dnsprovider.Traits
	if p.Provider != nil {
		traits = p.Provider.Traits().Completed()
	}
	tasks, err := model.Build(p.Spec, traits)
	if err != nil {
		return nil, err
	}

	var queries []namestatus.Query
	wanted := p.Wanted()
	hasAddressTask := map[string]bool{}
	for _, task := range tasks.Names {
		queries = append(queries, queryOfTask(task, wanted, p))
		if rdata.IsAddressOrCNAME(task.Type) {
			hasAddressTask[task.Name] = true
		}
	}
	// A leftover of the other family gets a share of the clients.
	otherFamily := map[string]string{"A": "AAAA", "AAAA": "A"}
	for _, task := range tasks.Names {
		if other, ok := otherFamily[task.Type]; ok {
			queries = append(queries, namestatus.Query{Name: task.Name, Type: other, Optional: true})
		}
	}
	if inventory != nil {
		listed, err := plan.Listed(inventory, p.Spec.Name)
		if err != nil {
			return nil, fmt.Errorf("the inventory %s: %w", inventory.Name, err)
		}
		for _, set := range listed {
			queries = append(queries, namestatus.Query{Name: set.Name, Type: set.Type})
		}
	}
	for _, query := range queriesWithoutTarget(p.Spec, inventory != nil) {
		if !hasAddressTask[query.Name] {
			queries = append(queries, query)
		}
	}

	endpoints := map[string]cluster.Endpoint{}
	for _, endpoint := range p.Spec.Endpoints() {
		endpoints[endpoint.Name] = endpoint
	}
	for i := range queries {
		query := &queries[i]
		query.Cluster = p.Spec.Name
		query.Writer = writerOf(*query, endpoints[query.Name], &p.Spec)
		query.Unreachable = whyUnreachable(p, query.Name)
	}
	return queries, nil
}

func queryOfTask(task model.DNSName, wanted []dnsprovider.RecordSet, p *plan.Plan) namestatus.Query {
	query := namestatus.Query{Name: task.Name, Type: task.Type}
	known := lists.Find(wanted, func(set dnsprovider.RecordSet) bool { return set.Name == task.Name && set.Type == task.Type })
	pending := lists.Find(p.Pending, func(f plan.Finding) bool { return f.Name == task.Name })
	switch {
	case len(task.Target.Values) > 0:
		query.Want = &dnsprovider.RecordSet{Name: task.Name, Type: task.Type, Values: task.Target.Values}
	case known != nil:
		query.Want = known
	case pending != nil:
		query.Writer = namestatus.Writer{Kind: namestatus.PendingApply, Detail: pending.Message}
	case !task.Unmanaged:
		query.TargetErr = p.Err
	}
	return query
}

// queriesWithoutTarget lists the names that get placeholders, and the defaults of a cluster known by name.
func queriesWithoutTarget(spec cluster.Spec, hasInventory bool) []namestatus.Query {
	var queries []namestatus.Query
	// A name that another tool writes must still exist.
	spec.API.Unmanaged = false
	for _, placeholder := range precreate.Placeholders(spec) {
		queries = append(queries, namestatus.Query{Name: placeholder.Set.Name, Type: placeholder.Set.Type, Optional: hasInventory})
	}
	if spec.NameOnly {
		for _, name := range []string{spec.API.PublicName, spec.API.InternalName, "kops-controller.internal." + spec.Name} {
			queries = append(queries,
				namestatus.Query{Name: name, Type: "A", Optional: true},
				namestatus.Query{Name: name, Type: "AAAA", Optional: true})
		}
	}
	return queries
}

// queriesOfChanges lists the sets that a plan changed.
func queriesOfChanges(p *plan.Plan) []namestatus.Query {
	var queries []namestatus.Query
	for _, change := range p.Changes {
		if change.IsRecord() && !change.Inventory {
			queries = append(queries, namestatus.Query{Cluster: p.Spec.Name, Name: change.Name, Type: change.Type, Deleted: change.Before})
		}
	}
	return queries
}

// writerOf says who is to put the real record at the name.
func writerOf(query namestatus.Query, endpoint cluster.Endpoint, spec *cluster.Spec) namestatus.Writer {
	switch {
	case endpoint.Balanced && spec.API.Unmanaged:
		return namestatus.Writer{Kind: namestatus.LoadBalancerTool}
	case query.Writer.Kind == namestatus.PendingApply:
		return query.Writer
	case query.Want != nil || endpoint.LoadBalancer != "":
		return namestatus.Writer{Kind: namestatus.Apply}
	case spec.NameOnly:
		return namestatus.Writer{Kind: namestatus.ApplyOrController}
	case endpoint.Role == cluster.Listed:
		return namestatus.Writer{Kind: namestatus.OtherTool}
	case spec.Kops == nil:
		return namestatus.Writer{Kind: namestatus.ApplyWithoutTarget}
	case spec.Kops.Publisher == "none":
		return namestatus.Writer{Kind: namestatus.NoController}
	}
	return namestatus.Writer{Kind: namestatus.Controller, Detail: spec.Kops.Publisher}
}

// whyUnreachable says what in the store keeps resolvers from a record that is there, or returns "".
func whyUnreachable(p *plan.Plan, name string) string {
	for _, conflict := range p.Conflicts {
		isCut := conflict.Reason == plan.Hidden && (conflict.Type == "NS" || conflict.Type == "DNAME")
		if isCut && dnsname.Within(name, conflict.Name) {
			return fmt.Sprintf("the %s set at %s hides it", conflict.Type, conflict.Name)
		}
	}
	if missing := missingNetworks(p); len(missing) > 0 {
		return "the zone is not attached to " + missing[0].String()
	}
	return ""
}

// sourcesOf returns the query's name, and the wildcards under the cluster's that could answer for it.
func sourcesOf(query namestatus.Query) []string {
	names := []string{query.Name}
	for _, node := range dnsname.PathBelow(query.Name, query.Cluster) {
		names = append(names, "*."+dnsname.Parent(node))
	}
	return names
}

// storedFor returns the set from which the provider answers the query, or nil.
func storedFor(query namestatus.Query, held rrset.ByName, p *plan.Plan) *dnsprovider.RecordSet {
	// The planner knows which wildcards answer: it writes to no name that one does.
	planned := slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Name == query.Name })
	if planned || query.Want != nil {
		return query.Pick(held[query.Name])
	}
	for _, name := range sourcesOf(query) {
		if len(held[name]) > 0 {
			return query.Pick(held[name])
		}
	}
	return nil
}
