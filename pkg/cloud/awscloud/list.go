package awscloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elbv2 "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	elbv2types "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
)

// The most that one call takes. Neither API can filter by tag or host name.
const (
	listPageSize = 400
	tagBatchSize = 20
)

// catalog is one region's Classic load balancers, or all its others.
type catalog struct {
	region  string
	classic bool
}

// kind is a catalog's Classic or network load balancers, or its application ones. kops makes none of
// the last, so their tags are read only when a target gives tags.
type kind struct {
	catalog
	application bool
}

func (k kind) includes(b balancer) bool {
	if k.application {
		return b.typeV2 == elbv2types.LoadBalancerTypeEnumApplication
	}
	return k.classic || b.typeV2 == elbv2types.LoadBalancerTypeEnumNetwork
}

type balancer struct {
	cloud.LoadBalancer
	id     string // the name of a Classic one, the ARN of another
	typeV2 elbv2types.LoadBalancerTypeEnum
	tags   map[string]string
}

func (f *Finder) list(ctx context.Context, where catalog) ([]balancer, error) {
	return f.listed.Get(where, func() ([]balancer, error) {
		cfg, err := f.configFor(ctx, where.region)
		if err != nil {
			return nil, err
		}
		list := listV2
		if where.classic {
			list = listClassic
		}
		balancers, err := list(ctx, cfg)
		if err != nil {
			return nil, awsconfig.Explain("elasticloadbalancing:DescribeLoadBalancers", err)
		}
		return balancers, nil
	})
}

func (f *Finder) indexByNameTag(ctx context.Context, where catalog) (map[string][]balancer, error) {
	balancers, err := f.withTags(ctx, kind{catalog: where})
	named := map[string][]balancer{}
	for _, b := range balancers {
		named[b.tags[nameTag]] = append(named[b.tags[nameTag]], b)
	}
	return named, err
}

func (f *Finder) withTags(ctx context.Context, of kind) ([]balancer, error) {
	return f.tagged.Get(of, func() ([]balancer, error) { return f.readTags(ctx, of) })
}

func (f *Finder) readTags(ctx context.Context, of kind) ([]balancer, error) {
	listed, err := f.list(ctx, of.catalog)
	if err != nil {
		return nil, err
	}
	cfg, err := f.configFor(ctx, of.region)
	if err != nil {
		return nil, err
	}
	describe := tagsV2(elbv2.NewFromConfig(cfg))
	if of.classic {
		describe = tagsClassic(elb.NewFromConfig(cfg))
	}
	balancers := lists.Filter(listed, of.includes)
	tags := tagsByID{}
	for batch := range slices.Chunk(lists.Map(balancers, func(b balancer) string { return b.id }), tagBatchSize) {
		if err := tags.fill(ctx, describe, batch); err != nil {
			return nil, awsconfig.Explain("elasticloadbalancing:DescribeTags", err)
		}
	}
	return lists.Map(balancers, func(b balancer) balancer {
		b.tags = tags[b.id]
		return b
	}), nil
}

type tagsByID map[string]map[string]string

type describeTags func(ctx context.Context, ids []string, into tagsByID) error

// fill asks one by one when a batch fails because one of its load balancers has just been deleted.
func (t tagsByID) fill(ctx context.Context, describe describeTags, ids []string) error {
	err := describe(ctx, ids, t)
	if awsconfig.Code(err) != "LoadBalancerNotFound" {
		return err
	}
	for i := 0; len(ids) > 1 && i < len(ids); i++ {
		if err := t.fill(ctx, describe, ids[i:i+1]); err != nil {
			return err
		}
	}
	return nil
}

func (t tagsByID) add(id, key, value *string) {
	if t[aws.ToString(id)] == nil {
		t[aws.ToString(id)] = map[string]string{}
	}
	t[aws.ToString(id)][aws.ToString(key)] = aws.ToString(value)
}

func newBalancer(id, dnsName, aliasZoneID *string) balancer {
	return balancer{
		id:           aws.ToString(id),
		LoadBalancer: cloud.LoadBalancer{DNSName: dnsname.Canonical(aws.ToString(dnsName)), AliasZoneID: aws.ToString(aliasZoneID)},
	}
}

func listClassic(ctx context.Context, cfg aws.Config) ([]balancer, error) {
	var balancers []balancer
	input := &elb.DescribeLoadBalancersInput{PageSize: aws.Int32(listPageSize)}
	pages := elb.NewDescribeLoadBalancersPaginator(elb.NewFromConfig(cfg), input)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, found := range page.LoadBalancerDescriptions {
			balancers = append(balancers, newBalancer(found.LoadBalancerName, found.DNSName, found.CanonicalHostedZoneNameID))
		}
	}
	return balancers, nil
}

func listV2(ctx context.Context, cfg aws.Config) ([]balancer, error) {
	var balancers []balancer
	input := &elbv2.DescribeLoadBalancersInput{PageSize: aws.Int32(listPageSize)}
	pages := elbv2.NewDescribeLoadBalancersPaginator(elbv2.NewFromConfig(cfg), input)
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, found := range page.LoadBalancers {
			b := newBalancer(found.LoadBalancerArn, found.DNSName, found.CanonicalHostedZoneId)
			b.typeV2 = found.Type
			balancers = append(balancers, b)
		}
	}
	return balancers, nil
}

func tagsClassic(client *elb.Client) describeTags {
	return func(ctx context.Context, names []string, into tagsByID) error {
		out, err := client.DescribeTags(ctx, &elb.DescribeTagsInput{LoadBalancerNames: names})
		if err != nil {
			return err
		}
		for _, description := range out.TagDescriptions {
			for _, tag := range description.Tags {
				into.add(description.LoadBalancerName, tag.Key, tag.Value)
			}
		}
		return nil
	}
}

func tagsV2(client *elbv2.Client) describeTags {
	return func(ctx context.Context, arns []string, into tagsByID) error {
		out, err := client.DescribeTags(ctx, &elbv2.DescribeTagsInput{ResourceArns: arns})
		if err != nil {
			return err
		}
		for _, description := range out.TagDescriptions {
			for _, tag := range description.Tags {
				into.add(description.ResourceArn, tag.Key, tag.Value)
			}
		}
		return nil
	}
}
