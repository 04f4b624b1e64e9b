// Package validate checks that a cluster's names will resolve, and says how to mend what is wrong.
package validate

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// parallelism is high because the work is waiting, and time-outs must run side by side.
const parallelism = 64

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
	// Zone has no Name if none was found.
	Zone   dnsprovider.Zone
	Checks []Check
}

// Run checks each cluster. It writes nothing.
func Run(ctx context.Context, clusters []plan.Cluster, opts Options) []Report {
	r := newRound(opts)
	return inParallel(plan.Make(ctx, clusters, plan.Options{Goal: plan.Converge}), func(p *plan.Plan) Report {
		dns := r.dnsChecks(ctx, p)
		checks := []Check{
			checkSpec(p), checkZone(p), checkNetwork(p),
			dns.delegation, dns.nameservers, dns.dnssec, dns.resolver, checkRecords(p), dns.negativeTTL,
		}
		for i := range checks {
			checks[i].Cluster = p.Spec.Name
		}
		return Report{Cluster: p.Cluster, Zone: p.Zone, Checks: checks}
	})
}

// dnsChecks are the checks that ask DNS servers. They depend on the zone, not on the cluster.
type dnsChecks struct {
	delegation, nameservers, dnssec, resolver, negativeTTL Check
}

func skipAll(reason string) dnsChecks {
	skip := Check{Status: Skip, Message: reason}
	return dnsChecks{skip, skip, skip, skip, skip}
}

func (r *round) dnsChecks(ctx context.Context, p *plan.Plan) dnsChecks {
	checks := skipAll(whyNoZone(p))
	if whyNoZone(p) == "" {
		checks, _ = r.checked.Get(keyOf(p), func() (dnsChecks, error) { return r.checkDNS(ctx, p), nil })
	}
	for id, check := range map[string]*Check{
		"delegation": &checks.delegation, "nameservers": &checks.nameservers, "dnssec": &checks.dnssec,
		"resolver": &checks.resolver, "negative-ttl": &checks.negativeTTL,
	} {
		if check.ID = id; r.IgnoreDNS && (check.Status == Fail || check.Status == Unknown) {
			check.Status = Warn
		}
	}
	return checks
}

func (r *round) checkDNS(ctx context.Context, p *plan.Plan) dnsChecks {
	if p.Zone.Private && len(r.NameServers) == 0 && !r.Resolver.IsValid() {
		return skipAll("the zone is private; --nameserver or --resolver says whom to ask about it")
	}
	zone, err := r.describe(ctx, p)
	if err != nil {
		checks := skipAll("the zone's servers are not known")
		checks.delegation = Check{Status: Unknown, Message: err.Error()}
		return checks
	}
	switch {
	case p.Zone.Private:
		return r.checkPrivate(ctx, zone)
	case r.RecursiveOnly:
		return r.checkThroughResolver(ctx, zone, "--recursive-only was given")
	}
	s := r.survey(ctx, zone)
	if !s.rootAnswered() {
		return r.checkThroughResolver(ctx, zone, "no root server could be asked")
	}
	if s.isDelegated() {
		s.resolver = r.askResolver(ctx, zone.name)
	}
	dnssec := s.dnssec(time.Now())
	if dnssec.Status != Fail && len(s.workingAddresses()) > 0 && r.rejectsForDNSSEC(ctx, s.resolver) {
		dnssec = s.resolver.dnssecFailure()
	}
	return dnsChecks{s.delegation(), s.nameservers(), dnssec, s.resolverCheck(), negativeTTL(cmp.Or(s.servedSOA(), zone.soa))}
}

// inParallel maps the items, a few at a time.
func inParallel[In, Out any](items []In, work func(In) Out) []Out {
	results := make([]Out, len(items))
	var workers errgroup.Group
	workers.SetLimit(parallelism)
	for i, item := range items {
		workers.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = workers.Wait() // Failures are results.
	return results
}
