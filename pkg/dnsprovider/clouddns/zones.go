package clouddns

import (
	"context"
	"net/http"
	"slices"
	"strings"

	dns "google.golang.org/api/dns/v1"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zones implements dnsprovider.Provider. A zone's ID is its resource name; a query may give its
// number instead. Neither needs the right to list zones.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	if query.ID != "" {
		managed, err := p.managedZone(ctx, query.ID)
		if managed == nil {
			return nil, err
		}
		return []dnsprovider.Zone{decodeZone(managed)}, nil
	}
	list := p.service.ManagedZones.List(p.project).Context(ctx)
	if query.Name != "" {
		list.DnsName(query.Name + ".")
	}
	var zones []dnsprovider.Zone
	for {
		page, err := gcpclient.Call(ctx, "dns.managedZones.list", gcpclient.Transient, func() (*dns.ManagedZonesListResponse, error) {
			page, err := list.Do()
			// The client takes any JSON object for a listing.
			if err == nil && page.Kind != "dns#managedZonesListResponse" && page.ManagedZones == nil {
				return nil, gcpclient.ErrNotGoogles
			}
			return page, err
		})
		if err != nil {
			return nil, err
		}
		for _, managed := range page.ManagedZones {
			if zone := decodeZone(managed); query.Name == "" || zone.Name == query.Name {
				zones = append(zones, zone)
			}
		}
		if page.NextPageToken == "" {
			return zones, nil
		}
		list.PageToken(page.NextPageToken)
	}
}

// managedZone returns nil for a zone that does not exist.
func (p *Provider) managedZone(ctx context.Context, id string) (*dns.ManagedZone, error) {
	managed, err := gcpclient.Call(ctx, "dns.managedZones.get", gcpclient.Transient, func() (*dns.ManagedZone, error) {
		return requireZone(p.service.ManagedZones.Get(p.project, id).Context(ctx).Do())
	})
	if gcpclient.Status(err) == http.StatusNotFound {
		return nil, nil
	}
	return managed, err
}

// requireZone fails a reply that has no zone in it.
func requireZone(managed *dns.ManagedZone, err error) (*dns.ManagedZone, error) {
	if err == nil && (managed.Name == "" || managed.DnsName == "") {
		return nil, gcpclient.ErrNotGoogles
	}
	return managed, err
}

func decodeZone(managed *dns.ManagedZone) dnsprovider.Zone {
	zone := dnsprovider.Zone{
		ID: managed.Name, Name: dnsname.Canonical(managed.DnsName), Private: strings.EqualFold(managed.Visibility, "private"),
	}
	zonemark.Read(&zone, managed.Description)
	for _, server := range managed.NameServers {
		zone.NameServers = append(zone.NameServers, dnsname.Canonical(server))
	}
	slices.Sort(zone.NameServers)
	if config := managed.PrivateVisibilityConfig; config != nil {
		for _, network := range config.Networks {
			_, path, _ := strings.Cut(network.NetworkUrl, "projects/")
			zone.Networks = append(zone.Networks, dnsprovider.Network{ID: "projects/" + path})
		}
	}
	switch {
	case managed.PeeringConfig != nil:
		zone.Unusable = "a peering zone"
	case managed.ForwardingConfig != nil:
		zone.Unusable = "a forwarding zone"
	case managed.ServiceDirectoryConfig != nil:
		zone.Unusable = "a Service Directory zone"
	case managed.ReverseLookupConfig != nil:
		zone.Unusable = "a managed reverse-lookup zone"
	}
	return zone
}
