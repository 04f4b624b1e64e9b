package serving

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/text/zonetext"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds what a new block takes away. Names that are known to be answered now are
// displaced. Where the Corefile cannot tell, as behind a forward, there is a warning.
// What a block would take if it were new is also what it gives back when it goes.

func (r *reviewer) findDisplaced(before corefile.Config) {
	isAdded := false
	for _, added := range r.after {
		at := added.listener()
		isOld := func(old route) bool { return old.Zone == r.zone && old.isAt(at) && !old.isView() }
		if added.Zone != r.zone || added.server.Label != r.zone || slices.ContainsFunc(r.before, isOld) {
			continue
		}
		isAdded = true
		r.checkNewListener(before, at)
		r.checkLosses(r.before, at)
	}
	if isAdded {
		r.checkAutos(r.after)
		r.warnOfListenersLeftOut()
		r.warnOfUnreadParts(before)
	}
}

// findReturning is for a zone that is deleted.
func (r *reviewer) findReturning() {
	isLeaving := func(way route) bool { return way.Zone == r.zone && r.homeIn(*way.server) != nil }
	staying := slices.DeleteFunc(slices.Clone(r.before), isLeaving)
	for _, leaving := range lists.Filter(r.before, isLeaving) {
		r.checkLosses(staying, leaving.listener())
	}
	r.checkAutos(staying)
}

// checkAutos looks at the blocks whose auto plugin picks the zone's file up, wherever they listen.
func (r *reviewer) checkAutos(routes router) {
	defer func(taker string) { r.taker = taker }(r.taker)
	for _, way := range routes {
		h := r.homeIn(*way.server)
		gets := func(name string) bool { return slices.Contains(routes.lookUp(way.listener(), name), way) }
		if h == nil || h.plugin.Name != "auto" || !gets(r.zone) && !dnsname.Within(way.Zone, r.zone) {
			continue
		}
		r.taker = fmt.Sprintf("the new file that %s picks up", h.plugin)
		loses := func(name string) bool { return dnsname.Within(name, r.zone) && gets(name) && h.admits(name) }
		for _, plugin := range way.server.Plugins {
			// Those that come before auto keep their names.
			if plugin.Name == "auto" || !slices.Contains(order, plugin.Name) {
				r.checkLoss(use{plugin, *way.server}, loses)
			}
		}
	}
}

// checkLosses looks at the blocks that get the zone's queries on a listener while it has no block of its own.
func (r *reviewer) checkLosses(others router, at listener) {
	for _, losing := range others.lookUp(at, r.zone) {
		if losing.Zone == r.zone {
			// A view of the same zone comes before the zone's block, and keeps its queries.
			continue
		}
		// A closer block keeps its names.
		loses := func(name string) bool {
			return dnsname.Within(name, r.zone) && slices.Contains(others.lookUp(at, name), losing)
		}
		for _, plugin := range losing.server.Plugins {
			r.checkLoss(use{plugin, *losing.server}, loses)
		}
	}
}

func (r *reviewer) checkLoss(u use, loses func(name string) bool) {
	r.warnOfVariableZone(u)
	zones := lists.Filter(u.zones(), func(zone string) bool { return dnsname.Within(r.zone, zone) || loses(zone) })
	// A hosts plugin also answers for reverse names, whatever its zones are.
	if len(zones) == 0 && u.Name != "hosts" {
		return
	}
	switch u.Name {
	case "hosts":
		names, err := r.hostNames(u)
		r.displaceNames(u, lists.Filter(names, loses))
		// With no argument, the entries in the Corefile are the point, and not /etc/hosts.
		if err != nil && len(zones) > 0 && (len(u.Arguments) > 0 || len(u.Options) == 0) {
			r.warnOfUnread(u, err)
		}
	case "template", "rewrite":
		r.checkPatterns(u, zones, loses)
	case "file", "auto":
		r.checkZoneFiles(u, loses)
	case "kubernetes", "etcd", "k8s_external", "secondary", "dynupdate", "nomad", "route53", "azure", "clouddns":
		r.checkStore(u, zones)
	case "forward", "grpc":
		if except, _ := u.Option("except"); len(except) == 0 || !withinAny(r.zone, u.server.Zones(except)) {
			r.warnOfLoss(u, "passes queries for names under "+r.zone+" on to other servers")
		}
	}
}

