package dnscheck

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// MaxProbes bounds the hosts, and the addresses, that a zone's NS sets can send dnsctl to.
const MaxProbes = 128

// survey is all that DNS says of one public zone. The checks are pure functions of it.
type survey struct {
	Zone
	// assumed is set when the provider names no servers, so that those of the delegation stand in.
	assumed bool
	steps   []dnswalk.Step
	hosts   map[string]dnswalk.Resolution
	probes  map[netip.Addr]probe
	// ds holds the parent's servers' replies, and keys those of the zone's.
	ds, keys map[netip.Addr]Reply
	// ancestors are the signed zones above this one.
	ancestors []signedZone
	// ownAddresses are those that the zone gives the servers inside it.
	ownAddresses map[string][]netip.Addr
	// aliased is set when the parent has a CNAME of its own where the NS set belongs.
	aliased bool
	// wildcard is set when a name below an undelegated zone gets an answer from the parent.
	wildcard bool
	// resolver is nil if it was not asked, which would have made it remember a wrong answer.
	resolver *resolverView
}

// probe is how one server answers for the zone.
type probe struct {
	// soaReply holds soa, and servers is the NS set that it serves.
	soaReply *dns.Msg
	soa      *dns.SOA
	servers  []string
	// err is nil exactly when it answers with authority.
	err, tcpErr error
}

var errDenies = errors.New("says with authority that there is no such zone")

func (c *Client) survey(ctx context.Context, zone Zone) *survey {
	walker := c.Walker(zone.Name)
	s := &survey{Zone: zone, hosts: map[string]dnswalk.Resolution{}, probes: map[netip.Addr]probe{}}

	var steps []dnswalk.Step
	var tracing sync.WaitGroup
	tracing.Go(func() { steps = walker.Trace(ctx, zone.Name) })
	s.resolve(ctx, walker, zone.Servers)
	tracing.Go(func() { s.probe(ctx, walker, s.expectedAddresses()) })
	tracing.Wait()
	s.steps = steps
	if !s.rootAnswered() {
		return s
	}

	var glue []netip.Addr
	var delegated []string
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Serves {
			glue = append(glue, end.Addr)
		}
		for _, host := range end.Hosts {
			glue = append(glue, host.Glue...)
			delegated = append(delegated, host.Name)
		}
	}
	if len(s.Servers) == 0 {
		s.Servers, s.assumed = lists.SortedSet(delegated), true
	}
	s.resolve(ctx, walker, append(delegated, s.servedNameServers()...))
	for _, name := range delegated {
		glue = append(glue, s.hosts[name].Addresses...)
	}
	s.probe(ctx, walker, glue)
	served := s.servedNameServers()
	s.resolve(ctx, walker, served)
	for _, name := range served {
		glue = append(glue, s.hosts[name].Addresses...)
	}
	var last sync.WaitGroup
	last.Go(func() { s.ancestors = askAncestors(ctx, walker, s.steps) })
	s.probe(ctx, walker, glue)
	last.Go(func() { s.askOwnAddresses(ctx, walker) })
	s.askParent(ctx, walker)
	last.Wait()
	return s
}

func (s *survey) resolve(ctx context.Context, walker *dnswalk.Walker, names []string) {
	names = lists.Filter(lists.SortedSet(names), func(name string) bool {
		_, known := s.hosts[name]
		return !known
	})
	names = names[:min(len(names), MaxProbes)]
	resolutions := parallel.Map(names, func(name string) dnswalk.Resolution { return s.AddressesOf(ctx, walker, name) })
	for i, resolution := range resolutions {
		s.hosts[names[i]] = resolution
	}
}

// AddressesOf finds a name server. It prefers the provider's word for a server inside the zone,
// since a walk to it would go through the very delegation that is in question.
func (z Zone) AddressesOf(ctx context.Context, walker *dnswalk.Walker, name string) dnswalk.Resolution {
	addresses := z.Addresses[name]
	if len(addresses) > 0 && dnsname.Within(name, z.Name) {
		return dnswalk.Resolution{Addresses: dnswalk.Union(addresses)}
	}
	return walker.Resolve(ctx, name)
}

func (s *survey) probe(ctx context.Context, walker *dnswalk.Walker, addresses []netip.Addr) {
	addresses = dnswalk.Union(addresses)
	addresses = addresses[:min(len(addresses), MaxProbes)]
	results := parallel.Map(addresses, func(addr netip.Addr) probe { return probeServer(ctx, walker, walker.At(addr), s.Name) })
	for i, result := range results {
		s.probes[addresses[i]] = result
	}
}

