package serving

import (
	"fmt"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file reads the arguments of the plugins that answer or rewrite names.

// use is a plugin in its block.
type use struct {
	corefile.Plugin
	server corefile.Server
}

func (u use) String() string {
	if u.server.Line == 0 {
		return fmt.Sprintf("%s (%s)", u.Name, u.server.Place)
	}
	return fmt.Sprintf("%s (%s)", u.Name, u.Place)
}

// zones returns the zones that the plugin is for.
func (u use) zones() []string {
	arguments := u.Arguments
	switch u.Name {
	case "rewrite":
		arguments = nil
	case "hosts", "file":
		arguments = arguments[min(1, len(arguments)):]
	case "template":
		arguments = arguments[min(2, len(arguments)):]
	case "forward", "grpc":
		arguments = arguments[:min(1, len(arguments))]
	case "nomad":
		if len(arguments) == 0 {
			arguments = []string{"service.nomad"}
		}
	case "azure":
		arguments = lists.Map(arguments, func(argument string) string { return argument[strings.Index(argument, ":")+1:] })
	case "route53", "clouddns":
		arguments = lists.Map(arguments, func(argument string) string { return strings.Split(argument, ":")[0] })
	}
	return u.server.Zones(arguments)
}

// fallsThrough reports whether the plugin passes on a query for a name that it does not have.
func (u use) fallsThrough(name string) bool {
	zones, found := u.Option("fallthrough")
	return found && (len(zones) == 0 || withinAny(name, u.server.Zones(zones)))
}

// patterns returns the expressions by which template or rewrite picks names. They are matched
// against a name in lower case, with its final dot.
func (u use) patterns() []*regexp.Regexp {
	sources, found := u.Option("match")
	if u.Name == "rewrite" {
		sources = rewriteOf(u.Plugin).sources()
	} else if !found {
		sources = []string{".*"}
	}
	var patterns []*regexp.Regexp
	for _, source := range sources {
		// CoreDNS does not start with one that does not compile.
		if pattern, err := regexp.Compile(source); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// hostNames returns the names that a hosts plugin answers for, the reverse names among them. With
// an error, they are only those that stand in the Corefile.
func (r *reviewer) hostNames(u use) ([]string, error) {
	name := "/etc/hosts"
	if len(u.Arguments) > 0 {
		name = u.Arguments[0]
	}
	entries := slices.Clone(u.Options)
	var file corefile.File
	var err error
	// Naming the null device is the usual way to have no hosts file.
	if name != "/dev/null" {
		file, err = r.disk.Read(r.pathIn(u.server, name))
	}
	for line := range strings.Lines(file.Text) {
		line, _, _ = strings.Cut(line, "#")
		entries = append(entries, strings.Fields(line))
	}

	_, noReverse := u.Option("no_reverse")
	zones := u.zones()
	var names []string
	for _, entry := range lists.Filter(entries, func(entry []string) bool { return len(entry) > 1 }) {
		address, notAddress := netip.ParseAddr(entry[0])
		hosts := lists.Filter(lists.Map(entry[1:], dnsname.Canonical), func(host string) bool { return withinAny(host, zones) })
		if notAddress != nil || len(hosts) == 0 {
			continue
		}
		names = append(names, hosts...)
		if reverse, err := dns.ReverseAddr(address.String()); err == nil && !noReverse {
			names = append(names, dnsname.Canonical(reverse))
		}
	}
	return names, err
}

// ZoneFile is a zone that file or auto serves.
type ZoneFile struct {
	// Path is absolute, and as CoreDNS sees it.
	Origin, Path string
}

// filesOf returns the zones of all of a block's plugins, as far as their directories can be seen.
func (r *reviewer) filesOf(server corefile.Server) []ZoneFile {
	var all []ZoneFile
	for _, plugin := range server.Plugins {
		files, _ := r.zoneFiles(use{plugin, server})
		all = append(all, files...)
	}
	return all
}

// zoneFiles returns the zones of a file or auto plugin. It may leave out those beside the one under review.
func (r *reviewer) zoneFiles(u use) ([]ZoneFile, error) {
	if u.Name == "file" && len(u.Arguments) > 0 {
		file := r.pathIn(u.server, u.Arguments[0])
		return lists.Map(u.zones(), func(origin string) ZoneFile { return ZoneFile{origin, file} }), nil
	}
	if u.Name == "auto" {
		return r.autoFiles(u)
	}
	return nil, nil
}

func (f ZoneFile) overlaps(zone string) bool { return overlap(f.Origin, zone) }

// isOwn reports whether this is the file under review. One of the same name that dnsctl cannot see
// counts too, since CoreDNS may be given a copy, or see it under another path.
func (r *reviewer) isOwn(file ZoneFile) bool {
	if file.Origin != r.zone {
		return false
	}
	if r.file.isAt(file.Path) {
		return true
	}
	seen, _ := r.disk.Glob(file.Path) // A file that cannot be looked for is not seen.
	return len(seen) == 0 && path.Base(file.Path) == path.Base(r.file.Path)
}

func (f File) isAt(other string) bool { return f.Resolve(other) == f.Resolve(f.Path) }

// isBelow reports whether the file lies in a directory, at any depth.
func (f File) isBelow(dir string) bool {
	return f.Path != "" && strings.HasPrefix(f.Resolve(path.Dir(f.Path))+"/", strings.TrimSuffix(f.Resolve(dir), "/")+"/")
}
