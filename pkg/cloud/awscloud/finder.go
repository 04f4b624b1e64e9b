// Package awscloud finds a cluster's load balancers and VPC by their tags.
package awscloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

const (
	clusterTag  = "KubernetesCluster"
	nameTag     = "Name"
	revisionTag = "kops.k8s.io/revision"
)

// Finder uses the standard AWS configuration. It lists each region once and remembers what it
// saw, until Forget. The zero value is ready.
type Finder struct {
	// Profile names a profile of the shared configuration. Role is the ARN of a role to assume, with
	// ExternalID if its trust policy asks for one. Each may be empty. Set them before the first lookup.
	Profile, Role, ExternalID string

	config memo.Map[string, aws.Config]
	tagged memo.Map[kind, []balancer]
	listed memo.Map[catalog, []balancer]
	named  memo.Map[catalog, map[string][]balancer]
}

// Forget implements cloud.Forgetter.
func (f *Finder) Forget() {
	f.listed.Clear()
	f.tagged.Clear()
	f.named.Clear()
}

func (f *Finder) configFor(ctx context.Context, region string) (aws.Config, error) {
	cfg, err := f.config.Get(region, func() (aws.Config, error) {
		return awsconfig.Load(ctx, awsconfig.Options{Profile: f.Profile, Role: f.Role, ExternalID: f.ExternalID, DefaultRegion: region})
	})
	if region != "" {
		cfg.Region = region
	}
	if err == nil && cfg.Region == "" {
		err = errors.New("the cluster's region is not known: no subnet has a zone, neither the target nor the cloud URL has a region, " +
			"and AWS_REGION is not set")
	}
	return cfg, err
}

// regionOf is for what kops makes. A caller that asks AWS for that need not have set the cloud's name.
func regionOf(spec cluster.Spec) string { return cmp.Or(spec.AWSRegion(), spec.Cloud.Region) }

// LoadBalancer implements cloud.Finder.
func (f *Finder) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	if target.Hostname != "" {
		return f.byHostname(ctx, target.Hostname)
	}
	if len(target.Tags) > 0 {
		return f.byTags(ctx, spec, target)
	}
	where := catalog{region: regionOf(spec), classic: target.Class == "Classic"}
	named, err := f.named.Get(where, func() (map[string][]balancer, error) { return f.indexByNameTag(ctx, where) })
	if err != nil {
		return cloud.LoadBalancer{}, fmt.Errorf("looking for the %s load balancer: %w", target.LoadBalancer, err)
	}
	name := target.LoadBalancer + "." + spec.Name
	tags, candidates := nameTag+"="+name, slices.Clone(named[name])
	if !where.classic {
		tags += " and " + clusterTag + "=" + spec.Name
		candidates = slices.DeleteFunc(candidates, func(b balancer) bool { return b.tags[clusterTag] != spec.Name })
	}
	// kops up to 1.25 made the bastion a Classic one, and a manifest does not say which kops that was.
	if len(candidates) == 0 && target.LoadBalancer == "bastion" && !where.classic {
		target.Class = "Classic"
		found, err := f.LoadBalancer(ctx, spec, target)
		if _, isMissing := errors.AsType[*cloud.NotFoundError](err); !isMissing {
			return found, err
		}
		target.Class = "Network or Classic"
	}
	if len(candidates) == 0 {
		return cloud.LoadBalancer{}, &cloud.NotFoundError{
			Message: fmt.Sprintf("no %s load balancer in %s is tagged %s", target.Class, where.region, tags),
			Fix: "apply again once it exists; if it is in another account, name that in spec.cloud, " +
				"or give --api-target and spec.api.aliasZoneID",
		}
	}
	return newest(candidates, tags)
}

// newest picks the highest revision, since kops keeps the old load balancer while it replaces one.
func newest(candidates []balancer, tags string) (cloud.LoadBalancer, error) {
	var best []string
	var chosen balancer
	highest := 0
	for _, candidate := range candidates {
		revision := 0
		if text, ok := candidate.tags[revisionTag]; ok {
			var err error
			revision, err = strconv.Atoi(text)
			if err != nil {
				return cloud.LoadBalancer{}, fmt.Errorf("the tag %s of the load balancer %s is %q, not a number",
					revisionTag, candidate.DNSName, text)
			}
		}
		if best == nil || revision > highest {
			best, chosen, highest = nil, candidate, revision
		}
		if revision == highest {
			best = append(best, candidate.DNSName)
		}
	}
	if len(best) > 1 {
		return cloud.LoadBalancer{}, fmt.Errorf("several load balancers are tagged %s: %s; pick one with --api-target",
			tags, strings.Join(best, ", "))
	}
	return chosen.LoadBalancer, nil
}

func (f *Finder) byHostname(ctx context.Context, hostname string) (cloud.LoadBalancer, error) {
	const fix = "to alias to it with no lookup, set aliasZoneID to its canonical hosted zone id"
	region, host := elbhost.Region(hostname), dnsprovider.Alias{DNSName: hostname}.Host()
	catalogs := []catalog{{region: region}}
	if elbhost.MayBeClassic(host) {
		catalogs = append(catalogs, catalog{region: region, classic: true})
	}
	var failure error
	for _, where := range catalogs {
		balancers, err := f.list(ctx, where)
		if i := slices.IndexFunc(balancers, func(b balancer) bool { return b.DNSName == host }); i >= 0 {
			return cloud.LoadBalancer{DNSName: hostname, AliasZoneID: balancers[i].AliasZoneID}, nil
		}
		if failure == nil {
			failure = err
		}
	}
	if failure != nil {
		return cloud.LoadBalancer{}, fmt.Errorf("the load balancer %s cannot be described: %w; %s", hostname, failure, fix)
	}
	return cloud.LoadBalancer{}, &cloud.NotFoundError{
		Message: fmt.Sprintf("the load balancer %s is not in this account in %s", hostname, region),
		Fix:     fix,
	}
}

// Network implements cloud.Finder.
func (f *Finder) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	cfg, err := f.configFor(ctx, regionOf(spec))
	if err != nil {
		return dnsprovider.Network{}, err
	}
	out, err := ec2.NewFromConfig(cfg).DescribeVpcs(ctx, &ec2.DescribeVpcsInput{Filters: []ec2types.Filter{
		{Name: aws.String("tag:" + clusterTag), Values: []string{spec.Name}},
		{Name: aws.String("tag:" + nameTag), Values: []string{spec.Name}},
	}})
	if err != nil {
		return dnsprovider.Network{}, fmt.Errorf("looking for the cluster's VPC: %w", awsconfig.Explain("ec2:DescribeVpcs", err))
	}
	var ids []string
	for _, vpc := range out.Vpcs {
		ids = append(ids, aws.ToString(vpc.VpcId))
	}
	tags := fmt.Sprintf("%s=%s and %s=%[2]s", clusterTag, spec.Name, nameTag)
	switch len(ids) {
	case 0:
		return dnsprovider.Network{}, &cloud.NotFoundError{
			Message: fmt.Sprintf("no VPC in %s is tagged %s", cfg.Region, tags),
			Fix:     "run again once it exists, or name it in networkID or spec.zone.networks",
		}
	case 1:
		return dnsprovider.Network{ID: ids[0], Region: cfg.Region}, nil
	}
	return dnsprovider.Network{}, fmt.Errorf("several VPCs are tagged %s: %s; name one in networkID", tags, strings.Join(ids, ", "))
}
