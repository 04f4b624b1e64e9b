package main

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// readAsKopsDoes lists every zone and then the whole zone, for each cluster, and adds what is missing.
func readAsKopsDoes(clusters []string) error {
	ctx := context.Background()
	cfg, err := awsconfig.Load(ctx, awsconfig.Options{Region: "us-east-1"})
	if err != nil {
		return err
	}
	client := route53.NewFromConfig(cfg)
	for _, cluster := range clusters {
		id, err := findAmongAll(ctx, client)
		if err != nil {
			return err
		}
		exists := map[string]bool{}
		listing := &route53.ListResourceRecordSetsInput{HostedZoneId: id, MaxItems: aws.Int32(300)}
		pages := route53.NewListResourceRecordSetsPaginator(client, listing)
		for pages.HasMorePages() {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return err
			}
			for _, set := range page.ResourceRecordSets {
				exists[*set.Name] = true
			}
		}
		batch := &types.ChangeBatch{}
		for _, prefix := range []string{"api.", "api.internal.", "kops-controller.internal."} {
			if name := prefix + cluster + "."; !exists[name] {
				batch.Changes = append(batch.Changes, createPlaceholder(name))
			}
		}
		if len(batch.Changes) > 0 {
			write := &route53.ChangeResourceRecordSetsInput{HostedZoneId: id, ChangeBatch: batch}
			if _, err := client.ChangeResourceRecordSets(ctx, write); err != nil {
				return err
			}
		}
	}
	return nil
}

func createPlaceholder(name string) types.Change {
	return types.Change{Action: types.ChangeActionCreate, ResourceRecordSet: &types.ResourceRecordSet{
		Name: &name, Type: types.RRTypeA, TTL: aws.Int64(precreate.TTL),
		ResourceRecords: []types.ResourceRecord{{Value: new(precreate.Value("A"))}},
	}}
}

func findAmongAll(ctx context.Context, client *route53.Client) (id *string, err error) {
	for input := (&route53.ListHostedZonesByNameInput{}); ; {
		page, err := client.ListHostedZonesByName(ctx, input)
		if err != nil {
			return nil, err
		}
		for _, zone := range page.HostedZones {
			if *zone.Name == zoneName+"." {
				id = zone.Id
			}
		}
		if !page.IsTruncated {
			return id, nil
		}
		input.DNSName, input.HostedZoneId = page.NextDNSName, page.NextHostedZoneId
	}
}
