package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// cut is a delegation and the zone that holds it.
type cut struct {
	scan.Delegation
	zone *scan.Zone
}

// delegations leaves out private zones, whose children's servers are not to be reached from outside.
func (a Auditor) delegations(ctx context.Context) []Finding {
	var cuts []cut
	for _, zone := range a.Store.Sound() {
		for _, delegation := range zone.Delegations {
			if !zone.Private {
				cuts = append(cuts, cut{delegation, zone})
			}
		}
	}
	if len(cuts) == 0 {
		return nil
	}
	heard := askAbout(a, cuts, "delegations", func(client *dnscheck.Client, at cut) []dnscheck.Delegate {
		return client.AskDelegates(ctx, at.Name, at.Values, at.Glue)
	})

	var findings []Finding
	children := a.serversOfChildren(ctx, cuts)
	for i, at := range cuts {
		servers := children[at.Name]
		if check := judgeDelegates(heard[i]); check != nil {
			check.Fix = at.fix(check.Status, servers)
			findings = append(findings, Finding{ID: DanglingDelegation, Zone: at.zone, Key: rrset.KeyOf(&at.RecordSet), Check: *check})
		}
		if at.isStale(servers) {
			message := fmt.Sprintf("names %s, but the provider's zone %s has %s",
				strings.Join(at.Values, ", "), at.Name, strings.Join(servers, ", "))
			findings = append(findings, warning(StaleDelegation, at.zone, rrset.KeyOf(&at.RecordSet), message, at.replacement(servers)))
		}
	}
	return findings
}

// judgeDelegates returns nil for a delegation that is sound, as far as can be heard.
func judgeDelegates(delegates []dnscheck.Delegate) *dnscheck.Check {
	seen := map[dnscheck.Standing][]string{}
	for _, delegate := range delegates {
		seen[delegate.Standing] = append(seen[delegate.Standing], delegate.Seen)
	}
	report := func(status dnscheck.Verdict, headline string, seen []string) *dnscheck.Check {
		return &dnscheck.Check{Status: status, Message: strings.Join(append([]string{headline}, seen...), "\n")}
	}
	switch lame := seen[dnscheck.Lame]; {
	case len(lame) == len(delegates):
		return report(dnscheck.Fail, "leads to no server that has the zone, so anyone may be able to take the name over", lame)
	case len(lame) > 0:
		return report(dnscheck.Warn, "leads to some servers that do not have the zone", lame)
	case len(seen[dnscheck.Serving]) == 0:
		return report(dnscheck.Unknown, "leads to servers that could not be asked", seen[dnscheck.Unheard])
	}
	return nil
}

// serversOfChildren has the servers of each delegated zone of which the provider has exactly one.
// What may not be listed or read is left out: its absence proves nothing.
func (a Auditor) serversOfChildren(ctx context.Context, cuts []cut) map[string][]string {
	all, _ := a.Store.AllZones()
	public := map[string][]dnsprovider.Zone{}
	for _, zone := range all {
		if !zone.Private {
			public[zone.Name] = append(public[zone.Name], zone)
		}
	}
	scanned := map[string]*scan.Zone{}
	for _, zone := range a.Store.Zones {
		scanned[zone.ID] = zone
	}

	servers := map[string][]string{}
	for _, at := range cuts {
		children := public[at.Name]
		switch {
		case len(children) != 1:
		case scanned[children[0].ID] != nil:
			servers[at.Name] = scanned[children[0].ID].Servers
		default:
			detailed, _ := observe.Detail(ctx, a.Store.Provider, children[0])
			servers[at.Name] = detailed.NameServers
		}
	}
	return servers
}

// isStale takes the child's own servers. A zone file that names only localhost has not been told of any.
func (at cut) isStale(servers []string) bool {
	servers = lists.SortedSet(servers)
	return len(servers) > 0 && !slices.Equal(servers, []string{"localhost"}) && !slices.Equal(servers, at.Values)
}

func (at cut) replacement(servers []string) string {
	set := at.RecordSet
	set.Values = servers
	return "if that is the zone to be served, replace the set in " + place(at.zone) + " by" + zoneLines(set)
}

func (at cut) fix(status dnscheck.Verdict, servers []string) string {
	switch {
	case status == dnscheck.Unknown:
		return "audit again from where those servers can be reached"
	case at.isStale(servers):
		return at.replacement(servers)
	case status == dnscheck.Warn:
		return "give those servers the zone, or take them out of this set in " + place(at.zone) + zoneLines(at.RecordSet)
	}
	return "give those servers the zone, or remove from " + place(at.zone) + zoneLines(at.RecordSet)
}
