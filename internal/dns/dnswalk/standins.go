package dnswalk

import (
	"context"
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
	// lateAfter shares one time-out among them.
	lateAfter = udpTries * resendAfter / maxStandIns
)

// takesStandIns reports whether a few servers of a zone on the way stand for all. They never do for the traced zone's
// parent, as a new delegation reaches those servers one by one.
func (t *tracer) takesStandIns(level string) bool {
	isParent := t.qtype == dns.TypeNS && level == dnsname.Parent(t.name)
	return t.isGlance && (t.forHost || isTopLevel(level) && !isParent)
}

// visitStandIns turns to the other servers only if none of the first few leads on.
func (t *tracer) visitStandIns(ctx context.Context, level string, hosts []Host) {
	t.TakeShortCut()
	t.pending.Go(func() {
		if !t.findStandIn(ctx, level, lists.Filter(hosts, hasGlue)) {
			t.visitEach(ctx, level, hosts)
		}
	})
}

// findStandIn reports whether one of the first few hosts leads on. It tries the next while one that is late may
// still answer, since the time-outs of silent servers would otherwise add up.
func (t *tracer) findStandIn(ctx context.Context, level string, glued []Host) bool {
	visited := make(chan Step, maxStandIns)
	first := t.firstToTry(level, glued)
	for tried := range min(maxStandIns, len(glued)) {
		host := glued[(first+tried)%len(glued)]
		step := Step{Level: level, Host: host.Name, Addr: host.Glue[0]}
		isFirstVisit := t.once(visit{level, step.Host, step.Addr}, func() { visited <- t.visitAt(ctx, step) })
		if !isFirstVisit {
			// Another referral has led here. A search that starts with the same host will do for both.
			return tried == 0
		}
		select {
		case concluded := <-visited:
			if concluded.Outcome != Failed {
				return t.acceptStandIn(concluded)
			}
		case <-time.After(lateAfter):
		}
	}
	return false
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

// acceptStandIn is false for a server that has no address for a name server, since a resolver may get past that.
// Nor does one server's denial of the traced zone count, as a finding names all that deny it.
func (t *tracer) acceptStandIn(step Step) bool {
	lacksAddress := t.forHost && step.Outcome != Refers && len(step.addresses) == 0
	if lacksAddress || step.Outcome == Denies {
		return false
	}
	t.TakeForAll(step.Addr)
	t.latestStandIns.Store(step.Level, step.Host)
	return true
}
