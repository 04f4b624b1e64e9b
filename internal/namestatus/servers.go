package namestatus

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// ServerSet is the servers that are asked about a zone's names. With none, the store speaks for them.
type ServerSet struct {
	// Notes say where their answers prove less than they seem to.
	Notes []string

	walker  *dnswalk.Walker
	servers []server
	// recursive servers need claim no authority, and remember what they are asked.
	recursive bool
	// unreachable, if not empty, says why resolvers do not get these servers' answers.
	unreachable string
}

type server struct {
	name    string
	address netip.AddrPort
	// err says why it has no address.
	err error
}

func (s server) label() string {
	if !s.address.IsValid() || s.name == s.address.String() {
		return s.name
	}
	return fmt.Sprintf("%s (%s)", s.name, s.address.Addr())
}

// FixedServers returns whom to ask where the zone's own servers do not come into it: those that the
// user named, or for a private zone nobody. Otherwise ok is false, and ProviderServers applies.
func FixedServers(client *dnscheck.Client, zone string, private bool) (servers ServerSet, ok bool) {
	switch {
	case len(client.NameServers) > 0:
		return namedServers(client, zone, private), true
	case private:
		const note = "the zone is private, so this was read from the provider's store; --nameserver asks a server"
		return ServerSet{Notes: []string{note}}, true
	}
	return ServerSet{}, false
}

// ProviderServers returns the servers that the provider gave a public zone, delegated or not.
func ProviderServers(ctx context.Context, client *dnscheck.Client, zone dnscheck.Zone, goal Goal) ServerSet {
	if len(zone.Servers) == 0 || client.RecursiveOnly {
		return DelegatedServers(ctx, client, zone.Name)
	}
	hosts := make([]dnswalk.Host, len(zone.Servers))
	for i, name := range zone.Servers {
		hosts[i].Name = name
	}
	found := serversAt(ctx, client, zone, hosts)
	if found.isCutOff(ctx, zone.Name) {
		return resolverOnly(client, zone.Name, dnscheck.WhyNoRoot)
	}
	if goal == Resolves {
		found.unreachable = client.Chain(ctx, zone).WhyBroken()
	}
	return found
}

// isCutOff reports whether neither these servers nor the root can be asked from this machine.
func (s ServerSet) isCutOff(ctx context.Context, zone string) bool {
	for _, a := range s.ask(ctx, Query{Name: zone, Type: "SOA"}) {
		if !dnswalk.Unasked(a.err) {
			return false
		}
	}
	_, err := s.walker.Lookup(ctx, zone, dns.TypeSOA)
	return errors.Is(err, dnswalk.ErrNoRoot)
}

// DelegatedServers returns the servers at which a walk to the name ends.
func DelegatedServers(ctx context.Context, client *dnscheck.Client, name string) ServerSet {
	switch {
	case len(client.NameServers) > 0:
		return namedServers(client, name, true)
	case client.RecursiveOnly:
		return resolverOnly(client, name, dnscheck.WhyRecursiveOnly)
	}
	reached, err := client.Walker(name).Lookup(ctx, name, dns.TypeSOA)
	switch {
	case errors.Is(err, dnswalk.ErrNoRoot):
		return resolverOnly(client, name, dnscheck.WhyNoRoot)
	case err != nil:
		return ServerSet{servers: []server{{name: "the way to " + name, err: fmt.Errorf("is broken: %w", err)}}}
	}
	return serversAt(ctx, client, dnscheck.Zone{Name: name}, reached.Hosts)
}

func namedServers(client *dnscheck.Client, zone string, recursive bool) ServerSet {
	named := ServerSet{walker: client.Walker(zone), recursive: recursive}
	for _, address := range client.NameServers {
		named.servers = append(named.servers, server{name: address.String(), address: address})
	}
	return named
}

func resolverOnly(client *dnscheck.Client, zone, why string) ServerSet {
	address, err := client.ResolverAddress()
	return ServerSet{
		Notes:     []string{"only the resolver was asked, as " + why + "; it may answer from its cache"},
		walker:    client.Walker(zone),
		servers:   []server{{name: "the resolver", address: address, err: err}},
		recursive: true,
	}
}

// serversAt has a server for each address of each host.
func serversAt(ctx context.Context, client *dnscheck.Client, zone dnscheck.Zone, hosts []dnswalk.Host) ServerSet {
	walker := client.Walker(zone.Name)
	hosts = hosts[:min(len(hosts), dnscheck.MaxProbes)]
	byHost := parallel.Map(hosts, func(host dnswalk.Host) (servers []server) {
		addresses := host.Glue
		if len(addresses) == 0 {
			resolution := zone.AddressesOf(ctx, walker, host.Name)
			if resolution.Err != nil {
				return []server{{name: host.Name, err: fmt.Errorf("does not resolve: %w", resolution.Err)}}
			}
			addresses = resolution.Addresses
		}
		for _, addr := range addresses {
			servers = append(servers, server{name: host.Name, address: walker.At(addr)})
		}
		return servers
	})
	return ServerSet{walker: walker, servers: slices.Concat(byHost...)}
}