func (r *reviewer) checkPatterns(u use, zones []string, loses func(string) bool) {
	_, answers := u.Option("answer")
	for _, zone := range zones {
		// A plugin that names a zone inside the new one is about that zone, whatever its patterns say.
		isInside := dnsname.Within(zone, r.zone)
		if !isInside {
			zone = r.zone
		}
		for _, pattern := range u.patterns() {
			name := example(pattern, zone, !isInside)
			isAimed := name != ""
			if !isAimed {
				name = example(pattern, zone, false)
			}
			switch {
			case name == "":
			case !loses(name):
				// The example is a closer block's, which says nothing of the pattern's other names.
				r.warnOfLoss(u, "may apply to names under "+r.zone)
			case u.Name == "rewrite" && rewriteOf(u.Plugin).apply(pattern, name) == name:
				// A rule that leaves a name as it is gives it no answer.
			case isAimed && (answers || u.Name == "rewrite"):
				r.displaceNames(u, []string{name})
			default:
				r.warnOfLoss(u, "also applies to names such as "+name)
			}
		}
	}
}

func (r *reviewer) checkZoneFiles(u use, loses func(string) bool) {
	files, err := r.zoneFiles(u)
	if err != nil {
		r.warnOfUnread(u, err)
	}
	isAbove := func(file ZoneFile) bool { return dnsname.Within(r.zone, file.Origin) && !r.isOwn(file) }
	above := lists.Filter(r.filesOf(u.server), isAbove)
	for _, file := range files {
		isCloser := func(other ZoneFile) bool { return len(other.Origin) > len(file.Origin) }
		switch {
		case r.isOwn(file):
		case loses(file.Origin):
			r.displaceZone(u, file.Origin)
		case dnsname.Within(r.zone, file.Origin):
			if err := r.checkZoneAbove(u, file, slices.ContainsFunc(above, isCloser), loses); err != nil {
				r.warnOfUnread(u, err)
			}
		}
	}
}

// checkZoneAbove looks in the file of a zone that holds the new one's name. With hasCloser, the block
// also serves a zone between the two.
func (r *reviewer) checkZoneAbove(u use, file ZoneFile, hasCloser bool, loses func(string) bool) error {
	above, err := r.parsed.GetUntilFound(file, func() (*zonetext.Zone, error) {
		read, err := r.disk.Read(file.Path)
		if err != nil {
			return nil, err
		}
		return zonetext.Parse(read.Text, zonetext.Source{Origin: file.Origin, Path: read.Name, Includes: read.IsLocal})
	})
	if err != nil {
		return err
	}
	path := dnsname.PathBelow(r.zone, file.Origin)
	if cuts := lists.Filter(above.Get(path), func(set dnsprovider.RecordSet) bool { return set.Type == "NS" }); len(cuts) > 0 {
		// The highest delegation answers for all of the zone's names, with a referral.
		if loses(r.zone) && !hasCloser {
			highest := slices.MinFunc(cuts, func(a, b dnsprovider.RecordSet) int { return len(a.Name) - len(b.Name) })
			r.checkReferral(u, highest, above.Get([]string{file.Origin}))
		}
		return nil
	}
	names := lists.Map(above.Below(r.zone), func(set dnsprovider.RecordSet) string { return set.Name })
	r.displaceNames(u, lists.Filter(names, func(name string) bool { return loses(name) && !inventory.IsName(name) }))

	// Only the nearest name that exists can have a wildcard or a DNAME that answers for the zone.
	for _, node := range append(path, file.Origin) {
		if node != file.Origin && len(above.Below(node)) == 0 {
			continue
		}
		for _, set := range above.Get([]string{node, "*." + node}) {
			if node != r.zone && (set.Name != node || set.Type == "DNAME") {
				r.warn(r.handOver(set.Name, fmt.Sprintf("%s answers for names under %s by %s", u, r.zone, set.Name), r.mayLose()))
			}
		}
		break
	}
	return nil
}

