package dnscheck

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// surveyor asks a survey's questions, as many at a time as do not depend on one another.
type surveyor struct {
	*survey
	client *Client
	// withTCP also tries each server over TCP, which can only lead to a warning.
	withTCP bool
}

func (c *Client) survey(ctx context.Context, zone Zone, withTCP bool) *survey {
	s := surveyor{&survey{Zone: zone, hosts: map[string]dnswalk.Resolution{}, probes: map[netip.Addr]probe{}}, c, withTCP}
	if c.RecursiveOnly {
		s.whyResolverAlone = whyRecursiveOnly
		return s.survey
	}
	together(
		func() { s.way = c.newWay(c.walker.Trace(ctx, zone.Name)) },
		func() {
			s.resolve(ctx, zone.Servers)
			s.probe(ctx, s.expectedAddresses())
		})
	s.whyResolverAlone = s.whyNoRoot()
	if s.whyResolverAlone != "" {
		return s.survey
	}
	c.noteDenial(zone.Name, s.steps)

	together(
		func() { s.nodes = c.askNodes(ctx, s.steps, zone.Name) },
		func() { s.askWhatIsInTheWay(ctx) },
		func() { s.followDelegation(ctx) })
	s.nodes[len(s.nodes)-1].Keys = lists.Map(s.reachedAddresses(), func(addr netip.Addr) dnssec.Reply { return s.probes[addr].keys })
	s.trust = c.trustAlong(s.nodes, s.leadsOn)
	s.askWitness(ctx)
	return s.survey
}

func together(tasks ...func()) {
	var group sync.WaitGroup
	for _, task := range tasks {
		group.Go(task)
	}
	group.Wait()
}

// followDelegation tries each server that the parent names, and then each that those name.
func (s surveyor) followDelegation(ctx context.Context) {
	var addresses []netip.Addr
	var delegated []string
	glue := map[string][]netip.Addr{}
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Serves {
			addresses = append(addresses, end.Addr)
		}
		for _, host := range end.Hosts {
			glue[host.Name] = dnswalk.Union(glue[host.Name], host.Glue)
			delegated = append(delegated, host.Name)
		}
	}
	if len(s.Servers) == 0 {
		s.Servers, s.assumed = lists.SortedSet(delegated), true
	}
	for name, known := range glue {
		// The glue is the only way to a server inside the zone, short of the provider's word.
		if len(known) > 0 && dnsname.Within(name, s.Name) && len(s.Addresses[name]) == 0 {
			s.hosts[name] = dnswalk.Resolution{Addresses: known}
		}
		addresses = append(addresses, known...)
	}
	s.resolve(ctx, delegated)
	addresses = dnswalk.Union(addresses, s.addressesOf(delegated), s.expectedAddresses())
	together(
		func() { s.askOwnAddresses(ctx, slices.Concat(s.Servers, delegated), addresses) },
		func() { s.rejectedHost = s.findRejectedHost(ctx, glue) },
		func() { s.probe(ctx, addresses) })
	if s.assumed {
		s.assumeWhatIsServed(glue)
	}

	served := s.servedNameServers()
	s.resolve(ctx, served)
	addresses = s.addressesOf(served)
	for _, views := range s.ownAddresses {
		for _, view := range views {
			addresses = append(addresses, view.Addresses...)
		}
	}
	s.probe(ctx, addresses)
	// Resolvers go by the zone's own NS set too, so the servers that only it names are asked about the names.
	if s.assumed {
		s.Servers = lists.SortedSet(slices.Concat(s.Servers, served))
	}
}

