package corefile

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

const defaultPort = "53"

// Address is a zone and port that a server block's key stands for.
type Address struct {
	Zone string
	// Port is "" where the key leaves it to CoreDNS's default.
	Port string
}

// EffectivePort returns the port, with CoreDNS's default filled in.
func (a Address) EffectivePort() string { return cmp.Or(a.Port, defaultPort) }

// IsOn reports whether the address may have this port. One that comes from a variable may be any.
func (a Address) IsOn(port string) bool {
	return a.EffectivePort() == port || strings.Contains(a.Port, "{")
}

// HasVariable reports whether CoreDNS fills in a part of the word from its own environment.
func HasVariable(word string) bool {
	return strings.Contains(word, "{$") || strings.Contains(word, "{%")
}

// addressesOf returns nothing for a snippet's name, or for another transport than plain DNS.
func addressesOf(key string) []Address {
	key = strings.TrimPrefix(key, "dns://")
	if strings.Contains(key, "://") || strings.HasPrefix(key, "(") {
		return nil
	}
	zone, port := key, ""
	if colon := strings.LastIndex(key, ":"); colon > strings.LastIndex(key, "/") {
		zone, port = key[:colon], key[colon+1:]
	}
	if network, err := netip.ParsePrefix(zone); err == nil {
		return lists.Map(reverseZones(network), func(zone string) Address { return Address{zone, port} })
	}
	return []Address{{dnsname.Canonical(zone), port}}
}

// Zones returns the zones that a plugin's arguments name, or with no arguments those of its block.
func (s Server) Zones(arguments []string) []string {
	addresses := s.Addresses
	if len(arguments) > 0 {
		addresses = nil
		for _, argument := range arguments {
			addresses = append(addresses, addressesOf(argument)...)
		}
	}
	return lists.Map(addresses, func(a Address) string { return a.Zone })
}

// reverseZones returns the zones that CoreDNS makes of a network. One that ends inside a label
// stands for each value that the label can have.
func reverseZones(network netip.Prefix) []string {
	bitsPerLabel, base, top := 8, 10, "in-addr.arpa"
	if network.Addr().Is6() {
		bitsPerLabel, base, top = 4, 16, "ip6.arpa"
	}
	var digits []int
	for _, octet := range network.Masked().Addr().AsSlice() {
		if network.Addr().Is6() {
			digits = append(digits, int(octet>>4), int(octet&15))
		} else {
			digits = append(digits, int(octet))
		}
	}
	count := (network.Bits() + bitsPerLabel - 1) / bitsPerLabel
	if count == 0 {
		return []string{top}
	}
	var zones []string
	for range 1 << (count*bitsPerLabel - network.Bits()) {
		labels := lists.Map(digits[:count], func(digit int) string { return strconv.FormatInt(int64(digit), base) })
		slices.Reverse(labels)
		zones = append(zones, strings.Join(append(labels, top), "."))
		digits[count-1]++
	}
	return zones
}
