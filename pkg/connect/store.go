package connect

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// Store opens the provider that Options.Provider or DNSCTL_PROVIDER names, with its cloud, for package fleet.
// On AWS that cloud is Options.Cloud, or else the standard credentials' account.
func (s *Session) Store(ctx context.Context) (fleet.Store, error) {
	return s.StoreFor(ctx, nil)
}

// StoreFor is Store for a run that has input. It also looks for load balancers in the clouds that
// the specs name, so each of those must be allowed, even beside Options.Cloud.
func (s *Session) StoreFor(ctx context.Context, input []cluster.Spec) (fleet.Store, error) {
	urls := []givenURL{s.chooseCloud(candidate{})}
	for _, spec := range input {
		if named := cloudOf(spec); named.isSet() {
			urls = append(urls, s.parseCloud(named))
		}
	}
	clouds := s.newCloudPool()
	var accounts anyAccount
	for _, given := range urls {
		if given.err != nil {
			return fleet.Store{}, given.err
		}
		if a := clouds.account(given.url.Login()); !slices.Contains(accounts, a) {
			accounts = append(accounts, a)
		}
	}

	provider, err := s.Provider(ctx)
	if err != nil {
		return fleet.Store{}, err
	}
	given := s.chooseProvider(candidate{}, candidate{})
	c := plan.Cluster{Provider: provider, ProviderURL: given.forSavedPlan()}
	if err := s.setReverse(ctx, &c, s.chooseReverse(candidate{})); err != nil {
		return fleet.Store{}, err
	}
	return fleet.Store{
		Provider: provider, ProviderURL: c.ProviderURL, Reverse: c.Reverse, ReverseURL: c.ReverseURL,
		Cloud: clouds.storeFinder(accounts, given),
	}, nil
}
