// Package route53 is the provider for Amazon Route 53.
package route53

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	r53 "github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/delivery"
	"github.com/dnsctl/dnsctl/internal/service/pace"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// paceTick is short enough that a group of requests or changes stays within the documented bursts.
const paceTick = 500 * time.Millisecond

// Options adjust the standard AWS configuration for DNS calls. Each may be empty.
type Options struct {
	// Profile names a profile of the shared configuration.
	Profile string
	// Role is the ARN of a role to assume, with ExternalID if its trust policy asks for one.
	Role       string
	ExternalID string
	// Region picks the partition, and is the region of a VPC that is given without one.
	Region string
	// DefaultRegion stands in when neither Region nor the configuration names one.
	DefaultRegion string
}

// Provider is one account's Route 53. It is safe for concurrent use.
type Provider struct {
	client  *r53.Client
	region  string
	changes *pace.Limiter
	// account stands for the account that the credentials lead to.
	account string
	// standard opens Route 53 with the standard credentials. It is nil if client has those.
	standard func() (*Provider, error)
}

// New reads the AWS configuration. It makes no request.
func New(ctx context.Context, opts Options) (*Provider, error) {
	cfg, err := awsconfig.Load(ctx, awsconfig.Options(opts))
	if err != nil {
		return nil, err
	}
	// Just under the documented rates, which are for the whole account.
	cfg.HTTPClient = pacedClient{delivery.Transport{Send: cfg.HTTPClient.Do}, pace.New(9, 45, paceTick)}
	client := r53.NewFromConfig(cfg, func(o *r53.Options) { o.Region = awsconfig.RegionOrGlobal(o.Region) })
	p := &Provider{client: client, region: cfg.Region, changes: pace.New(95, 1400, paceTick)}
	p.account = fmt.Sprintf("route53://?profile=%s&role=%s at %s", opts.Profile, opts.Role, partitionOf(ctx, cfg.Region))
	if opts.Profile != "" || opts.Role != "" {
		p.standard = sync.OnceValues(func() (*Provider, error) {
			return New(context.WithoutCancel(ctx), Options{Region: opts.Region, DefaultRegion: opts.DefaultRegion})
		})
	}
	return p, nil
}

type pacedClient struct {
	transport http.RoundTripper
	requests  *pace.Limiter
}

func (c pacedClient) Do(req *http.Request) (*http.Response, error) {
	if err := c.requests.Await(req.Context(), 1); err != nil {
		return nil, err
	}
	return c.transport.RoundTrip(req)
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "route53", Aliases: true, Visibility: true, AssignsNameServers: true}
}

// Locate implements dnsprovider.Locator. No two hosted zones have one ID, even in two accounts. A
// zone to create goes to the account of the credentials, which only a request could name.
func (p *Provider) Locate(zone dnsprovider.Zone) string {
	if zone.ID != "" {
		return "route53://"
	}
	return p.account
}

// partitionOf names the region's partition by the one Route 53 endpoint that each partition has.
func partitionOf(ctx context.Context, region string) string {
	region = awsconfig.RegionOrGlobal(region)
	endpoint, err := r53.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, r53.EndpointParameters{Region: &region})
	if err != nil {
		// The first request reports a malformed region.
		return region
	}
	return endpoint.URI.Host
}
