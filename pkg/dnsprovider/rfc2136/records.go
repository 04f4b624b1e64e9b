package rfc2136

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// commonTypes are those that are asked for one by one where a server does not show all that a name
// has. A CNAME is not among them, since it is never beside another.
var commonTypes = []uint16{
	dns.TypeA, dns.TypeAAAA, dns.TypeTXT, dns.TypeSRV, dns.TypeCAA, dns.TypePTR, dns.TypeNS, dns.TypeDS, dns.TypeDNAME,
	dns.TypeMX, dns.TypeSSHFP, dns.TypeTLSA, dns.TypeHTTPS,
}

// isSigners reports whether a server that signs keeps this type up by itself. Such a record is in
// nobody's way, not even a CNAME's.
func isSigners(rrtype uint16) bool {
	return rrtype == dns.TypeRRSIG || rrtype == dns.TypeNSEC || rrtype == dns.TypeNSEC3
}

func ownerOf(rr dns.RR) string { return dnsname.Canonical(rr.Header().Name) }

func typeOf(rr dns.RR) uint16 { return rr.Header().Rrtype }

// typeCalled also knows names such as TYPE65300, which a set of an unknown type is read with.
func typeCalled(name string) uint16 {
	if number, err := strconv.ParseUint(strings.TrimPrefix(name, "TYPE"), 10, 16); err == nil {
		return uint16(number)
	}
	return dns.StringToType[name]
}

// recordsAt returns those of one name and type. TypeANY stands for all but the signer's.
func recordsAt(records []dns.RR, name string, rrtype uint16) []dns.RR {
	return lists.Filter(records, func(rr dns.RR) bool {
		isWanted := typeOf(rr) == rrtype || rrtype == dns.TypeANY && !isSigners(typeOf(rr))
		return isWanted && ownerOf(rr) == name
	})
}

func hasType(records []dns.RR, rrtype uint16) bool {
	return slices.ContainsFunc(records, func(rr dns.RR) bool { return typeOf(rr) == rrtype })
}

// setsOf groups a zone's records. PowerDNS may give those of one set different TTLs, of which the
// lowest counts (RFC 2181).
func setsOf(zone string, records []dns.RR) []dnsprovider.RecordSet {
	keyOf := func(rr dns.RR) rrset.Key { return rrset.Key{Name: ownerOf(rr), Type: dns.Type(typeOf(rr)).String()} }
	return lists.Map(lists.GroupBy(records, keyOf), func(same []dns.RR) dnsprovider.RecordSet {
		key := keyOf(same[0])
		return dnsprovider.RecordSet{
			Name: key.Name, Type: key.Type,
			TTL:      slices.Min(lists.Map(same, func(rr dns.RR) uint32 { return rr.Header().Ttl })),
			Values:   lists.SortedSet(lists.Map(same, rdata.Value)),
			ReadOnly: whyReadOnly(zone, key),
		}
	})
}

// areSame ignores the order, which a server may change from one answer to the next.
func areSame(a, b []dnsprovider.RecordSet) bool {
	byKey := map[rrset.Key]*dnsprovider.RecordSet{}
	for _, set := range a {
		byKey[rrset.KeyOf(&set)] = &set
	}
	differs := func(set dnsprovider.RecordSet) bool { return !set.Equal(byKey[rrset.KeyOf(&set)]) }
	return len(a) == len(b) && !slices.ContainsFunc(b, differs)
}

// whyReadOnly is for the sets whose deletion a server acknowledges and ignores.
func whyReadOnly(zone string, key rrset.Key) string {
	if key.Type == "SOA" || key.Type == "NS" && key.Name == zone {
		return "it is the zone's own " + key.Type + " set"
	}
	return ""
}

// setAt returns the set of this name and type among the records, or nil.
func setAt(records []dns.RR, key rrset.Key) *dnsprovider.RecordSet {
	sets := setsOf("", recordsAt(records, key.Name, typeCalled(key.Type)))
	if len(sets) == 0 {
		return nil
	}
	return &sets[0]
}

func recordsOf(set *dnsprovider.RecordSet) ([]dns.RR, error) {
	records := make([]dns.RR, len(set.Values))
	for i, value := range set.Values {
		// The name is put in afterwards, so that no character of it is read as zone-file syntax.
		rr, err := dns.NewRR(fmt.Sprintf(". %d IN %s %s", set.TTL, set.Type, rdata.RFC1035.Encode(set.Type, value)))
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", set.Name, set.Type, err)
		}
		rr.Header().Name = dns.Fqdn(set.Name)
		records[i] = rr
	}
	return records, nil
}

// bare returns a name and types with no data, as prerequisites and deletions take them.
func bare(name string, types ...uint16) []dns.RR {
	return lists.Map(types, func(rrtype uint16) dns.RR { return &dns.ANY{Hdr: dns.RR_Header{Name: dns.Fqdn(name), Rrtype: rrtype}} })
}

// typesLacking returns those of the types that none of the records has.
func typesLacking(records []dns.RR, types []uint16) []uint16 {
	return lists.Filter(types, func(rrtype uint16) bool { return !hasType(records, rrtype) })
}
