package validate

import (
	"context"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/poll"
)

// This file decides which look a wait makes next, and which one it reports.

// repeat looks until there is nothing to wait for, or the deadline passes. It always looks once, and
// the deadline does not cut a look short, so the result is a real finding.
func repeat[T any](ctx context.Context, w *watch, look func(*session) []T, wanted goal[T]) []T {
	waiting, cancel := context.WithDeadline(ctx, w.deadline)
	defer cancel()
	defer w.opts.report("")
	l := &looks[T]{watch: w, goal: wanted, look: look}
	// The last finding says more than a time-out.
	_ = poll.Patiently.SlowestIf(w.hasBeenDear).Until(waiting, "", func() (bool, error) {
		if l.hasLooked {
			denial := w.client.Denial()
			w.moveOn(l.nextClient(waiting.Err() != nil))
			if w.isStillDenied(ctx, denial) {
				return false, nil
			}
		}
		l.lookAgain(ctx)
		if !l.mayStand {
			l.makeSure(ctx)
		}
		obstacle := l.waitingFor(l.last)
		if obstacle != "" && waiting.Err() == nil {
			w.opts.report("waiting: " + obstacle)
		}
		return obstacle == "", nil
	})

	if ctx.Err() != nil {
		return l.last
	}
	if l.isRechecking && l.hasSameFault() {
		w.opts.report("the fault is still there; this is the report of the look at every server that found it")
		return l.hidden.found
	}
	l.makeSure(ctx)
	return l.last
}

// looks is what one call of repeat has found so far.
type looks[T any] struct {
	*watch
	goal[T]
	look      func(*session) []T
	last      []T
	hasLooked bool
	// mayStand says that the last look has found a fault which asking more servers would not take back.
	mayStand bool
	// hidden is nil unless the latest look at every server followed one that had found all well.
	hidden       *hiddenFault[T]
	isRechecking bool
}

// hiddenFault is one that it took a look at every server to find.
type hiddenFault[T any] struct {
	found []T
	// full is the look that found it, and sound the one before.
	full, sound *dnscheck.Client
	// queries is how many the wait had sent by then, which is at least what another such look takes.
	queries int
}

// nextClient returns that of the next look. The last one takes nothing over, as it is what the user is told. If that
// would exceed the target, it only sees whether the latest look at every server still holds.
func (l *looks[T]) nextClient(isLast bool) *dnscheck.Client {
	if !isLast {
		return l.client.Again()
	}
	l.isRechecking = l.isShort && l.hasSameFault() && l.client.Walker().QueriesSent()+l.hidden.queries > queryTarget
	if l.isRechecking {
		return l.hidden.full.Recheck(l.hidden.sound)
	}
	return l.client.Last()
}

// hasSameFault reports whether the last look found just what the one that came upon a hidden fault did.
func (l *looks[T]) hasSameFault() bool {
	return l.hidden != nil && slices.EqualFunc(l.hidden.found, l.last, l.failAlike)
}

func (l *looks[T]) lookAgain(ctx context.Context) {
	found := l.look(newSession(l.opts, l.client))
	l.hasLooked = true
	// A look that ctx cut short says less than the one before.
	if ctx.Err() == nil || !l.mayStand {
		l.last = found
		l.mayStand = l.waitingFor(found) != "" && !l.client.Walker().MayBeMisled()
	}
}

// makeSure asks every server, and gives each its full time. To go on waiting, one server's word is enough, but not to stop.
func (l *looks[T]) makeSure(ctx context.Context) {
	before, seemedWell := l.client, l.waitingFor(l.last) == ""
	if !before.Walker().TookShortCuts() {
		return
	}
	l.client, l.hidden, l.isRechecking = before.InFull(), nil, false
	l.lookAgain(ctx)
	if seemedWell {
		l.hidden = &hiddenFault[T]{found: l.last, full: l.client, sound: before, queries: l.client.Walker().QueriesSent()}
	}
}
