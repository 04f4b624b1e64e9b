package dnsprovider

import (
	"context"
	"net/netip"
)

// ZoneCreator is a Provider that can create zones.
type ZoneCreator interface {
	// CheckZone says why CreateZone would refuse. It writes nothing.
	CheckZone(ctx context.Context, zone NewZone) error
	// CreateZone returns the zone, creating it and marking it as dnsctl's unless it exists.
	CreateZone(ctx context.Context, zone NewZone) (Zone, error)
}

// NewZone describes a zone to create.
type NewZone struct {
	Name    string
	Private bool
	// Networks are those of a private zone. It is created on the first.
	Networks []Network
	// NameServers maps host names to addresses, for a store that has no servers of its own.
	NameServers map[string][]netip.Addr
	// ForeignParent asks a store with servers of its own to remember Zone.ForeignParent.
	ForeignParent bool
}

// Browser is a Provider that can list part of a zone. A parent zone must be on one.
type Browser interface {
	// Below returns the sets at and under a name, or at least limit of them.
	Below(ctx context.Context, zone Zone, name string, limit int) ([]RecordSet, error)
}

// ZoneDeleter is a Provider that can delete the zones that it created.
type ZoneDeleter interface {
	// Contents returns the zone's sets, or at least limit of them, without those that it was
	// created with: its SOA, its NS set and the addresses of its name servers.
	Contents(ctx context.Context, zone Zone, limit int) ([]RecordSet, error)
	// DeleteZone refuses a zone that is not Marked or has Contents. It is safe to repeat.
	DeleteZone(ctx context.Context, zone Zone) (Receipt, error)
}

// NetworkAttacher is a Provider whose private zones answer only on the networks attached to them.
type NetworkAttacher interface {
	// AttachNetwork adds the network to the zone and keeps the others. It is safe to repeat.
	AttachNetwork(ctx context.Context, zone Zone, network Network) error
}

// ZoneServer is a Provider that also has to keep a DNS server configured for each zone.
type ZoneServer interface {
	// PlanServing returns what must change for the server to serve the zone of this name, or with
	// serve false to stop. The zone need not exist yet. It writes nothing.
	PlanServing(ctx context.Context, zone string, serve bool) ([]ConfigChange, error)
	// Serve makes the changes that PlanServing gives for serving. It is safe to repeat, and
	// DeleteZone undoes it.
	Serve(ctx context.Context, zone Zone) (Receipt, error)
}

// ConfigChange is a change to a DNS server's configuration.
type ConfigChange struct {
	// Object names what changes, such as "ConfigMap kube-system/coredns".
	Object string `json:"object"`
	// Diff has a line for each that is added ("+ ") or removed ("- ").
	Diff []string `json:"diff"`
}

// Reviewer is a Provider on which a batch's effect depends on more than the sets that it changes.
type Reviewer interface {
	// Review returns what a user should know before the changes are made, or why they must not be.
	// A set that is to stay as it is comes with Old equal to New. It writes nothing.
	Review(ctx context.Context, zone Zone, changes []Change) (warnings []string, err error)
}

// Waiter is a Provider whose writes take a while to reach its servers.
type Waiter interface {
	// Wait returns once the store says that the write is being served.
	Wait(ctx context.Context, zone Zone, receipt Receipt) error
}

// Locator is a Provider that can tell when another one, opened with other options, leads to the
// same place. The clusters of one zone are planned together, however each of them reaches it.
type Locator interface {
	// Locate returns a text that is the same for two providers if a zone of this ID and name is the
	// same zone in both. A zone without an ID is one to create, so for that the text names the
	// store that would get it. It makes no request, so ask after Zones, from which a store may
	// learn where it is.
	Locate(zone Zone) string
}
