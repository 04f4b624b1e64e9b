package dnsprovider

import (
	"context"
	"net/netip"
)

// ZoneCreator is a Provider that can create zones.
type ZoneCreator interface {
	// CheckZone says why CreateZone would refuse, so that a plan can fail before anything is written.
	// It may read, and writes nothing. A zone that exists already is no reason.
	//
	// For example, a store whose private zones need a network returns an error for
	//
	//	NewZone{Name: "dev.example.com", Private: true}
	CheckZone(ctx context.Context, zone NewZone) error

	// CreateZone returns the zone, creating it and marking it as dnsctl's unless it exists. A zone
	// exists if one has this name and, on a store with Traits.Visibility, is as private; that one is
	// left as it is. So it is safe to repeat, and calls that race end with one zone and all return it.
	//
	// The zone is filled as Zones fills it for its ID. A new one has no Contents. If it may have been
	// created, or was and could not be read back, the error wraps ErrUncertain.
	//
	// For example, on a store with no zone dev.example.com, NewZone{Name: "dev.example.com"} gives
	//
	//	Zone{ID: "Z2", Name: "dev.example.com", Marked: true, NameServers: []string{"ns1.example.net"}}
	//
	// and so does a second call. The parent zone is not touched.
	CreateZone(ctx context.Context, zone NewZone) (Zone, error)
}

// NewZone describes a zone to create.
type NewZone struct {
	Name    string
	Private bool
	// Networks are those of a private zone. It is created on the first at least, and the caller
	// attaches the rest.
	Networks []Network
	// NameServers maps host names to addresses, for a store that has no servers of its own.
	NameServers map[string][]netip.Addr
	// ForeignParent asks the store to remember Zone.ForeignParent. One that is not a Browser need not.
	ForeignParent bool
}

// Browser is a Provider that can list part of a zone. A parent zone must be on one, so it must also
// take NS sets.
type Browser interface {
	// Below returns the sets at and under a name, in any order, as Get would return them. Sets below an
	// NS cut are among them.
	//
	// It may stop once it has limit sets, and may return more. So fewer than limit means that there are
	// no others. The limit is from 1 to 1<<30, which stands for all: do not allocate by it, or pass it
	// on as a page size.
	//
	// If the store withholds its listing from credentials that may read by name, the error wraps
	// errors.ErrUnsupported. dnsctl then judges wildcards without it, and fails only where it needs the sets.
	//
	// For example, if the zone holds
	//
	//	dev        60 NS  ns1.example.net
	//	api.c.dev  60 A   192.0.2.1
	//	xdev       60 A   192.0.2.2
	//
	// then Below of dev returns the first two sets, or with a limit of 1 at least one of them.
	Below(ctx context.Context, zone Zone, name string, limit int) ([]RecordSet, error)
}

// Scanner is a Provider whose reads pass over other names than those asked for. It only saves
// requests: dnsctl need not ask again whether those names exist.
type Scanner interface {
	// Scan returns what Get does, with the same requests, and a Glimpse of each part of the zone that it read.
	//
	// For example, if the zone holds
	//
	//	api.c1.dev  60 A  192.0.2.1
	//	www         60 A  192.0.2.2
	//
	// then Scan of dev returns no set, and perhaps a Glimpse that has both names and CoversAllUnder dev.
	Scan(ctx context.Context, zone Zone, names []string) ([]RecordSet, []Glimpse, error)
}

// Glimpse is what a read showed of which names have records.
type Glimpse struct {
	// Names each have a set.
	Names []string
	// EmptyNonTerminals have no set, and a name below each has one.
	EmptyNonTerminals []string
	// Covers reports whether this name is sure to be among Names if it has a set, and CoversAllUnder
	// whether that holds for all the names under it too. Neither is nil or makes a request.
	Covers, CoversAllUnder func(name string) bool
}

// ZoneDeleter is a Provider that can delete the zones that it created.
type ZoneDeleter interface {
	// Contents returns the zone's sets without those that it was created with: its SOA, its NS set and
	// the addresses of its name servers. Those do not count towards the limit, which is as for
	// Browser.Below. An empty list means that DeleteZone would lose nothing.
	//
	// For example, if the zone holds
	//
	//	@    3600 SOA  ns1.example.com. hostmaster.example.com. 1 7200 1800 1209600 60
	//	@    3600 NS   ns1.example.com
	//	ns1  3600 A    192.0.2.53
	//	dev  3600 NS   ns1.example.net
	//
	// then Contents returns the last set.
	Contents(ctx context.Context, zone Zone, limit int) ([]RecordSet, error)

	// DeleteZone deletes a zone that Zones or CreateZone returned. It refuses one that is not Marked or
	// has Contents, and leaves that as it was, still served. The test and the deletion are one step: of
	// a DeleteZone and an Apply that race to add a set, at most one succeeds.
	//
	// A zone that is gone already is no error, so it is safe to repeat. If the zone may have been
	// deleted, the error wraps ErrUncertain. The parent's NS set is the caller's to remove.
	//
	// For example, DeleteZone fails for the zone that is shown at Contents. Once the NS set of dev is
	// deleted it succeeds, and Zones finds the zone neither by its ID nor by its name.
	DeleteZone(ctx context.Context, zone Zone) (Receipt, error)
}

