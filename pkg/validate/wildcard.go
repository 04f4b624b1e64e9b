package validate

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/diff"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/namestatus"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

// OpenShift's installer refuses a host on which a made-up name directly under the cluster's domain
// resolves. Once the cluster has a name, its domain exists, and a wildcard further up no longer
// answers there (RFC 4592). So only *.CLUSTER matters.

func mindsWildcard(spec cluster.Spec) bool { return spec.Installer.Kind == cluster.OpenShift }

// checkWildcard judges the zone as it will be after apply.
func checkWildcard(ctx context.Context, c *planner.Cluster) Check {
	if reason := whyNoZone(c); reason != "" {
		return Check{ID: CheckWildcard, Status: Skip, Message: reason}
	}
	if check, isWanted := wildcardInSpec(c.State); isWanted {
		return check
	}

	name := "*." + c.Spec.Name
	records := c.In.Zone.Records
	if _, wasRead := records[name]; !wasRead {
		var err error
		if records, err = observe.Records(ctx, c.Provider, c.Zone, []string{name}); err != nil {
			return Check{ID: CheckWildcard, Status: Unknown, Message: err.Error()}
		}
	}
	for _, set := range records[name] {
		removesIt := func(change diff.Change) bool { return change.Key == rrset.KeyOf(&set) && change.After == nil }
		willGo := !c.IsBlocked() && slices.ContainsFunc(c.Records.Changes, removesIt)
		if rdata.IsAddressOrCNAME(set.Type) && !willGo {
			return wildcardFailure(c.Spec.Name, rrset.Describe(&set)+" in the zone "+c.Zone.Name)
		}
	}
	return Check{ID: CheckWildcard, Status: Pass}
}

// checkWildcardFromDNS asks the zone's servers, for a cluster that has no provider.
func (s *session) checkWildcardFromDNS(ctx context.Context, c *unprovided) Check {
	if c.specErr != nil {
		return Check{ID: CheckWildcard, Status: Skip, Message: specComesFirst}
	}
	if check, isWanted := wildcardInSpec(c.state); isWanted {
		return check
	}
	domain := c.state.Cluster
	var asked namestatus.ServerSet
	switch {
	case c.zone.Name == "" || c.isBroken():
	case c.zone.HasOwnServers && len(s.opts.NameServers) == 0:
		asked = namestatus.PrivateServers(ctx, s.client, c.zone)
	case c.zone.Private && len(s.opts.NameServers) == 0:
		// The resolver would remember that the cluster's domain does not exist.
		return Check{ID: CheckWildcard, Status: Skip, Message: "the zone is private; --nameserver says whom to ask about it"}
	default:
		asked = s.finder.ServersOf(ctx, dnscheck.ProbeLabel+domain, "A")
	}
	if asked.IsEmpty() {
		return Check{ID: CheckWildcard, Status: Skip, Message: "the zone's servers were not asked"}
	}

	set, server, err := asked.WildcardAt(ctx, domain)
	switch {
	case set != nil:
		return wildcardFailure(domain, rrset.Describe(set)+" at "+server)
	case err != nil:
		return s.opts.dnsCheck(ctx, CheckWildcard, dnscheck.Check{Status: dnscheck.Unknown, Message: err.Error()})
	}
	return Check{ID: CheckWildcard, Status: Pass}
}

func wildcardInSpec(state desired.State) (failure Check, isWanted bool) {
	name := "*." + state.Cluster
	if !state.Wants(name, func(set desired.Set) bool { return rdata.IsAddressOrCNAME(set.Type) }) {
		return Check{}, false
	}
	return wildcardFailure(state.Cluster, "in the spec, at "+state.SourceOf(name)), true
}

func wildcardFailure(domain, seen string) Check {
	return Check{
		ID: CheckWildcard, Status: Fail,
		Message: fmt.Sprintf("OpenShift's installer refuses a host while any name under %s resolves\n"+
			"expected  no address for validateNoWildcardDNS.%[1]s\nseen      *.%[1]s %s", domain, seen),
		Fix: fmt.Sprintf("remove *.%s; the cluster needs only *.apps.%[1]s", domain),
	}
}
