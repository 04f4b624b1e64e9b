package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/memo"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// OpenOptions say what to make of a saved file.
type OpenOptions struct {
	// Revert gives the plans that undo the file's record changes. The file is what SaveRecord wrote, or
	// a plan that has been applied. A cluster whose records or zone have changed since is stale, and so
	// is one that shares a batch with it. An inventory's serial goes on rising.
	Revert bool
	// DelegationWait is as in Options.
	DelegationWait time.Duration
}

// Open reads what Save wrote, for Apply. It reads the zones again: a cluster whose records have
// moved on gets a Stale conflict. It writes nothing.
//
// connect sets a cluster's Provider, and its Parent if delegated is true. The URLs that it finds in
// the cluster come from the file, and deserve no more trust than a spec.
func Open(ctx context.Context, r io.Reader, connect func(c *Cluster, delegated bool) error) ([]*Plan, error) {
	return OpenWith(ctx, r, OpenOptions{}, connect)
}

// OpenWith is Open with options.
func OpenWith(ctx context.Context, r io.Reader, opts OpenOptions, connect func(c *Cluster, delegated bool) error) ([]*Plan, error) {
	file, err := decodeSaved(r)
	if err != nil {
		return nil, err
	}
	plans, err := file.plans()
	if err != nil {
		return nil, err
	}
	// The plans have their own copies, and these would stay in memory while the zones are read.
	file.Changes, file.Conflicts, file.Pending, file.Skipped = nil, nil, nil, nil
	for i, p := range plans {
		p.opts.DelegationWait = opts.DelegationWait
		if opts.Revert || p.Goal() == Remove {
			p.shares = p.sharedKeys()
		}
		switch {
		case opts.Revert:
			p.invert(file.Record || p.Writable())
			// Networks stay as they are, so their account is not needed.
			p.Spec.CloudURL = ""
			// No one has seen what the revert does to other names, so it is warned of now.
			file.Clusters[i].Parent, file.Effects = nil, nil
		case file.Record:
			p.Conflicts, p.Pending, p.Err, file.Clusters[i].Parent = nil, nil, nil, nil
			p.markInPlace("already applied: the file is the record of a run, and not a plan")
		}
	}

	ctx = snapshot.New(ctx, len(plans))
	bound, parents, err := bind(ctx, plans, file.Clusters, connect)
	if err != nil {
		return nil, err
	}
	runs := assignZoneRuns(bound)
	parallel.Each(runs, observe.ParallelZones, func(z *zoneRun) {
		z.restoreWishes(parents)
		z.reopen(ctx)
	})
	checkSavedEffects(ctx, runs, file.Effects)
	holdReversePlans(plans, func(forward *Plan) bool { return !forward.isStopped() })
	for _, z := range runs {
		z.spreadStaleness(z.plans)
		z.reportUnwrittenShares()
	}
	return plans, nil
}

// bind connects the plans that have a zone, and returns them with the parents of those that have one.
func bind(
	ctx context.Context, plans []*Plan, clusters []savedCluster, connect func(c *Cluster, delegated bool) error,
) (bound []*Plan, parents map[*Plan]*savedZone, err error) {
	var zones savedZones
	parents = map[*Plan]*savedZone{}
	for i, p := range plans {
		saved := clusters[i]
		if saved.Zone == nil || p.Err != nil {
			continue
		}
		if err := connect(&p.Cluster, saved.Parent != nil); err != nil {
			return nil, nil, err
		}
		if p.Provider == nil || saved.Parent != nil && p.Parent == nil {
			return nil, nil, fmt.Errorf("connect left %s without its Provider or Parent", p.Spec.Name)
		}
		bound = append(bound, p)
		if p.isInPlace || p.isInverted && len(p.Changes) == 0 {
			continue
		}
		p.findZone(ctx, &zones, saved.Zone)
		if p.Err == nil && saved.Parent != nil {
			_, p.Err = zones.find(ctx, p.Parent, saved.Parent)
			parents[p] = saved.Parent
		}
	}
	return bound, parents, nil
}

// findZone takes a zone that is gone for an error in a plan that builds on it. Any other plan is merely stale.
func (p *Plan) findZone(ctx context.Context, zones *savedZones, saved *savedZone) {
	zone, err := zones.find(ctx, p.Provider, saved)
	if err == nil && saved.ID == "" && p.isInverted {
		zone, err = zones.findCreated(ctx, p.Provider, saved)
		p.Zone.ID = zone.ID
	}
	p.Zone.Marked, p.Zone.ForeignParent, p.Zone.ReadOnly = zone.Marked, zone.ForeignParent, zone.ReadOnly
	p.Zone.NameServers = zone.NameServers
	switch {
	case !errors.Is(err, errNoSuchZone) || p.Goal() == Converge || p.Goal() == Precreate:
		p.Err = err
	case p.Goal() == Remove && len(p.Conflicts) == 0:
		p.markInPlace("already applied, or overtaken: the zone " + saved.Name + " is gone")
	default:
		p.Conflicts = append(p.Conflicts, Finding{
			Cluster: p.Spec.Name, Name: saved.Name, Reason: Stale, Message: "the plan is stale: its zone is gone",
			Fix: "apply the cluster's spec, which can create the zone",
		})
	}
}

var errNoSuchZone = errors.New("which this provider does not have")

// savedZones asks for each zone of a saved plan once.
type savedZones struct {
	found memo.Map[savedZoneQuestion, []dnsprovider.Zone]
}

type savedZoneQuestion struct {
	provider dnsprovider.Provider
	id, name string
	private  bool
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
	found, err := s.found.Get(savedZoneQuestion{provider: provider, id: saved.ID}, func() ([]dnsprovider.Zone, error) {
		return provider.Zones(ctx, dnsprovider.ZoneQuery{ID: saved.ID})
	})
	if err != nil {
		return none, err
	}
	if len(found) != 1 || found[0].Name != saved.Name {
		return none, fmt.Errorf("the plan was made for the zone %s (%s), %w", saved.Name, saved.ID, errNoSuchZone)
	}
	return found[0], nil
}

// findCreated returns the zone that the plan was to create.
func (s *savedZones) findCreated(ctx context.Context, provider dnsprovider.Provider, saved *savedZone) (dnsprovider.Zone, error) {
	question := savedZoneQuestion{provider: provider, name: saved.Name, private: saved.Private}
	found, err := s.found.Get(question, func() ([]dnsprovider.Zone, error) {
		return zonesCalled(ctx, provider, dnsprovider.Zone{Name: saved.Name, Private: saved.Private})
	})
	switch {
	case err != nil:
		return dnsprovider.Zone{}, err
	case len(found) == 0:
		return dnsprovider.Zone{}, errNoSuchZone
	case len(found) > 1:
		return dnsprovider.Zone{}, fmt.Errorf("the plan does not tell which of the %d zones called %s it created", len(found), saved.Name)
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
		err = z.findAppliedPlans(ctx, now, plans)
	}
	plans = lists.Filter(plans, (*Plan).Writable)
	if err == nil {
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
	for _, p := range lists.Filter(plans, func(p *Plan) bool { return p.isInverted }) {
		p.continueInventory(now.Records)
	}
	z.checkSaved(now.Records, plans)
	z.checkSavedTeardown(ctx)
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