// assumeWhatIsServed completes the addresses of servers that no provider vouches for. Whatever a
// resolver can reach under their names counts as theirs.
func (s surveyor) assumeWhatIsServed(glue map[string][]netip.Addr) {
	for _, name := range s.Servers {
		resolution := s.hosts[name]
		resolution.Addresses = dnswalk.Union(resolution.Addresses, lists.Filter(glue[name], s.works))
		for _, view := range s.ownAddresses[name] {
			resolution.Addresses = dnswalk.Union(resolution.Addresses, view.Addresses)
		}
		if len(resolution.Addresses) > 0 {
			resolution.Err = nil
		}
		s.hosts[name] = resolution
	}
	// A server of the parent that has the zone answers for it, whatever the NS set says.
	for _, end := range s.ends() {
		if end.Outcome == dnswalk.Serves && !slices.Contains(s.expectedAddresses(), end.Addr) {
			s.Servers = lists.SortedSet(append(s.Servers, end.Host))
			s.hosts[end.Host] = dnswalk.Resolution{Addresses: dnswalk.Union(s.hosts[end.Host].Addresses, []netip.Addr{end.Addr})}
		}
	}
}

func (s surveyor) resolve(ctx context.Context, names []string) {
	s.client.walker.NoteNameServers(names)
	names = lists.Filter(lists.SortedSet(names), func(name string) bool {
		_, known := s.hosts[name]
		return !known
	})
	resolutions := parallel.Map(names[:min(len(names), maxProbes)], func(name string) dnswalk.Resolution {
		// A walk to a server inside the zone would go through the very delegation that is in question.
		if addresses := s.Addresses[name]; len(addresses) > 0 && dnsname.Within(name, s.Name) {
			return dnswalk.Resolution{Addresses: dnswalk.Union(addresses)}
		}
		return s.client.walker.Resolve(ctx, name)
	})
	for i, resolution := range resolutions {
		s.hosts[names[i]] = resolution
	}
}

func (s surveyor) probe(ctx context.Context, addresses []netip.Addr) {
	addresses = dnswalk.Union(addresses)
	addresses = addresses[:min(len(addresses), maxProbes)]
	results := parallel.Map(addresses, func(addr netip.Addr) probe { return s.client.probeServer(ctx, addr, s.Name, s.withTCP) })
	for i, result := range results {
		s.probes[addresses[i]] = result
	}
}

func (s surveyor) askOwnAddresses(ctx context.Context, names []string, servers []netip.Addr) {
	const maxAsked = 16
	names = lists.Filter(lists.SortedSet(names), func(name string) bool { return dnsname.Within(name, s.Name) })
	names = names[:min(len(names), maxAsked)]
	views := parallel.Map(names, func(name string) []dnswalk.View {
		return s.client.walker.Views(ctx, servers[:min(len(servers), maxAsked)], s.Name, name)
	})
	s.ownAddresses = map[string][]dnswalk.View{}
	for i, name := range names {
		s.ownAddresses[name] = views[i]
	}
}

// askWhatIsInTheWay needs only one server, as it only words a failure.
func (s surveyor) askWhatIsInTheWay(ctx context.Context) {
	denial := lists.Find(s.ends(), denies)
	if denial == nil {
		return
	}
	s.inTheWay.cname = dnswalk.HasCNAME(denial.Reply.Answer, s.Name)
	name := ProbeLabel + s.Name
	reply := s.client.Ask(ctx, dnswalk.Question{Server: s.client.walker.At(denial.Addr), Name: name, Type: dns.TypeA})[0]
	if reply.Err != nil || !reply.Authoritative {
		return
	}
	if dname := dnswalk.DNAMEOver(reply.Answer, name); dname != nil {
		s.inTheWay.dname = dnsname.Canonical(dname.Hdr.Name)
	}
	// A reply with no error and no records is no wildcard's. A server with compact denial gives that for any name.
	s.inTheWay.wildcard = len(dnswalk.Records[dns.RR](reply.Answer, name)) > 0
}

// askWitness turns to the resolver where silence alone would leave the verdict open.
func (s surveyor) askWitness(ctx context.Context) {
	broken, certain := s.brokenLevel()
	switch {
	case len(s.ends()) == 0 && !certain && broken[0].Level != "" && !errors.Is(broken[0].Err, dnswalk.ErrLimit):
		s.witness = s.client.askResolver(ctx, broken[0].Level)
	case len(s.reachedAddresses()) == 0 && s.isDelegated() && s.outage()[0].verdict == Unknown:
		s.resolver = s.client.askResolver(ctx, s.Name)
	}
}
