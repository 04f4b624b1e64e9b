package namestatus

import (
	"context"
	"fmt"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// ServerSet is the servers that are asked about a zone's names. With none, the store speaks for them.
type ServerSet struct {
	// Notes say where their answers prove less than they seem to, and what is fragile.
	Notes []string

	client  *dnscheck.Client
	zone    string
	private bool
	servers []dnscheck.Server
	// recursive servers need claim no authority, and remember what they are asked.
	recursive bool
	// isResolver is set if the one server is the user's resolver.
	isResolver bool
	// redundant is true for a zone's own servers. Clients move on from one that gives them nothing.
	redundant bool
	// chain is nil unless the way from the root was judged.
	chain *dnscheck.Chain
	// finder is set if the zone was found from DNS alone, so that a name may turn out to be in another.
	finder *Finder
	// undelegated is the zone that the spec names, if this one answers in its place.
	undelegated string
}

// IsEmpty reports whether there is no server to ask, so that a live name is one that is stored.
func (s ServerSet) IsEmpty() bool { return len(s.servers) == 0 && s.chain == nil }

// IsDelegated reports whether these are the servers that a resolver ends at.
func (s ServerSet) IsDelegated() bool { return s.chain != nil && !s.chain.ViaResolver }

// Zone returns the name of the zone that the servers were found for.
func (s ServerSet) Zone() string { return s.zone }

// NamedServers returns the servers that the user named. If the zone is not known to be public, they
// may be resolvers.
func NamedServers(client *dnscheck.Client, zone string, private bool) ServerSet {
	named := ServerSet{client: client, zone: zone, private: private, servers: client.NamedServers(), recursive: private || zone == ""}
	if !private {
		named.Notes = []string{dnscheck.NamedServersCaveat}
	}
	return named
}

// PrivateServers returns those that the spec gives a private zone, which may be none.
func PrivateServers(ctx context.Context, client *dnscheck.Client, zone dnscheck.Zone) ServerSet {
	own := ServerSet{client: client, zone: zone.Name, private: true, redundant: true}
	if zone.HasOwnServers {
		own.servers = client.PrivateServers(ctx, zone)
		return own
	}
	own.Notes = []string{"the zone is private, so this was read from the provider's store; --nameserver asks a server"}
	return own
}

// PublicServers returns the servers of a public zone, delegated or not, and judges the way to them.
func PublicServers(ctx context.Context, client *dnscheck.Client, zone dnscheck.Zone) ServerSet {
	chain := client.Chain(ctx, zone)
	return ServerSet{
		Notes: chain.Warnings(), client: client, zone: zone.Name, servers: chain.Servers, chain: &chain,
		recursive: chain.ViaResolver, isResolver: chain.ViaResolver, redundant: !chain.ViaResolver,
	}
}

// Finder finds servers from DNS alone, and judges each zone once.
type Finder struct {
	Client *dnscheck.Client
	byZone memo.Map[string, ServerSet]
}

// ServersOf returns the servers of the zone that holds a name.
func (f *Finder) ServersOf(ctx context.Context, name, recordType string) ServerSet {
	return f.ServersIn(ctx, "", name, recordType)
}

// ServersIn is ServersOf for a name whose zone the spec may give. That zone is not taken for a registry's.
func (f *Finder) ServersIn(ctx context.Context, wished, name, recordType string) ServerSet {
	if len(f.Client.NameServers) > 0 {
		return NamedServers(f.Client, "", false)
	}
	zone := f.Client.ZoneOf(ctx, name, dns.StringToType[recordType])
	if wished == "" || zone.Name != wished {
		zone = f.Client.PastRegistry(ctx, zone, name)
	}
	found, _ := f.byZone.Get(zone.Name, func() (ServerSet, error) { return PublicServers(ctx, f.Client, zone), nil })
	found.finder = f
	// The way to a name outside the wished zone shows nothing of that zone's delegation.
	isAboveWished := wished != zone.Name && dnsname.Within(wished, zone.Name) && dnsname.Within(name, wished)
	if isAboveWished && zone.Name != "" && found.chain.Obstacle() == nil {
		note := fmt.Sprintf("%s is not delegated, so %s answers in its place", wished, zone.Name)
		found.Notes, found.undelegated = append(slices.Clone(found.Notes), note), wished
	}
	return found
}
