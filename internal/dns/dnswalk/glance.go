package dnswalk

import (
	"context"
	"crypto/sha256"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// This file lets a wait put off asking every server until it is about to end. Most of those servers are the root's, the
// registries' and those that hold the name servers' own names, and they are seldom what it waits for.

type glance struct {
	// isGlance is handed on from look to look, until one is made in full.
	isGlance bool
	// standIns has the address of each server that stands for all of its zone, or for those that agree with it.
	standIns         sync.Map
	hasFailedStandIn atomic.Bool
	// deniers has, for each denial that servers of a top-level domain gave, the one that speaks for them.
	deniers memo.Map[[sha256.Size]byte, netip.Addr]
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

// takesOneServer reports whether one server of a zone on the way stands for all. It never does for the traced zone's
// parent, as a new delegation reaches those servers one by one.
func (t *tracer) takesOneServer(level string) bool {
	isParent := t.qtype == dns.TypeNS && level == dnsname.Parent(t.name)
	return t.isGlance && (t.forHost || isTopLevel(level) && !isParent)
}

const (
	// maxStandIns is how many servers of a zone are tried one after the other, before all are.
	maxStandIns = 2
	// lateAfter shares one time-out among them.
	lateAfter = udpTries * resendAfter / maxStandIns
)

// visitOne turns to the other servers only if one with glue does not lead on. tried counts those that have failed.
func (t *tracer) visitOne(ctx context.Context, level string, hosts []Host, tried int) {
	glued := lists.Filter(hosts, hasGlue)
	if tried == min(maxStandIns, len(glued)) {
		t.visitEach(ctx, level, hosts)
		return
	}
	// Another takes over whenever what was settled is asked for again, so that one odd server cannot hold a wait up.
	host := glued[(t.turn/settledLooks+tried)%len(glued)]
	t.once(visit{level, host.Name, host.Glue[0]}, func() {
		switch step := t.visitUnlessLate(ctx, Step{Level: level, Host: host.Name, Addr: host.Glue[0]}); {
		case step.Outcome == Failed:
			t.visitOne(ctx, level, hosts, tried+1)
		case t.standsForAll(step):
			t.TakeForAll(step.Addr)
		default:
			t.visitEach(ctx, level, hosts)
		}
	})
}

// visitUnlessLate returns a failed step for a server that is late, while its visit goes on. The time-outs
// of silent servers would otherwise add up.
func (t *tracer) visitUnlessLate(ctx context.Context, step Step) Step {
	visited := make(chan Step, 1)
	t.pending.Go(func() { visited <- t.visitAt(ctx, step) })
	select {
	case concluded := <-visited:
		return concluded
	case <-time.After(lateAfter):
		return Step{Outcome: Failed}
	}
}

// standsForAll is false for a server that has no address for a name server, since a resolver may get past that.
// Nor does one server's denial of the traced zone count, as a finding names all that deny it.
func (t *tracer) standsForAll(step Step) bool {
	if t.forHost {
		return step.Outcome == Refers || len(step.addresses) > 0
	}
	return step.Outcome != Denies
}

// speakerFor returns whom to ask further in place of a server whose first reply was no referral. In a glance, servers
// of a top-level domain that gave the same one are taken to have the same copy of it.
func (w *Walker) speakerFor(server netip.Addr, level string, first *dns.Msg) netip.Addr {
	if !w.isGlance || !isTopLevel(level) {
		return server
	}
	speaker, _ := w.deniers.Get(fingerprint(first), func() (netip.Addr, error) { return server, nil })
	w.TakeForAll(speaker)
	return speaker
}

// IsGlance reports whether this look may take one server's word for all of its zone.
func (w *Walker) IsGlance() bool { return w.isGlance }

// TakeShortCut notes that this look leaves out a question, which the look in full will ask.
func (w *Walker) TakeShortCut() { w.tookShortCut.Store(true) }

// TakeForAll notes that a glance takes this server's word for others'.
func (w *Walker) TakeForAll(server netip.Addr) {
	w.TakeShortCut()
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