// checkReferral is for a delegation at or above the zone's name. apex has the sets at the top of the zone that makes it.
func (r *reviewer) checkReferral(u use, cut dnsprovider.RecordSet, apex []dnsprovider.RecordSet) {
	namesOneOf := func(servers []string) bool {
		return slices.ContainsFunc(cut.Values, func(server string) bool { return slices.Contains(servers, server) })
	}
	leadsBack := slices.ContainsFunc(apex, func(set dnsprovider.RecordSet) bool { return set.Type == "NS" && namesOneOf(set.Values) })
	does := fmt.Sprintf("%s refers queries under %s to %s", u, cut.Name, strings.Join(cut.Values, ", "))
	switch {
	case cut.Name == r.zone && namesOneOf(r.nameServers):
	case cut.Name != r.zone || leadsBack:
		// Those servers may have no name in the zone, delegate it back, or be this very server.
		r.warn(r.handOver(cut.Name, does, r.mayLose()))
	default:
		r.displace(r.handOver(cut.Name, does, " now, and "+r.taker+" would take those queries away"),
			"if those servers are this CoreDNS, name them in spec.zone.nameServers; or else choose another zone")
	}
}

// checkStore is for a plugin whose names are in a store that dnsctl does not read.
func (r *reviewer) checkStore(u use, zones []string) {
	for _, zone := range zones {
		isReverse := withinAny(zone, []string{"in-addr.arpa", "ip6.arpa"})
		switch {
		case dnsname.Within(zone, r.zone):
			r.displaceZone(u, zone)
		case u.Name != "kubernetes" || isReverse:
			r.warnOfLoss(u, "may have names under "+r.zone)
		case withinAny(r.zone, []string{"svc." + zone, "pod." + zone}):
			r.displaceZone(u, r.zone)
		}
	}
}

func (r *reviewer) displaceZone(u use, zone string) {
	does := fmt.Sprintf("%s answers for the names in %s", u, zone)
	r.displace(r.handOver(u.Name, does, " now, and would get no more queries for them"),
		"give that plugin a server block of its own, or choose another zone")
}

func (r *reviewer) displaceNames(u use, names []string) {
	const shown = 5
	names = lists.SortedSet(names)
	if len(names) == 0 {
		return
	}
	list := strings.Join(names[:min(shown, len(names))], ", ")
	switch {
	case u.Name == "template" || u.Name == "rewrite":
		list = "names such as " + list
	case len(names) > shown:
		list += fmt.Sprintf(" and %d more names", len(names)-shown)
	}
	does := fmt.Sprintf("%s answers for %s", u, list)
	r.displace(r.handOver(u.Name, does, " now, and "+r.taker+" would take those queries away"),
		"put those names in the spec and take them out there, or choose another zone")
}

func (r *reviewer) displace(message, fix string) {
	obstacle := dnsprovider.Obstacle{Name: r.zone, Message: message, Fix: fix}
	if !slices.Contains(r.review.Displaced, obstacle) {
		r.review.Displaced = append(r.review.Displaced, obstacle)
	}
}

func (r *reviewer) warnOfUnread(u use, err error) {
	r.warnOfLoss(u, fmt.Sprintf("may have names under %s that dnsctl cannot see (%v)", r.zone, err))
}

func (r *reviewer) warnOfLoss(u use, does string) {
	r.warn(r.handOver(u.Name, fmt.Sprintf("%s %s", u, does), r.mayLose()))
}

func (r *reviewer) mayLose() string {
	return "; with " + r.taker + ", only the zone " + r.zone + " answers for them"
}

// handOver notes a source that names pass from or to, and returns the message. loss ends that for a new block.
func (r *reviewer) handOver(source, does, loss string) string {
	handover := dnsprovider.Handover{Source: source, Message: does + loss}
	if r.isDeleted {
		handover.Message = fmt.Sprintf("once the block for %s is gone, %s", r.zone, does)
	}
	if !slices.Contains(r.review.Handovers, handover) {
		r.review.Handovers = append(r.review.Handovers, handover)
	}
	return handover.Message
}

func (r *reviewer) warn(warning string) {
	if !slices.Contains(r.review.Warnings, warning) {
		r.review.Warnings = append(r.review.Warnings, warning)
	}
}
