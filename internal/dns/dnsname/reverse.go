package dnsname

import (
	"encoding/hex"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/miekg/dns"
)

// The tops of the two reverse trees.
const (
	reverseIPv4 = "in-addr.arpa"
	reverseIPv6 = "ip6.arpa"
)

// Reverse returns the name at which an address has its PTR records.
func Reverse(addr netip.Addr) string {
	name, _ := dns.ReverseAddr(addr.String()) // It fails only for text that is no address.
	return Canonical(name)
}

// IsReverse reports whether a name lies in one of the reverse trees.
func IsReverse(name string) bool { return Within(name, reverseIPv4) || Within(name, reverseIPv6) }

// Address undoes Reverse. It returns the zero Addr for any other name.
func Address(name string) netip.Addr {
	labelsUnder := func(top string) []string {
		labels := strings.Split(strings.TrimSuffix(name, "."+top), ".")
		slices.Reverse(labels)
		return labels
	}
	var addr netip.Addr
	switch {
	case Within(name, reverseIPv4):
		addr, _ = netip.ParseAddr(strings.Join(labelsUnder(reverseIPv4), "."))
	case Within(name, reverseIPv6):
		octets, _ := hex.DecodeString(strings.Join(labelsUnder(reverseIPv6), ""))
		addr, _ = netip.AddrFromSlice(octets)
	}
	if !addr.IsValid() || Reverse(addr) != name {
		return netip.Addr{}
	}
	return addr
}

// privateReverse has the reverse trees of RFC 1918, RFC 6598 and RFC 4193.
var privateReverse = regexp.MustCompile(
	`(^|\.)((10|168\.192|(1[6-9]|2\d|3[01])\.172|(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.100)\.in-addr|[cd]\.f\.ip6)\.arpa$`)

// IsPrivateReverse reports whether a name is for addresses that every network has for itself. The
// Internet's root never leads to a company's zone for those.
func IsPrivateReverse(name string) bool { return privateReverse.MatchString(name) }
