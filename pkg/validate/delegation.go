package validate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dnsname"
	"github.com/dnsctl/dnsctl/internal/memo"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// zoneChecker checks each zone once, however many clusters share it.
type zoneChecker struct {
	opts    Options
	checked memo.Map[zoneKey, Check]
}

type zoneKey struct {
	provider dnsprovider.Provider
	id       string
}

func (c *zoneChecker) check(ctx context.Context, p *plan.Plan) Check {
	if reason := whyNoZone(p); reason != "" {
		return Check{ID: "delegation", Status: Skip, Message: reason}
	}
	if p.Zone.Private {
		return Check{ID: "delegation", Status: Skip, Message: "a private zone is not delegated"}
	}
	check, err := c.checked.Get(zoneKey{p.Provider, p.Zone.ID}, func() (Check, error) {
		zones, err := p.Provider.Zones(ctx, dnsprovider.ZoneQuery{ID: p.Zone.ID})
		if err != nil || len(zones) != 1 {
			return Check{}, errors.Join(errors.New("the zone's name servers are not known"), err)
		}
		return c.compare(ctx, zones[0])
	})
	if check.ID = "delegation"; err != nil {
		check.Status, check.Message = Unknown, err.Error()
	}
	if c.opts.IgnoreDNS && check.Status != Pass {
		check.Status = Warn
	}
	return check
}

func (c *zoneChecker) compare(ctx context.Context, zone dnsprovider.Zone) (Check, error) {
	resolver := c.opts.Resolver.String()
	if !c.opts.Resolver.IsValid() {
		config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
		if err != nil || len(config.Servers) == 0 {
			return Check{}, errors.New("the system's resolver is not known; give --resolver")
		}
		resolver = net.JoinHostPort(config.Servers[0], config.Port)
	}
	reply, err := dns.ExchangeContext(ctx, new(dns.Msg).SetQuestion(dns.Fqdn(zone.Name), dns.TypeNS).SetEdns0(1232, false), resolver)
	if err != nil {
		return Check{}, fmt.Errorf("the resolver %s could not be asked: %w", resolver, err)
	}
	if reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError {
		return Check{}, fmt.Errorf("the resolver %s answers %s", resolver, dns.RcodeToString[reply.Rcode])
	}
	var seen []string
	for _, rr := range reply.Answer {
		if ns, ok := rr.(*dns.NS); ok && dnsname.Canonical(ns.Hdr.Name) == zone.Name {
			seen = append(seen, dnsname.Canonical(ns.Ns))
		}
	}
	if slices.Sort(seen); slices.Equal(seen, zone.NameServers) {
		return Check{Status: Pass}, nil
	}
	fix := "in the parent zone, set the NS set to"
	for _, server := range zone.NameServers {
		fix += fmt.Sprintf("\n  %s. 300 IN NS %s.", zone.Name, server)
	}
	return Check{Status: Fail, Fix: fix, Message: fmt.Sprintf("%s is not delegated to this zone\nexpected  %s\nseen      %s  (at the resolver %s)",
		zone.Name, strings.Join(zone.NameServers, ", "), strings.Join(seen, ", "), resolver)}, nil
}
