package corefile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const defaultClusterDomain = "cluster.local"

// stockPlugins are those of CoreDNS 1.15's own build.
const stockPlugins = `acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap
	dynupdate erratic errors etcd file forward geoip grpc grpc_server header health hosts https https3
	k8s_external kubernetes loadbalance local log loop metadata minimal multisocket nomad nsid on pprof
	prometheus proxyproto quic ready reload rewrite root route53 secondary shed sign siit template
	timeouts tls trace transfer tsig view whoami`

func (s Server) has(plugin string) bool {
	return slices.ContainsFunc(s.Plugins, func(words []string) bool { return words[0] == plugin })
}

// Arguments returns the words that follow a plugin's name, on all of its lines.
func (s Server) Arguments(plugin string) []string {
	var arguments []string
	for _, words := range s.Plugins {
		if words[0] == plugin {
			arguments = append(arguments, words[1:]...)
		}
	}
	return arguments
}

// Uses reports whether any block has the plugin.
func (o Outline) Uses(plugin string) bool {
	return slices.ContainsFunc(o.Servers, func(s Server) bool { return s.has(plugin) })
}

// WithListenDefaults completes the settings so that a block listens where clients already ask: at
// the port and addresses of the block with the kubernetes plugin, or else of the first. It refuses a
// plugin that CoreDNS is not known to have, since it would not start.
func (o Outline) WithListenDefaults(settings Settings) (Settings, error) {
	bound := false
	for _, plugin := range settings.Plugins {
		name := strings.Fields(plugin)[0]
		if !slices.Contains(strings.Fields(stockPlugins), name) && !o.Uses(name) {
			return Settings{}, fmt.Errorf("%q is not a plugin of CoreDNS's or one that this Corefile uses, "+
				"and CoreDNS does not start with an unknown one; check plugins= in the provider's URL", name)
		}
		bound = bound || name == "bind"
	}
	servers := lists.Filter(o.Servers, func(s Server) bool { return len(s.Addresses()) > 0 })
	if len(servers) == 0 {
		return settings, nil
	}
	main := servers[max(slices.IndexFunc(servers, func(s Server) bool { return s.has("kubernetes") }), 0)]
	if port := main.Addresses()[0].Port; settings.Port == 0 && port != "" {
		var err error
		settings.Port, err = strconv.Atoi(port)
		if err != nil {
			return Settings{}, fmt.Errorf("line %d: the port %q is not a number; give it as port= in the provider's URL", main.Line, port)
		}
	}
	if addresses := main.Arguments("bind"); !bound && len(addresses) > 0 {
		settings.Plugins = append([]string{"bind " + strings.Join(addresses, " ")}, settings.Plugins...)
	}
	return settings, nil
}

// CheckClusterDomain refuses a zone whose block would take queries from the kubernetes plugin.
// CoreDNS gives each query to the block with the longest zone that holds its name.
func (o Outline) CheckClusterDomain(zone string, settings Settings) error {
	var domains []string
	if !o.Uses("kubernetes") {
		// The plugin may be in a file that cannot be seen, or behind a forward.
		domains = []string{defaultClusterDomain}
	}
	for _, server := range o.Servers {
		domains = append(domains, server.clusterDomains(zone, cmp.Or(settings.address(zone).Port, defaultPort))...)
	}
	for _, domain := range domains {
		domain = dnsname.Canonical(domain)
		if domain == "" || strings.Contains(domain, "{") {
			domain = defaultClusterDomain
		}
		if dnsname.Within(domain, zone) || dnsname.Within(zone, "svc."+domain) || dnsname.Within(zone, "pod."+domain) {
			return fmt.Errorf("a block for %s would hide the cluster domain %s, and Services would stop resolving; "+
				"choose a zone that does not overlap it", zone, domain)
		}
	}
	return nil
}

// clusterDomains returns the kubernetes plugin's zones, if this block now gets the zone's queries.
func (s Server) clusterDomains(zone, port string) []string {
	if !s.has("kubernetes") {
		return nil
	}
	domains := s.Arguments("kubernetes")
	if len(s.Addresses()) == 0 {
		// A snippet can be imported into any block.
		return append(domains, defaultClusterDomain)
	}
	var own []string
	for _, address := range s.Addresses() {
		if dnsname.Within(zone, address.Zone) && (cmp.Or(address.Port, defaultPort) == port || strings.Contains(address.Port, "{")) {
			own = append(own, address.Zone)
		}
	}
	if len(own) > 0 && len(domains) > 0 {
		return domains
	}
	return own
}
