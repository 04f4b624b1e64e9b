package dnswalk

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file chooses the servers that a glance asks in place of all those of a zone.

const (
	// maxStandIns is how many servers of a zone are tried one after the other, before all are.
	maxStandIns = 3
	// nextStandInAfter shares one time-out among them.
	nextStandInAfter = udpTries * resendAfter / maxStandIns
)

// takesStandIns reports whether a few servers of a zone on the way stand for all. They never do for the traced zone's
// parent, as a new delegation reaches those servers one by one.
func (t *tracer) takesStandIns(level string) bool {
	isParent := t.qtype == dns.TypeNS && level == dnsname.Parent(t.name)
	return t.isGlance && (t.forHost || isTopLevel(level) && !isParent)
}

// visitStandIns turns to the other servers only if none of the first few will do for them.
func (t *tracer) visitStandIns(ctx context.Context, level string, hosts []Host) {
	t.TakeShortCut()
	glued := lists.Filter(hosts, hasGlue)
	if len(glued) == 0 {
		t.visitEach(ctx, level, hosts)
		return
	}
	first := t.firstToTry(level, glued) % len(glued)
	candidates := slices.Concat(glued[first:], glued[:first])[:min(maxStandIns, len(glued))]
	// Many referrals lead to one zone, and those that have the same first candidate need one search.
	t.once(visit{level: level, addr: candidates[0].Glue[0]}, func() {
		standIn, found := t.findStandIn(ctx, level, candidates)
		if !found {
			t.visitEach(ctx, level, hosts)
			return
		}
		t.once(visit{level, standIn.Host, standIn.Addr}, func() { t.visitStandIn(ctx, standIn, hosts) })
	})
}

// findStandIn returns the first candidate to give a usable reply. It tries the next while one that is late may
// still do so, and leaves the time-outs of silent servers to the look in full.
func (t *tracer) findStandIn(ctx context.Context, level string, candidates []Host) (standIn Step, found bool) {
	asked := make(chan Step, len(candidates))
	for _, host := range candidates {
		go func() {
			candidate := Step{Level: level, Host: host.Name, Addr: host.Glue[0]}
			_, candidate.Err = t.askOnTheWay(ctx, candidate)
			asked <- candidate
		}()
		select {
		case candidate := <-asked:
			if candidate.Err == nil {
				return candidate, true
			}
		case <-time.After(nextStandInAfter):
		}
	}
	return Step{}, false
}

func (t *tracer) visitStandIn(ctx context.Context, standIn Step, hosts []Host) {
	standIn = t.visitAt(ctx, standIn)
	if !t.standsForAll(standIn) {
		t.visitEach(ctx, standIn.Level, hosts)
		return
	}
	t.TakeForAll(standIn.Addr, standIn.Level)
	t.latestStandIns.Store(standIn.Level, standIn.Host)
	if t.looksForDissenters(standIn.Level) {
		t.visitDissenters(ctx, standIn, hosts)
	}
}

// firstToTry returns the index of the host that stood for the zone last. Another takes over whenever what was settled
// is asked for again, so that one odd server cannot hold a wait up.
func (t *tracer) firstToTry(level string, glued []Host) int {
	latest, _ := t.latestStandIns.Load(level)
	if index := slices.IndexFunc(glued, func(host Host) bool { return host.Name == latest }); index >= 0 {
		return index
	}
	return t.turn / settledLooks
}

// standsForAll is false for a server that has no address for a name server, since a resolver may get past that. A plain
// denial will do where the other servers are compared with it. One server's denial of the traced zone never does, as a
// finding names all that deny it.
func (t *tracer) standsForAll(step Step) bool {
	if !t.forHost || step.Outcome != Answers {
		return step.Outcome != Failed && step.Outcome != Denies
	}
	return len(step.addresses) > 0 || step.ipv6Err == nil && t.looksForDissenters(step.Level)
}

// speakerFor returns whom to ask further in place of a server whose first reply was no referral. In a glance, servers
// of a top-level domain that gave the same one are taken to have the same copy of it.
func (w *Walker) speakerFor(server netip.Addr, level string, first *dns.Msg) netip.Addr {
	if !w.isGlance || !isTopLevel(level) {
		return server
	}
	speaker, _ := w.deniers.Get(fingerprint(first), func() (netip.Addr, error) { return server, nil })
	w.TakeForAll(speaker, level)
	return speaker
}
