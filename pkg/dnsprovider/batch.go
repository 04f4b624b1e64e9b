package dnsprovider

import "context"

// ZoneBatcher is a ZoneCreator whose zones share one configuration, so that setting them up together
// costs less than one at a time.
type ZoneBatcher interface {
	// SetUpZones does what CreateZone, and then a ZoneServer's Serve, would for each zone. The zones
	// have different names. It returns a result for each, in their order.
	//
	// It may give up on any of them, for any reason. The caller then uses CreateZone and Serve for that
	// one, and they finish what was begun. It is safe to repeat.
	//
	// For example, for three new zones of which one has a block in the Corefile already, it creates the
	// two others, restarts the server once, and returns an Err for the third.
	SetUpZones(ctx context.Context, zones []ZoneSetUp) []ZoneSetUpResult
}

// ZoneSetUp is the steps that one zone needs.
type ZoneSetUp struct {
	// Zone needs only a Name unless Create is set.
	Zone NewZone
	// Serve is only for a ZoneServer.
	Create, Serve bool
}

// ZoneSetUpResult is what became of a ZoneSetUp.
type ZoneSetUpResult struct {
	// Zone is as CreateZone returns it. It may be set beside an Err, if only the serving failed.
	Zone Zone
	// Receipt is that of Serve. Several zones may have the same. Beside an Err it stands for what was
	// begun, and the caller waits for it before that of the Serve which finishes the zone.
	Receipt Receipt
	// Err wraps ErrUncertain if a step that failed may have taken effect.
	Err error
}

// ZoneBatchDeleter is a ZoneDeleter whose zones share one configuration, so that deleting them together
// costs less than one at a time.
type ZoneBatchDeleter interface {
	// DeleteZones does what DeleteZone would for each of these different zones. It returns a result for
	// each, in their order.
	//
	// It may give up on any of them, for any reason. The caller then uses DeleteZone for that one, which
	// finishes what was begun. It is safe to repeat.
	//
	// For example, for three zones of which one holds a record, it deletes the two others, restarts the
	// server once, and returns an Err for the third.
	DeleteZones(ctx context.Context, zones []Zone) []ZoneDeletionResult
}

// ZoneDeletionResult is what became of one zone of DeleteZones.
type ZoneDeletionResult struct {
	// Receipt may be the same for several zones.
	Receipt Receipt
	// Err wraps ErrUncertain unless the zone is as it was, and still served.
	Err error
}
