package connect

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// rivals returns the bystanders that want one of the run's names at the same provider. The run must
// agree with them on its records, as it would have to if they were part of it.
func (s *Session) rivals(clusters []plan.Cluster, bystanders []cluster.Spec) []plan.Cluster {
	if len(bystanders) == 0 {
		return nil
	}
	providers, isWanted := map[string]dnsprovider.Provider{}, map[string]bool{}
	for _, c := range clusters {
		if c.Provider != nil {
			providers[fmt.Sprint(s.providerURL(c.Spec).url)] = c.Provider
		}
		for _, name := range desired.Mentioned(c.Spec) {
			isWanted[name] = true
		}
	}
	var rivals []plan.Cluster
	for _, spec := range bystanders {
		if slices.ContainsFunc(desired.Mentioned(spec), func(name string) bool { return isWanted[name] }) {
			// Its cloud is compared and never opened, so it need not be allowed.
			spec = inCloud(spec, s.cloudURL(spec))
			rivals = append(rivals, plan.Cluster{Spec: spec, Provider: providers[fmt.Sprint(s.providerURL(spec).url)]})
		}
	}
	return rivals
}
