package route53

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/zonemark"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// MarkForeignParent implements dnsprovider.ParentMarker. The mark is in the zone's comment.
func (p *Provider) MarkForeignParent(ctx context.Context, zone dnsprovider.Zone) error {
	out, err := p.client.GetHostedZone(ctx, &r53.GetHostedZoneInput{Id: &zone.ID})
	if err != nil {
		return awsconfig.Explain("route53:GetHostedZone", err)
	}
	if out.HostedZone == nil {
		return fmt.Errorf("route53:GetHostedZone answered without the zone %s", zone.ID)
	}
	var comment string
	if config := out.HostedZone.Config; config != nil {
		comment = aws.ToString(config.Comment)
	}
	marked := zonemark.WithForeignParent(comment)
	if marked == comment {
		return nil
	}

	ctx, sent := delivery.Track(ctx)
	if _, err := p.client.UpdateHostedZoneComment(ctx, &r53.UpdateHostedZoneCommentInput{Id: &zone.ID, Comment: &marked}); err != nil {
		return sent.Mark(awsconfig.Explain("route53:UpdateHostedZoneComment", err))
	}
	return nil
}
