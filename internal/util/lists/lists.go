// Package lists has the few steps on slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
)

// Filter returns a new list of the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or nil.
func Find[T any](items []T, matches func(T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return &items[i]
	}
	return nil
}

// SortedSet returns a new list with each item once, in order.
func SortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// Map returns what convert makes of each item.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	var converted []Out
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// GroupBy returns the items of each key, in the order in which the keys first occur.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, seen := places[key]; !seen {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], item)
	}
	return groups
}
