package namestatus

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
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
		return NamedServers(client, zone.Name, true), nil
	case zone.HasOwnServers:
		own := PrivateServers(ctx, client, zone)
		if own.zone == "" {
			own.zone = own.deepestZoneOver(ctx, name)
		}
		return own, nil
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

// deepestZoneOver returns the longest name at or above this one for which a server has an SOA, or "".
func (s ServerSet) deepestZoneOver(ctx context.Context, name string) string {
	isApex := func(set *dnsprovider.RecordSet) bool { return set.Type == "SOA" }
	for _, node := range dnsname.PathBelow(name, "") {
		if slices.ContainsFunc(s.Lookup(ctx, node, "SOA"), isApex) {
			return node
		}
	}
	return ""
}
