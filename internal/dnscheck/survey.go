package dnscheck

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// maxProbes bounds the hosts, and the addresses, that a zone's NS sets can send dnsctl to.
const maxProbes = 2 * dnswalk.MaxServers

// ProbeLabel starts a name that only a wildcard answers for.
const ProbeLabel = "_dnsctl-probe."

// survey is all that DNS says of one public zone. The checks are pure functions of it.
type survey struct {
	Zone
	way
	// whyResolverAlone is set, and nothing else is, where the walk from the root cannot be made.
	whyResolverAlone string
	// trustsRivals takes any server that answers for the zone for one that has the provider's records.
	trustsRivals bool
	// assumed is set when the provider names no servers, so that those of the delegation stand in.
	assumed bool
	hosts   map[string]dnswalk.Resolution
	probes  map[netip.Addr]probe
	// ownAddresses are those that each of the zone's servers gives the servers inside it.
	ownAddresses map[string][]dnswalk.View
	inTheWay     inTheWay
	// nodes are the root, and each name down to the zone.
	nodes []dnssec.Node
	trust dnssec.Trust
	// rejectedHost is why validating resolvers reject the address of one of the servers, or nil.
	rejectedHost *Check
	// resolver is nil if it was not asked, which would have made it remember a wrong answer.
	resolver *resolverView
	// witness is what the resolver says of a zone above whose servers are all silent, or nil.
	witness *resolverView
}

// inTheWay is what a parent with no delegation answers the zone's names from.
type inTheWay struct {
	cname, wildcard bool
	// dname is the name of a DNAME record.
	dname string
}

// ends returns the last step of each path, once for each server.
func (s *survey) ends() []dnswalk.Step {
	var ends []dnswalk.Step
	seen := map[netip.Addr]bool{}
	for _, step := range s.steps {
		if isUsable(step) && step.Outcome != dnswalk.Refers && !seen[step.Addr] {
			ends = append(ends, step)
			seen[step.Addr] = true
		}
	}
	return ends
}

func (s *survey) addressesOf(hosts []string) []netip.Addr {
	return dnswalk.Union(lists.Map(hosts, func(name string) []netip.Addr { return s.hosts[name].Addresses })...)
}

// expectedAddresses are those of the servers that the provider gave the zone.
func (s *survey) expectedAddresses() []netip.Addr { return s.addressesOf(s.Servers) }

func (s *survey) works(addr netip.Addr) bool {
	return s.probes[addr].soa != nil
}

func (s *survey) workingAddresses() []netip.Addr {
	return lists.Filter(s.expectedAddresses(), s.works)
}

// reachedAddresses are the working ones, and the copies that resolvers are sent to as well.
func (s *survey) reachedAddresses() []netip.Addr {
	return dnswalk.Union(s.workingAddresses(), lists.Filter(slices.Collect(maps.Keys(s.probes)), s.isReplica))
}

// servedNameServers is the NS set as the zone's own servers give it.
func (s *survey) servedNameServers() []string {
	var names []string
	for _, addr := range s.workingAddresses() {
		names = append(names, s.probes[addr].servers...)
	}
	return lists.SortedSet(names)
}

func (s *survey) servedSOA() *dns.SOA {
	if working := s.workingAddresses(); len(working) > 0 {
		return s.probes[working[0]].soa
	}
	return nil
}
