// Package parallel runs work that is mostly waiting side by side.
package parallel

import "golang.org/x/sync/errgroup"

// mapLimit is high because time-outs must not queue behind one another.
const mapLimit = 64

// Map returns the result of work for each item, in the order of the items.
func Map[In, Out any](items []In, work func(In) Out) []Out {
	results := make([]Out, len(items))
	run(len(items), mapLimit, func(i int) { results[i] = work(items[i]) })
	return results
}

// Each calls work for each item, at most limit at a time, and returns when all are done.
func Each[T any](items []T, limit int, work func(T)) {
	run(len(items), limit, func(i int) { work(items[i]) })
}

func run(count, limit int, work func(i int)) {
	var workers errgroup.Group
	workers.SetLimit(limit)
	for i := range count {
		workers.Go(func() error {
			work(i)
			return nil
		})
	}
	_ = workers.Wait() // Failures are results.
}
