package serving

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds the names of a zone whose queries never reach its file.

// order has the plugins that may come before a zone's file, as CoreDNS runs them.
var order = []string{
	"rewrite", "template", "dynupdate", "hosts", "route53", "azure", "clouddns", "k8s_external", "kubernetes", "file", "auto",
}

// gate is a plugin that sees a query before the zone's file does.
type gate struct {
	use
	// stops says what the plugin does instead of passing the query on, or returns "".
	stops func(name, recordType string) string
}

// home is a block that serves the zone's file.
type home struct {
	// plugin is the file or auto that has the file.
	plugin use
	gates  []gate
	// zones are those for which the block's plugin goes to the file.
	zones []string
}

// findHidden refuses nothing in a file that no block serves, since another server may have it.
func (r *reviewer) findHidden(sets []dnsprovider.RecordSet) {
	homes := map[*corefile.Server]*home{}
	for _, way := range r.after {
		if _, known := homes[way.server]; !known {
			homes[way.server] = r.homeIn(*way.server)
		}
	}
	ways := lists.Filter(r.after, func(way route) bool { return homes[way.server] != nil })
	if len(ways) == 0 {
		r.warnOfOtherFile()
	}
	for _, set := range sets {
		var obstacles []dnsprovider.Obstacle
		isServed := false
		for _, way := range ways {
			if !dnsname.Within(set.Name, way.Zone) || !withinAny(set.Name, homes[way.server].zones) {
				continue
			}
			if obstacle := r.obstacleOn(way, homes, set); obstacle != nil {
				obstacles = append(obstacles, *obstacle)
			} else {
				isServed = true
			}
		}
		switch {
		case len(obstacles) == 0:
		case isServed:
			r.warn("on some of CoreDNS's ports or addresses, " + obstacles[0].Message)
		default:
			r.review.Hidden = append(r.review.Hidden, obstacles[0])
		}
	}
}

// warnOfOtherFile is for a Corefile that serves the zone, and not from the file under review.
func (r *reviewer) warnOfOtherFile() {
	// The sign plugin makes the file that is served from the one that is edited.
	for _, way := range lists.Filter(r.after, func(way route) bool { return !way.server.Has("sign") }) {
		for _, file := range lists.Filter(r.filesOf(*way.server), func(file ZoneFile) bool { return file.Origin == r.zone }) {
			r.warn(fmt.Sprintf("%s serves %s from %s, so CoreDNS does not see what dnsctl writes to %s",
				blockName(*way.server), r.zone, file.Path, strings.TrimPrefix(r.file.Path, r.dir+"/")))
		}
	}
}

// obstacleOn returns what keeps a query that arrives where this route listens from the file, or nil.
func (r *reviewer) obstacleOn(way route, homes map[*corefile.Server]*home, set dnsprovider.RecordSet) *dnsprovider.Obstacle {
	for _, taken := range r.after.lookUp(way.listener(), set.Name) {
		block := blockName(*taken.server)
		switch {
		case homes[taken.server] != nil:
			return r.obstacleIn(homes[taken.server], set)
		case taken.isView():
			r.warn(fmt.Sprintf("%s has a view, whose clients are not answered from the zone %s", block, r.zone))
		case corefile.HasVariable(taken.Port) && taken.Port != way.Port:
			r.warn(fmt.Sprintf("%s gets the queries under %s, if its port is also that of the zone %s", block, taken.Zone, r.zone))
		default:
			return &dnsprovider.Obstacle{
				Name: set.Name, Type: set.Type,
				Message: fmt.Sprintf("%s gets the queries under %s, so records in the zone %s would never be served",
					block, taken.Zone, r.zone),
				Fix: "use the zone that this block serves, or move its names into " + r.zone + " and remove it",
			}
		}
	}
	return nil
}

// obstacleIn returns what keeps a query that has reached the block from the file, or nil.
func (r *reviewer) obstacleIn(h *home, set dnsprovider.RecordSet) *dnsprovider.Obstacle {
	for _, g := range h.gates {
		switch does := g.stops(set.Name, set.Type); {
		case does == "":
		case g.suppressesIPv6():
			r.warn(fmt.Sprintf("%s comes before the zone's file, so the AAAA records of %s are not served", g.use, set.Name))
		case g.Name == "rewrite" && g.mayBeSkipped():
			r.warn(fmt.Sprintf("%s rewrites %s before it reaches the zone's file, unless an earlier rule stops it", g.use, set.Name))
		default:
			return &dnsprovider.Obstacle{
				Name: set.Name, Type: set.Type,
				Message: fmt.Sprintf("%s comes before the zone's file and %s, so the record would never be served", g.use, does),
				Fix:     "change that plugin so that it passes the name on, or use another name",
			}
		}
	}
	return nil
}

