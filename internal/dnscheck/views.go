package dnscheck

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file words the findings about a name server whose address depends on the path that a resolver takes.

func disagreement(host string) string { return "servers disagree about the address of " + host }

func noWayOn(verdict Verdict) string {
	if verdict == Unknown {
		return ", and some lead only to servers that could not be asked"
	}
	return ", and some leave resolvers no way on"
}

// describeViews has a line for each different thing that servers say of a host.
func describeViews(host string, views []dnswalk.View) string {
	const shown = 8
	said := func(view dnswalk.View) string {
		if view.Err != nil {
			return fmt.Sprintf("none, as %v", view.Err)
		}
		return listOf(view.Addresses)
	}
	groups := lists.GroupBy(views, said)
	lines := lists.Map(groups[:min(len(groups), shown)], func(group []dnswalk.View) string {
		servers := lists.Map(group, func(view dnswalk.View) string { return view.Host + " " + view.Server.String() })
		return fmt.Sprintf("for %s, %s  (at %s)", host, said(group[0]), listOf(servers))
	})
	return strings.Join(lines, nextSeen)
}

func viewsFix(wrong dnswalk.View) string {
	culprit := wrong.Culprit()
	return oddServerFix(culprit.Source(), culprit.Zone)
}

// oddServerFix is for one server of a zone that says something else than the others.
func oddServerFix(server, zone string) string {
	if zone == "" || isRegistry(zone) {
		return fmt.Sprintf("if it lasts, tell the registrar, or whoever runs %s, that %s differs from its other servers",
			dnswalk.Display(zone), server)
	}
	return fmt.Sprintf("have %s load the same version of %s as the other servers, or take it out of that zone's NS set and glue",
		server, zone)
}

// viewsFlaw is for a host whose views differ, whether or not resolvers have other hosts to turn to.
func (s *survey) viewsFlaw(host string, resolution dnswalk.Resolution) flaw {
	found := flaw{Warn, disagreement(host), describeViews(host, resolution.Views), ""}
	found.fix = "have all servers of " + dnswalk.Display(resolution.Views[0].Zone) + " load the same version of it"
	if wrong := resolution.WrongViews(s.works); len(wrong) > 0 {
		found.fix = viewsFix(wrong[0])
	}
	return found
}

// gambleAmong returns the flaw of an NS set none of whose hosts is sure to work, if some may.
func (s *survey) gambleAmong(hosts []dnswalk.Host) (found flaw, isGamble bool) {
	split := lists.Find(hosts, func(host dnswalk.Host) bool { return slices.ContainsFunc(s.wayIn(host).Addresses, s.works) })
	if split == nil {
		return flaw{}, false
	}
	// One host that may be sound is enough to leave the verdict open.
	verdict := Fail
	if slices.ContainsFunc(hosts, s.mayBeSound) {
		verdict = Unknown
	}
	wayIn := s.wayIn(*split)
	wrong := wayIn.WrongViews(s.works)
	blamed := cmp.Or(lists.Find(wrong, s.isDeadEnd), &wrong[0])
	return flaw{verdict, disagreement(split.Name) + noWayOn(verdict), describeViews(split.Name, wayIn.Views), viewsFix(*blamed)}, true
}

// mayBeSound reports whether no path to a host is proven to end without a server that works.
func (s *survey) mayBeSound(host dnswalk.Host) bool {
	wayIn := s.wayIn(host)
	return !s.isDeadEnd(dnswalk.View{Addresses: wayIn.Addresses, Err: wayIn.Err}) && !slices.ContainsFunc(wayIn.Views, s.isDeadEnd)
}

// isDeadEnd is false for a view that leads to a server that works, or to one that could not be asked.
func (s *survey) isDeadEnd(view dnswalk.View) bool {
	mayWork := func(addr netip.Addr) bool { return s.works(addr) || dnswalk.Unasked(s.probes[addr].err) }
	addresses := lists.Filter(view.Addresses, func(addr netip.Addr) bool { return !s.lacksFamily(addr, s.probes[addr].err) })
	if len(addresses) == 0 {
		addresses = view.Addresses
	}
	return !dnswalk.Unasked(view.Err) && !slices.ContainsFunc(addresses, mayWork)
}
