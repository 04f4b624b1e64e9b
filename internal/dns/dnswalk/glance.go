package dnswalk

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file lets a wait put off asking every server until it is about to end. Most of those servers are the root's, the
// registries' and those that hold the name servers' own names, and they are seldom what it waits for.

// Glance returns a first look that asks only one server of each such zone, if that one leads on. It can show that there
// is more to wait for, but not that all is well.
func (w *Walker) Glance() *Walker {
	glance := w.Afresh()
	glance.isGlance = true
	return glance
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

// visitOne turns to the other servers only if the first with glue does not lead on.
func (t *tracer) visitOne(ctx context.Context, level string, hosts []Host) {
	first := lists.Find(hosts, hasGlue)
	if first == nil {
		t.visitEach(ctx, level, hosts)
		return
	}
	t.once(visit{level, first.Name, first.Glue[0]}, func() {
		step := t.visitAt(ctx, Step{Level: level, Host: first.Name, Addr: first.Glue[0]})
		if step.Outcome != Refers && len(step.addresses) == 0 {
			t.visitEach(ctx, level, hosts)
		}
	})
}
