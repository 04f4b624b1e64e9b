// Package snapshot lets the reads of one phase that writes nothing share what they have read, so
// that a store with many zones in one place is not read again for each.
package snapshot

import (
	"context"

	"github.com/dnsctl/dnsctl/internal/util/memo"
)

type contextKey struct{}

type snapshot struct {
	values memo.Map[any, any]
	items  int
}

// New returns a context whose reads share their results from now on. items is how many clusters or
// zones they are for.
func New(ctx context.Context, items int) context.Context {
	return context.WithValue(ctx, contextKey{}, &snapshot{items: items})
}

// Without returns a context whose reads go to the store. Each write starts with it.
func Without(ctx context.Context) context.Context {
	if of(ctx) == nil {
		return ctx
	}
	return context.WithValue(ctx, contextKey{}, (*snapshot)(nil))
}

func of(ctx context.Context) *snapshot {
	s, _ := ctx.Value(contextKey{}).(*snapshot)
	return s
}

// IsForMany reports whether a listing is likely to cost less than a read for each item.
func IsForMany(ctx context.Context) bool {
	s := of(ctx)
	return s != nil && s.items > 1
}

// Get returns the snapshot's value for a key, which the first call makes. Without a snapshot each call makes one.
func Get[T any](ctx context.Context, key any, create func() *T) *T {
	s := of(ctx)
	if s == nil {
		return create()
	}
	value, _ := s.values.Get(key, func() (any, error) { return create(), nil })
	return value.(*T)
}
