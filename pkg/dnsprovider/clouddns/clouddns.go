// Package clouddns is the provider for Google Cloud DNS.
package clouddns

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync/atomic"

	dns "google.golang.org/api/dns/v1"
	"google.golang.org/api/option"

	"github.com/dnsctl/dnsctl/internal/service/gcpclient"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Options say which project's zones to use.
type Options struct {
	Project string
	// Endpoint replaces Google's. One that starts with http:// gets no credentials.
	Endpoint string
}

// Provider is one project's Cloud DNS. It is safe for concurrent use.
type Provider struct {
	service *dns.Service
	project string
	// refusesSuffix is set once the service has refused to list by has_suffix.
	refusesSuffix atomic.Bool
}

var projectID = regexp.MustCompile(`^([a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*$`)

// New finds the default credentials.
func New(ctx context.Context, opts Options) (*Provider, error) {
	project := strings.TrimSuffix(opts.Project, "/")
	if !projectID.MatchString(project) {
		return nil, errors.New("a project's id is lower-case letters, digits and hyphens")
	}
	endpoint := strings.TrimSuffix(cmp.Or(opts.Endpoint, "https://dns.googleapis.com"), "/") + "/"
	client, err := gcpclient.New(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	service, err := dns.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(endpoint))
	if err != nil {
		return nil, err
	}
	return &Provider{service: service, project: project}, nil
}

// Traits implements dnsprovider.Provider.
func (*Provider) Traits() dnsprovider.Traits {
	return dnsprovider.Traits{Name: "clouddns", Visibility: true, AssignsNameServers: true}
}

// Locate implements dnsprovider.Locator. The store is the project, at its endpoint.
func (p *Provider) Locate(dnsprovider.Zone) string {
	return "clouddns://" + p.project + " at " + p.service.BasePath
}
