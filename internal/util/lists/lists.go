// Package lists has the few steps on slices that the standard library lacks.
package lists

import (
	"cmp"
	"slices"
)

// Filter returns a new list of the items that keep accepts.
func Filter[T any](items []T, keep func(T) bool) []T {
	// Counting first makes the list once. One that grows leaves garbage, and has room to spare.
	isKept, count := make([]bool, len(items)), 0
	for i, item := range items {
		isKept[i] = keep(item)
		if isKept[i] {
			count++
		}
	}
	kept := slices.Grow([]T(nil), count)
	for i, item := range items {
		if isKept[i] {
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
	sorted := append([]T(nil), items...)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}

// Map returns what convert makes of each item.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	converted := slices.Grow([]Out(nil), len(items))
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
