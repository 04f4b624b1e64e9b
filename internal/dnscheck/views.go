package dnscheck

import (
	"fmt"
	"net/netip"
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
		servers := lists.Map(group, func(view dnswalk.View) netip.Addr { return view.Server })
		return fmt.Sprintf("for %s, %s  (at %s)", host, said(group[0]), listOf(servers))
	})
	return strings.Join(lines, nextSeen)
}

func viewsFix(wrong dnswalk.View) string {
	zone := dnswalk.Display(wrong.Zone)
	return fmt.Sprintf("have %s load the same version of %s as the other servers, or take it out of that zone's NS set and glue",
		wrong.Server, zone)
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
	for _, host := range hosts {
		wayIn := s.wayIn(host)
		wrong := wayIn.WrongViews(s.works)
		if len(wrong) == len(wayIn.Views) {
			continue
		}
		verdict, blamed := Unknown, wrong[0]
		if proven := lists.Find(wrong, func(view dnswalk.View) bool { return !dnswalk.Unasked(view.Err) }); proven != nil {
			verdict, blamed = Fail, *proven
		}
		// One host that may be sound is enough to leave the verdict open.
		if !isGamble || found.verdict == Fail && verdict == Unknown {
			found = flaw{verdict, disagreement(host.Name) + noWayOn(verdict), describeViews(host.Name, wayIn.Views), viewsFix(blamed)}
		}
		isGamble = true
	}
	return found, isGamble
}
