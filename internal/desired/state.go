// Package desired says what a cluster wants of a zone. It does no I/O, and is the last place that
// knows what kind of document a cluster came from.
package desired

import (
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/service/providerurl"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// State is what one cluster wants of one zone.
type State struct {
	Cluster, Owner string
	// Source is the place in the input, for messages.
	Source string
	// Records are the spec's, and are kept only for their places.
	Records       []cluster.Record
	InventoryName string
	Zone          ZoneWish
	// Sets has the spec's records, and then its placeholders. A name and type may be among both,
	// since precreate holds a name open that apply then writes.
	Sets []Set
	// Pointers are the spec's PTR sets, until they are among the Sets of the states for their zones.
	Pointers []Set
	// KeepsPointersTo has the names whose PTR records stay as they are, since it is not known where they belong.
	KeepsPointersTo []string
	// Horizon and Forward are set only in a reverse zone, as in the inventory.
	Horizon, Forward string
	// ReverseZones are those that a forward zone's inventory is to list, and LeftZones those that it otherwise drops.
	ReverseZones, LeftZones []inventory.Zone
	// Adoptions has, for each set that the spec asks to take over, the values that it may hold.
	Adoptions map[rrset.Key][][]string
	// Partial marks a cluster that is known by name alone. A set that is absent from Sets has not
	// left its spec.
	Partial bool
	// Guesses are the names that a Partial cluster is likely to have.
	Guesses []string
	// Unconfirmed names may be the cluster's, as far as the input tells. Their addresses are neither
	// written nor removed.
	Unconfirmed []string
	// APINames are those of the API server. NodeNames are those without which no node can join.
	APINames, NodeNames []string
	RunsOn              Home
	// Login is that with which the cluster's AWS load balancers are looked up.
	Login providerurl.Login
	// Controller is the program in the cluster that replaces its placeholders: its name, "none" if it
	// is switched off, or "" if the cluster is not of a kind that has one.
	Controller string
	// HandoverNames are those that the cluster's own controllers publish.
	HandoverNames map[string]bool
	// OwnershipText is how the TXT records of those controllers start.
	OwnershipText string
}

// Mode is what dnsctl does about a set.
type Mode uint8

// The modes.
const (
	// Write is a set whose data is known.
	Write Mode = iota
	// Keep is a set whose target is unknown, such as a load balancer that was not found. The name
	// keeps its current address.
	Keep
	// Placeholder holds a name open while it has no real address.
	Placeholder
	// Unmanaged is a set that another tool writes.
	Unmanaged
)

// Set is one name and type that a cluster wants.
type Set struct {
	rrset.Key
	// Data is nil while the target is unknown.
	Data *dnsprovider.RecordSet
	// Task is what the spec asked for. It is nil where it gives no target.
	Task *Task
	// Ownership is the TXT set without which a controller will not replace this placeholder, or nil.
	Ownership *dnsprovider.RecordSet
	Mode      Mode
	// Listed marks a placeholder that a tool outside the cluster is to replace.
	Listed bool
	// Assumed marks a set whose name and TTL are defaults, and not a user's wishes.
	Assumed bool
	// Aliases are the names whose CNAMEs lead to a PTR set, starting with its address's own.
	Aliases []string
}

// Home is the networks that a cluster's nodes are on.
type Home struct {
	Networks []dnsprovider.Network
	// IsInCloud is true where the cluster's cloud can be asked for the one that its installer makes.
	IsInCloud bool
}

// IsKnown reports whether the networks are given, or can be looked up.
func (h Home) IsKnown() bool { return len(h.Networks) > 0 || h.IsInCloud }

// In returns the sets of one mode.
func (s State) In(mode Mode) []Set {
	return lists.Filter(s.Sets, func(set Set) bool { return set.Mode == mode })
}

// Wants reports whether there is a set at this name that matches.
func (s State) Wants(name string, matches func(Set) bool) bool {
	return slices.ContainsFunc(s.Sets, func(set Set) bool { return set.Name == name && matches(set) })
}

// Managed returns the name and type of every set that dnsctl may write for the cluster.
func (s State) Managed() map[rrset.Key]bool {
	keys := map[rrset.Key]bool{}
	for _, set := range s.Sets {
		if set.Mode != Unmanaged {
			keys[set.Key] = true
		}
		if set.Ownership != nil {
			keys[rrset.KeyOf(set.Ownership)] = true
		}
	}
	return keys
}

// Names returns the names of the sets, in order.
func (s State) Names() []string {
	var names []string
	for _, set := range s.Sets {
		names = append(names, set.Name)
		if set.Ownership != nil {
			names = append(names, set.Ownership.Name)
		}
	}
	return lists.SortedSet(names)
}

// InventoryKey returns the name and type of the cluster's inventory.
func (s State) InventoryKey() rrset.Key {
	return rrset.Key{Name: s.InventoryName, Type: "TXT"}
}

// WithSets returns the state with other sets.
func (s State) WithSets(sets []Set) State {
	s.Sets = sets
	return s
}

// PointedAt returns the set with the data that this load balancer gives it, and whether it gives any.
func (s Set) PointedAt(balancer cloud.LoadBalancer) (Set, bool) {
	data := &dnsprovider.RecordSet{Name: s.Name, Type: s.Type, TTL: s.Task.TTL, Values: s.Task.Target().Values}
	switch {
	case len(data.Values) > 0:
	case s.Type == "CNAME" && balancer.DNSName != "":
		data.Values = []string{balancer.DNSName}
	case balancer.AliasZoneID != "":
		data.Values = []string{}
		data.Alias = &dnsprovider.Alias{DNSName: balancer.DNSName, ZoneID: balancer.AliasZoneID}
	default:
		data.Values = cluster.Target{Addresses: balancer.Addresses}.Values(s.Type)
		if len(data.Values) == 0 {
			return s, false
		}
	}
	s.Data = data
	if s.Mode == Keep {
		s.Mode = Write
	}
	return s, true
}
