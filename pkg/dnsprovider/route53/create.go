package route53

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// maxGenerations is how often one zone can be created and deleted within an hour.
const maxGenerations = 100

// CheckZone implements dnsprovider.ZoneCreator.
func (p *Provider) CheckZone(_ context.Context, zone dnsprovider.NewZone) error {
	if zone.Private && len(zone.Networks) == 0 {
		return fmt.Errorf("a private zone on Route 53 needs a VPC; list one for %s in spec.zone.networks", zone.Name)
	}
	for _, network := range zone.Networks {
		if _, err := p.vpc(network); err != nil {
			return err
		}
	}
	return nil
}

// CreateZone implements dnsprovider.ZoneCreator.
//
// Route 53 allows any number of zones of one name, but takes each caller reference once, for ever.
// So all runs try the same references in the same order: two at once, or one whose reply was lost,
// collide, and a reference that a deleted zone used up is passed over.
func (p *Provider) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	if err := p.CheckZone(ctx, zone); err != nil {
		return dnsprovider.Zone{}, err
	}
	ctx, sent := delivery.Track(ctx)
	created, err := p.createZone(ctx, zone)
	return created, sent.Mark(err)
}

func (p *Provider) createZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	input := &r53.CreateHostedZoneInput{
		Name:             &zone.Name,
		HostedZoneConfig: &types.HostedZoneConfig{PrivateZone: zone.Private, Comment: aws.String(zonemark.Text(zone))},
	}
	if zone.Private {
		input.VPC, _ = p.vpc(zone.Networks[0]) // CheckZone tried it.
	}
	identity := sha256.Sum256(fmt.Append(nil, zone.Name, zone.Private))
	series := fmt.Sprintf("dnsctl-%x-%s", identity[:8], time.Now().UTC().Format("2006010215"))

	var own *types.HostedZone
	var failure error
	for generation := range maxGenerations {
		rivals, err := p.listZones(ctx, zone.Name)
		if err != nil {
			return dnsprovider.Zone{}, err
		}
		rivals = lists.Filter(rivals, func(other types.HostedZone) bool { return decodeZone(&other).Private == zone.Private })
		if own != nil || len(rivals) > 0 {
			return p.keepOneZone(ctx, own, rivals)
		}
		if failure != nil && awsconfig.Code(failure) != "HostedZoneAlreadyExists" {
			break
		}
		input.CallerReference = aws.String(fmt.Sprintf("%s-%03d", series, generation))
		own, failure = p.sendCreation(ctx, input)
	}
	if awsconfig.Code(failure) == "InvalidVPCId" {
		const fix = "a private zone is created on a VPC of its own account, so list one of those first in spec.zone.networks"
		return dnsprovider.Zone{}, fmt.Errorf("%w; %s", awsconfig.Explain("route53:CreateHostedZone", failure), fix)
	}
	return dnsprovider.Zone{}, awsconfig.Explain("route53:CreateHostedZone", failure)
}

func (p *Provider) sendCreation(ctx context.Context, input *r53.CreateHostedZoneInput) (*types.HostedZone, error) {
	out, err := p.client.CreateHostedZone(ctx, input)
	if err != nil {
		return nil, err
	}
	if out.HostedZone == nil {
		return nil, errors.New("the answer has no zone")
	}
	return out.HostedZone, nil
}

// keepOneZone handles two runs whose references differed, as they do across the turn of an hour.
// Both pick the same winner, and the loser removes the empty zone that it has just made.
func (p *Provider) keepOneZone(ctx context.Context, own *types.HostedZone, rivals []types.HostedZone) (dnsprovider.Zone, error) {
	if own != nil {
		rivals = append(rivals, *own)
	}
	rank := func(zone types.HostedZone) string {
		// Someone else's zone goes before any of dnsctl's.
		return fmt.Sprint(decodeZone(&zone).Marked, aws.ToString(zone.CallerReference))
	}
	winner := slices.MinFunc(rivals, func(a, b types.HostedZone) int { return strings.Compare(rank(a), rank(b)) })
	if own != nil && aws.ToString(winner.Id) != aws.ToString(own.Id) {
		if _, err := p.DeleteZone(ctx, decodeZone(own)); err != nil {
			return dnsprovider.Zone{}, fmt.Errorf("the zone was created twice at once, and the spare %s is left: %w",
				decodeZone(own).ID, err)
		}
	}
	zones, err := p.zoneByID(ctx, decodeZone(&winner).ID)
	if err == nil && len(zones) == 0 {
		err = fmt.Errorf("the zone %s was deleted as soon as it was made", decodeZone(&winner).ID)
	}
	if err != nil {
		return dnsprovider.Zone{}, err
	}
	return zones[0], nil
}

// Contents implements dnsprovider.ZoneDeleter.
func (p *Provider) Contents(ctx context.Context, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	sets, err := p.Below(ctx, zone, zone.Name, limit+2)
	return zonemark.WithoutRequired(zone, sets), err
}

// DeleteZone implements dnsprovider.ZoneDeleter. Route 53 itself refuses a zone that is not empty.
func (p *Provider) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	if !zone.Marked {
		return dnsprovider.Receipt{}, fmt.Errorf("dnsctl did not create the zone %s", zone.Name)
	}
	ctx, sent := delivery.Track(ctx)
	_, err := p.client.DeleteHostedZone(ctx, &r53.DeleteHostedZoneInput{Id: &zone.ID})
	if err != nil && awsconfig.Code(err) != "NoSuchHostedZone" {
		return dnsprovider.Receipt{}, sent.Mark(awsconfig.Explain("route53:DeleteHostedZone", err))
	}
	return dnsprovider.Receipt{}, nil
}