func probeServer(ctx context.Context, walker *dnswalk.Walker, server netip.AddrPort, zone string) probe {
	replies := Ask(ctx, walker,
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA, TCP: true},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeNS})
	result := probe{soaReply: replies[0].Msg}
	result.soa, result.err = authority(replies[0], zone)
	_, result.tcpErr = authority(replies[1], zone)
	ns := replies[2]
	if ns.Err == nil && result.err == nil {
		result.servers = dnswalk.NameServers(ns.Answer, zone)
	}
	return result
}

// authority returns the zone's SOA if the reply gives it with authority.
func authority(r Reply, zone string) (*dns.SOA, error) {
	if err := r.Failure(); err != nil {
		return nil, err
	}
	if !r.Authoritative {
		return nil, errors.New("answers without authority")
	}
	if soa := dnswalk.Records[*dns.SOA](r.Answer, zone); len(soa) > 0 {
		return soa[0], nil
	}
	return nil, errDenies
}

// askParent gets the DS set, and the zone's keys if there is one.
func (s *survey) askParent(ctx context.Context, walker *dnswalk.Walker) {
	askEach := func(addresses []netip.Addr, name string, qtype uint16) map[netip.Addr]Reply {
		questions := make([]dnswalk.Question, len(addresses))
		for i, addr := range addresses {
			questions[i] = dnswalk.Question{Server: walker.At(addr), Name: name, Type: qtype}
		}
		replies := map[netip.Addr]Reply{}
		for i, r := range Ask(ctx, walker, questions...) {
			replies[addresses[i]] = r
		}
		return replies
	}
	var holding, denying []netip.Addr
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Denies {
			denying = append(denying, end.Addr)
		} else {
			holding = append(holding, end.Addr)
		}
	}
	for _, r := range askEach(denying, ProbeLabel+s.Name, dns.TypeA) {
		s.wildcard = s.wildcard || r.Err == nil && r.Rcode == dns.RcodeSuccess && r.Authoritative
	}
	for _, r := range askEach(denying, s.Name, dns.TypeNS) {
		s.aliased = s.aliased || r.Err == nil && !s.wildcard && len(dnswalk.Records[*dns.CNAME](r.Answer, s.Name)) > 0
	}
	s.ds = askEach(holding, s.Name, dns.TypeDS)
	if len(s.parentsDS()) > 0 {
		s.keys = askEach(s.workingAddresses(), s.Name, dns.TypeDNSKEY)
	}
}

func (s *survey) askOwnAddresses(ctx context.Context, walker *dnswalk.Walker) {
	working := s.workingAddresses()
	var questions []dnswalk.Question
	for _, name := range s.Servers {
		if len(working) > 0 && dnsname.Within(name, s.Name) {
			server := walker.At(working[0])
			questions = append(questions,
				dnswalk.Question{Server: server, Name: name, Type: dns.TypeA},
				dnswalk.Question{Server: server, Name: name, Type: dns.TypeAAAA})
		}
	}
	s.ownAddresses = map[string][]netip.Addr{}
	for i, r := range Ask(ctx, walker, questions...) {
		name := questions[i].Name
		if r.usable() {
			s.ownAddresses[name] = append(s.ownAddresses[name], dnswalk.Addresses(r.Answer, name)...)
		}
	}
}

// ProbeLabel starts a name that only a wildcard answers for.
const ProbeLabel = "_dnsctl-probe."

func (s *survey) rootAnswered() bool {
	return slices.ContainsFunc(s.steps, func(step dnswalk.Step) bool { return step.Outcome != dnswalk.Failed })
}

// ends returns the last step of each path, once for each server.
func (s *survey) ends() []dnswalk.Step {
	var ends []dnswalk.Step
	seen := map[netip.Addr]bool{}
	for _, step := range s.steps {
		if step.Outcome != dnswalk.Failed && step.Outcome != dnswalk.Refers && !seen[step.Addr] {
			ends = append(ends, step)
			seen[step.Addr] = true
		}
	}
	return ends
}

// expectedAddresses are those of the servers that the provider gave the zone.
func (s *survey) expectedAddresses() []netip.Addr {
	var addresses []netip.Addr
	for _, name := range s.Servers {
		addresses = append(addresses, s.hosts[name].Addresses...)
	}
	return dnswalk.Union(addresses)
}

func (s *survey) works(addr netip.Addr) bool {
	return s.probes[addr].soa != nil
}

func (s *survey) workingAddresses() []netip.Addr {
	return lists.Filter(s.expectedAddresses(), s.works)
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

// lacksIPv6 reports whether a failure at this address is this machine's, not the server's.
func (s *survey) lacksIPv6(addr netip.Addr, err error) bool {
	if !addr.Is6() || !dnswalk.Unasked(err) {
		return false
	}
	for _, step := range s.steps {
		if step.Addr.Is6() && step.Outcome != dnswalk.Failed {
			return false
		}
	}
	for probed := range s.probes {
		if probed.Is6() && s.works(probed) {
			return false
		}
	}
	return true
}
