package validate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// This file checks the clusters that have no provider, from DNS alone.

// unprovided is such a cluster, and what is found out about it.
type unprovided struct {
	plan.Cluster
	state desired.State
	// specErr says why its records could never be served.
	specErr error
	// zone has no Name until one is chosen, and choice is the verdict on that.
	zone   dnscheck.Zone
	choice Check
	dns    dnscheck.Checks
}

func isUnprovided(c plan.Cluster) bool { return c.Provider == nil && c.Spec.Unpublished == "" }

func (s *session) reportsFromDNS(ctx context.Context, clusters []plan.Cluster) []Report {
	all := lists.Map(clusters, newUnprovided)
	for i, err := range desired.Clashes(lists.Map(all, func(c *unprovided) desired.State { return c.state }), false) {
		all[i].specErr = errors.Join(all[i].specErr, err)
	}
	return parallel.Map(all, func(c *unprovided) Report { return s.reportFromDNS(ctx, c) })
}

func newUnprovided(given plan.Cluster) *unprovided {
	c := &unprovided{Cluster: given}
	spec, err := given.Spec.Normalized()
	if err == nil {
		c.state, err = desired.Build(spec, dnsprovider.Traits{})
	}
	wish := c.state.Zone
	if err == nil && wish.Name != "" {
		_, _, err = c.state.InZone(wish.Name)
	}
	c.specErr, c.zone = err, unnamedZone(wish)
	return c
}

// unnamedZone has what a spec says of its zone's visibility and servers.
func unnamedZone(wish desired.ZoneWish) dnscheck.Zone {
	zone := dnscheck.Zone{Private: wish.Private, Wished: wish.NameServers}
	if wish.Private && len(wish.NameServers) > 0 {
		zone.HasOwnServers, zone.Servers, zone.Addresses = true, slices.Sorted(maps.Keys(wish.NameServers)), wish.NameServers
	}
	return zone
}

// serversFromDNS returns whom to ask about the names of a cluster that has no provider.
func (s *session) serversFromDNS(ctx context.Context, state desired.State) (namestatus.ServerSet, error) {
	zone := unnamedZone(state.Zone)
	zone.Name = state.Zone.Name
	if zone.Private {
		return s.finder.PrivateServersIn(ctx, zone, state.InventoryName, "TXT")
	}
	return s.finder.ServersIn(ctx, zone.Name, state.InventoryName, "TXT"), nil
}

func (s *session) reportFromDNS(ctx context.Context, c *unprovided) Report {
	c.dns = dnscheck.SkipAll("there is no zone to check")
	if c.specErr == nil {
		s.chooseZone(ctx, c)
	}
	spec := Check{ID: CheckSpec, Status: Pass}
	records := s.checkRecordsFromDNS(ctx, c)
	switch {
	case c.specErr != nil:
		spec = badSpec(c.specErr)
		c.choice, c.dns = Check{Status: Skip, Message: specComesFirst}, dnscheck.SkipAll(specComesFirst)
	case ctx.Err() != nil:
		// Questions that were cut short say nothing of the servers.
		c.dns = dnscheck.SkipAll("the zone's servers were not asked")
		c.dns.Delegation = dnscheck.Check{Status: dnscheck.Unknown, Message: context.Cause(ctx).Error()}
	}

	c.choice.ID = CheckZone
	checks := []Check{
		spec,
		c.choice,
		{ID: CheckNetwork, Status: Skip, Message: needsStore},
		s.opts.dnsCheck(ctx, CheckDelegation, c.dns.Delegation),
		s.opts.dnsCheck(ctx, CheckNameServers, c.dns.NameServers),
		s.opts.dnsCheck(ctx, CheckDNSSEC, c.dns.DNSSEC),
		s.opts.dnsCheck(ctx, CheckResolver, c.dns.Resolver),
		records,
		s.opts.dnsCheck(ctx, CheckNegativeTTL, c.dns.NegativeTTL),
	}
	if mindsWildcard(c.Spec) {
		checks = append(checks, s.checkWildcardFromDNS(ctx, c))
	}
	for i := range checks {
		checks[i].Cluster = c.Spec.Name
	}
	return Report{Cluster: c.Cluster, Zone: dnsprovider.Zone{Name: c.zone.Name, Private: c.zone.Private}, Checks: checks}
}

const (
	needsStore = "only the zone's provider can tell; dnsctl status checks the names"
	caveat     = "no provider was asked, so whoever answers for the zone is taken to be its server"
)

