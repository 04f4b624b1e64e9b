package dnswalk

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file lets a wait put off asking every server until it is about to end. Most of those servers are the root's, the
// registries' and those that hold the name servers' own names, and they are seldom what it waits for.

type glance struct {
	// isGlance is handed on from look to look, until one is made in full.
	isGlance bool
	// standIns has the address of each server that stands for all of its zone.
	standIns         sync.Map
	hasFailedStandIn atomic.Bool
}

// Glance returns a first look that asks only one server of each such zone, if that one leads on. It can show that there
// is more to wait for, but not that all is well.
func (w *Walker) Glance() *Walker {
	first := w.Afresh()
	first.isGlance = true
	return first
}

// InFull is Last for use right after this look. It does not repeat the questions that this one has really sent.
func (w *Walker) InFull() *Walker {
	full := w.Last()
	if w.network.givesFullTime() {
		full.network = w.network
	}
	return full
}

// takesOneServer reports whether one server of a zone on the way stands for all. That is never so for the zone that
// holds the delegation of the traced one.
func (t *tracer) takesOneServer(level string) bool {
	return t.isGlance && (t.forHost || isTopLevel(level) && level != dnsname.Parent(t.name))
}

// visitOne turns to the other servers only if one with glue does not lead on.
func (t *tracer) visitOne(ctx context.Context, level string, hosts []Host) {
	glued := lists.Filter(hosts, hasGlue)
	if len(glued) == 0 {
		t.visitEach(ctx, level, hosts)
		return
	}
	// Another takes over whenever what was settled is asked for again, so that one odd server cannot hold a wait up.
	host := glued[t.turn/settledLooks%len(glued)]
	t.once(visit{level, host.Name, host.Glue[0]}, func() {
		step := t.visitAt(ctx, Step{Level: level, Host: host.Name, Addr: host.Glue[0]})
		if step.Outcome == Refers || len(step.addresses) > 0 {
			t.standIns.Store(step.Addr, true)
			return
		}
		t.visitEach(ctx, level, hosts)
	})
}

// MayBeMisled reports whether a server that stood for all of its zone has since failed on a question, such as
// that for the keys. A resolver would have asked another.
func (w *Walker) MayBeMisled() bool { return w.hasFailedStandIn.Load() }

// Distrust takes servers from which a resolver would go on to another.
func (w *Walker) Distrust(servers ...netip.Addr) {
	for _, server := range servers {
		if _, isStandIn := w.standIns.Load(server); isStandIn {
			w.hasFailedStandIn.Store(true)
		}
	}
}

func (w *Walker) watchStandIn(q Question, reply *dns.Msg, err error) {
	if err != nil || !isAnswerOrDenial(reply) || q.isAboutKeys() && !reply.Authoritative {
		w.Distrust(q.Server.Addr())
	}
}
