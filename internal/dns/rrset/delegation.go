package rrset

import (
	"net/netip"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

const delegationTTL = 300

// Addresses returns those of an A or AAAA set, and none for any other.
func Addresses(set *dnsprovider.RecordSet) []netip.Addr {
	var addresses []netip.Addr
	for _, value := range set.Values {
		if addr, err := netip.ParseAddr(value); err == nil && (set.Type == "A" || set.Type == "AAAA") {
			addresses = append(addresses, addr)
		}
	}
	return addresses
}

// Delegation returns what a parent must hold for a zone: the NS set, and then glue for each of the
// servers that lies inside the zone.
func Delegation(zone string, servers []string, addresses map[string][]netip.Addr) []dnsprovider.RecordSet {
	ns := dnsprovider.RecordSet{Name: zone, Type: "NS", TTL: delegationTTL, Values: append([]string{}, servers...)}
	sets := []dnsprovider.RecordSet{ns}
	for _, server := range servers {
		if !dnsname.Within(server, zone) {
			continue
		}
		byType := map[string][]string{}
		for _, addr := range addresses[server] {
			recordType := rdata.AddressType(addr)
			byType[recordType] = append(byType[recordType], addr.String())
		}
		for _, recordType := range []string{"A", "AAAA"} {
			if values := lists.SortedSet(byType[recordType]); len(values) > 0 {
				sets = append(sets, dnsprovider.RecordSet{Name: server, Type: recordType, TTL: delegationTTL, Values: values})
			}
		}
	}
	return sets
}
