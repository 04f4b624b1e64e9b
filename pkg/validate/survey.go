package validate

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// maxProbes bounds the hosts, and the addresses, that a zone's NS sets can send dnsctl to.
const maxProbes = 128

// survey is all that DNS says of one public zone. The checks are pure functions of it.
type survey struct {
	providedZone
	// assumed is set when the provider names no servers, so that those of the delegation stand in.
	assumed bool
	steps   []dnswalk.Step
	hosts   map[string]dnswalk.Resolution
	probes  map[netip.Addr]probe
	// ds holds the parent's servers' replies, and keys those of the zone's.
	ds, keys map[netip.Addr]reply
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

type reply struct {
	*dns.Msg
	err error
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

func (r *round) survey(ctx context.Context, zone providedZone) *survey {
	walker := r.walker(zone.name)
	s := &survey{providedZone: zone, hosts: map[string]dnswalk.Resolution{}, probes: map[netip.Addr]probe{}}

	var steps []dnswalk.Step
	var tracing sync.WaitGroup
	tracing.Go(func() { steps = walker.Trace(ctx, zone.name) })
	s.resolve(ctx, walker, zone.servers)
	tracing.Go(func() { s.probe(ctx, walker, s.expectedAddresses()) })
	tracing.Wait()
	if s.steps = steps; !s.rootAnswered() {
		return s
	}

	var glue []netip.Addr
	var delegated []string
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Serves {
			glue = append(glue, end.Addr)
		}
		for _, host := range end.Hosts {
			glue, delegated = append(glue, host.Glue...), append(delegated, host.Name)
		}
	}
	if len(s.servers) == 0 {
		s.servers, s.assumed = sortedSet(delegated), true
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

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (s *survey) resolve(ctx context.Context, walker *dnswalk.Walker, names []string) {
	names = slices.DeleteFunc(sortedSet(names), func(name string) bool {
		_, known := s.hosts[name]
		return known
	})
	names = names[:min(len(names), maxProbes)]
	for i, resolution := range inParallel(names, func(name string) dnswalk.Resolution { return s.addressesOf(ctx, walker, name) }) {
		s.hosts[names[i]] = resolution
	}
}

// addressesOf prefers the provider's word for a server inside the zone, since a walk to it would
// go through the very delegation that is in question.
func (z providedZone) addressesOf(ctx context.Context, walker *dnswalk.Walker, name string) dnswalk.Resolution {
	if addresses := z.addresses[name]; len(addresses) > 0 && dnsname.Within(name, z.name) {
		return dnswalk.Resolution{Addresses: dnswalk.Union(addresses)}
	}
	return walker.Resolve(ctx, name)
}

func (s *survey) probe(ctx context.Context, walker *dnswalk.Walker, addresses []netip.Addr) {
	addresses = dnswalk.Union(addresses)
	addresses = addresses[:min(len(addresses), maxProbes)]
	for i, result := range inParallel(addresses, func(addr netip.Addr) probe { return probeServer(ctx, walker, walker.At(addr), s.name) }) {
		s.probes[addresses[i]] = result
	}
}

func ask(ctx context.Context, walker *dnswalk.Walker, questions ...dnswalk.Question) []reply {
	return inParallel(questions, func(q dnswalk.Question) reply {
		msg, err := walker.Ask(ctx, q)
		return reply{msg, err}
	})
}

func probeServer(ctx context.Context, walker *dnswalk.Walker, server netip.AddrPort, zone string) probe {
	replies := ask(ctx, walker,
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeSOA, TCP: true},
		dnswalk.Question{Server: server, Name: zone, Type: dns.TypeNS})
	result := probe{soaReply: replies[0].Msg}
	result.soa, result.err = authority(replies[0], zone)
	_, result.tcpErr = authority(replies[1], zone)
	if ns := replies[2]; ns.err == nil && result.err == nil {
		result.servers = dnswalk.NameServers(ns.Answer, zone)
	}
	return result
}

// authority returns the zone's SOA if the reply gives it with authority.
func authority(r reply, zone string) (*dns.SOA, error) {
	if err := r.failure(); err != nil {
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

// failure is nil for a reply that says what exists or that nothing does.
func (r reply) failure() error {
	if r.err == nil && r.Rcode != dns.RcodeSuccess && r.Rcode != dns.RcodeNameError {
		return errors.New("answers " + dns.RcodeToString[r.Rcode])
	}
	return r.err
}

// askParent gets the DS set, and the zone's keys if there is one.
func (s *survey) askParent(ctx context.Context, walker *dnswalk.Walker) {
	askEach := func(addresses []netip.Addr, name string, qtype uint16) map[netip.Addr]reply {
		questions := make([]dnswalk.Question, len(addresses))
		for i, addr := range addresses {
			questions[i] = dnswalk.Question{Server: walker.At(addr), Name: name, Type: qtype}
		}
		replies := map[netip.Addr]reply{}
		for i, r := range ask(ctx, walker, questions...) {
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
	for _, r := range askEach(denying, probeLabel+s.name, dns.TypeA) {
		s.wildcard = s.wildcard || r.err == nil && r.Rcode == dns.RcodeSuccess && r.Authoritative
	}
	for _, r := range askEach(denying, s.name, dns.TypeNS) {
		s.aliased = s.aliased || r.err == nil && !s.wildcard && len(dnswalk.Records[*dns.CNAME](r.Answer, s.name)) > 0
	}
	if s.ds = askEach(holding, s.name, dns.TypeDS); len(s.parentsDS()) > 0 {
		s.keys = askEach(s.workingAddresses(), s.name, dns.TypeDNSKEY)
	}
}

func (s *survey) askOwnAddresses(ctx context.Context, walker *dnswalk.Walker) {
	working := s.workingAddresses()
	var questions []dnswalk.Question
	for _, name := range s.servers {
		if len(working) > 0 && dnsname.Within(name, s.name) {
			server := walker.At(working[0])
			questions = append(questions, dnswalk.Question{Server: server, Name: name, Type: dns.TypeA}, dnswalk.Question{Server: server, Name: name, Type: dns.TypeAAAA})
		}
	}
	s.ownAddresses = map[string][]netip.Addr{}
	for i, r := range ask(ctx, walker, questions...) {
		if name := questions[i].Name; r.failure() == nil {
			s.ownAddresses[name] = append(s.ownAddresses[name], dnswalk.Addresses(r.Answer, name)...)
		}
	}
}

// probeLabel starts a name that only a wildcard answers for.
const probeLabel = "_dnsctl-probe."

func (s *survey) rootAnswered() bool {
	return slices.ContainsFunc(s.steps, func(step dnswalk.Step) bool { return step.Outcome != dnswalk.Failed })
}

// ends returns the last step of each path, once for each server.
func (s *survey) ends() []dnswalk.Step {
	seen := map[netip.Addr]bool{}
	return slices.DeleteFunc(slices.Clone(s.steps), func(step dnswalk.Step) bool {
		if step.Outcome == dnswalk.Failed || step.Outcome == dnswalk.Refers || seen[step.Addr] {
			return true
		}
		seen[step.Addr] = true
		return false
	})
}

// expectedAddresses are those of the servers that the provider gave the zone.
func (s *survey) expectedAddresses() []netip.Addr {
	var addresses []netip.Addr
	for _, name := range s.servers {
		addresses = append(addresses, s.hosts[name].Addresses...)
	}
	return dnswalk.Union(addresses)
}

func (s *survey) works(addr netip.Addr) bool {
	return s.probes[addr].soa != nil
}

func (s *survey) workingAddresses() []netip.Addr {
	return slices.DeleteFunc(s.expectedAddresses(), func(addr netip.Addr) bool { return !s.works(addr) })
}

// servedNameServers is the NS set as the zone's own servers give it.
func (s *survey) servedNameServers() []string {
	var names []string
	for _, addr := range s.workingAddresses() {
		names = append(names, s.probes[addr].servers...)
	}
	return sortedSet(names)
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
	return !slices.ContainsFunc(s.steps, func(step dnswalk.Step) bool { return step.Addr.Is6() && step.Outcome != dnswalk.Failed }) &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(s.probes)), func(addr netip.Addr) bool { return addr.Is6() && s.works(addr) })
}
