package connect

import (
	"context"

	"github.com/dnsctl/dnsctl/pkg/fleet"
)

// Store opens the provider that Options.Provider or DNSCTL_PROVIDER names, with its cloud, for package fleet.
func (s *Session) Store(ctx context.Context) (fleet.Store, error) {
	provider, err := s.Provider(ctx)
	if err != nil {
		return fleet.Store{}, err
	}
	given := s.chooseProvider(candidate{}, candidate{})
	return fleet.Store{Provider: provider, ProviderURL: given.forSavedPlan(), Cloud: new(cloudPool).storeFinder(given)}, nil
}
