// Package validate checks that a cluster's names will resolve, and says how to mend what is wrong.
package validate

import (
	"context"
	"net/netip"

	"golang.org/x/sync/errgroup"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

const parallelClusters = 16

// Status is a check's verdict.
type Status string

// The verdicts. Fail means that resolvers can end up without the provider's answer; what works but
// is fragile is Warn, and what could not be asked is Unknown.
const (
	Pass    Status = "pass"
	Warn    Status = "warn"
	Fail    Status = "fail"
	Skip    Status = "skip"
	Unknown Status = "unknown"
)

// Check is the result of one check for one cluster.
type Check struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster"`
	Status  Status `json:"status"`
	// Message may go on, after its first line, with lines that start "expected" and "seen".
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Report is the checks of one cluster in one zone.
type Report struct {
	Cluster plan.Cluster
	// Zone has no Name if none was found.
	Zone   dnsprovider.Zone
	Checks []Check
}

// Options say where DNS questions go.
type Options struct {
	// Resolver is the recursive resolver. The default is the system's.
	Resolver netip.AddrPort
	// IgnoreDNS turns every DNS check that fails or is unknown into a warning.
	IgnoreDNS bool
}

// Run checks each cluster. It writes nothing.
func Run(ctx context.Context, clusters []plan.Cluster, opts Options) []Report {
	plans := plan.Make(ctx, clusters, plan.Options{Goal: plan.Converge})
	reports := make([]Report, len(plans))
	zones := &zoneChecker{opts: opts}
	var workers errgroup.Group
	workers.SetLimit(parallelClusters)
	for i, p := range plans {
		workers.Go(func() error {
			checks := []Check{checkSpec(p), checkZone(p), checkNetwork(p), zones.check(ctx, p), checkRecords(p)}
			for j := range checks {
				checks[j].Cluster = p.Spec.Name
			}
			reports[i] = Report{Cluster: p.Cluster, Zone: p.Zone, Checks: checks}
			return nil
		})
	}
	_ = workers.Wait() // Failures are checks.
	return reports
}
