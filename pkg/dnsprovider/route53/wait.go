package route53

import (
	"context"

	r53 "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Wait implements dnsprovider.Waiter. The SDK's own waiter sleeps for at least 30 s between polls.
func (p *Provider) Wait(ctx context.Context, _ dnsprovider.Zone, receipt dnsprovider.Receipt) error {
	if receipt.ID == "" {
		return nil
	}
	return poll.Until(ctx, "Route 53 to report INSYNC", func() (bool, error) {
		out, err := p.client.GetChange(ctx, &r53.GetChangeInput{Id: &receipt.ID})
		if err != nil {
			return false, awsconfig.Explain("route53:GetChange", err)
		}
		return out.ChangeInfo != nil && out.ChangeInfo.Status == types.ChangeStatusInsync, nil
	})
}
