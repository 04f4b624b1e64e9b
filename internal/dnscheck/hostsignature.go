package dnscheck

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// findRejectedHost verifies the addresses of the delegation's servers that resolvers have to look up
// in another zone. It takes each server's glue.
func (s surveyor) findRejectedHost(ctx context.Context, glue map[string][]netip.Addr) *Check {
	hosts := lists.Filter(slices.Sorted(maps.Keys(glue)), func(host string) bool {
		return len(glue[host]) == 0 && !dnsname.Within(host, s.Name) && !s.hosts[host].Aliased
	})
	return cmp.Or(parallel.Map(hosts, func(host string) *Check {
		paths := s.hosts[host].Paths
		ends := lists.Filter(paths, func(step dnswalk.Step) bool { return step.Outcome == dnswalk.Answers && hasDS(paths, step.Level) })
		return cmp.Or(parallel.Map(ends, func(end dnswalk.Step) *Check { return s.client.rejectionOfHost(ctx, host, paths, end) })...)
	})...)
}

// hasDS reports whether a referral to the zone came with a DS set. Most DNS providers keep their
// servers' names in unsigned zones, and those cost no further query.
func hasDS(paths []dnswalk.Step, zone string) bool {
	return slices.ContainsFunc(paths, func(step dnswalk.Step) bool {
		return step.Outcome == dnswalk.Refers && len(dnswalk.Records[*dns.DS](step.Reply.Ns, zone)) > 0
	})
}

// rejectionOfHost returns nil if the host's address holds at the end of one path, or if that cannot be told.
func (c *Client) rejectionOfHost(ctx context.Context, host string, paths []dnswalk.Step, end dnswalk.Step) *Check {
	end, qtype, err := c.orIPv6(ctx, end, host)
	if err != nil || !HopIn(end.Reply.Answer, host).LeadsOn() {
		return nil
	}
	var problem *Check
	if trust := c.trustAlong(c.askNodes(ctx, paths, end.Level), c.newWay(paths).leadsOn); trust.Break != nil {
		problem = new(rejection(host, *trust.Break))
	} else {
		problem = c.checkAnswer(ctx, trust, end, host, qtype)
	}
	if problem == nil || problem.Status != Fail {
		return nil
	}
	return problem
}
