package validate

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// session is one look at the stores and at DNS. Clusters that share a zone share its answers.
type session struct {
	opts    Options
	client  *dnscheck.Client
	checked memo.Map[horizon, dnscheck.Checks]
	servers memo.Map[horizon, namestatus.ServerSet]
}

// horizon is a zone as its public clusters see it, or as its private ones do. One zone file may have both.
type horizon struct {
	zone    *observe.Zone
	private bool
}

func newSession(opts Options) *session { return &session{opts: opts, client: opts.newClient()} }

func newPlanned(c plan.Cluster) *planner.Cluster {
	return planner.New(c.Spec, c.Provider, c.Parent, c.Cloud)
}

func (s *session) reports(ctx context.Context, clusters []plan.Cluster) []Report {
	planned := lists.Map(clusters, newPlanned)
	planner.Plan(ctx, planned, planner.Options{
		Scope:  observe.Scope{Targets: true, Orphans: true},
		Policy: diff.Policy{Targets: true, Placeholders: true, Now: time.Now()},
	})
	reports := parallel.Map(planned, func(c *planner.Cluster) Report {
		dns := s.checkDNS(ctx, c)
		checks := []Check{
			checkSpec(c),
			checkZone(c),
			checkNetwork(c),
			s.opts.dnsCheck(CheckDelegation, dns.Delegation),
			s.opts.dnsCheck(CheckNameServers, dns.NameServers),
			s.opts.dnsCheck(CheckDNSSEC, dns.DNSSEC),
			s.opts.dnsCheck(CheckResolver, dns.Resolver),
			checkRecords(c),
			s.opts.dnsCheck(CheckNegativeTTL, dns.NegativeTTL),
		}
		for i := range checks {
			checks[i].Cluster = c.Spec.Name
		}
		return Report{Zone: c.Zone, Checks: checks}
	})
	for i := range reports {
		reports[i].Cluster = clusters[i]
	}
	return reports
}

func (s *session) checkDNS(ctx context.Context, c *planner.Cluster) dnscheck.Checks {
	if reason := whyNoZone(c); reason != "" {
		checks := dnscheck.SkipAll(reason)
		if dangling, ok := danglingDelegation(c); ok {
			checks.Delegation = dangling
		}
		return checks
	}
	if c.Zone.Private && len(s.opts.NameServers) == 0 && !s.opts.Resolver.IsValid() {
		return dnscheck.SkipAll("the zone is private; --nameserver or --resolver says whom to ask about it")
	}
	checks, err := s.checked.Get(horizon{&c.In.Zone, c.Zone.Private}, func() (dnscheck.Checks, error) {
		zone, err := describeZone(ctx, &c.Cluster, c.In.Zone)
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

// describeZone returns the zone as its provider has it. Where that names no servers, the specs' stand in.
func describeZone(ctx context.Context, c *observe.Cluster, observed observe.Zone) (dnscheck.Zone, error) {
	servers, records, err := observe.Apex(ctx, c.Provider, c.Zone)
	zone := dnscheck.Zone{
		Name: c.Zone.Name, Private: c.Zone.Private, Servers: servers,
		SerialCounts: observed.Traits.SerialCounts, SerialIsClock: observed.Traits.SerialIsClock,
	}
	if len(servers) == 0 {
		zone.Servers = slices.Sorted(maps.Keys(observed.Wish.NameServers))
		zone.Addresses = observed.Wish.NameServers
		return zone, err
	}
	return zone.WithRecords(slices.Concat(slices.Collect(maps.Values(records))...)), err
}

func (s *session) overviews(ctx context.Context, clusters []*observed, goal namestatus.Goal) []Overview {
	return parallel.Map(clusters, func(c *observed) Overview {
		view := Overview{Cluster: c.given, Zone: c.Zone, Err: c.failure}
		if c.Spec.Unpublished != "" && c.Zone.Name == "" || c.failure != nil {
			return view
		}
		servers, err := s.serversFor(ctx, c, goal)
		if err != nil {
			view.Err = err
			return view
		}
		queries, err := c.queries(ctx, servers)
		if err != nil {
			view.Err = err
			return view
		}
		view.Names = namesOf(c.Spec.Name, servers.Check(ctx, queries, goal))
		view.Notes = servers.Notes
		return view
	})
}

// serversFor returns whom to ask about a cluster's names.
func (s *session) serversFor(ctx context.Context, c *observed, goal namestatus.Goal) (namestatus.ServerSet, error) {
	if c.store == nil {
		return namestatus.DelegatedServers(ctx, s.client, c.State.InventoryName), nil
	}
	if servers, ok := namestatus.FixedServers(s.client, c.Zone.Name, c.Zone.Private); ok {
		return servers, nil
	}
	return s.servers.Get(horizon{c.store.Zone, c.Zone.Private}, func() (namestatus.ServerSet, error) {
		zone, err := describeZone(ctx, &c.Cluster, *c.store.Zone)
		if err != nil {
			return namestatus.ServerSet{}, err
		}
		return namestatus.ProviderServers(ctx, s.client, zone, goal), nil
	})
}
