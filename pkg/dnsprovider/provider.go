// Package dnsprovider is what dnsctl needs from a store of DNS records. Its subpackages are the
// stores, and providertest is the suite that each of them passes.
//
// # Writing a provider
//
// Implement [Provider]. That is enough to manage records in zones that exist. Then add the optional
// interfaces that suit the store; dnsctl finds them by type assertion.
//
//   - [Browser] lets a zone be the parent in a delegation.
//   - [Scanner] saves requests, where a read passes over other names.
//   - [Lister] goes through a whole zone a page at a time.
//   - [ZoneCreator] and [ZoneDeleter] create and delete zones.
//   - [NetworkAttacher] attaches private zones to networks.
//   - [ZoneServer] keeps a DNS server configured for each zone.
//   - [ZoneBatcher] creates and serves many zones with one change to the server.
//   - [ZoneBatchDeleter] deletes many zones with one change to the server.
//   - [ZoneConfigurer] shows what creating or deleting a zone does to a DNS server's configuration.
//   - [ServingReviewer] tells where a zone and the server's other sources are in each other's way.
//   - [AbsenceAdviser] says how to reach a zone that the server has, and the provider does not.
//   - [RoomChecker] refuses changes that fit one by one, and not together.
//   - [Reviewer] warns of, or refuses, a batch that the store would serve wrongly.
//   - [Waiter] waits for a write to reach the store's servers.
//   - [ApexAdviser] says how a zone gets its NS set, where dnsctl does not write that.
//   - [Locator] tells when two providers lead to one store.
//
// The package's example is a whole provider. Test yours with providertest.Run, which holds it to
// each interface that it implements, and use it as the Provider of a plan.Cluster. Let the provider
// be a pointer, since providers are compared with ==.
//
// # Rules for every method
//
// Names are lower case, in punycode and without the final dot. A wildcard's label is a plain *.
// [RecordSet] gives the form of values. A provider converts both ways, so that what it wrote reads
// back equal.
//
// Methods may be called from several goroutines, while other processes write to the store. They do
// not change their arguments, and the caller may change the lists that they return.
//
// A read shows every write that has returned. A read that fails is an error, never an empty list:
// dnsctl takes an empty list to mean that a name is free, or that a zone is gone. A call that the
// credentials do not allow fails with a [*DeniedError]. A provider retries throttling itself.
//
// # Writes that fail
//
// The writes are Apply, CreateZone, DeleteZone, AttachNetwork, Serve, SetUpZones and DeleteZones. Each ends in
// one of three ways.
//
//   - It returns no error: the store has taken it.
//   - Its error wraps [ErrUncertain]: it may have landed, or may yet. The request was sent, and then
//     the context ended, the connection broke or the server failed. A refusal on a later try does not
//     undo that doubt. A write of several requests that stops after one has landed ends this way too.
//   - It returns any other error: the write was refused or never sent, and has not taken effect. This
//     is how a write ends if its context had ended before the call, or if no server could be reached.
//
// # The examples
//
// The examples on the methods show a set as a zone-file line, with names relative to example.com.
package dnsprovider

import (
	"context"
	"errors"
	"fmt"
)

// Provider is a store of zones and their records.
type Provider interface {
	// Traits describes the store. It makes no request, and always returns the same.
	//
	// For example, a cloud service that picks each zone's name servers returns
	//
	//	Traits{Name: "acmedns", Visibility: true, AssignsNameServers: true}
	Traits() Traits

	// Zones returns the zones that match. No match is an empty list, not an error; that includes the
	// ID of a zone that has been deleted.
	//
	// A Name matches only zones of exactly that name, of which there may be several. An ID matches at
	// most one, and should need no right to list zones. A query by ID fills every field of the Zone,
	// one by Name all but NameServers and Networks, and the empty query at least ID, Name and Private.
	// A store with ImplicitZones returns a zone for any name, with the name as its ID, and none for
	// the empty query. One with FixedZones fails that query.
	//
	// For example, with the zones Z1 (example.com) and Z2 (dev.example.com):
	//
	//	ZoneQuery{Name: "example.com"}      gives Z1
	//	ZoneQuery{Name: "www.example.com"}  gives none
	//	ZoneQuery{ID: "Z2"}                 gives Z2, with its name servers
	//	ZoneQuery{}                         gives Z1 and Z2
	Zones(ctx context.Context, query ZoneQuery) ([]Zone, error)

	// Get returns every set at exactly these names, in any order, and each once even if its name is
	// repeated. It takes as few requests as the store allows: their number should follow the names
	// and not the size of the zone. A zone that does not exist is an error.
	//
	// It returns what is stored, not what a server would answer. A wildcard is a name like any other,
	// and a set below an NS cut is still there. No set is left out, whatever its type, since the name
	// would look free. One that must not be changed has a Policy or ReadOnly.
	//
	// For example, if the zone holds
	//
	//	api    60 A    192.0.2.1
	//	api    60 TXT  hello
	//	x.api  60 A    192.0.2.2
	//	*      60 A    192.0.2.3
	//
	// then Get of api and www returns the first two sets.
	Get(ctx context.Context, zone Zone, names []string) ([]RecordSet, error)

	// Check says, without I/O, why the store could not take these changes as one batch: a type or an
	// alias that it cannot hold, or too much for one request. It does not judge whether Old is current.
	// Apply refuses whatever Check refuses.
	//
	// dnsctl calls it to refuse a plan before anything is written, and to learn how many clusters'
	// changes fit in one batch. To see that a cluster could later be replaced, it also asks about
	// changes whose Old equals their New.
	//
	// For example, a store with no aliases returns nil for the first change, and an error for the second:
	//
	//	{New: api 60 A 192.0.2.1}
	//	{New: api A alias lb.example.net}
	Check(changes []Change) error

	// Apply makes all the changes or none, in any order in which they are given. It never splits a
	// batch. No changes are no error. A batch has at most one change for each name and type.
	//
	// Each change is conditional. The error wraps ErrConflict if the store's set is not Equal to the
	// change's Old, which for a nil Old means that there is one, or if a name would end up with a CNAME
	// beside another type. The test and the write are one step, so of two racing writers one loses. A
	// store that can guard only a whole zone may also report a conflict when another set has changed.
	// The caller then reads and plans again.
	//
	// The error wraps ErrUncertain if the batch may have landed. Apply must not send such a batch
	// again, since it would conflict with itself; the caller reads to find out. A zone that does not
	// exist is an error. Sets below an NS cut can be deleted like any others.
	//
	// For example, if the zone holds
	//
	//	api  60 A      192.0.2.1
	//	www  60 A      192.0.2.2
	//
	// then after the changes
	//
	//	{Old: api 60 A 192.0.2.1, New: api 60 A 192.0.2.9}
	//	{New: www 60 CNAME lb.example.net}
	//	{Old: www 60 A 192.0.2.2}
	//
	// it holds
	//
	//	api  60 A      192.0.2.9
	//	www  60 CNAME  lb.example.net
	//
	// and the same changes again fail with ErrConflict.
	Apply(ctx context.Context, zone Zone, changes []Change) (Receipt, error)
}

