package route53

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// namesakes is the size of the first page of a search by name. Few zones share a name, and the rest of
// a full page would be decoded for nothing.
const namesakes = 10

// Zones implements dnsprovider.Provider. A query by ID needs no right to list zones.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	if query.ID != "" {
		return p.zoneByID(ctx, query.ID)
	}
	hosted, err := p.listZones(ctx, query.Name)
	zones := make([]dnsprovider.Zone, len(hosted))
	for i := range hosted {
		zones[i] = decodeZone(&hosted[i])
	}
	return zones, err
}

// listZones returns the zones of this name, or all if it is empty.
func (p *Provider) listZones(ctx context.Context, name string) ([]types.HostedZone, error) {
	input := &r53.ListHostedZonesByNameInput{}
	if name != "" {
		input.DNSName, input.MaxItems = aws.String(name+"."), aws.Int32(namesakes)
	}
	matches := func(listed *string) bool { return name == "" || decodeName(listed) == name }

	var zones []types.HostedZone
	for {
		// DNSName is where the listing starts, not a filter.
		page, err := p.client.ListHostedZonesByName(ctx, input)
		if err != nil {
			return nil, awsconfig.Explain("route53:ListHostedZonesByName", err)
		}
		for _, zone := range page.HostedZones {
			if matches(zone.Name) {
				zones = append(zones, zone)
			}
		}
		if !page.IsTruncated || !matches(page.NextDNSName) {
			return zones, nil
		}
		input = &r53.ListHostedZonesByNameInput{DNSName: page.NextDNSName, HostedZoneId: page.NextHostedZoneId}
	}
}

func (p *Provider) zoneByID(ctx context.Context, id string) ([]dnsprovider.Zone, error) {
	out, err := p.client.GetHostedZone(ctx, &r53.GetHostedZoneInput{Id: &id})
	if awsconfig.Code(err) == "NoSuchHostedZone" {
		return nil, nil
	}
	if err != nil {
		return nil, awsconfig.Explain("route53:GetHostedZone", err)
	}
	if out.HostedZone == nil {
		return nil, fmt.Errorf("route53:GetHostedZone answered without the zone %s", id)
	}
	zone := decodeZone(out.HostedZone)
	if out.DelegationSet != nil {
		for _, server := range out.DelegationSet.NameServers {
			zone.NameServers = append(zone.NameServers, dnsname.Canonical(server))
		}
		slices.Sort(zone.NameServers)
	}
	for _, vpc := range out.VPCs {
		zone.Networks = append(zone.Networks, dnsprovider.Network{ID: aws.ToString(vpc.VPCId), Region: string(vpc.VPCRegion)})
	}
	return []dnsprovider.Zone{zone}, nil
}

func decodeZone(hosted *types.HostedZone) dnsprovider.Zone {
	zone := dnsprovider.Zone{
		ID:      strings.TrimPrefix(aws.ToString(hosted.Id), "/hostedzone/"),
		Name:    decodeName(hosted.Name),
		Private: hosted.Config != nil && hosted.Config.PrivateZone,
	}
	if hosted.Config != nil {
		zonemark.Read(&zone, aws.ToString(hosted.Config.Comment))
	}
	if hosted.LinkedService != nil {
		zone.ReadOnly = "it is managed by " + aws.ToString(hosted.LinkedService.ServicePrincipal)
	}
	return zone
}