// chooseZone judges the zone that the spec names, or else the one that DNS has the cluster in.
func (s *session) chooseZone(ctx context.Context, c *unprovided) {
	c.choice = Check{Status: Pass, Message: caveat}
	name := c.state.Zone.Name
	if name == "" {
		found, err := s.client.FindZone(ctx, c.zone, c.state.Cluster)
		if err != nil {
			const fix = "name the zone with --dns-zone, and whom to ask with --nameserver or --resolver"
			c.choice = s.opts.dnsCheck(ctx, CheckZone, dnscheck.Check{Status: dnscheck.Unknown, Message: err.Error(), Fix: fix})
			return
		}
		name = dnscheck.BelowRegistries(found, c.state.Cluster)
		c.choice.Message += fmt.Sprintf("\nthe spec names no zone, and DNS leads to %s; if another is meant, give --dns-zone", name)
	}
	// The replies are remembered, so asking now saves checkRecordsFromDNS a round trip.
	var ahead sync.WaitGroup
	if s.client.Walker().AsksAhead() {
		ahead.Go(func() { s.zonesOfNames(ctx, c.state.Names(), c.state.Zone.Private) })
	}
	s.judgeZone(ctx, c, name)
	ahead.Wait()
	s.allowForAnotherZone(ctx, c)
	if c.state.Zone.Name == "" && !c.isBroken() {
		_, _, c.specErr = c.state.InZone(c.zone.Name)
	}
}

func (s *session) judgeZone(ctx context.Context, c *unprovided, name string) {
	c.zone.Name = name
	c.dns, _ = s.checkedFromDNS.Get(fmt.Sprint(c.zone), func() (dnscheck.Checks, error) {
		return s.client.CheckFromDNS(ctx, c.zone), nil
	})
}

// isBroken reports whether resolvers may not get as far as the zone.
func (c *unprovided) isBroken() bool {
	return c.dns.Delegation.Status == dnscheck.Fail || c.dns.NameServers.Status == dnscheck.Fail
}

// allowForAnotherZone turns to the zone that answers for the cluster, where that is not the chosen
// one. A zone further down always does. One further up does if it has the cluster's records, as when a
// DNS team put them there and made no subzone.
func (s *session) allowForAnotherZone(ctx context.Context, c *unprovided) {
	chosen := c.zone.Name
	// A resolver is asked about the cluster's name only where the verdict would otherwise be a failure.
	if !dnsname.Within(c.state.Cluster, chosen) || !c.isBroken() && !s.client.WalksFromRoot(ctx, c.zone) {
		return
	}
	found, err := s.client.FindZone(ctx, c.zone, c.state.Cluster)
	if err != nil || found == chosen || found == "" {
		return
	}
	// A zone further up beside a way that works was found just before the delegation arrived.
	isBelow := dnsname.Within(found, chosen)
	takesItsPlace := isBelow && !c.isBroken() || !isBelow && c.isBroken() && s.isLive(ctx, c)
	if !takesItsPlace {
		return
	}
	s.judgeZone(ctx, c, found)
	c.choice = Check{
		Status:  Warn,
		Message: fmt.Sprintf("%s answers for the cluster's names, and %s does not, so that zone was checked\n%s", found, chosen, caveat),
		Fix:     "if that is as it should be, make it spec.zone.name",
	}
}

// isLive reports whether status, asking the same servers, finds every name in place.
func (s *session) isLive(ctx context.Context, c *unprovided) bool {
	look := s
	if servers := s.client.ServersInPlaceOfRoot(ctx, c.zone); len(servers) > 0 {
		opts := s.opts
		opts.NameServers = lists.Map(servers, func(server dnscheck.Server) netip.AddrPort { return server.Address })
		look = newSession(opts, opts.newClient())
	}
	view := look.status(ctx, []plan.Cluster{c.Cluster})[0]
	return len(view.Names) > 0 && view.Outcome() == plan.Done
}

// checkRecordsFromDNS looks for names that a delegation takes out of the zone. It is no failure, since
// whoever writes the records may put them in the other zone.
func (s *session) checkRecordsFromDNS(ctx context.Context, c *unprovided) Check {
	unchecked := Check{ID: CheckRecords, Status: Skip, Message: needsStore}
	if c.specErr != nil || c.zone.Name == "" || c.isBroken() {
		return unchecked
	}
	names := c.state.Names()
	var elsewhere []string
	for i, zone := range s.zonesOfNames(ctx, names, c.zone.Private) {
		if zone != c.zone.Name && dnsname.Within(zone, c.zone.Name) {
			elsewhere = append(elsewhere, fmt.Sprintf("%s: is in the zone %s, the way to which was not checked", names[i], zone))
		}
	}
	if len(elsewhere) == 0 {
		return unchecked
	}
	const fix = "put the records in that zone, or have its NS set removed; dnsctl status follows each name there"
	return Check{ID: CheckRecords, Status: Warn, Message: strings.Join(elsewhere, "\n"), Fix: fix}
}

// zonesOfNames returns the zone that DNS leads to for each name, or nil if questions do not go to the root.
func (s *session) zonesOfNames(ctx context.Context, names []string, private bool) []string {
	if !s.client.WalksFromRoot(ctx, dnscheck.Zone{Private: private}) {
		return nil
	}
	return parallel.Map(names, func(name string) string { return s.client.ZoneOf(ctx, name, dns.TypeA).Name })
}
