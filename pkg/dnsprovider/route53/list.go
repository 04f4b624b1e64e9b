package route53

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	r53 "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// List implements dnsprovider.Lister.
func (p *Provider) List(ctx context.Context, zone dnsprovider.Zone, visit func(dnsprovider.RecordSet)) error {
	input := &r53.ListResourceRecordSetsInput{HostedZoneId: &zone.ID, MaxItems: aws.Int32(pageSize)}
	for {
		reply, err := p.listPage(ctx, zone, input)
		if err != nil {
			return err
		}
		for _, stored := range reply.ResourceRecordSets {
			visit(decodeSet(stored))
		}
		if !reply.IsTruncated {
			return nil
		}
		if err := turnPage(input, reply); err != nil {
			return err
		}
	}
}

func (p *Provider) listPage(
	ctx context.Context, zone dnsprovider.Zone, input *r53.ListResourceRecordSetsInput,
) (*r53.ListResourceRecordSetsOutput, error) {
	reply, err := p.client.ListResourceRecordSets(ctx, input)
	if err != nil {
		return nil, awsconfig.Explain("route53:ListResourceRecordSets", err)
	}
	// The SDK takes any well-formed reply for a listing; a real one echoes MaxItems.
	if reply.MaxItems == nil && len(reply.ResourceRecordSets) == 0 {
		return nil, fmt.Errorf("route53:ListResourceRecordSets got an answer that is not a listing of %s", zone.Name)
	}
	return reply, nil
}

// turnPage has a listing go on where a reply ended.
func turnPage(input *r53.ListResourceRecordSetsInput, reply *r53.ListResourceRecordSetsOutput) error {
	name := aws.ToString(reply.NextRecordName)
	isSameSet := reply.NextRecordType == input.StartRecordType &&
		aws.ToString(reply.NextRecordIdentifier) == aws.ToString(input.StartRecordIdentifier)
	if name == "" || isSameSet && name == aws.ToString(input.StartRecordName) {
		return fmt.Errorf("route53:ListResourceRecordSets makes no progress at %s", decodeName(input.StartRecordName))
	}
	input.StartRecordName, input.StartRecordType, input.StartRecordIdentifier = &name, reply.NextRecordType, reply.NextRecordIdentifier
	return nil
}
