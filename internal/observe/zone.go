// Package observe is the planner's one phase of reading. It finds each cluster's zone, and returns
// what is there as plain data. It writes nothing and sends no DNS query but through a
// cluster's Aliases.
package observe

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Zone is a zone as it was read. It has no ID if it does not exist.
type Zone struct {
	dnsprovider.Zone
	Traits dnsprovider.Traits
	// Wish is what the zone's clusters want of it together.
	Wish desired.ZoneWish
	// Records has an entry for each name that was read.
	Records  rrset.ByName
	Glimpses Glimpses

	// Serving is what a DNS server's configuration lacks to serve the zone, or in a teardown what it
	// loses with the zone.
	Serving []dnsprovider.ConfigChange
	// Config is what the zone's creation, or in a teardown its deletion, itself does to that configuration.
	Config []dnsprovider.ConfigChange
	// Shadowed is a sample of the public names that this private zone lacks, and so would hide on a
	// network that it is attached to. ShadowErr says why they could not be looked for.
	Shadowed  []string
	ShadowErr error
	// Contents is, for a teardown, more of the zone's sets than its clusters could own, or else all.
	Contents []dnsprovider.RecordSet
	// Servers is filled where there is a Parent to delegate from.
	Servers Servers
	// Parent is nil unless the run has to do with the zone's delegation.
	Parent *Parent
}

// Exists reports whether the provider has the zone.
func (z Zone) Exists() bool { return z.ID != "" }

// ServingQuery starts a query about the zone, with no sets.
func (z Zone) ServingQuery() dnsprovider.ServingQuery {
	if z.Exists() {
		return dnsprovider.ServingQuery{Zone: z.Zone, NameServers: z.NameServers}
	}
	return dnsprovider.ServingQuery{Zone: z.Zone, NameServers: slices.Sorted(maps.Keys(z.Wish.NameServers))}
}

// Servers are a zone's name servers, and the addresses of those that lie inside it.
type Servers struct {
	// Names is empty while a zone whose servers its provider assigns does not exist.
	Names     []string
	Addresses map[string][]netip.Addr
}

// Parent is the zone above, from which a zone is delegated. It has no ID if none was found.
type Parent struct {
	dnsprovider.Zone
	// Named is false if no cluster says where the parent is, so that the child's own store was tried.
	// Foreign is true if one says that it is in another store.
	Named, Foreign bool
	// Records has what is at and under the child's name, and the names between the two zones.
	Records rrset.ByName
	// Err says why it could not be found or read.
	Err error
}

// NS returns the parent's NS set for the child of this name, or nil.
func (p *Parent) NS(child string) *dnsprovider.RecordSet {
	return p.Records.Get(rrset.Key{Name: child, Type: "NS"})
}

// Place tells stores and zones apart, however each cluster spells the way to them.
type Place struct {
	store    any
	id, name string
	private  bool
}

// PlaceOf returns the place of a provider's zone, which need not exist yet.
func PlaceOf(provider dnsprovider.Provider, zone dnsprovider.Zone) Place {
	traits := provider.Traits()
	place := Place{store: provider, id: zone.ID, name: zone.Name, private: zone.Private && traits.Visibility}
	if locator, ok := provider.(dnsprovider.Locator); ok {
		place.store = traits.Name + " " + locator.Locate(zone)
	}
	return place
}

// StoreOf returns the place of the provider's store as a whole.
func StoreOf(provider dnsprovider.Provider) Place {
	return PlaceOf(provider, dnsprovider.Zone{})
}
