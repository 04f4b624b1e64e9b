package observe

import (
	"context"
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Teardown returns the zone with what tells whether it and its delegation can go, for a run that has
// read the departing clusters' records by itself. parent is nil if no cluster names one.
func Teardown(ctx context.Context, provider, parent dnsprovider.Provider, zone Zone) (Zone, error) {
	r := &reader{Scope: Scope{Removal: true, Teardown: true}}
	g := &Group{Zone: zone, Provider: provider, Clusters: []*Cluster{{Provider: provider, Parent: parent, Zone: zone.Zone}}}
	g.Zone.Parent = nil
	if zone.Exists() {
		err := r.readForTeardown(ctx, g)
		return g.Zone, err
	}

	made, err := PublicZonesCalled(ctx, provider, zone.Name)
	if err == nil && len(made) > 0 {
		err = fmt.Errorf("the zone %s was created after the plan to remove its NS set was made", zone.Name)
	}
	if err == nil {
		r.readParentToTearDown(ctx, g)
	}
	return g.Zone, err
}
