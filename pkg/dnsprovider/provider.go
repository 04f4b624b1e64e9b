// Package dnsprovider is what dnsctl needs from a store of DNS records. Its subpackages are the
// stores, and providertest is the suite that each of them passes.
//
// Names are lower case, in punycode and without the final dot.
package dnsprovider

import (
	"context"
	"errors"
	"fmt"
)

// Provider is a store of zones and their records.
type Provider interface {
	// Traits describes the store.
	Traits() Traits
	// Zones returns the zones that match. No match is an empty list, not an error.
	Zones(ctx context.Context, query ZoneQuery) ([]Zone, error)
	// Get returns every set at exactly these names, in as few requests as the store allows.
	Get(ctx context.Context, zone Zone, names []string) ([]RecordSet, error)
	// Check says, without I/O, why the store could not take these changes as one batch.
	Check(changes []Change) error
	// Apply makes all the changes or none. The error wraps ErrConflict when the store no longer
	// holds a change's Old, and ErrUncertain when the batch may have landed.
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

// ZoneQuery selects zones by ID or by Name. The empty query selects all.
type ZoneQuery struct {
	ID   string
	Name string
}

// Zone is one zone of a store.
type Zone struct {
	ID      string
	Name    string
	Private bool
	// Marked is true for a zone that dnsctl created.
	Marked bool
	// ForeignParent is true for a zone that dnsctl created to be delegated from another provider.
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
	// ErrUncertain means that a batch was sent and no verdict came back.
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
