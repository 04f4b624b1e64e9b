package namestatus

import (
	"context"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file finds whom to ask about a private zone of which no provider tells.

const (
	mayBePublic = "the zone is private, and none of its servers is named, so these answers may be a public zone's; " +
		"--nameserver names one"
	mayBeCached = "the zone is private, so only the resolver was asked; it remembers an old answer, and the miss of " +
		"an earlier look too, until its TTL ends; --nameserver asks a server"
)

// PrivateServersIn is ServersIn for a private zone. It does not walk from the Internet's root, which leads only
// to a public zone of the same name.
func (f *Finder) PrivateServersIn(ctx context.Context, zone dnscheck.Zone, name, recordType string) (ServerSet, error) {
	client := f.Client
	switch {
	case len(client.NameServers) > 0:
		return NamedServers(client, "", false), nil
	case zone.HasOwnServers:
		return PrivateServers(ctx, client, zone), nil
	case len(client.Roots) > 0:
		// The network's own root may well lead to the zone.
	case client.Resolver.IsValid():
		return ServerSet{
			Notes: []string{mayBeCached}, client: client, zone: zone.Name, servers: client.ServersInPlaceOfRoot(ctx, zone),
			private: true, recursive: true, isResolver: true,
		}, nil
	case client.WalksFromRoot(ctx, dnscheck.Zone{}):
		return ServerSet{}, dnscheck.ErrNobodyToAsk
	}
	found := f.ServersIn(ctx, zone.Name, name, recordType)
	found.Notes = append(slices.Clone(found.Notes), mayBePublic)
	return found, nil
}

// subzoneIn returns the private zone further down to which these answers send resolvers for a name, or nil.
// With a store there is none, as the store is then not the one that holds the name.
func (s ServerSet) subzoneIn(e evidence) *dnscheck.Zone {
	referral := lists.Find(e.answers, answer.refersOn)
	if !s.private || e.HasStore || referral == nil {
		return nil
	}
	for _, cut := range dnsname.PathBelow(e.Name, s.zone) {
		hosts, _ := dnswalk.HostsOf(cut, referral.reply.Ns, referral.reply.Extra, s.zone) // Too many are as good as none.
		if len(hosts) == 0 {
			continue
		}
		glue := map[string][]netip.Addr{}
		for _, host := range hosts {
			glue[host.Name] = host.Glue
		}
		return &dnscheck.Zone{Name: cut, HasOwnServers: true, Servers: dnswalk.Names(hosts), Addresses: glue}
	}
	return nil
}
