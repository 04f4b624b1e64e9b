// Package retry repeats a call that may go through the next time.
package retry

import (
	"context"
	"math/rand/v2"
	"time"
)

// Policy says how often a call is tried, and how long the pauses between the tries may be.
type Policy struct {
	Tries int
	// FirstPause doubles with each try, up to LongestPause.
	FirstPause, LongestPause time.Duration
}

// OnConflict is the policy for a conditional write that another writer got ahead of.
var OnConflict = Policy{Tries: 8, FirstPause: 50 * time.Millisecond, LongestPause: 4 * time.Second}

// Do calls try until it asks for no other turn, the tries run out or ctx ends. It returns the
// error of the last try.
func (p Policy) Do(ctx context.Context, try func() (again bool, err error)) error {
	pause := p.FirstPause
	for tries := 1; ; tries++ {
		again, err := try()
		if !again || tries >= p.Tries {
			return err
		}
		// The jitter keeps runs that collided from colliding again.
		if !Sleep(ctx, pause/2+rand.N(pause/2+1)) {
			return err
		}
		pause = min(2*pause, p.LongestPause)
	}
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
