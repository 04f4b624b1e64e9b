package dnscheck

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zone is a zone as its provider has it.
type Zone struct {
	Name    string
	Private bool
	// Servers is empty where the provider does not know which servers answer for the zone.
	Servers []string
	// Addresses are those of the servers that lie inside the zone.
	Addresses map[string][]netip.Addr
	// SOA is nil where the store has none.
	SOA *dns.SOA
	// SerialCounts is true where each change raises the serial, which the clouds do not do.
	SerialCounts bool
	// SerialIsClock is true where each answer has a serial of its own.
	SerialIsClock bool
	// HasOwnServers is true for a private zone whose Servers the spec gives, and that can be asked.
	HasOwnServers bool
	// FromDNS is true where no provider was asked, so that the delegation is all that is known.
	FromDNS bool
	// Wished are the servers that the spec would give the zone. They only word a fix, where it is FromDNS.
	Wished map[string][]netip.Addr
	// ApexFix says how to give the zone its NS set and its servers' addresses, on a store that has
	// a way of its own.
	ApexFix string
}

// WithRecords takes the SOA and the servers' addresses from the sets that the zone holds.
func (z Zone) WithRecords(sets []dnsprovider.RecordSet) Zone {
	z.Addresses = map[string][]netip.Addr{}
	for _, set := range sets {
		if set.Type == "SOA" && len(set.Values) > 0 {
			rr, _ := dns.NewRR(fmt.Sprintf(". %d SOA %s", set.TTL, set.Values[0])) // An unreadable SOA counts as none.
			z.SOA, _ = rr.(*dns.SOA)
		}
		if addresses := rrset.Addresses(&set); len(addresses) > 0 && slices.Contains(z.Servers, set.Name) {
			z.Addresses[set.Name] = append(z.Addresses[set.Name], addresses...)
		}
	}
	return z
}
