// Package poll repeats a question until the answer is yes.
package poll

import (
	"context"
	"fmt"
	"time"
)

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
)

// Until asks at once and then ever less often. If ctx ends first, the error wraps its cause and
// says what was being waited for.
func Until(ctx context.Context, what string, done func() (bool, error)) error {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		finished, err := done()
		if finished || err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}
