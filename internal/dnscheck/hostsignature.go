package dnscheck

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
)

// findRejectedHost verifies the addresses of the delegation's servers that resolvers have to look up
// in another zone. It takes each server's glue.
func (s surveyor) findRejectedHost(ctx context.Context, glue map[string][]netip.Addr) *Check {
	hosts := lists.Filter(slices.Sorted(maps.Keys(glue)), func(host string) bool {
		return len(glue[host]) == 0 && !dnsname.Within(host, s.Name) && !s.hosts[host].Aliased && endsBelowDS(s.hosts[host].Path)
	})
	return cmp.Or(parallel.Map(hosts, func(host string) *Check { return s.client.rejectionOfHost(ctx, host, s.hosts[host].Path) })...)
}

// endsBelowDS reports whether the last referral came with a DS set. Most DNS providers keep their
// servers' names in unsigned zones, and those cost no further query.
func endsBelowDS(path []dnswalk.Step) bool {
	if len(path) < 2 {
		return false
	}
	referral := path[len(path)-2]
	return len(dnswalk.Records[*dns.DS](referral.Reply.Ns, referral.Cut)) > 0
}

// rejectionOfHost returns nil if the host's address holds, or if that cannot be told.
func (c *Client) rejectionOfHost(ctx context.Context, host string, path []dnswalk.Step) *Check {
	var problem *Check
	end, qtype := c.orIPv6(ctx, path[len(path)-1], host)
	if trust := dnssec.FromRoot(c.askNodes(ctx, path, end.Level), time.Now()); trust.Break != nil {
		problem = new(rejection(host, *trust.Break))
	} else {
		problem = c.checkAnswer(ctx, trust, end, host, qtype)
	}
	if problem == nil || problem.Status != Fail {
		return nil
	}
	return problem
}
