package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// locate chooses the cluster's zone, and asks its cloud what the spec leaves to be looked up.
func (r *reader) locate(ctx context.Context, c *Cluster) error {
	wish := c.State.Zone
	networks := sync.OnceValues(func() ([]dnsprovider.Network, error) { return r.findNetworks(ctx, c) })
	choice := zoneChoice{
		catalogue: &r.catalogue, provider: c.Provider, cluster: c.State.Anchor(), wish: wish, networks: networks, mayBeNamed: true,
	}
	if c.State.Partial {
		choice.inventoryOf = c.State.Cluster
	}
	zone, err := choice.choose(ctx)
	c.Missing = AsMissing(err)
	switch {
	case c.Missing != nil && (r.Removal && !r.Teardown || r.Answers) && c.hasNoLeadToItsZone():
		c.Missing = nil
		return &ZoneError{
			Message: fmt.Sprintf("the name %s does not tell which zone has its records", c.State.Cluster),
			Fix:     "name the zone with --dns-zone, or give the spec with -f; dnsctl list shows each zone's clusters",
		}
	case c.Missing != nil && r.Removal && !r.Teardown && c.Provider.Traits().FixedZones:
		// No run can have deleted such a zone, so this is most likely the wrong server.
		return err
	case c.Missing != nil:
		zone = dnsprovider.Zone{Name: wish.Name, Private: wish.Private}
	case err != nil:
		return err
	case !c.Provider.Traits().Visibility:
		zone.Private = wish.Private
	}
	c.ChoiceWarnings, err = r.reviewChoice(ctx, c, &choice, zone)
	if err != nil {
		return err
	}
	c.Zone = zone

	if c.Zone.Name == "" && !wish.Private && (r.Teardown || r.Orphans) {
		// Looking at the cluster's own provider is only a precaution, and may need rights that it lacks.
		if err := r.findOrphanedName(ctx, c); err != nil && c.Parent != nil {
			return err
		}
	}
	if r.Removal {
		return nil
	}
	c.State.Zone.Networks, err = networks()
	return err
}

// hasNoLeadToItsZone is true of a cluster such as prod that is known by name alone. Its records may be in any zone.
func (c *Cluster) hasNoLeadToItsZone() bool {
	return c.Spec.NameOnly && !c.State.Zone.IsNamed() && dnsname.Parent(c.State.Cluster) == ""
}

// reviewChoice says why the zone may not be the one that the user means.
func (r *reader) reviewChoice(ctx context.Context, c *Cluster, choice *zoneChoice, zone dnsprovider.Zone) ([]string, error) {
	switch {
	case c.State.Partial:
		return judgeClosedZones(c.State.Cluster, zone, choice.found, r.Removal)
	case c.picksAsKopsOnGCE() && !r.Removal && (c.Missing == nil || c.State.Zone.Create):
		return choice.compareWithKops(ctx, zone)
	}
	return nil, nil
}

// findNetworks returns the networks on which the zone must answer, as far as they exist yet.
func (r *reader) findNetworks(ctx context.Context, c *Cluster) ([]dnsprovider.Network, error) {
	if _, ok := c.Provider.(dnsprovider.NetworkAttacher); !ok {
		return nil, nil
	}
	if !c.State.Zone.ClusterNetwork {
		return c.State.Zone.Networks, nil
	}
	network, err := c.Cloud.Network(ctx, c.Spec)
	if missing, ok := errors.AsType[*cloud.NotFoundError](err); ok {
		if !r.Removal {
			c.waitFor(c.State.Cluster, finding.NoNetwork, missing)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []dnsprovider.Network{network}, nil
}

// findOrphanedName learns the name of a zone that is gone, and that the spec knew by its ID or not
// at all, from an NS set over the cluster in its parent.
func (r *reader) findOrphanedName(ctx context.Context, c *Cluster) error {
	parentProvider := cmp.Or(c.Parent, c.Provider)
	parent, err := r.publicZoneHolding(ctx, parentProvider, c.State.Cluster)
	if _, none := errors.AsType[*ZoneError](err); none {
		return nil
	}
	if err != nil {
		return err
	}
	records, err := Records(ctx, parentProvider, parent, dnsname.PathBelow(c.State.Cluster, parent.Name))
	if err != nil {
		return err
	}
	for _, cut := range Cuts(records, parent.Name, c.State.Cluster) {
		if cut.Type != "NS" {
			continue
		}
		// The NS set may be that of a new zone, which has taken the old one's place.
		successors, err := PublicZonesCalled(ctx, c.Provider, cut.Name)
		if err != nil {
			return err
		}
		if len(successors) == 0 {
			c.Zone.Name = cut.Name
		}
	}
	return nil
}

// joinNewZones moves each cluster that names no zone to the longest that will hold its name after
// this run, where the next run would look for it. One that has none even then fails.
func joinNewZones(clusters []*Cluster) {
	created := map[Place]bool{}
	for _, c := range clusters {
		if c.Missing != nil && c.State.Zone.Create {
			created[PlaceOf(c.Provider, c.Zone)] = true
		}
	}
	for _, c := range clusters {
		if len(created) > 0 && !c.State.Zone.IsNamed() && !c.State.Partial {
			c.moveIntoNewZone(created)
		}
		if c.Zone.Name == "" {
			c.Err = c.Missing
		}
	}
}

func (c *Cluster) moveIntoNewZone(created map[Place]bool) {
	above := ""
	if c.Missing == nil {
		above = c.Zone.Name
	}
	for _, name := range dnsname.PathBelow(c.State.Anchor(), above) {
		zone := dnsprovider.Zone{Name: name, Private: c.State.Zone.Private}
		if created[PlaceOf(c.Provider, zone)] {
			c.Zone = zone
			return
		}
	}
}

// findTargets gives each set whose load balancer exists its data.
func (r *reader) findTargets(ctx context.Context, c *Cluster) error {
	sets := slices.Clone(c.State.Sets)
	defer func() { c.State.Sets = sets }()
	for i, set := range sets {
		if set.Data != nil || set.Task == nil || set.Mode == desired.Unmanaged && !r.Answers {
			continue
		}
		balancer, err := c.Cloud.LoadBalancer(ctx, c.Spec, set.Task.Target())
		if missing, ok := errors.AsType[*cloud.NotFoundError](err); ok {
			c.waitFor(set.Name, finding.NoLoadBalancer, missing)
			continue
		}
		if err != nil {
			return err
		}
		pointed, ok := set.PointedAt(balancer)
		if !ok {
			return fmt.Errorf("the load balancer for %s has nothing that a record of type %s could hold", set.Name, set.Type)
		}
		sets[i] = pointed
	}
	return nil
}

func (c *Cluster) waitFor(name string, reason finding.Reason, missing *cloud.NotFoundError) {
	pending := finding.Finding{Name: name, Reason: reason, Message: missing.Message, Fix: missing.Fix}
	c.MayTurnUp = c.MayTurnUp || !missing.Unsupported
	if !slices.Contains(c.Pending, pending) {
		c.Pending = append(c.Pending, pending)
	}
}
