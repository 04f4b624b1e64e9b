// Package validate checks that a cluster's names will resolve, and says how to mend what is wrong.
//
// Run checks a cluster's zone and Status its names; AwaitChecks and AwaitLive repeat them until all
// holds. Await follows plan.Apply until the writes are served. Each result has a plan.Outcome,
// which is the exit code that the dnsctl command gives for it.
package validate

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// The IDs of the checks, in the order of a Report.
const (
	// CheckSpec is whether the spec's records can be written and could resolve.
	CheckSpec = "spec"
	// CheckZone is whether the provider has one zone for the cluster.
	CheckZone = "zone"
	// CheckNetwork is whether the zone, and no other, answers on the cluster's network.
	CheckNetwork = "network"
	// CheckDelegation is whether the way from the root leads to the provider's servers.
	CheckDelegation = "delegation"
	// CheckNameServers is whether those servers answer for the zone.
	CheckNameServers = "nameservers"
	// CheckDNSSEC is whether validating resolvers accept the zone.
	CheckDNSSEC = "dnssec"
	// CheckResolver is whether the recursive resolver sees the same zone.
	CheckResolver = "resolver"
	// CheckRecords is whether anything in the zone hides the cluster's names or is in their way.
	CheckRecords = "records"
	// CheckNegativeTTL says how long a lookup that was made too early stays cached.
	CheckNegativeTTL = "negative-ttl"
	// CheckWildcard is whether a made-up name directly under the cluster's will resolve. Only an OpenShift cluster has it.
	CheckWildcard = "wildcard"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts. Fail means that resolvers can end up without the provider's answer; what works but
// is fragile is Warn, and what could not be asked is Unknown.
const (
	Pass    Verdict = "pass"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Skip    Verdict = "skip"
	Unknown Verdict = "unknown"
)

// Check is the result of one check for one cluster.
type Check struct {
	ID      string  `json:"id"`
	Cluster string  `json:"cluster"`
	Status  Verdict `json:"status"`
	// Message may go on, after its first line, with lines that start "expected" and "seen".
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Report is the checks of one cluster in one zone.
type Report struct {
	Cluster plan.Cluster
	// Zone has no Name if none was found, and no ID if no provider was asked.
	Zone   dnsprovider.Zone
	Checks []Check
}

// Run checks each cluster. It writes nothing. A cluster with no Provider is judged from DNS alone, and
// the checks that need the store are skipped.
func Run(ctx context.Context, clusters []plan.Cluster, opts Options) []Report {
	return newSession(opts, opts.newClient()).reports(ctx, clusters)
}

// dnsCheck gives a verdict on a zone its ID, and softens it if the options ask for that.
func (o Options) dnsCheck(ctx context.Context, id string, found dnscheck.Check) Check {
	check := Check{ID: id, Status: Verdict(found.Status), Message: found.Message, Fix: found.Fix}
	// A run that was stopped has not finished its checks, which is no finding to ignore.
	if o.IgnoreDNS && ctx.Err() == nil && (check.Status == Fail || check.Status == Unknown) {
		check.Status = Warn
	}
	return check
}
