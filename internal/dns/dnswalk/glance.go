package dnswalk

import (
	"context"
	"crypto/sha256"
	"net/netip"
	"sync"
	"sync/atomic"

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

// LeavesForLater is IsGlance for a caller that then leaves a question out, which the look in full will ask.
func (w *Walker) LeavesForLater() bool {
	if w.isGlance {
		w.tookShortCut.Store(true)
	}
	return w.isGlance
}

// TakeForAll notes that a glance takes this server's word for others'.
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
