// Package memo remembers the result of each lookup, failures included, for the length of a run.
package memo

import "sync"

// Map is safe for concurrent use, and its zero value is ready.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	results map[K]func() (V, error)
}

// Get runs lookup the first time that it sees key, and returns that result from then on.
func (m *Map[K, V]) Get(key K, lookup func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.results == nil {
		m.results = map[K]func() (V, error){}
	}
	result := m.results[key]
	if result == nil {
		result = sync.OnceValues(lookup)
		m.results[key] = result
	}
	m.mu.Unlock()
	return result()
}

// GetUntilFound is Get, but keeps no failure: the next call looks again.
func (m *Map[K, V]) GetUntilFound(key K, lookup func() (V, error)) (V, error) {
	return m.Get(key, func() (V, error) {
		value, err := lookup()
		if err != nil {
			m.mu.Lock()
			defer m.mu.Unlock()
			delete(m.results, key)
		}
		return value, err
	})
}

// Clear forgets every result.
func (m *Map[K, V]) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.results = nil
}
