package connect

import (
	"context"
	"errors"

	"github.com/dnsctl/dnsctl/internal/service/awsconfig"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cloud/awscloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/route53"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// account is the finder of one AWS login. It shares the roles that the Session has assumed.
type account struct {
	*awscloud.Finder
	roles *awsconfig.Roles
}

func (a account) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	return a.Finder.LoadBalancer(a.roles.Share(ctx), spec, target)
}

func (a account) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	return a.Finder.Network(a.roles.Share(ctx), spec)
}

// anyAccount is for a load balancer whose account is not known. It has one account or more.
type anyAccount []account

// LoadBalancer calls one missing only if every account says so.
func (accounts anyAccount) LoadBalancer(ctx context.Context, spec cluster.Spec, target model.Target) (cloud.LoadBalancer, error) {
	var missing, failure error
	for _, a := range accounts {
		found, err := a.LoadBalancer(ctx, spec, target)
		_, isMissing := errors.AsType[*cloud.NotFoundError](err)
		switch {
		case err == nil:
			return found, nil
		case isMissing:
			missing = err
		case failure == nil:
			failure = err
		}
	}
	if failure != nil {
		return cloud.LoadBalancer{}, failure
	}
	return cloud.LoadBalancer{}, missing
}

func (accounts anyAccount) Network(ctx context.Context, spec cluster.Spec) (dnsprovider.Network, error) {
	return accounts[0].Network(ctx, spec)
}

func (accounts anyAccount) Forget() {
	for _, a := range accounts {
		a.Forget()
	}
}

// setAttacher has a cluster's VPCs attached by the account of its cloud URL, where the zone's cannot.
func (s *Session) setAttacher(c *plan.Cluster, given givenURL) {
	if provider, isRoute53 := c.Provider.(*route53.Provider); isRoute53 && given.isSet() {
		c.Attacher = &vpcAttacher{zones: provider, owner: given.url.Login(), roles: &s.providers.roles}
	}
}

type vpcAttacher struct {
	zones *route53.Provider
	owner providerurl.Login
	roles *awsconfig.Roles
}

func (v *vpcAttacher) AttachNetwork(ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network) error {
	owner := route53.Options{Profile: v.owner.Profile, Role: v.owner.Role, ExternalID: v.owner.ExternalID}
	return v.zones.AttachNetworkOf(v.roles.Share(ctx), owner, zone, network)
}
