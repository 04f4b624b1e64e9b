package validate

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// queries lists what to ask the servers. Of two for one name and type, the first is reported.
func (c *observed) queries(ctx context.Context, servers namestatus.ServerSet) ([]namestatus.Query, error) {
	listed, hasInventory, err := c.listedSets(ctx, servers)
	if err != nil {
		return nil, err
	}

	var queries []namestatus.Query
	for _, change := range c.changes {
		queries = append(queries, namestatus.Query{Name: change.Name, Type: change.Type, Deleted: change.Before})
	}
	queries = append(queries, c.queriesWithTarget(listed, hasInventory)...)
	hasTarget := map[string]bool{}
	for _, query := range queries {
		hasTarget[query.Name] = hasTarget[query.Name] || query.Want != nil && rdata.IsAddressOrCNAME(query.Type)
	}
	for _, key := range listed {
		queries = append(queries, namestatus.Query{Name: key.Name, Type: key.Type})
	}
	queries = append(queries, c.queriesWithoutTarget(hasInventory)...)
	queries = append(queries, otherFamilies(queries)...)
	// What a removal leaves at the cluster's names is not its business.
	if c.isRemoved {
		queries = queries[:len(c.changes)]
	}

	for i := range queries {
		query := &queries[i]
		query.Cluster = c.State.Cluster
		query.Writer = c.writerOf(*query)
		query.IsAPI = slices.Contains(c.State.APINames, query.Name)
		if c.store == nil {
			continue
		}
		query.HasStore, query.Stored = true, query.Pick(c.store.Records[query.Name])
		// A wildcard will do where any real address will, or where it has just what is wanted.
		answering := query.Pick(c.store.Records[c.store.tree.Source(query.Name, query.Cluster)])
		isChange := i < len(c.changes)
		if !isChange && (query.Want == nil && !hasTarget[query.Name] || query.IsMetBy(answering)) {
			query.Stored = answering
		}
		query.StoredAt = c.store.answering
		query.Unreachable = c.whyUnreachable(query.Name, servers)
	}
	return queries, nil
}

// listedSets returns what the inventory lists, for a cluster that is known by name alone.
func (c *observed) listedSets(ctx context.Context, servers namestatus.ServerSet) (listed []rrset.Key, found bool, err error) {
	if !c.State.Partial {
		return nil, false, nil
	}
	var stored *dnsprovider.RecordSet
	if c.store != nil {
		stored = c.store.Records.Get(c.State.InventoryKey())
	} else {
		for _, set := range servers.Lookup(ctx, c.State.InventoryName, "TXT") {
			// A wildcard's TXT is no inventory.
			if slices.ContainsFunc(set.Values, inventory.IsHeader) {
				stored = set
			}
		}
	}
	if stored == nil {
		return nil, false, nil
	}
	inv, err := inventory.Decode(stored, c.State.Cluster)
	if err != nil {
		return nil, true, fmt.Errorf("the inventory %s: %w", stored.Name, err)
	}
	c.listedZones = inv.Zones
	return inv.Answers(), true, nil
}

// queriesWithTarget lists the sets that the spec gives a target, known or not.
func (c *observed) queriesWithTarget(listed []rrset.Key, hasInventory bool) []namestatus.Query {
	var queries []namestatus.Query
	for _, set := range c.State.Sets {
		isListed := slices.ContainsFunc(listed, func(key rrset.Key) bool { return key.Name == set.Name })
		if set.Task == nil || set.Assumed && hasInventory && !isListed {
			continue
		}
		query := namestatus.Query{Name: set.Name, Type: set.Type, Want: set.Data}
		if set.Data == nil && c.pendingAt(set.Name) == nil {
			query.TargetErr = c.Err
		}
		queries = append(queries, query)
	}
	return queries
}

