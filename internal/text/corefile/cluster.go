package corefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

const defaultClusterDomain = "cluster.local"

// stockPlugins are those of CoreDNS 1.15's own build.
const stockPlugins = `acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap
	dynupdate erratic errors etcd file forward geoip grpc grpc_server header health hosts https https3
	k8s_external kubernetes loadbalance local log loop metadata minimal multisocket nomad nsid on pprof
	prometheus proxyproto quic ready reload rewrite root route53 secondary shed sign siit template
	timeouts tls trace transfer tsig view whoami`

// needArguments are the plugins that CoreDNS does not take by their name alone.
const needArguments = "bind dnstap forward geoip grpc rewrite root template tls view"

// CheckPlugins refuses a plugin that CoreDNS is not known to have, or that lacks its arguments, since it would not start.
func (o Outline) CheckPlugins(settings Settings) error {
	for _, plugin := range settings.Plugins {
		name := strings.Fields(plugin)[0]
		if len(strings.Fields(plugin)) == 1 && slices.Contains(strings.Fields(needArguments), name) {
			return fmt.Errorf("%q needs arguments, and CoreDNS does not start without them; check plugins= in the provider's URL", name)
		}
		if !slices.Contains(strings.Fields(stockPlugins), name) && !o.Uses(name) {
			return fmt.Errorf("%q is not a plugin of CoreDNS's or one that this Corefile uses, "+
				"and CoreDNS does not start with an unknown one; check plugins= in the provider's URL", name)
		}
	}
	return nil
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
		domains = append(domains, server.clusterDomains(zone, settings.address(zone).EffectivePort())...)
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
	if !s.Has("kubernetes") {
		return nil
	}
	domains := s.Arguments("kubernetes")
	if len(s.Addresses) == 0 {
		// A block of another transport shows which domain the cluster has.
		return append(domains, defaultClusterDomain)
	}
	var own []string
	for _, address := range s.Addresses {
		if dnsname.Within(zone, address.Zone) && address.IsOn(port) {
			own = append(own, address.Zone)
		}
	}
	if len(own) > 0 && len(domains) > 0 {
		return domains
	}
	return own
}
