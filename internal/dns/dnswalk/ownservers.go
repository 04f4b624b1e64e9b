package dnswalk

import (
	"context"
	"net/netip"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file adds to a walk the servers that a zone lists for itself, since many resolvers prefer that
// list to the one in the referral.

// followReferral visits the servers that a step refers to, and the others of its own zone.
func (t *tracer) followReferral(ctx context.Context, step Step) {
	t.visitAll(ctx, step.Cut, step.Hosts)
	t.askForOwnServers(ctx, step, step.Level)
}

// askForOwnServers asks a step's server for a zone's NS set. A server that has a zone further down and not
// this one gives a referral, which resolvers that ask label by label follow.
func (t *tracer) askForOwnServers(ctx context.Context, step Step, zone string) {
	if zone == "" || t.takesStandIns(zone) {
		return
	}
	// A top-level domain has many servers, and the first to be heard speaks for all. A glance makes do with the root's list.
	if isTopLevel(zone) && zone == step.Level {
		if t.isGlance {
			t.TakeShortCut()
			return
		}
		step.Addr, _ = t.askedForNS.Get(zone, func() (netip.Addr, error) { return step.Addr, nil })
	}
	said, err := t.ask(ctx, step.Addr, step.Level, zone, dns.TypeNS)
	switch {
	case err != nil:
	case said.hosts != nil:
		t.visitAll(ctx, said.cut, said.hosts)
	default:
		t.visitOwnServers(ctx, zone, said.reply.Answer, said.reply.Extra)
	}
}

func (t *tracer) visitOwnServers(ctx context.Context, zone string, servers, extra []dns.RR) {
	if zone == "" || t.takesStandIns(zone) {
		return
	}
	hosts, _ := HostsOf(zone, servers, extra, zone) // The parent's list will do if this is too long.
	if t.forHost && len(hosts) > maxOwnLookups {
		hosts = lists.Filter(hosts, hasGlue)
	}
	// Those that came with glue need not be looked up as well.
	t.visitAll(ctx, zone, lists.Filter(hosts, func(host Host) bool { return hasGlue(host) || !t.knows(zone, host.Name) }))
}
