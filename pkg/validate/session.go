package validate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// session is one look at the stores and at DNS. Clusters that share a zone share its answers.
type session struct {
	opts    Options
	client  *dnscheck.Client
	checked memo.Map[horizon, dnscheck.Checks]
	servers memo.Map[horizon, namestatus.ServerSet]
	finder  namestatus.Finder
	// checkedFromDNS is for zones that no provider tells of, by all that the specs say of them.
	checkedFromDNS memo.Map[string, dnscheck.Checks]
}

// horizon is a zone as its public clusters see it, or as its private ones do. One zone file may have both.
type horizon struct {
	zone    *observe.Zone
	private bool
}

func newSession(opts Options, client *dnscheck.Client) *session {
	return &session{opts: opts, client: client, finder: namestatus.Finder{Client: client}}
}

func (s *session) newPlanned(c plan.Cluster) *planner.Cluster {
	planned := planner.New(c.Spec, c.Provider, c.Parent, c.Cloud)
	planned.Reverse, planned.Aliases = c.Reverse, s.client
	return planned
}

// reports keeps the order of the clusters.
func (s *session) reports(ctx context.Context, clusters []plan.Cluster) []Report {
	fromDNS := s.reportsFromDNS(ctx, lists.Filter(clusters, isUnprovided))
	fromStores := s.reportsFromStores(ctx, slices.DeleteFunc(slices.Clone(clusters), isUnprovided))
	reports := make([]Report, len(clusters))
	for i, c := range clusters {
		if isUnprovided(c) {
			reports[i], fromDNS = fromDNS[0], fromDNS[1:]
		} else {
			reports[i], fromStores = fromStores[0], fromStores[1:]
		}
	}
	return reports
}

