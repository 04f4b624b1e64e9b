package etcd

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// ApexAdvice implements dnsprovider.ApexAdviser. CoreDNS makes a name server of each key below
// ns.dns.ZONE that holds an address.
func (p *Provider) ApexAdvice(zone string, servers map[string][]netip.Addr) string {
	lines := []string{"add these keys, which dnsctl does not write"}
	put := func(key string, host any) {
		lines = append(lines, fmt.Sprintf(`  etcdctl put %s '{"host":"%s"}'`, key, host))
	}
	count := 0
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if len(servers[name]) == 0 {
			count++
			put(fmt.Sprintf("%s/ns%d", p.keyOf(serversName(zone)), count), "ADDRESS-OF-"+name)
		}
		for i, addr := range servers[name] {
			count++
			put(fmt.Sprintf("%s/ns%d", p.keyOf(serversName(zone)), count), addr)
			if dnsname.Within(name, zone) && !dnsname.Within(name, serversName(zone)) {
				put(fmt.Sprintf("%s/x%d", p.keyOf(name), i+1), addr)
			}
		}
	}
	return strings.Join(lines, "\n")
}
