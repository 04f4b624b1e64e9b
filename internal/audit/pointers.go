package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/scan"
)

// deadEnd is a target that does not exist, or that could not be asked about.
type deadEnd struct {
	dnscheck.ChainEnd
	// balancerErr says why a load balancer is not proven to be gone.
	balancerErr error
	// isPrivate marks a name that belongs in a private zone, which has not got it.
	isPrivate bool
}

// pointers asks once about each name that CNAMEs and aliases lead to.
func (a Auditor) pointers(ctx context.Context) []Finding {
	ends := map[string]*deadEnd{}
	for _, zone := range a.Store.Sound() {
		for _, set := range zone.Pointers {
			// Only for a load balancer is there a second witness to what an alias leads to.
			if !set.IsAlias || isBalancer(set.Target) {
				ends[set.Target] = nil
			}
		}
	}
	targets, known := slices.Sorted(maps.Keys(ends)), a.newKnownNames()
	found := askAbout(a, targets, "targets", func(client *dnscheck.Client, target string) *deadEnd {
		return a.follow(ctx, client, target, known)
	})
	for i, target := range targets {
		ends[target] = found[i]
	}

	var findings []Finding
	for _, zone := range a.Store.Sound() {
		for _, set := range zone.Pointers {
			switch end := ends[set.Target]; {
			case end == nil:
			case !set.IsAlias:
				findings = append(findings, Finding{ID: DanglingCNAME, Zone: zone, Key: set.Key, Check: judgeCNAME(zone, set, end)})
			case isBalancer(set.Target):
				findings = append(findings, Finding{ID: DanglingAlias, Zone: zone, Key: set.Key, Check: judgeAlias(zone, set, end)})
			}
		}
	}
	return findings
}

func isBalancer(name string) bool { return elbhost.Region(name) != "" }

// follow returns nil for a target that exists, or that may exist where this machine cannot see it.
func (a Auditor) follow(ctx context.Context, client *dnscheck.Client, target string, known knownNames) *deadEnd {
	end := &deadEnd{ChainEnd: client.FindEnd(ctx, target)}
	last := end.Name()
	end.isPrivate = known.isPrivate(last)
	switch {
	case !end.IsGone() && end.Err == nil:
		return nil
	case isBalancer(target) && a.Store.Provider.Traits().Aliases:
		var isGone bool
		isGone, end.balancerErr = IsBalancerGone(ctx, a.Cloud, end.ChainEnd)
		if !isGone && end.balancerErr == nil {
			return nil
		}
	case known.mayBeInStore(last):
		return nil
	case isBalancer(last) || known.coming[last]:
		// The resolver would remember that such a name is missing, long after it is made.
	case client.ResolverKnows(ctx, last):
		return nil
	}
	return end
}

// knownNames is what the store and the input say of names, whatever the Internet does.
type knownNames struct {
	scanned map[string][]*scan.Zone
	// unread has the names of the private zones that were not read.
	unread func() map[string]bool
	// coming are the names of the input's clusters.
	coming map[string]bool
}

func (a Auditor) newKnownNames() knownNames {
	known := knownNames{scanned: map[string][]*scan.Zone{}, coming: map[string]bool{}}
	for _, zone := range a.Store.Sound() {
		known.scanned[zone.Name] = append(known.scanned[zone.Name], zone)
	}
	for _, spec := range a.Input {
		for _, name := range desired.Mentioned(spec) {
			known.coming[name] = true
		}
	}
	known.unread = sync.OnceValue(a.unreadPrivateZones)
	return known
}

func (a Auditor) unreadPrivateZones() map[string]bool {
	// Without the right to list zones, those that were named are all there is to go by.
	all, _ := a.Store.AllZones()
	all = slices.Clone(all)
	wasRead := map[string]bool{}
	for _, zone := range a.Store.Zones {
		wasRead[zone.ID] = zone.Err == nil
		all = append(all, zone.Zone)
	}
	unread := map[string]bool{}
	for _, zone := range all {
		unread[zone.Name] = unread[zone.Name] || zone.Private && !wasRead[zone.ID]
	}
	return unread
}

// zonesOver returns the zones that were read and could hold a name.
func (k knownNames) zonesOver(name string) []*scan.Zone {
	var zones []*scan.Zone
	for _, node := range append(dnsname.PathBelow(name, ""), "") {
		zones = append(zones, k.scanned[node]...)
	}
	return zones
}

// mayBeInStore reports whether the store has a name, whatever the Internet says, or may have it in a private zone.
func (k knownNames) mayBeInStore(name string) bool {
	mayHave := func(zone *scan.Zone) bool { return zone.Answers(name) || zone.Private && zone.Delegates(name) }
	isUnread := func(node string) bool { return k.unread()[node] }
	return slices.ContainsFunc(k.zonesOver(name), mayHave) || slices.ContainsFunc(dnsname.PathBelow(name, ""), isUnread)
}

// isPrivate reports whether the only zones here that could hold a name are private ones.
func (k knownNames) isPrivate(name string) bool {
	zones := k.zonesOver(name)
	return len(zones) > 0 && !slices.ContainsFunc(zones, func(zone *scan.Zone) bool { return !zone.Private })
}

func judgeCNAME(zone *scan.Zone, set scan.Set, end *deadEnd) dnscheck.Check {
	chain := "is a CNAME to " + strings.Join(end.Chain, " -> ")
	if end.Err != nil {
		return dnscheck.Check{
			Status: dnscheck.Unknown, Message: fmt.Sprintf("%s, which could not be asked about\n%v", chain, end.Err),
			Fix: "audit again, or ask for the name by hand: dig " + end.Name(),
		}
	}
	check := dnscheck.Check{
		Status: dnscheck.Fail, Message: chain + ", which does not exist\nNXDOMAIN at " + end.DeniedBy,
		Fix: "give it a target that exists, or remove from " + place(zone) + linesOf(set),
	}
	switch {
	case end.isPrivate || zone.Private && !isBalancer(end.Name()):
		check.Status = dnscheck.Warn
		check.Message += "\na private zone is involved, whose networks may know that name"
	case strings.HasPrefix(set.Name, "_acme-challenge."):
		check.Status = dnscheck.Warn
		check.Message += "\nthe target of a challenge may exist only while a certificate is being issued"
	}
	return check
}

func judgeAlias(zone *scan.Zone, set scan.Set, end *deadEnd) dnscheck.Check {
	if end.balancerErr != nil {
		return dnscheck.Check{
			Status:  dnscheck.Unknown,
			Message: fmt.Sprintf("is an alias to %s, which may be gone\n%v", set.Target, end.balancerErr),
			Fix:     "audit again where both DNS and the load balancers can be asked about",
		}
	}
	return dnscheck.Check{
		Status: dnscheck.Fail,
		Message: fmt.Sprintf("is an alias to %s, which is gone; this is litter, and no way to take the name over\n"+
			"NXDOMAIN at %s, and no load balancer in %s has that name", set.Target, end.DeniedBy, elbhost.Region(set.Target)),
		Fix: "give it a load balancer that exists, or remove from " + place(zone) + linesOf(set),
	}
}
