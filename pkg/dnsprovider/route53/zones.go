package route53

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/awsconfig"
	"github.com/dnsctl/dnsctl/internal/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zones implements dnsprovider.Provider. A query by ID needs no right to list zones.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	if query.ID != "" {
		return p.zoneByID(ctx, query.ID)
	}
	input := &r53.ListHostedZonesByNameInput{}
	if query.Name != "" {
		input.DNSName = aws.String(query.Name + ".")
	}
	matches := func(name *string) bool { return query.Name == "" || decodeName(name) == query.Name }

	var zones []dnsprovider.Zone
	for {
		// DNSName is where the listing starts, not a filter.
		page, err := p.client.ListHostedZonesByName(ctx, input)
		if err != nil {
			return nil, awsconfig.Explain("route53:ListHostedZonesByName", err)
		}
		for _, zone := range page.HostedZones {
			if matches(zone.Name) {
				zones = append(zones, decodeZone(&zone))
			}
		}
		if !page.IsTruncated || !matches(page.NextDNSName) {
			return zones, nil
		}
		input.DNSName, input.HostedZoneId = page.NextDNSName, page.NextHostedZoneId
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
	if hosted.LinkedService != nil {
		zone.ReadOnly = "it is managed by " + aws.ToString(hosted.LinkedService.ServicePrincipal)
	}
	return zone
}

// AttachNetwork implements dnsprovider.NetworkAttacher.
func (p *Provider) AttachNetwork(ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network) error {
	if network.Region == "" {
		network.Region = p.region
	}
	if network.Region == "" {
		return fmt.Errorf("the region of %s is not known: write it as REGION/%[1]s, or set AWS_REGION", network.ID)
	}
	_, err := p.client.AssociateVPCWithHostedZone(ctx, &r53.AssociateVPCWithHostedZoneInput{
		HostedZoneId: &zone.ID,
		VPC:          &types.VPC{VPCId: &network.ID, VPCRegion: types.VPCRegion(network.Region)},
	})
	if err == nil {
		return nil
	}
	// A repeated association is refused, so the refusal may mean that this one, or another run's, landed.
	if now, readErr := p.zoneByID(ctx, zone.ID); readErr == nil && len(now) == 1 && slices.Contains(now[0].Networks, network) {
		return nil
	}
	return awsconfig.Explain("route53:AssociateVPCWithHostedZone", err)
}
