// Package fleet works on whole zones: it lists the clusters that have records in them, audits them,
// and prunes the clusters that are gone. Each function reads each zone once, in full pages. Package
// connect opens a Store.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/scan"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// Store is a provider's zones, and the cloud that their records may lead to.
type Store struct {
	// Provider must be a dnsprovider.Lister or a dnsprovider.Browser.
	Provider dnsprovider.Provider
	// ProviderURL is kept in a saved plan.
	ProviderURL string
	// Reverse, if not nil, has the reverse zones that Prune is to follow the clusters' inventories to.
	Reverse    dnsprovider.Provider
	ReverseURL string
	// Cloud may be nil. No load balancer can then be proven to be gone.
	Cloud cloud.Finder
}

// Options are those of List, Audit and Prune.
type Options struct {
	// Zones picks the zones that match any of these. The default is all.
	Zones []dnsprovider.ZoneQuery
	// Input has the clusters that should exist. List does not use it.
	Input []cluster.Spec
	// DNS says where questions go. List asks none.
	DNS validate.Options
	// Now is the time by which the clusters' ages are judged. The default is the present.
	Now time.Time
	// Progress, if not nil, is told in one line how far the work has come, by one goroutine at a time.
	Progress func(message string)
}

// Cluster is one that has records in a zone.
type Cluster struct {
	Name string `json:"name"`
	// Zone and ZoneID are empty on a store that has no zones, unless Options.Zones names one.
	Zone    string `json:"zone"`
	ZoneID  string `json:"zoneID"`
	Private bool   `json:"private"`
	// Managed is true for a cluster that has an inventory. One that has none is recognised by a name
	// that only kops or OpenShift uses, and is never pruned.
	Managed bool `json:"managed"`
	// Owner and Created, which is in RFC 3339, are the inventory's. Both are empty if it cannot be read.
	Owner   string `json:"owner"`
	Created string `json:"created"`
	// Sets counts those that the inventory lists, or without one those at the cluster's usual names.
	Sets int `json:"sets"`
	// Reverse is true where the zone has only the cluster's PTR records.
	Reverse bool `json:"reverse,omitempty"`
}

// Listing is what List finds.
type Listing struct {
	// Clusters are in the order of their zones' names, and then of their own.
	Clusters []Cluster
	// Zones counts those that were read.
	Zones int
	// Errs has an error for each zone that could not be found or read. Its clusters are left out.
	Errs []error
}

// List returns the clusters that have records in the store's zones. It sends no DNS query. An error
// means that it could not tell which zones there are.
func List(ctx context.Context, store Store, opts Options) (Listing, error) {
	scanned, err := store.scan(ctx, opts)
	if err != nil {
		return Listing{}, err
	}
	return listingOf(scanned), nil
}

func (s Store) scan(ctx context.Context, opts Options) (*scan.Store, error) {
	if s.Provider == nil {
		return nil, errors.New("the Store has no Provider")
	}
	return scan.Read(ctx, s.Provider, opts.Zones, opts.Progress)
}

func (s Store) finder() cloud.Finder {
	if s.Cloud == nil {
		return cloud.None{}
	}
	return s.Cloud
}

func listingOf(scanned *scan.Store) Listing {
	listing := Listing{Zones: len(scanned.Sound())}
	for _, zone := range scanned.Zones {
		if zone.Err != nil {
			listing.Errs = append(listing.Errs, unreadable(zone))
		}
		for _, c := range zone.Clusters {
			listing.Clusters = append(listing.Clusters, describe(zone, c))
		}
	}
	return listing
}

func unreadable(zone *scan.Zone) error {
	switch {
	case zone.ID == "" && zone.Name == "":
		return zone.Err
	case zone.ID == "" || zone.Name == "" || zone.ID == zone.Name:
		return fmt.Errorf("the zone %s: %w", cmp.Or(zone.ID, zone.Name), zone.Err)
	}
	return fmt.Errorf("the zone %s (%s): %w", zone.Name, zone.ID, zone.Err)
}

func describe(zone *scan.Zone, c scan.Cluster) Cluster {
	described := Cluster{
		Name: c.Name, Zone: zone.Name, ZoneID: zone.ID, Private: zone.Private, Managed: c.Stored != nil,
		Owner: c.Inventory.Owner, Created: c.Inventory.Created, Sets: len(c.Inventory.Claims), Reverse: c.IsReverse(),
	}
	if c.Stored == nil || c.Err != nil {
		described.Sets = len(c.Sets)
	}
	return described
}

func (o Options) now() time.Time {
	if o.Now.IsZero() {
		return time.Now()
	}
	return o.Now
}

func (o Options) newClient() *dnscheck.Client {
	return dnscheck.New(dnscheck.Options{
		Roots: o.DNS.Roots, Port: o.DNS.Port, Resolver: o.DNS.Resolver, RecursiveOnly: o.DNS.RecursiveOnly,
	})
}