// Traits are the fixed properties of a store.
type Traits struct {
	// Name is the scheme of the provider's URL.
	Name string
	// Aliases is true where an A or AAAA set can point at a load balancer.
	Aliases bool
	// Visibility is true where a zone is public or private of itself. Elsewhere the spec decides.
	Visibility bool
	// ImplicitZones is true where the store holds names and no zones, so that any name is a zone.
	ImplicitZones bool
	// FixedZones is true where the store is a DNS server that has its zones from its own configuration,
	// and can neither list nor create them.
	FixedZones bool

	// AssignsNameServers is true where the store picks the name servers of a new zone.
	AssignsNameServers bool
	// HoldsDNAME is true where a zone can have DNAME records.
	HoldsDNAME bool
	// SerialCounts is true where each change raises the serial in the zone's SOA record.
	SerialCounts bool
	// SerialIsClock is true where each answer has a serial of its own.
	SerialIsClock bool
}

// Completed returns the traits as dnsctl reads them. A store that states none of the last four is
// taken for a cloud service if it has Visibility, for a key-value store if it has ImplicitZones,
// and otherwise for zone files.
func (t Traits) Completed() Traits {
	switch {
	case t.AssignsNameServers || t.HoldsDNAME || t.SerialCounts || t.SerialIsClock:
	case t.Visibility:
		t.AssignsNameServers = true
	case t.ImplicitZones:
		t.SerialIsClock = true
	default:
		t.HoldsDNAME, t.SerialCounts = true, true
	}
	return t
}

// ZoneQuery selects zones by ID or by Name, not both. The empty query selects all.
type ZoneQuery struct {
	ID   string
	Name string
}

// Zone is one zone of a store.
type Zone struct {
	// ID is not empty, and tells the zone from the store's others.
	ID   string
	Name string
	// Private is false on a store without Traits.Visibility.
	Private bool
	// Marked is true for a zone that dnsctl created.
	Marked bool
	// ForeignParent is true for a zone that dnsctl created, and that is delegated from another provider.
	ForeignParent bool
	// Unusable, if not empty, says why records in this zone are never answered from.
	Unusable string
	// ReadOnly, if not empty, says why the zone's records must not be changed.
	ReadOnly string
	// NameServers and Networks are certain to be filled only in a zone that was asked for by ID.
	NameServers []string
	Networks    []Network
}

// Network is a cloud network, such as a VPC. An empty Region means the provider's own.
type Network struct {
	ID     string `json:"id"`
	Region string `json:"region,omitempty"`
}

// String returns the network as a spec writes it.
func (n Network) String() string {
	if n.Region == "" {
		return n.ID
	}
	return n.Region + "/" + n.ID
}

// Receipt identifies a batch that a store accepted. ID is empty where a batch takes effect at once.
type Receipt struct {
	ID string
}

var (
	// ErrConflict means that a batch was refused because the store has changed since it was read.
	ErrConflict = errors.New("the records changed after they were read")
	// ErrUncertain means that a write was sent and may have landed. Test for it first: it outweighs
	// whatever else the error wraps.
	ErrUncertain = errors.New("no reply to the write")
)

// DeniedError is a call that the credentials do not allow.
type DeniedError struct {
	// Action is the permission that is missing, such as route53:GetHostedZone.
	Action string
	// Detail is the service's own explanation.
	Detail string
}

func (e *DeniedError) Error() string {
	return fmt.Sprintf("%s was denied: %s", e.Action, e.Detail)
}
