// Package parallel runs work that is mostly waiting side by side.
package parallel

import "golang.org/x/sync/errgroup"

// limit is high because time-outs must not queue behind one another.
const limit = 64

// Map returns the result of work for each item, in the order of the items.
func Map[In, Out any](items []In, work func(In) Out) []Out {
	results := make([]Out, len(items))
	var workers errgroup.Group
	workers.SetLimit(limit)
	for i, item := range items {
		workers.Go(func() error {
			results[i] = work(item)
			return nil
		})
	}
	_ = workers.Wait() // Failures are results.
	return results
}
