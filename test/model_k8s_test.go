//go:build e2e

package test

import (
	"testing"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func TestE2EModelOnKubernetes(t *testing.T) {
	site := startK8sCluster(t).install(t, "Deployment", "", nil)
	provider := site.provider(nil)
	got(provider.Serve(t.Context(), got(provider.CreateZone(t.Context(), dnsprovider.NewZone{Name: k8sZone}))))
	runModel(t, k8sZone, func() dnsprovider.Provider { return site.provider(nil) })
}
