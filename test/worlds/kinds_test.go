//go:build e2e

package worlds

import "slices"

// kind is a kind of fault or oddity. Its function changes the tree, and reports whether the zone has room for it.
type kind struct {
	name string
	// One of these is set.
	onZone   func(t *tree, z *zone) bool
	onServer func(t *tree, z *zone, server int) bool
}

var kinds = slices.Concat(serverKinds, delegationKinds, dnssecKinds, nameKinds)

func (k *kind) apply(t *tree, z *zone, server int) bool {
	if k.onServer != nil {
		return k.onServer(t, z, server)
	}
	return k.onZone(t, z)
}

// onBoth makes a fault of one server a fault of the whole zone.
func onBoth(onServer func(*tree, *zone, int) bool) func(*tree, *zone) bool {
	return func(t *tree, z *zone) bool { return onServer(t, z, 0) && onServer(t, z, 1) }
}