// ParentMarker is a Provider that can set Zone.ForeignParent after a zone was created. Without it, a
// zone that is delegated later can be deleted by a run that does not know of its NS set.
type ParentMarker interface {
	// MarkForeignParent makes Zones give ForeignParent for a zone that is Marked. It goes by what the
	// store holds, and leaves a zone that is not Marked there as it is. It changes no record.
	//
	// It is safe to repeat. If the mark may have been set, the error wraps ErrUncertain.
	//
	// For example, after one call or two, a zone that was
	//
	//	Zone{ID: "Z2", Name: "dev.example.com", Marked: true}
	//
	// is
	//
	//	Zone{ID: "Z2", Name: "dev.example.com", Marked: true, ForeignParent: true}
	MarkForeignParent(ctx context.Context, zone Zone) error
}

// NetworkAttacher is a Provider whose private zones answer only on the networks attached to them.
type NetworkAttacher interface {
	// AttachNetwork adds the network to a private zone and keeps the others, even those that the Zone
	// passed in does not list. Once it has succeeded, Zones shows the network for the zone's ID.
	//
	// A network that is attached already is no error, so it is safe to repeat. If the network may have
	// been attached, the error wraps ErrUncertain.
	//
	// For example, attaching vpc-2 once or twice to a zone with
	//
	//	Networks: vpc-1
	//
	// leaves it with
	//
	//	Networks: vpc-1, vpc-2
	AttachNetwork(ctx context.Context, zone Zone, network Network) error
}

// ZoneServer is a Provider that also has to keep a DNS server configured for each zone.
type ZoneServer interface {
	// PlanServing returns what must change for the server to serve the zone of this name, or with
	// serve false to stop. It returns no changes if that is so already, and an error if the server
	// could not be configured safely. The zone need not exist yet. It writes nothing.
	//
	// For example, for a zone that is not served, serve false gives no changes, and serve true gives
	//
	//	ConfigChange{Object: "Corefile", Diff: []string{"+ example.com {", "+     file example.com.zone", "+ }"}}
	PlanServing(ctx context.Context, zone string, serve bool) ([]ConfigChange, error)

	// Serve makes the changes that PlanServing gives for serving a zone that exists. It works them out
	// afresh, and keeps the rest of the configuration. DeleteZone undoes it.
	//
	// It is safe to repeat, and a repeat finishes what an earlier call began. If any of the changes may
	// have been made, the error wraps ErrUncertain.
	//
	// For example, after Serve the Corefile has the three lines that are shown at PlanServing. Then
	// serve true gives no changes, and serve false gives those lines with "- ".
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
	// Unlike Check it may read. It writes nothing.
	//
	// A set that is to stay as it is comes with Old equal to New. The zone may be one that is still to
	// be created, which has no ID. An Old that is stale is no error here: Apply meets the conflict, and
	// the caller plans again.
	//
	// For example, a store that answers for a name with all that is below it holds
	//
	//	x.api  60 A  192.0.2.2
	//
	// Review of {New: api 60 A 192.0.2.1} warns that api will also be answered with 192.0.2.2.
	Review(ctx context.Context, zone Zone, changes []Change) (warnings []string, err error)
}

// ApexAdviser is a Provider whose zones get their NS sets in a way of the store's own, and not from dnsctl.
type ApexAdviser interface {
	// ApexAdvice returns what a user has to run to give the zone these servers, and those inside it
	// their addresses. It makes no request, and its text is not empty.
	ApexAdvice(zone string, servers map[string][]netip.Addr) string
}

// Waiter is a Provider whose writes take a while to reach its servers.
type Waiter interface {
	// Wait returns once the store says that the write is being served. It fails if ctx ends first, or
	// if the store gives up. The receipt is from this provider's Apply, Serve or DeleteZone for this
	// zone; for one with no ID, Wait returns nil at once. Reads show a write without any waiting.
	//
	// Records stay as they are if Wait fails. A ZoneServer may undo a Serve or DeleteZone that its
	// server did not come back from, and then says so in the error.
	//
	// For example, Apply returns Receipt{ID: "C1"} while the store calls the change C1 pending and some
	// of its servers give the old answer. Wait returns when it calls C1 done.
	Wait(ctx context.Context, zone Zone, receipt Receipt) error
}

// Locator is a Provider that can tell when another one, opened with other options, leads to the
// same place. The clusters of one zone are planned together, however each of them reaches it.
type Locator interface {
	// Locate returns a text that is the same for two providers if a zone of this ID and name is the
	// same zone in both. A zone without an ID is one to create, so for that the text names the
	// store that would get it. It makes no request, so ask after Zones, from which a store may
	// learn where it is. From then on the text does not change.
	//
	// The text is only compared. It is not empty, holds no secret, and starts with the provider's
	// name, so that no other kind of store gives the same. When in doubt, give different texts: the
	// clusters of two stores that pass for one are all written to one of them.
	//
	// For example, in the directory /srv:
	//
	//	coredns+file://zones             gives "coredns+file:///srv/zones"
	//	coredns+file://zones/?port=5353  gives "coredns+file:///srv/zones"
	//	coredns+file://other             gives "coredns+file:///srv/other"
	Locate(zone Zone) string
}
