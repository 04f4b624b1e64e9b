// Package cancellable stops waiting for work that no context can interrupt, such as a read from a
// terminal or the parse of a huge file.
package cancellable

import "context"

// Run returns the work's result, or the context's cause if that ends first. The work then goes on
// unseen, so it must write nothing that matters.
func Run[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	if err := context.Cause(ctx); err != nil {
		return none, err
	}
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