// otherFamilies adds AAAA to A, and A to AAAA. A leftover of the other family gets a share of the clients.
func otherFamilies(queries []namestatus.Query) []namestatus.Query {
	isAsked := map[rrset.Key]bool{}
	for _, query := range queries {
		isAsked[rrset.Key{Name: query.Name, Type: query.Type}] = true
	}
	var others []namestatus.Query
	for _, query := range queries {
		other := rrset.Key{Name: query.Name, Type: map[string]string{"A": "AAAA", "AAAA": "A"}[query.Type]}
		if other.Type != "" && !isAsked[other] {
			others = append(others, namestatus.Query{Name: other.Name, Type: other.Type, Optional: true, IsStray: query.Want != nil})
			isAsked[other] = true
		}
	}
	return others
}

// queriesWithoutTarget lists the names that only have to exist, and the guesses about a cluster known by name.
func (c *observed) queriesWithoutTarget(hasInventory bool) []namestatus.Query {
	var queries []namestatus.Query
	for _, set := range c.State.Sets {
		if set.Task == nil {
			queries = append(queries, namestatus.Query{Name: set.Name, Type: set.Type, Optional: hasInventory})
		}
	}
	for _, name := range c.State.Guesses {
		queries = append(queries,
			namestatus.Query{Name: name, Type: "A", Optional: true},
			namestatus.Query{Name: name, Type: "AAAA", Optional: true})
	}
	return lists.Filter(queries, func(query namestatus.Query) bool {
		return !c.State.Wants(query.Name, func(set desired.Set) bool { return set.Task != nil && rdata.IsAddressOrCNAME(set.Type) })
	})
}

func (c *observed) pendingAt(name string) *finding.Finding {
	return lists.Find(c.Pending, func(f finding.Finding) bool { return f.Name == name && f.Reason == finding.NoLoadBalancer })
}

// writerOf says who is to put the real record at the name.
func (c *observed) writerOf(query namestatus.Query) namestatus.Writer {
	state := c.State
	switch pending := c.pendingAt(query.Name); {
	case state.Wants(query.Name, func(set desired.Set) bool { return set.Mode == desired.Unmanaged }):
		return namestatus.Writer{Kind: namestatus.LoadBalancerTool}
	case pending != nil:
		return namestatus.Writer{Kind: namestatus.PendingApply, Detail: pending.Message}
	case query.Want != nil || state.Wants(query.Name, func(set desired.Set) bool { return set.Mode == desired.Keep }):
		return namestatus.Writer{Kind: namestatus.Apply}
	case state.Partial:
		return namestatus.Writer{Kind: namestatus.ApplyOrController}
	case state.Wants(query.Name, func(set desired.Set) bool { return set.Listed }):
		return namestatus.Writer{Kind: namestatus.OtherTool}
	case state.Controller == "":
		return namestatus.Writer{Kind: namestatus.ApplyWithoutTarget}
	case state.Controller == "none":
		return namestatus.Writer{Kind: namestatus.NoController}
	}
	return namestatus.Writer{Kind: namestatus.Controller, Detail: state.Controller}
}

// whyUnreachable says what in the store keeps resolvers from a record that is there, or returns nil.
func (c *observed) whyUnreachable(name string, servers namestatus.ServerSet) *dnscheck.Check {
	if cuts := observe.Cuts(c.store.Records, c.Zone.Name, name); len(cuts) > 0 {
		message := fmt.Sprintf("the %s set at %s hides it\nseen      %s in %s", cuts[0].Type, cuts[0].Name, rrset.Describe(&cuts[0]),
			c.Zone.Name)
		return &dnscheck.Check{Status: dnscheck.Fail, Message: message, Fix: "use the zone that answers for the name, or remove that set"}
	}
	if missing := missingNetworks(&c.Cluster); len(missing) > 0 {
		message := "the zone is not attached to " + missing[0].String()
		return &dnscheck.Check{Status: dnscheck.Fail, Message: message, Fix: "dnsctl precreate or apply attaches it"}
	}
	// A server's own answers say more than its configuration does.
	if !servers.IsEmpty() {
		return nil
	}
	serving, err := c.store.serving()
	switch {
	case err != nil:
		return &dnscheck.Check{Status: dnscheck.Unknown, Message: "it is stored, but whether it is served is not known: " + err.Error()}
	case len(serving) > 0:
		zone := *c.store.Zone
		zone.Serving = serving
		return new(notServing(zone))
	}
	return nil
}
