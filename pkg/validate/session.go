package validate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// session is one look at the stores and at DNS. Clusters that share a zone share its answers.
type session struct {
	opts    Options
	client  *dnscheck.Client
	checked memo.Map[zoneKey, dnscheck.Checks]
	stored  memo.Map[zoneKey, rrset.ByName]
	servers memo.Map[zoneKey, namestatus.ServerSet]
}

func newSession(opts Options) *session { return &session{opts: opts, client: opts.newClient()} }

func (s *session) reports(ctx context.Context, clusters []plan.Cluster) []Report {
	plans := plan.Make(ctx, clusters, plan.Options{Goal: plan.Converge})
	return parallel.Map(plans, func(p *plan.Plan) Report {
		dns := s.checkDNS(ctx, p)
		checks := []Check{
			checkSpec(p),
			checkZone(p),
			checkNetwork(p),
			s.opts.dnsCheck(CheckDelegation, dns.Delegation),
			s.opts.dnsCheck(CheckNameServers, dns.NameServers),
			s.opts.dnsCheck(CheckDNSSEC, dns.DNSSEC),
			s.opts.dnsCheck(CheckResolver, dns.Resolver),
			checkRecords(p),
			s.opts.dnsCheck(CheckNegativeTTL, dns.NegativeTTL),
		}
		for i := range checks {
			checks[i].Cluster = p.Spec.Name
		}
		return Report{Cluster: p.Cluster, Zone: p.Zone, Checks: checks}
	})
}

func (s *session) checkDNS(ctx context.Context, p *plan.Plan) dnscheck.Checks {
	if reason := whyNoZone(p); reason != "" {
		return dnscheck.SkipAll(reason)
	}
	if p.Zone.Private && len(s.opts.NameServers) == 0 && !s.opts.Resolver.IsValid() {
		return dnscheck.SkipAll("the zone is private; --nameserver or --resolver says whom to ask about it")
	}
	checks, err := s.checked.Get(keyOf(p), func() (dnscheck.Checks, error) {
		zone, err := readZone(ctx, p)
		if err != nil {
			return dnscheck.Checks{}, err
		}
		return s.client.CheckZone(ctx, zone), nil
	})
	if err != nil {
		checks = dnscheck.SkipAll("the zone's servers are not known")
		checks.Delegation = dnscheck.Check{Status: dnscheck.Unknown, Message: err.Error()}
	}
	return checks
}

// plansForStatus returns a plan for each cluster, which is empty for one that has no provider.
func plansForStatus(ctx context.Context, clusters []plan.Cluster) []*plan.Plan {
	var provided []plan.Cluster
	for _, c := range clusters {
		if c.Provider != nil {
			// A name that another tool writes still has a right answer.
			c.Spec.API.Unmanaged = false
			provided = append(provided, c)
		}
	}
	made := plan.Make(ctx, provided, plan.Options{Goal: plan.Converge})
	plans := make([]*plan.Plan, len(clusters))
	for i, c := range clusters {
		plans[i] = &plan.Plan{}
		if c.Provider != nil {
			plans[i], made = made[0], made[1:]
		}
		plans[i].Cluster = c
	}
	return plans
}

// clusterQueries is what to ask about a cluster that has a provider, or why that is not known.
type clusterQueries struct {
	plan    *plan.Plan
	queries []namestatus.Query
	err     error
}

// overviews lists every cluster's names first, so that each zone's store is read once.
func (s *session) overviews(ctx context.Context, plans []*plan.Plan, goal namestatus.Goal) []Overview {
	clusters := make([]clusterQueries, len(plans))
	toRead := map[zoneKey][]string{}
	for i, p := range plans {
		clusters[i].plan = p
		if p.Provider != nil && p.Spec.Unpublished == "" {
			clusters[i].queries, clusters[i].err = queriesFromStore(ctx, p, goal)
		}
		for _, query := range clusters[i].queries {
			toRead[keyOf(p)] = append(toRead[keyOf(p)], sourcesOf(query)...)
		}
	}
	return parallel.Map(clusters, func(c clusterQueries) Overview {
		view := Overview{Cluster: c.plan.Cluster, Zone: c.plan.Zone, Err: c.err}
		if c.plan.Spec.Unpublished != "" || c.err != nil {
			return view
		}
		var servers namestatus.ServerSet
		if c.plan.Provider == nil {
			servers = namestatus.DelegatedServers(ctx, s.client, model.InventoryName(c.plan.Spec.Name))
			c.queries, view.Err = queriesFromDNS(ctx, c.plan, servers)
		} else {
			servers, view.Err = s.readStore(ctx, c, toRead[keyOf(c.plan)], goal)
		}
		if view.Err == nil {
			view.Names = namesOf(c.plan.Spec.Name, servers.Check(ctx, c.queries, goal))
			view.Notes = servers.Notes
		}
		return view
	})
}

func queriesFromStore(ctx context.Context, p *plan.Plan, goal namestatus.Goal) ([]namestatus.Query, error) {
	switch {
	case p.Err != nil && (p.Zone.ID == "" || isSpecError(p)):
		return nil, p.Err
	case p.Zone.ID == "":
		return nil, errors.New("its zone does not exist yet; dnsctl precreate or apply creates it")
	}
	inventory, err := readInventory(ctx, p)
	if err != nil {
		return nil, err
	}
	queries, err := queriesOf(p, inventory)
	if goal == namestatus.CaughtUp {
		// The changed sets come first, so that they win over the spec's rows.
		queries = append(queriesOfChanges(p), queries...)
	}
	return queries, err
}

func queriesFromDNS(ctx context.Context, p *plan.Plan, servers namestatus.ServerSet) ([]namestatus.Query, error) {
	var inventory *dnsprovider.RecordSet
	if p.Spec.NameOnly {
		for _, set := range servers.Lookup(ctx, model.InventoryName(p.Spec.Name), "TXT") {
			// A wildcard's TXT is no inventory.
			if slices.ContainsFunc(set.Values, isInventoryHeader) {
				inventory = set
			}
		}
	}
	return queriesOf(p, inventory)
}

func isInventoryHeader(value string) bool { return strings.HasPrefix(value, "v=dnsctl") }

// readStore fills in what is stored for each of the cluster's queries, and returns whom to ask
// about them. toRead are the names that all of the zone's clusters need.
func (s *session) readStore(ctx context.Context, c clusterQueries, toRead []string, goal namestatus.Goal) (namestatus.ServerSet, error) {
	p := c.plan
	held, err := s.stored.Get(keyOf(p), func() (rrset.ByName, error) { return readSets(ctx, p, toRead) })
	if err != nil {
		return namestatus.ServerSet{}, err
	}
	for i, query := range c.queries {
		c.queries[i].HasStore = true
		c.queries[i].Stored = storedFor(query, held, p)
	}
	if servers, ok := namestatus.FixedServers(s.client, p.Zone.Name, p.Zone.Private); ok {
		return servers, nil
	}
	return s.servers.Get(keyOf(p), func() (namestatus.ServerSet, error) {
		zone, err := readZone(ctx, p)
		if err != nil {
			return namestatus.ServerSet{}, err
		}
		return namestatus.ProviderServers(ctx, s.client, zone, goal), nil
	})
}
