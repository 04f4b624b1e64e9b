package dnscheck

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
)

// serverMatch says whether a server is one of the provider's.
type serverMatch int

const (
	ours serverMatch = iota
	uncertain
	foreign
)

// matchOfAddresses is uncertain where a lookup that could not be made might have shown a match.
func (s *survey) matchOfAddresses(addresses []netip.Addr) serverMatch {
	expected := s.expectedAddresses()
	switch {
	case isSubset(addresses, expected):
		return ours
	case slices.ContainsFunc(s.Servers, func(name string) bool { return dnswalk.Unasked(s.hosts[name].Err) }):
		return uncertain
	}
	return foreign
}

// matchOfHost takes the provider's servers under other names for the provider's.
func (s *survey) matchOfHost(host dnswalk.Host) serverMatch {
	resolution := s.hosts[host.Name]
	addresses := dnswalk.Union(host.Glue, resolution.Addresses)
	switch {
	case slices.Contains(s.Servers, host.Name):
		return ours
	case len(addresses) > 0:
		return s.matchOfAddresses(addresses)
	case dnswalk.Unasked(resolution.Err):
		return uncertain
	}
	return foreign
}

// isReplica reports whether a server has the same version of the zone as one of the provider's.
func (s *survey) isReplica(addr netip.Addr) bool {
	own := s.probes[addr]
	if s.trustsRivals {
		return own.soa != nil
	}
	// A hidden primary cannot be asked, and the provider's own SOA stands in.
	if own.soa != nil && s.SOA != nil && len(s.workingAddresses()) == 0 {
		return rdata.Value(own.soa) == rdata.Value(s.SOA) && slices.Equal(own.servers, s.Servers)
	}
	return own.soa != nil && slices.ContainsFunc(s.workingAddresses(), func(other netip.Addr) bool {
		return dns.IsDuplicate(own.soa, s.probes[other].soa) && slices.Equal(own.servers, s.probes[other].servers)
	})
}

// misleads reports whether a resolver that is sent to an address would believe it, and get other
// answers than the provider's.
func (s *survey) misleads(addr netip.Addr) bool {
	isOtherZone := s.works(addr) && !slices.Contains(s.expectedAddresses(), addr) && !s.isReplica(addr)
	return isOtherZone || errors.Is(s.probes[addr].err, errDenies)
}
