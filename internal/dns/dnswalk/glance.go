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
	// isGlance and isForNames are handed on from look to look, until one is made in full.
	isGlance, isForNames bool
	// standIns has the address of each server that stands for all of its zone.
	standIns         sync.Map
	hasFailedStandIn atomic.Bool
	// lacksDelegation turns a wait for names into one for the delegation, which will reach the parent's servers one by one.
	lacksDelegation atomic.Bool
}

// Glance returns a first look that asks only one server of each such zone, if that one leads on. It can show that there
// is more to wait for, but not that all is well.
func (w *Walker) Glance() *Walker {
	first := w.Afresh()
	first.isGlance = true
	return first
}

// GlanceAtNames is Glance for a wait that is about the names in a zone, and not about its delegation. It takes one
// server of a top-level domain for all even if the delegation is there.
func (w *Walker) GlanceAtNames() *Walker {
	first := w.Glance()
	first.isForNames = true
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

// takesOneServer reports whether one server of a zone on the way stands for all.
func (t *tracer) takesOneServer(level string) bool {
	isAwaited := !t.isForNames && t.qtype == dns.TypeNS && level == dnsname.Parent(t.name)
	return t.isGlance && (t.forHost || isTopLevel(level) && !isAwaited)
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
		if t.standsForAll(step) {
			t.TakeForAll(step.Addr)
			return
		}
		if step.Outcome == Denies {
			t.lacksDelegation.Store(true)
		}
		t.visitEach(ctx, level, hosts)
	})
}

// standsForAll is false for a server that fails, or that has no address for a name server. A resolver may get past those.
// Nor does one server's denial of the traced zone count, as a finding names all that deny it.
func (t *tracer) standsForAll(step Step) bool {
	if t.forHost {
		return step.Outcome == Refers || len(step.addresses) > 0
	}
	return step.Outcome != Failed && step.Outcome != Denies
}

// IsGlance reports whether this look may take one server's word for all of its zone.
func (w *Walker) IsGlance() bool { return w.isGlance }

// TakeForAll notes that a glance does so with this server.
func (w *Walker) TakeForAll(server netip.Addr) {
	w.tookShortCut.Store(true)
	w.standIns.Store(server, true)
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
