package kubelet

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/servicerange"
	"github.com/dnsctl/dnsctl/pkg/cluster"
)

const (
	clusterDNS    = "cluster-dns"
	clusterDomain = "cluster-domain"
)

// DNS is what is known of a cluster's DNS, apart from the kubelet's own settings. Each part may be
// empty. The spec wins over discovery.
type DNS struct {
	Spec cluster.Kubelet
	// Domain and Addresses are what discovery found.
	Domain    string
	Addresses []netip.Addr
	// NodeLocal is where discovery found NodeLocal DNS. A kubelet may use these in place of the DNS
	// Service's, unless the spec names an address itself.
	NodeLocal []netip.Addr
}

// ServiceAddress returns the usual address of the DNS Service in a service range: the tenth. Of a
// dual-stack pair of ranges, the first counts.
func ServiceAddress(serviceCIDR string) (netip.Addr, error) {
	first, _, _ := strings.Cut(serviceCIDR, ",")
	prefix, err := netip.ParsePrefix(strings.TrimSpace(first))
	if err != nil {
		return netip.Addr{}, expected("a service range such as 10.96.0.0/12", serviceCIDR)
	}
	address, fits := servicerange.DNSAddress(prefix)
	if !fits {
		return netip.Addr{}, fmt.Errorf("the service range %s is too small to hold the DNS address, which is its tenth", prefix)
	}
	return address, nil
}

// settings lists the spec's values, and then discovery's.
func (d DNS) settings() []setting {
	const spec = "the spec"
	addresses := given(clusterDNS, spec, strings.ReplaceAll(d.Spec.ClusterDNS, ", ", ","))
	if d.Spec.ClusterDNS == "" && d.Spec.ServiceCIDR != "" {
		address, err := ServiceAddress(d.Spec.ServiceCIDR)
		addresses.values, addresses.err = []string{address.String()}, err
	}
	return append([]setting{addresses, domainSetting(spec, d.Spec.ClusterDomain)}, d.discovered()...)
}

func (d DNS) discovered() []setting {
	var addresses []string
	for _, address := range d.Addresses {
		addresses = append(addresses, address.String())
	}
	return []setting{given(clusterDNS, "discovery", strings.Join(addresses, ",")), domainSetting("discovery", d.Domain)}
}

func domainSetting(origin, domain string) setting {
	s := given(clusterDomain, origin, domain)
	if domain != "" {
		s.values[0], s.err = dnsname.Parse(domain)
	}
	return s
}

// disagreements names the values that differ from what the cluster was found to serve.
func (d DNS) disagreements(chosen map[string]setting) []string {
	var warnings []string
	for _, found := range d.discovered() {
		if s, ok := chosen[found.name]; ok && len(found.values) > 0 && !d.agrees(found.name, s.values, found.values) {
			warnings = append(warnings, fmt.Sprintf("%s, from %s, but discovery found %s", s.flags(), s.origin, found.values[0]))
		}
	}
	return warnings
}

// agrees compares the values of cluster-dns or cluster-domain by their meaning. One address of a
// dual-stack Service is enough, and so is the node's cache, but an address that isn't the cluster's is not.
func (d DNS) agrees(name string, values, want []string) bool {
	if name == clusterDomain {
		return dnsname.Canonical(values[len(values)-1]) == dnsname.Canonical(want[0])
	}
	addresses, wanted := addressesIn(values), append(addressesIn(want), d.NodeLocal...)
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !slices.Contains(wanted, a) })
}

// addressesIn reads values that were validated.
func addressesIn(values []string) []netip.Addr {
	items, _ := parseList(values)
	addresses := make([]netip.Addr, len(items))
	for i, item := range items {
		addresses[i], _ = netip.ParseAddr(item)
	}
	return addresses
}
