package plan

import (
	"context"
	"fmt"
	"io"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Open reads what Save wrote, for Apply. It reads the zones again: a cluster whose records have
// moved on gets a Stale conflict. It writes nothing.
//
// connect sets a cluster's Provider, and its Parent if delegated is true. The URLs that it finds in
// the cluster come from the file, and deserve no more trust than a spec.
func Open(ctx context.Context, r io.Reader, connect func(c *Cluster, delegated bool) error) ([]*Plan, error) {
	file, err := decodeSaved(r)
	if err != nil {
		return nil, err
	}
	plans, err := file.plans()
	if err != nil {
		return nil, err
	}

	var zones savedZones
	var bound []*Plan
	parents := map[*Plan]*savedZone{}
	for i, p := range plans {
		saved := file.Clusters[i]
		if saved.Zone == nil || p.Err != nil {
			continue
		}
		if err := connect(&p.Cluster, saved.Parent != nil); err != nil {
			return nil, err
		}
		if p.Provider == nil || saved.Parent != nil && p.Parent == nil {
			return nil, fmt.Errorf("connect left %s without its Provider or Parent", p.Spec.Name)
		}
		zone, err := zones.find(ctx, p.Provider, saved.Zone)
		p.Zone.Marked, p.Zone.ForeignParent, p.Err = zone.Marked, zone.ForeignParent, err
		if p.Err == nil && saved.Parent != nil {
			_, p.Err = zones.find(ctx, p.Parent, saved.Parent)
			parents[p] = saved.Parent
		}
		bound = append(bound, p)
	}
	runs := assignZoneRuns(bound)
	parallel.Each(runs, observe.ParallelZones, func(z *zoneRun) {
		z.restoreWishes(parents)
		z.reopen(ctx)
	})
	checkSavedEffects(ctx, runs, file.Effects)
	for _, z := range runs {
		z.reportUnwrittenShares()
	}
	return plans, nil
}

// savedZones asks for each zone of a saved plan once.
type savedZones struct {
	found memo.Map[savedZoneQuestion, []dnsprovider.Zone]
}

type savedZoneQuestion struct {
	provider dnsprovider.Provider
	id       string
}

// find returns the very zone that the plan was made for, or the zero Zone if that is still to be created.
func (s *savedZones) find(ctx context.Context, provider dnsprovider.Provider, saved *savedZone) (dnsprovider.Zone, error) {
	var none dnsprovider.Zone
	if name := provider.Traits().Name; name != saved.Provider {
		return none, fmt.Errorf("the plan was made for %s, not for %s", saved.Provider, name)
	}
	if saved.ID == "" {
		return none, nil
	}
	found, err := s.found.Get(savedZoneQuestion{provider, saved.ID}, func() ([]dnsprovider.Zone, error) {
		return provider.Zones(ctx, dnsprovider.ZoneQuery{ID: saved.ID})
	})
	if err != nil {
		return none, err
	}
	if len(found) != 1 || found[0].Name != saved.Name {
		return none, fmt.Errorf("the plan was made for the zone %s (%s), which this provider does not have", saved.Name, saved.ID)
	}
	return found[0], nil
}

// restoreWishes merges what the zone's clusters want of it. Earlier releases saved each one's own wish.
func (z *zoneRun) restoreWishes(parents map[*Plan]*savedZone) {
	// Where they differ, the first counted in those releases too.
	wish, _ := desired.Merge(lists.Map(z.plans, func(p *Plan) desired.State {
		zone := p.Spec.Zone
		own := desired.ZoneWish{Private: zone.Private, Networks: zone.Networks, NameServers: zone.NameServers}
		return desired.State{Cluster: p.Spec.Name, Zone: own}
	}))
	z.zone.Wish = wish
	z.newZone = dnsprovider.NewZone{Name: z.zone.Name, Private: wish.Private, Networks: wish.Networks, NameServers: wish.NameServers}

	if lead := lists.Find(z.plans, func(p *Plan) bool { return p.Err == nil && p.Spec.Zone.Create }); lead != nil {
		z.lead = *lead
	} else if sound := lists.Find(z.plans, func(p *Plan) bool { return p.Err == nil }); sound != nil {
		z.lead = *sound
	}
	for _, p := range z.plans {
		saved := parents[p]
		switch {
		case saved == nil || p.Err != nil:
		case z.parentLead == nil:
			z.parentLead = p
			z.zone.Parent = &observe.Parent{Zone: saved.zone(), Named: true}
			z.newZone.ForeignParent = observe.StoreOf(p.Parent) != observe.StoreOf(z.provider())
		case observe.PlaceOf(p.Parent, saved.zone()) != observe.PlaceOf(z.parent(), z.zone.Parent.Zone):
			p.Err = fmt.Errorf("it delegates the zone %s from another parent than %s does", z.zone.Name, z.parentLead.Spec.Name)
		}
	}
}

// reopen reads the zone again, and finds the plans that no longer hold.
func (z *zoneRun) reopen(ctx context.Context) {
	plans := lists.Filter(z.plans, (*Plan).Writable)
	if len(plans) == 0 {
		return
	}
	now, err := z.readSaved(ctx, plans)
	if err == nil {
		z.zone = now
		err = z.checkSavedServing(ctx, plans)
	}
	if err != nil {
		for _, p := range plans {
			p.Err = err
		}
		return
	}
	z.checkSavedDelegation(ctx, lists.Filter(plans, (*Plan).delegates))
	z.rejectSavedLosses()
	z.checkSaved(now.Records, plans)
}

// checkSavedDelegation looks for changes since the plan in the parent.
func (z *zoneRun) checkSavedDelegation(ctx context.Context, plans []*Plan) {
	if len(plans) == 0 {
		return
	}
	now, err := observe.Delegation(ctx, z.provider(), z.parent(), z.zone)
	if err == nil {
		z.zone = now
		for _, p := range plans {
			for _, change := range lists.Filter(p.Changes, func(c Change) bool { return c.Delegation }) {
				p.checkBefore(change, now.Parent.Records)
			}
		}
		plans = lists.Filter(plans, (*Plan).Writable)
		_, err = z.decideDelegation(now, plans)
	}
	for _, p := range plans {
		p.Err = err
	}
}

func (s *savedZone) zone() dnsprovider.Zone { return dnsprovider.Zone{ID: s.ID, Name: s.Name} }
