package route53

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func (p *Provider) vpc(network dnsprovider.Network) (*types.VPC, error) {
	region := cmp.Or(network.Region, p.region)
	switch {
	case !strings.HasPrefix(network.ID, "vpc-"):
		return nil, fmt.Errorf("a zone on Route 53 can be attached only to a VPC, not to %s", network.ID)
	case region == "":
		return nil, fmt.Errorf("the region of %s is not known: write it as REGION/%[1]s, or set AWS_REGION", network.ID)
	}
	return &types.VPC{VPCId: &network.ID, VPCRegion: types.VPCRegion(region)}, nil
}

// AttachNetwork implements dnsprovider.NetworkAttacher. If the provider has a profile or role of its
// own and that cannot attach the VPC, the VPC is taken to be in the standard credentials' account.
func (p *Provider) AttachNetwork(ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network) error {
	return p.attach(ctx, zone, network, p.standard)
}

// AttachNetworkOf is AttachNetwork for a VPC that may be in the account to which owner leads. The
// provider tries by itself first. Then it authorizes the association, and the owner makes it.
func (p *Provider) AttachNetworkOf(ctx context.Context, owner Options, zone dnsprovider.Zone, network dnsprovider.Network) error {
	if owner.Profile == "" && owner.Role == "" {
		return p.AttachNetwork(ctx, zone, network)
	}
	// The two must be in one partition.
	owner.Region = cmp.Or(owner.Region, p.region)
	return p.attach(ctx, zone, network, func() (*Provider, error) { return New(ctx, owner) })
}

// attach takes a nil openOwner if there are no other credentials to try.
func (p *Provider) attach(
	ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network, openOwner func() (*Provider, error),
) error {
	vpc, err := p.vpc(network)
	if err != nil {
		return err
	}
	elsewhere, err := p.associate(ctx, p.client, zone, vpc)
	if !elsewhere {
		return err
	}
	if openOwner != nil {
		err = p.attachAcrossAccounts(ctx, zone, vpc, openOwner)
	}
	if err == nil {
		return nil
	}
	arguments := fmt.Sprintf("--hosted-zone-id %s --vpc VPCRegion=%s,VPCId=%s", zone.ID, vpc.VPCRegion, network.ID)
	return fmt.Errorf("%w; if the VPC is in another account, "+
		`run "aws route53 create-vpc-association-authorization %s" as the zone's account, `+
		`and then "aws route53 associate-vpc-with-hosted-zone %[2]s" as the VPC's`, err, arguments)
}

func (p *Provider) attachAcrossAccounts(
	ctx context.Context, zone dnsprovider.Zone, vpc *types.VPC, openOwner func() (*Provider, error),
) error {
	owner, err := openOwner()
	if err != nil {
		return err
	}
	if err := p.authorize(ctx, zone, vpc); err != nil {
		return err
	}
	if _, err := p.associate(ctx, owner.client, zone, vpc); err != nil {
		return err
	}
	// AWS advises against leaving the authorization, but the association holds either way.
	input := &r53.DeleteVPCAssociationAuthorizationInput{HostedZoneId: &zone.ID, VPC: vpc}
	if _, err := p.client.DeleteVPCAssociationAuthorization(ctx, input); err != nil {
		slog.Debug(awsconfig.Explain("route53:DeleteVPCAssociationAuthorization", err).Error())
	}
	return nil
}

// authorize lets the VPC's account attach it to the zone.
func (p *Provider) authorize(ctx context.Context, zone dnsprovider.Zone, vpc *types.VPC) error {
	ctx, sent := delivery.Track(ctx)
	input := &r53.CreateVPCAssociationAuthorizationInput{HostedZoneId: &zone.ID, VPC: vpc}
	if _, err := p.client.CreateVPCAssociationAuthorization(ctx, input); err != nil {
		return sent.Mark(awsconfig.Explain("route53:CreateVPCAssociationAuthorization", err))
	}
	return nil
}

// associate attaches the VPC with the credentials of as. elsewhere is true for a refusal that a VPC
// of another account would get.
func (p *Provider) associate(ctx context.Context, as *r53.Client, zone dnsprovider.Zone, vpc *types.VPC) (elsewhere bool, err error) {
	ctx, sent := delivery.Track(ctx)
	_, err = as.AssociateVPCWithHostedZone(ctx, &r53.AssociateVPCWithHostedZoneInput{HostedZoneId: &zone.ID, VPC: vpc})
	// A repeated association is refused, so the refusal may mean that this one, or another run's, landed.
	if err == nil || p.isAttached(ctx, zone, vpc) {
		return false, nil
	}
	elsewhere = slices.Contains([]string{"InvalidVPCId", "NotAuthorizedException", "AccessDenied"}, awsconfig.Code(err))
	return elsewhere, sent.Mark(awsconfig.Explain("route53:AssociateVPCWithHostedZone", err))
}

// isAttached is false if the zone cannot be read.
func (p *Provider) isAttached(ctx context.Context, zone dnsprovider.Zone, vpc *types.VPC) bool {
	network := dnsprovider.Network{ID: *vpc.VPCId, Region: string(vpc.VPCRegion)}
	now, err := p.zoneByID(ctx, zone.ID)
	return err == nil && len(now) == 1 && slices.Contains(now[0].Networks, network)
}
