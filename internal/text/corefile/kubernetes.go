package corefile

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// ClusterDomain returns the first forward zone that a kubernetes plugin serves, or "" if there is
// none. Snippets count where they are imported; imported files are not read.
func (o Outline) ClusterDomain() (string, error) {
	finder := pluginFinder{snippets: map[string]Server{}, found: map[string][]string{}}
	for _, server := range o.Servers {
		if len(server.Keys) == 1 && strings.HasPrefix(server.Keys[0], "(") {
			finder.snippets[strings.Trim(server.Keys[0], "()")] = server
			continue
		}
		plugin := finder.kubernetes(server)
		if plugin == nil {
			continue
		}
		zones := plugin[1:]
		if len(zones) == 0 {
			zones = server.Keys
		}
		if domain, err := firstForwardZone(zones); err != nil {
			return "", fmt.Errorf("the kubernetes plugin of the block at line %d: %w", server.Line, err)
		} else if domain != "" {
			return domain, nil
		}
	}
	return "", nil
}

// pluginFinder searches each snippet once, so that snippets which import each other cost nothing.
type pluginFinder struct {
	snippets map[string]Server
	found    map[string][]string
}

// kubernetes returns the words on the plugin's line, or nil.
func (f pluginFinder) kubernetes(block Server) []string {
	for _, plugin := range block.Plugins {
		words := append([]string{plugin.Name}, plugin.Arguments...)
		if words[0] == "kubernetes" {
			return words
		}
		if words[0] != "import" || len(words) != 2 {
			continue
		}
		name := words[1]
		snippet, defined := f.snippets[name]
		if _, searched := f.found[name]; defined && !searched {
			f.found[name] = nil
			f.found[name] = f.kubernetes(snippet)
		}
		if f.found[name] != nil {
			return f.found[name]
		}
	}
	return nil
}

func firstForwardZone(zones []string) (string, error) {
	for _, zone := range zones {
		if HasVariable(zone) {
			return "", fmt.Errorf("the zone %.100q depends on a variable of CoreDNS's own environment", zone)
		}
		zone = withoutTransport(zone)
		name := dnsname.Canonical(zone)
		_, notRange := netip.ParsePrefix(zone)
		reverse := notRange == nil ||
			slices.ContainsFunc([]string{"in-addr.arpa", "ip6.arpa"}, func(top string) bool { return dnsname.Within(name, top) })
		// The root holds every domain, so it names none.
		if !reverse && name != "" {
			return dnsname.Parse(zone)
		}
	}
	return "", nil
}

// withoutTransport strips the scheme and the port from a zone such as tls://example.com:853.
func withoutTransport(zone string) string {
	if _, rest, ok := strings.Cut(zone, "://"); ok {
		zone = rest
	}
	if colon := strings.LastIndex(zone, ":"); colon >= 0 {
		if _, err := strconv.Atoi(zone[colon+1:]); err == nil {
			return zone[:colon]
		}
	}
	return zone
}
