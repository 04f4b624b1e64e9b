package main

import (
	"context"
	"os"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/gce"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// computeVariable is gcloud's setting for the Compute Engine API's endpoint.
const computeVariable = "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"

func (s *services) finder(provider givenURL) cloud.Finder {
	endpoint := os.Getenv(computeVariable)
	// A run against a stand-in for Cloud DNS must not go looking for real credentials.
	if url, err := provider.parse(); err == nil && endpoint == "" && strings.HasPrefix(url.Options["endpoint"], "http://") {
		endpoint = strings.TrimSuffix(url.Options["endpoint"], "/") + "/compute/v1/"
	}
	google, _ := s.gce.Get(endpoint, func() (cloud.Finder, error) { return &gce.Finder{Endpoint: endpoint}, nil })
	return clouds{"aws": &s.aws, "gce": google}
}

// clouds sends each question to the cloud that can answer it.
type clouds map[string]cloud.Finder

func (c clouds) named(name string) cloud.Finder {
	if finder := c[name]; finder != nil {
		return finder
	}
	return cloud.None{}
}

func (c clouds) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	if target.Hostname != "" {
		return c.named("aws").LoadBalancer(ctx, spec, target)
	}
	return c.named(spec.Cloud.Name).LoadBalancer(ctx, spec, target)
}

func (c clouds) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	return c.named(spec.Cloud.Name).Network(ctx, spec)
}
