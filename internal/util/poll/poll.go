// Package poll repeats a question until the answer is yes.
package poll

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Pace is how often a question is repeated. Each pause is twice the one before, up to longest.
type Pace struct {
	first, longest time.Duration
	// asksAtDeadline makes up for long pauses with one last question.
	asksAtDeadline bool
	// isDear may be nil.
	isDear func() bool
}

// Patiently is for questions that take many requests, and for waits of minutes.
var Patiently = Pace{first: time.Second, longest: 15 * time.Second, asksAtDeadline: true}

// SlowestIf returns a pace that goes straight to its longest pause once the questions have become dear.
func (p Pace) SlowestIf(isDear func() bool) Pace {
	p.isDear = isDear
	return p
}

// Until is for a question that takes one request.
func Until(ctx context.Context, what string, done func() (bool, error)) error {
	return Pace{first: 100 * time.Millisecond, longest: 2 * time.Second}.Until(ctx, what, done)
}

// Until asks at once and then ever less often. If ctx ends first, the error wraps its cause and
// says what was being waited for.
func (p Pace) Until(ctx context.Context, what string, done func() (bool, error)) error {
	for pause := p.first; ; pause = min(2*pause, p.longest) {
		finished, err := done()
		if finished || err != nil && ctx.Err() == nil {
			return err
		}
		if p.isDear != nil && p.isDear() {
			pause = p.longest
		}
		isTooLate := ctx.Err() != nil
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		isLastChance := p.asksAtDeadline && !isTooLate && errors.Is(ctx.Err(), context.DeadlineExceeded)
		if ctx.Err() != nil && !isLastChance {
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}
