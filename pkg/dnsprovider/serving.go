package dnsprovider

import "context"

// ZoneConfigurer is a Provider whose CreateZone and DeleteZone also change a DNS server's
// configuration. Unlike a ZoneServer, it leaves the configuration of a zone that exists alone.
type ZoneConfigurer interface {
	// PlanConfig returns what CreateZone would change in the configuration, or with create false what
	// DeleteZone would. It writes nothing.
	//
	// For example, create true gives
	//
	//	ConfigChange{Object: "Corefile", Diff: []string{"+ example.com {", "+     file example.com.zone", "+ }"}}
	PlanConfig(ctx context.Context, zone Zone, create bool) ([]ConfigChange, error)
}

// ServingReviewer is a Provider whose DNS server also answers from other sources than its zones.
type ServingReviewer interface {
	// ReviewServing says how the zone and those sources would be in each other's way, once the zone is
	// served. It may read, and writes nothing.
	//
	// For example, a Corefile has
	//
	//	. { hosts { 192.0.2.1 nas.dev.example.com } }
	//	c1.dev.example.com { forward . 192.0.2.53 }
	//
	// The new zone dev.example.com displaces the first block's name, and the second block hides a set
	// at api.c1.dev.example.com.
	ReviewServing(ctx context.Context, query ServingQuery) (ServingReview, error)
}

// ServingQuery is what a run wants served from one zone.
type ServingQuery struct {
	// Zone has no ID if it is still to be created.
	Zone Zone
	// NameServers are those that the zone names as its own, or will once it is created.
	NameServers []string
	// Sets need only a Name and a Type.
	Sets []RecordSet
	// NewZones are the zones below this one that the run creates with the same provider.
	NewZones []string
	// IsDeleted is true if the run deletes the zone. Only the review's Handovers and Dependents then count.
	IsDeleted bool
}

// ServingReview is the answer to a ServingQuery.
type ServingReview struct {
	// Displaced tells of the names that the server answers now, and would not once it serves the zone.
	// Each has the zone's name.
	Displaced []Obstacle
	// Hidden has one for each of the query's sets that the server would not answer with.
	Hidden   []Obstacle
	Warnings []string
	// Handovers are the sources that lose names to the zone, or get them back if it IsDeleted. A loss is
	// also among Displaced or Warnings, with the same message.
	Handovers []Handover
	// Dependents are the parts of the configuration that would outlast a zone that IsDeleted, and fail
	// without it. They keep the zone from being deleted.
	Dependents []Obstacle
}

// Handover is a source that answers for names under a zone, or may, while the zone itself is not served.
type Handover struct {
	// Source is the name of a wildcard, a DNAME or a delegation in a zone above, or else that of a plugin.
	// For a part of the configuration that could not be read, it is "import" or the block's key.
	Source  string
	Message string
}

// Obstacle is something in a DNS server's configuration that is in the way of a name.
type Obstacle struct {
	Name, Type   string
	Message, Fix string
}

// AbsenceAdviser is a Provider whose DNS server may serve a zone that the provider cannot reach.
type AbsenceAdviser interface {
	// AbsenceAdvice is asked when Zones has none of these names, which come longest first. It says how to
	// reach one that the server has all the same, or returns "". dnsctl gives that advice, and not that of
	// creating the zone. It may read, and writes nothing.
	//
	// For example, a provider for /srv/a whose server has example.com in /srv/b says to name /srv/b.
	AbsenceAdvice(ctx context.Context, names []string) string
}

// RoomChecker is a Provider with a limit on size that the changes of several clusters, or of several
// zones, count towards together.
type RoomChecker interface {
	// CheckRoom returns an error, or nil, for each zone: why its changes would not fit beside those of
	// the others. It may read, and writes nothing. An Old that is stale is no error here.
	//
	// For example, two zones that each grow by 600 KiB both get an error if they share an object that
	// can hold 1 MiB, and neither does if each has its own.
	CheckRoom(ctx context.Context, zones []ZoneChanges) []error
}

// ZoneChanges is all that a run does to one zone.
type ZoneChanges struct {
	// Zone describes the zone as it would be created. It may exist already.
	Zone    NewZone
	Changes []Change
	// Config is what ZoneServer.PlanServing gave for it.
	Config []ConfigChange
}
