package dnswalk

import (
	"context"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Trace is Paths for a zone's NS set. Each path ends at a server of the parent, with what that says of the zone.
func (w *Walker) Trace(ctx context.Context, zone string) []Step {
	t := newTracer(w.newWalk(), zone, dns.TypeNS)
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
		t.followReferral(ctx, step)
		return step
	case step.Hosts != nil:
		step.Outcome = Delegates
	case served != nil:
		step.Outcome, step.Cut, step.Hosts = Serves, zone, served
	default:
		step.Outcome = Denies
	}
	step.Parent = t.zoneAt(ctx, step, dnsname.Parent(zone))
	t.askForOwnServers(ctx, step, step.Parent)
	return step
}