// admits reports whether the block's queries for a name's address get as far as the file.
func (h *home) admits(name string) bool {
	return withinAny(name, h.zones) && !slices.ContainsFunc(h.gates, func(g gate) bool { return g.stops(name, "A") != "" })
}

// homeIn returns nil for a block that does not serve the zone's file.
func (r *reviewer) homeIn(server corefile.Server) *home {
	var uses []use
	for _, name := range order {
		uses = append(uses, lists.Map(server.Named(name), func(plugin corefile.Plugin) use { return use{plugin, server} })...)
	}
	own := lists.Find(uses, func(u use) bool {
		files, _ := r.zoneFiles(u) // A directory that cannot be seen is not known to hold the file.
		return slices.ContainsFunc(files, r.isOwn)
	})
	if own == nil {
		return nil
	}
	h := &home{plugin: *own, zones: own.zones()}
	for _, u := range uses {
		if slices.Index(order, u.Name) <= slices.Index(order, own.Name) {
			h.gates = append(h.gates, r.gateOf(u, own.Name))
		}
	}
	return h
}

const lacksFallthrough = "has no fallthrough for the names that it lacks"

// gateOf returns what a plugin does to queries on their way to own, which is file or auto.
func (r *reviewer) gateOf(u use, own string) gate {
	var stops func(name, recordType string) string
	switch u.Name {
	case "rewrite":
		stops = rewriteGate(u)
	case "template":
		stops = templateGate(u)
	case "hosts":
		stops = r.hostsGate(u)
	case "file", "auto":
		stops = r.fileGate(u, own)
	default:
		stops = func(name, _ string) string { return unlessItFallsThrough(u, name) }
	}
	zones := u.zones()
	return gate{u, func(name, recordType string) string {
		if !withinAny(name, zones) {
			return ""
		}
		return stops(name, recordType)
	}}
}

func unlessItFallsThrough(u use, name string) string {
	if u.fallsThrough(name) {
		return ""
	}
	return lacksFallthrough
}

func templateGate(u use) func(name, recordType string) string {
	patterns := u.patterns()
	// An expression may pick by the client, so that the name alone does not tell.
	_, isConditional := u.Option("expr")
	return func(name, recordType string) string {
		matches := slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name + ".") })
		switch {
		case !u.isTemplateFor(recordType) || matches && isConditional:
			return ""
		case matches:
			return "answers for this name"
		}
		return unlessItFallsThrough(u, name)
	}
}

// suppressesIPv6 reports whether this is the usual template that keeps clients on IPv4.
func (u use) suppressesIPv6() bool {
	_, answers := u.Option("answer")
	return u.Name == "template" && !answers && u.isTemplateFor("AAAA") && !u.isTemplateFor("A")
}

// isTemplateFor reports whether a template's class and type take in a query of this type.
func (u use) isTemplateFor(recordType string) bool {
	return len(u.Arguments) >= 2 &&
		slices.Contains([]string{"IN", "ANY"}, u.Arguments[0]) && slices.Contains([]string{recordType, "ANY"}, u.Arguments[1])
}

func (r *reviewer) hostsGate(u use) func(name, recordType string) string {
	names, _ := r.hostNames(u) // A file that cannot be seen is not known to have any of the names.
	listed := map[string]bool{}
	for _, name := range names {
		listed[name] = true
	}
	_, passesOtherTypes := u.Option("fallthrough_unsupported")
	return func(name, recordType string) string {
		isAddress := recordType == "A" || recordType == "AAAA"
		switch {
		case recordType == "PTR" && !listed[name]:
			return ""
		case passesOtherTypes && !isAddress && recordType != "PTR" && recordType != "CNAME" && u.fallsThrough(name):
			return ""
		case listed[name] || listed["*."+dnsname.Parent(name)]:
			return "answers for this name"
		}
		return unlessItFallsThrough(u, name)
	}
}

// fileGate is for the block's other zone files. One plugin takes the longest of all its zones, and
// file comes before auto.
func (r *reviewer) fileGate(u use, own string) func(name, recordType string) string {
	files, _ := r.zoneFiles(u)
	return func(name, _ string) string {
		for _, file := range files {
			isCloser := file.Origin != r.zone && dnsname.Within(file.Origin, r.zone)
			isEarlier := u.Name != own && !r.isOwn(file) && !u.fallsThrough(name)
			if dnsname.Within(name, file.Origin) && (isCloser || isEarlier) {
				return "answers for all of " + file.Origin + " from " + file.Path
			}
		}
		return ""
	}
}
