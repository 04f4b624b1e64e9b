package main

import (
	"context"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/memo"
	"github.com/dnsctl/dnsctl/internal/providerurl"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/awscloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/etcd"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
	"github.com/dnsctl/dnsctl/pkg/model"
)

const providerVariable = "DNSCTL_PROVIDER"

func addProviderFlag(cmd *cobra.Command, url *string) {
	cmd.Flags().StringVar(url, "provider", "", "`URL` of the DNS provider, such as route53 or coredns+file://DIR (or $"+providerVariable+")")
}

// services opens each provider and cloud once, so that the clusters of a run share requests.
type services struct {
	providers memo.Map[providerKey, dnsprovider.Provider]
	aws       awscloud.Finder
}

type providerKey struct{ url, defaultRegion string }

// commercialRegion matches the regions of AWS's main partition, which all share one Route 53.
var commercialRegion = regexp.MustCompile(`^(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d+$`)

func (s *services) provider(ctx context.Context, text string, where cluster.Cloud) (dnsprovider.Provider, error) {
	if text == "" {
		return nil, fmt.Errorf("no DNS provider: give --provider, spec.provider or %s as one of %s", providerVariable, providerurl.Forms())
	}
	url, err := providerurl.Parse(text)
	if err != nil {
		return nil, err
	}
	key := providerKey{url: fmt.Sprint(url)}
	if url.Scheme == providerurl.Route53 && where.Name == "aws" && !commercialRegion.MatchString(where.Region) {
		key.defaultRegion = where.Region
	}
	return s.providers.Get(key, func() (dnsprovider.Provider, error) { return open(ctx, url, key.defaultRegion) })
}

func open(ctx context.Context, url providerurl.URL, defaultRegion string) (dnsprovider.Provider, error) {
	option := url.Options
	if url.Scheme == providerurl.Route53 {
		return route53.New(ctx, route53.Options{
			Profile: option["profile"], Role: option["role"], ExternalID: option["externalID"],
			Region: option["region"], DefaultRegion: defaultRegion,
		})
	}
	if url.Scheme == providerurl.CoreDNSEtcd {
		return etcd.New(ctx, etcd.Options(url.Etcd))
	}
	return zonefile.New(zonefile.Options{Dir: url.Place, MountDir: option["mountDir"], Port: url.Port, Plugins: url.Plugins})
}

// traitsOf tells what a provider can hold without opening it, for render.
func traitsOf(text string) (dnsprovider.Traits, error) {
	if text == "" {
		return dnsprovider.Traits{}, nil
	}
	url, err := providerurl.Parse(text)
	if url.Scheme == providerurl.Route53 {
		return (*route53.Provider)(nil).Traits(), nil
	}
	if url.Scheme == providerurl.CoreDNSEtcd {
		return (*etcd.Provider)(nil).Traits(), nil
	}
	return dnsprovider.Traits{Name: url.Scheme}, err
}

func (s *services) finder() cloud.Finder {
	return clouds{aws: &s.aws}
}

// clouds sends each question to the cloud that can answer it.
type clouds struct{ aws cloud.Finder }

func (c clouds) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	if spec.Cloud.Name == "aws" || target.Hostname != "" {
		return c.aws.LoadBalancer(ctx, spec, target)
	}
	return cloud.None{}.LoadBalancer(ctx, spec, target)
}

func (c clouds) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	if spec.Cloud.Name == "aws" {
		return c.aws.Network(ctx, spec)
	}
	return cloud.None{}.Network(ctx, spec)
}