func (s *session) reportsFromStores(ctx context.Context, clusters []plan.Cluster) []Report {
	planned := lists.Map(clusters, s.newPlanned)
	planner.Plan(ctx, planned, planner.Options{
		Scope:  observe.Scope{Targets: true, Orphans: true, Pointers: true},
		Policy: diff.Policy{Targets: true, Placeholders: true, Now: time.Now()},
	})
	eclipses := observe.NewEclipseFinder(lists.Map(planned, func(c *planner.Cluster) *observe.Cluster { return &c.Cluster }))
	reports := parallel.Map(planned, func(c *planner.Cluster) Report {
		dns := s.checkDNS(ctx, c)
		checks := []Check{
			checkSpec(c),
			checkZone(c),
			checkNetwork(ctx, c, eclipses),
			s.opts.dnsCheck(ctx, CheckDelegation, dns.Delegation),
			s.opts.dnsCheck(ctx, CheckNameServers, dns.NameServers),
			s.opts.dnsCheck(ctx, CheckDNSSEC, dns.DNSSEC),
			s.opts.dnsCheck(ctx, CheckResolver, dns.Resolver),
			withPointers(checkRecords(c), c),
			withPrecreateAdvice(s.opts.dnsCheck(ctx, CheckNegativeTTL, dns.NegativeTTL), c),
		}
		if mindsWildcard(c.Spec) {
			checks = append(checks, checkWildcard(ctx, c))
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
	hasServerToAsk := len(s.opts.NameServers) > 0 || hasOwnServers(c.In.Zone)
	if c.Zone.Private && !hasServerToAsk && len(c.In.Zone.Serving) > 0 {
		checks := dnscheck.SkipAll("the zone is private")
		checks.NameServers = notServing(c.In.Zone)
		return checks
	}
	if c.Zone.Private && !hasServerToAsk && !s.opts.Resolver.IsValid() {
		return dnscheck.SkipAll(dnscheck.ErrNobodyToAsk.Error())
	}
	checks, err := s.checked.Get(horizon{&c.In.Zone, c.Zone.Private}, func() (dnscheck.Checks, error) {
		zone, err := describeZone(ctx, &c.Cluster, c.In.Zone)
		if err != nil {
			return dnscheck.Checks{}, err
		}
		checks := s.client.CheckZone(ctx, zone)
		return checks, context.Cause(ctx)
	})
	if err != nil {
		checks = dnscheck.SkipAll("the zone's servers were not asked")
		checks.Delegation = dnscheck.Check{Status: dnscheck.Unknown, Message: err.Error()}
	}
	return checks
}

// hasOwnServers reports whether the specs say which servers answer for the zone.
func hasOwnServers(zone observe.Zone) bool {
	return len(zone.Wish.NameServers) > 0 && !zone.Traits.AssignsNameServers
}

// describeZone returns the zone as its provider has it. Where that names no servers, the specs' stand
// in. For a private zone they come first, as its NS set need not say where clients ask.
func describeZone(ctx context.Context, c *observe.Cluster, observed observe.Zone) (dnscheck.Zone, error) {
	servers, records, err := observe.Apex(ctx, c.Provider, c.Zone)
	zone := dnscheck.Zone{
		Name: c.Zone.Name, Private: c.Zone.Private, Servers: servers, HasOwnServers: c.Zone.Private && hasOwnServers(observed),
		SerialCounts: observed.Traits.SerialCounts, SerialIsClock: observed.Traits.SerialIsClock,
	}
	zone = zone.WithRecords(slices.Concat(slices.Collect(maps.Values(records))...))
	wished := observed.Wish.NameServers
	if len(servers) == 0 || zone.HasOwnServers {
		zone.Servers = slices.Sorted(maps.Keys(wished))
		for name, addresses := range wished {
			if len(addresses) > 0 {
				zone.Addresses[name] = addresses
			}
		}
	}
	if adviser, ok := c.Provider.(dnsprovider.ApexAdviser); ok && len(wished) > 0 {
		zone.ApexFix = adviser.ApexAdvice(zone.Name, wished)
	}
	return zone, err
}

func (s *session) overviews(ctx context.Context, clusters []*observed, opts namestatus.Options) []Overview {
	opts.Planned = map[string]bool{}
	for _, c := range clusters {
		for _, name := range c.State.Names() {
			opts.Planned[name] = true
		}
	}
	return parallel.Map(clusters, func(c *observed) Overview {
		view := Overview{Cluster: c.given, Zone: c.Zone, Err: c.failure}
		if c.Spec.Unpublished != "" && c.Zone.Name == "" || c.failure != nil {
			return view
		}
		servers, err := s.serversFor(ctx, c)
		if err != nil {
			view.Err = err
			return view
		}
		queries, err := c.queries(ctx, servers)
		if err != nil {
			view.Err = err
			return view
		}
		results := servers.Check(ctx, queries, opts)
		// Questions that were cut short say nothing of the servers.
		if ctx.Err() != nil {
			view.Err = fmt.Errorf("stopped before its servers had answered: %w", context.Cause(ctx))
			return view
		}
		view.StoreOnly = servers.IsEmpty()
		view.Names = namesOf(c.Spec.Name, results, view.StoreOnly)
		view.Notes = slices.Concat(c.ChoiceWarnings, notesOf(servers, results))
		// Such a look is reported only if the wait is stopped.
		if s.client.Walker().TookShortCuts() {
			view.Notes = append(view.Notes, "the wait was stopped before its last look, so some servers were not asked")
		}
		if opts.TLSPort != 0 {
			view.allowForUnknownAPINames(c.State)
		}
		return view
	})
}

// allowForUnknownAPINames keeps certificates that were not looked at from passing for checked ones.
// A cluster that is known by name alone may have API names of its own choosing.
func (o *Overview) allowForUnknownAPINames(state desired.State) {
	unseen := lists.Filter(state.APINames, func(api string) bool {
		return !slices.ContainsFunc(o.Names, func(name Name) bool { return name.Name == api })
	})
	switch {
	case len(unseen) == len(state.APINames):
		o.Err = errors.New("no API name of it is known, so no certificate was checked; give a spec that has one")
	case len(unseen) > 0:
		o.Notes = append(o.Notes, unseen[0]+" is not in use; if the API has another name, its certificate is checked only with the spec")
	}
}

func notesOf(servers namestatus.ServerSet, results []namestatus.Result) []string {
	notes := slices.Clone(servers.Notes)
	for _, result := range results {
		for _, warning := range result.Warnings {
			if !slices.Contains(notes, warning) {
				notes = append(notes, warning)
			}
		}
	}
	return notes
}

// serversFor returns whom to ask about a cluster's names.
func (s *session) serversFor(ctx context.Context, c *observed) (namestatus.ServerSet, error) {
	switch {
	case c.store == nil:
		return s.serversFromDNS(ctx, c.State)
	case len(s.opts.NameServers) > 0:
		return namestatus.NamedServers(s.client, c.Zone.Name, c.Zone.Private), nil
	case c.Zone.Private && !hasOwnServers(*c.store.Zone):
		return namestatus.PrivateServers(ctx, s.client, dnscheck.Zone{Name: c.Zone.Name}), nil
	}
	return s.servers.Get(horizon{c.store.Zone, c.Zone.Private}, func() (namestatus.ServerSet, error) {
		zone, err := describeZone(ctx, &c.Cluster, *c.store.Zone)
		switch {
		case err != nil:
			return namestatus.ServerSet{}, err
		case zone.Private:
			return namestatus.PrivateServers(ctx, s.client, zone), nil
		}
		return namestatus.PublicServers(ctx, s.client, zone), nil
	})
}
