package connect

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// rivals returns the bystanders that want one of the run's names. Where that is in the same store, the run must
// agree with them on its records, as it would have to if they were part of it.
func (s *Session) rivals(ctx context.Context, clusters []plan.Cluster, bystanders []cluster.Spec) []plan.Cluster {
	if len(bystanders) == 0 {
		return nil
	}
	isWanted := map[string]bool{}
	for _, c := range clusters {
		for _, name := range desired.Mentioned(c.Spec) {
			isWanted[name] = true
		}
	}
	var rivals []plan.Cluster
	for _, spec := range bystanders {
		if !slices.ContainsFunc(desired.Mentioned(spec), func(name string) bool { return isWanted[name] }) {
			continue
		}
		// Its cloud is compared and never opened, so it need not be allowed.
		spec = inCloud(spec, s.cloudURL(spec))
		// Only the providers can tell whether two URLs lead to one store. A URL that may not be used leads to none of the run's.
		if provider, err := s.providers.get(ctx, s.providerURL(spec), spec.Cloud); err == nil {
			rivals = append(rivals, plan.Cluster{Spec: spec, Provider: provider})
		}
	}
	return rivals
}
