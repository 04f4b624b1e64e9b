package validate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/planner"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// observed is a cluster whose names are to be reported on: what it wants, and what its store holds.
type observed struct {
	// Cluster's Err may say only that a load balancer could not be looked up.
	observe.Cluster
	given plan.Cluster
	// store is nil for a cluster that is judged from DNS alone.
	store *store
	// changes are the record changes that were just applied, if any.
	changes []plan.Change
	// isRemoved is set if those are a removal's.
	isRemoved bool
	// failure says why there is nothing to report.
	failure error
	// parts are the cluster in each of its reverse zones.
	parts []*observed
	// listedZones are those in its inventory, once that has been read for a cluster known by name alone.
	listedZones []inventory.Zone
}

// store is a zone's records, and the names that they make exist.
type store struct {
	*observe.Zone
	tree observe.Tree
	// serving returns what the DNS server's configuration lacks to serve the zone. It is read on first use.
	serving func() ([]dnsprovider.ConfigChange, error)
}

func newStore(ctx context.Context, provider dnsprovider.Provider, zone *observe.Zone) *store {
	serving := sync.OnceValues(func() ([]dnsprovider.ConfigChange, error) { return observe.Serving(ctx, provider, zone.Name) })
	return &store{zone, zone.Tree(), serving}
}

// answering returns the sets that answer for a CNAME's target, if this zone is the one to say.
func (s *store) answering(name string) (sets []dnsprovider.RecordSet, isHere bool) {
	if !dnsname.Within(name, s.Name) || len(observe.Cuts(s.Records, s.Name, name)) > 0 {
		return nil, false
	}
	return s.Records[s.tree.Source(name, s.Name)], true
}

var answersScope = observe.Scope{Targets: true, Answers: true, Pointers: true}

func (s *session) observeForStatus(ctx context.Context, clusters []plan.Cluster) []*observed {
	planned := lists.Map(clusters, s.newPlanned)
	provided := lists.Filter(planned, func(c *planner.Cluster) bool { return c.Provider != nil })
	stores := map[*planner.Zone]*store{}
	for _, zone := range planner.Observe(ctx, provided, planner.Options{Scope: answersScope}) {
		stores[zone] = newStore(ctx, zone.Provider, &zone.Zone)
	}

	all := make([]*observed, len(clusters))
	for i, c := range planned {
		all[i] = &observed{Cluster: c.Cluster, given: clusters[i], store: stores[c.In]}
		switch {
		case c.Spec.Unpublished != "":
		case c.Provider == nil:
			all[i].State, all[i].failure = desired.Build(c.Spec, dnsprovider.Traits{})
			all[i].State = all[i].State.InLikelyZone()
		case c.Err != nil && (c.Zone.ID == "" || planner.IsSpecError(c.Err)):
			all[i].failure = asInPlan(c.Err)
		case c.Zone.ID == "":
			all[i].failure = errNoZone
		default:
			all[i].failure = c.In.Err
		}
		for _, part := range c.Parts {
			inZone := &observed{Cluster: part.Cluster, given: clusters[i], store: stores[part.In], failure: part.Err}
			all[i].parts = append(all[i].parts, inZone)
		}
	}
	return all
}

// asInPlan returns the planner's error with the type that it has in a plan.
func asInPlan(err error) error {
	if zoneErr, ok := errors.AsType[*observe.ZoneError](err); ok {
		return &plan.ZoneError{Message: zoneErr.Message, Fix: zoneErr.Fix}
	}
	if planner.IsSpecError(err) {
		return plan.NewSpecError(err)
	}
	return err
}

var errNoZone = errors.New("its zone does not exist yet; dnsctl precreate or apply creates it")

var errNoReverseZone = errors.New("some of its PTR records have no zone")

// observeAfterApply reads the plans' zones again. Their load balancers are those that were written.
func observeAfterApply(ctx context.Context, plans []*plan.Plan) []*observed {
	all := lists.Map(plans, afterApply)
	stored := lists.Filter(all, func(c *observed) bool { return c.failure == nil && c.Zone.ID != "" })
	zones := lists.GroupBy(stored, func(c *observed) observe.Place { return observe.PlaceOf(c.Provider, c.Zone) })
	parallel.Each(zones, observe.ParallelZones, func(clusters []*observed) {
		lead := clusters[0]
		states := lists.Map(clusters, func(c *observed) desired.State { return c.withChangedNames() })
		wish, _ := desired.Merge(states) // The plans went ahead, so any disagreement does not matter.
		zone := observe.Zone{Zone: lead.Zone, Traits: lead.Provider.Traits().Completed(), Wish: wish}
		zone, err := observe.Reread(ctx, lead.Provider, zone, states, answersScope)
		held := newStore(ctx, lead.Provider, &zone)
		for _, c := range clusters {
			c.store, c.failure = held, err
			// The zone's servers never answered with a set below a cut, so its removal shows nowhere.
			c.changes = slices.DeleteFunc(c.changes, func(change plan.Change) bool {
				return change.After == nil && len(observe.Cuts(zone.Records, zone.Name, change.Name)) > 0
			})
		}
	})
	return all
}

func afterApply(p *plan.Plan) *observed {
	c := &observed{Cluster: observe.Cluster{Spec: p.Spec, Provider: p.Provider, Zone: p.Zone}, given: p.Cluster}
	c.changes = lists.Filter(p.Changes, func(change plan.Change) bool { return change.IsRecord() && !change.Inventory })
	c.isRemoved = p.Goal() == plan.Remove
	var traits dnsprovider.Traits
	switch {
	case p.Forward() != nil && p.Zone.ID == "":
		c.failure = cmp.Or(p.Err, errNoReverseZone)
		return c
	case p.Provider == nil || p.Spec.Unpublished != "" && p.Zone.Name == "":
	case p.Zone.ID == "":
		c.failure = cmp.Or(p.Err, errNoZone)
		return c
	default:
		traits = p.Provider.Traits()
	}
	c.State, c.failure = desired.Build(p.Spec, traits)
	c.State.Zone.Networks = nil
	if forward := p.Forward(); forward != nil {
		c.State = c.State.InReverseZone(p.Zone, forward.Zone.Private)
	}
	for _, set := range lists.Filter(p.Wanted(), func(set dnsprovider.RecordSet) bool { return set.Type == "PTR" }) {
		c.State.Sets = append(c.State.Sets, desired.Set{Key: rrset.KeyOf(&set), Mode: desired.Write, Task: &desired.Task{}})
	}
	wanted := rrset.Index(p.Wanted())
	for i, set := range c.State.Sets {
		if data := wanted.Get(set.Key); data != nil && set.Task != nil {
			c.State.Sets[i].Data = data
		}
	}
	return c
}

// withChangedNames returns the cluster's state with a set for each change, so that those are read too.
func (c *observed) withChangedNames() desired.State {
	changed := lists.Map(c.changes, func(change plan.Change) desired.Set {
		set := cmp.Or(change.After, change.Before)
		return desired.Set{Key: rrset.KeyOf(set), Mode: desired.Write, Data: set}
	})
	return c.State.WithSets(slices.Concat(c.State.Sets, changed))
}
