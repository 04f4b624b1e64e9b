package dnsprovider

import "context"

// Lister is a Provider that can go through a whole zone. A Browser that reads a zone in one piece
// anyway need not be one. The zones of a store that is neither cannot be listed, audited or pruned.
type Lister interface {
	// List calls visit once for each set of the zone, in any order, with the set as Get would return it.
	// Sets below an NS cut are among them. It asks for pages as large as the store gives, and calls
	// visit on the caller's goroutine. If it fails, the sets so far are only a part of the zone.
	//
	// On a store with Traits.ImplicitZones, the zero Zone stands for all that the store holds.
	//
	// For example, for the zone that is shown at Browser.Below it calls visit with those three sets,
	// and with the zone's SOA and NS sets.
	List(ctx context.Context, zone Zone, visit func(RecordSet)) error
}
