package validate

import (
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// kinship says whether a server is one of the provider's.
type kinship int

const (
	ours kinship = iota
	uncertain
	foreign
)

// kinOfAddresses is uncertain where a lookup that could not be made might have shown a match.
func (s *survey) kinOfAddresses(addresses []netip.Addr) kinship {
	expected := s.expectedAddresses()
	switch {
	case !slices.ContainsFunc(addresses, func(addr netip.Addr) bool { return !slices.Contains(expected, addr) }):
		return ours
	case slices.ContainsFunc(s.servers, func(name string) bool { return dnswalk.Unasked(s.hosts[name].Err) }):
		return uncertain
	}
	return foreign
}

// kinOfHost takes the provider's servers under other names for the provider's.
func (s *survey) kinOfHost(host dnswalk.Host) kinship {
	resolution := s.hosts[host.Name]
	addresses := dnswalk.Union(host.Glue, resolution.Addresses)
	switch {
	case slices.Contains(s.servers, host.Name):
		return ours
	case len(addresses) > 0:
		return s.kinOfAddresses(addresses)
	case dnswalk.Unasked(resolution.Err):
		return uncertain
	}
	return foreign
}

// isReplica reports whether a server has the same version of the zone as one of the provider's.
func (s *survey) isReplica(addr netip.Addr) bool {
	own := s.probes[addr]
	return own.soa != nil && slices.ContainsFunc(s.workingAddresses(), func(other netip.Addr) bool {
		return dns.IsDuplicate(own.soa, s.probes[other].soa) && slices.Equal(own.servers, s.probes[other].servers)
	})
}
