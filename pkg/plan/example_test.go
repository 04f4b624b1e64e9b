package plan_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

func Example() {
	const manifest = `
apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c1.example.com}
spec:
  zone: {name: example.com, create: true}
  api: {target: 192.0.2.10, internalName: none}`
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(manifest))
	if err != nil {
		panic(err)
	}
	dir, err := os.MkdirTemp("", "zones")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	provider, err := zonefile.New(zonefile.Options{Dir: dir})
	if err != nil {
		panic(err)
	}

	ctx := context.Background()
	plans := plan.Make(ctx, []plan.Cluster{{Spec: specs[0], Provider: provider}}, plan.Options{Goal: plan.Converge})
	plan.Apply(ctx, plans)
	for _, change := range plans[0].Changes {
		fmt.Println(change.Action, change.Name, change.Applied)
	}
	fmt.Println(len(plans[0].Conflicts), "conflicts; error:", plans[0].Err)
	// Output:
	// create-zone example.com true
	// create api.c1.example.com true
	// create _dnsctl.c1.example.com true
	// 0 conflicts; error: <nil>
}
