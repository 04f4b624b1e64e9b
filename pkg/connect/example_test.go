package connect_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/connect"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// This is dnsctl apply -f FILE --provider URL --delegate --wait 1m --yes.
func Example() {
	// A real program has a URL such as "route53", and the zero validate.Options.
	url, dnsOptions, stop := serveZoneFilesOnLoopback()
	defer stop()

	specs, _, err := cluster.Load([]string{"testdata/cluster.yaml"}, nil)
	if err != nil {
		log.Panic(err)
	}
	session := connect.New(connect.Options{Provider: url, Parent: connect.SameProvider})
	defer session.Close()

	ctx := context.Background()
	plans, err := session.Plan(ctx, specs, plan.Options{Goal: plan.Converge})
	if err != nil {
		log.Panic(err)
	}
	plan.Apply(ctx, plans)
	plan.ApplyPending(ctx, plans, time.Minute)
	awaited := validate.Await(ctx, plans, dnsOptions, time.Minute)

	for _, change := range plans[0].Changes {
		fmt.Println(change.Action, change.Name, "in", change.Zone)
	}
	fmt.Println(awaited.Outcome())
	// Output:
	// create-zone dev.example.com in dev.example.com
	// create dev.example.com in example.com
	// create ns1.dev.example.com in example.com
	// create api.c1.dev.example.com in dev.example.com
	// create _dnsctl.c1.dev.example.com in dev.example.com
	// done
}
