package connect

import (
	"context"
	"net/netip"
	"os"
	"strings"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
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
// one set of clusters only.
type cloudPool struct {
	roles *awsconfig.Roles
	aws   memo.Map[providerurl.Login, account]
	gce   memo.Map[string, *gce.Finder]
}

func (s *Session) newCloudPool() *cloudPool { return &cloudPool{roles: &s.providers.roles} }

// account serves all of a login's regions.
func (p *cloudPool) account(login providerurl.Login) account {
	found, _ := p.aws.Get(login, func() (account, error) {
		return account{&awscloud.Finder{Profile: login.Profile, Role: login.Role, ExternalID: login.ExternalID}, p.roles}, nil
	})
	return found
}

// finder takes the endpoint in the URL of the cluster's provider, or "".
func (p *cloudPool) finder(aws cloud.Finder, dnsEndpoint string) cloud.Finder {
	return clouds{"aws": aws, "gce": p.google(dnsEndpoint)}
}

func (p *cloudPool) google(dnsEndpoint string) *gce.Finder {
	endpoint := os.Getenv(computeVariable)
	// A run against a stand-in for Cloud DNS must not go looking for real credentials.
	if endpoint == "" && strings.HasPrefix(dnsEndpoint, "http://") {
		endpoint = strings.TrimSuffix(dnsEndpoint, "/") + "/compute/v1/"
	}
	google, _ := p.gce.Get(endpoint, func() (*gce.Finder, error) { return &gce.Finder{Endpoint: endpoint}, nil })
	return google
}

// storeFinder is for records that no spec explains. On Cloud DNS, an address may be that of a load
// balancer in the zone's project.
func (p *cloudPool) storeFinder(aws cloud.Finder, given givenURL) cloud.Finder {
	finder := p.finder(aws, given.endpoint())
	if given.url.Scheme != providerurl.CloudDNS {
		return finder
	}
	return projectClouds{finder, p.google(given.endpoint()), given.url.Place}
}

type projectClouds struct {
	cloud.Finder
	google  *gce.Finder
	project string
}

func (c projectClouds) IsLoadBalancer(ctx context.Context, addr netip.Addr) (bool, error) {
	return c.google.IsLoadBalancer(ctx, c.project, addr)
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
	if target.Hostname != "" || len(target.Tags) > 0 {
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
