package connect

import (
	"context"
	"os"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/awscloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/gce"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// computeVariable is gcloud's setting for the Compute Engine API's endpoint.
const computeVariable = "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE"

// cloudPool lets clusters share the clouds' listings. Finders remember what they saw, so a pool serves
// one set of clusters only. Its zero value is ready.
type cloudPool struct {
	aws awscloud.Finder
	gce memo.Map[string, cloud.Finder]
}

// finder takes the endpoint in the URL of the cluster's provider, or "".
func (p *cloudPool) finder(dnsEndpoint string) cloud.Finder {
	endpoint := os.Getenv(computeVariable)
	// A run against a stand-in for Cloud DNS must not go looking for real credentials.
	if endpoint == "" && strings.HasPrefix(dnsEndpoint, "http://") {
		endpoint = strings.TrimSuffix(dnsEndpoint, "/") + "/compute/v1/"
	}
	google, _ := p.gce.Get(endpoint, func() (cloud.Finder, error) { return &gce.Finder{Endpoint: endpoint}, nil })
	return clouds{"aws": &p.aws, "gce": google}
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

func (c clouds) Forget() {
	for _, finder := range c {
		cloud.Forget(finder)
	}
}
