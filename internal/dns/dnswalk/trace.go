package dnswalk

import (
	"context"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Trace is Paths for a zone's NS set. Each path ends at a server of the parent, with what that says of the zone.
func (w *Walker) Trace(ctx context.Context, zone string) []Step {
	t := newTracer(w, zone, dns.TypeNS)
	t.conclude = t.concludeForZone
	return t.run(ctx)
}

func (t *tracer) concludeForZone(ctx context.Context, step Step) Step {
	zone := t.name
	served, err := HostsOf(zone, step.Reply.Answer, nil, zone)
	switch {
	case err != nil:
		step.Err = err
		return step
	case step.Hosts != nil && step.Cut != zone:
		step.Outcome = Refers
		t.visitAll(ctx, step.Cut, step.Hosts)
		return step
	case step.Hosts != nil:
		step.Outcome = Delegates
	case served != nil:
		step.Outcome, step.Cut, step.Hosts = Serves, zone, served
	default:
		step.Outcome = Denies
	}
	step.Parent = t.zoneAt(ctx, step, dnsname.Parent(zone), nil)
	t.visitParentsOwnServers(ctx, step)
	return step
}

// visitParentsOwnServers adds the servers that the parent lists for itself, since many resolvers
// prefer that list to the one in the referral. A server that has the zone and not its parent gives
// a referral here, which resolvers that ask label by label follow.
func (t *tracer) visitParentsOwnServers(ctx context.Context, step Step) {
	if step.Parent == "" {
		return
	}
	said, err := t.ask(ctx, step.Addr, step.Level, step.Parent, dns.TypeNS)
	if err != nil {
		return
	}
	if said.hosts != nil {
		t.visitAll(ctx, said.cut, said.hosts)
	} else if hosts, err := HostsOf(step.Parent, said.reply.Answer, said.reply.Extra, step.Parent); err == nil {
		// Those that came with glue need not be looked up as well.
		t.visitAll(ctx, step.Parent, lists.Filter(hosts,
			func(host Host) bool { return len(host.Glue) > 0 || !t.knows(step.Parent, host.Name) }))
	}
}
