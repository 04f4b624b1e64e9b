package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dnsctl/dnsctl/pkg/cloud"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

// searchesWorthListing is the number of pages in a listing of Route 53's default quota of zones.
const searchesWorthListing = 5

// SpecError is a spec whose records could never be served, whatever the zone holds.
type SpecError struct{ error }

func (e SpecError) Unwrap() error { return e.error }

// Make reads what exists and returns one plan for each cluster, in their order. It writes nothing
// and sends no DNS query. One cluster's failure is its plan's Err and does not affect the others.
func Make(ctx context.Context, clusters []Cluster, opts Options) []*Plan {
	if opts.Now.IsZero() {
		opts.Now = time.Now()
	}
	zones := &zoneFinder{listFirst: map[dnsprovider.Provider]bool{}}
	searches := map[dnsprovider.Provider]int{}
	for _, c := range clusters {
		if c.Spec.Zone.ID == "" && c.Spec.Zone.Name == "" {
			searches[c.Provider]++
			zones.listFirst[c.Provider] = searches[c.Provider] > searchesWorthListing
		}
	}

	plans := make([]*Plan, len(clusters))
	for i, c := range clusters {
		if c.Cloud == nil {
			c.Cloud = cloud.None{}
		}
		plans[i] = &Plan{Cluster: c}
		plans[i].Err = plans[i].prepare(ctx, zones, opts)
	}
	eachZone(plans, func(p *Plan) bool { return p.Err == nil && p.intent != nil }, func(group []*Plan) {
		refuseTwins(group)
		existing, err := read(ctx, group)
		for _, p := range group {
			if p.Err == nil {
				p.Err = err
			}
			if p.Err == nil {
				p.Err = p.decide(existing)
			}
			if p.Err == nil {
				p.Err = p.review(ctx)
			}
		}
	})
	return plans
}

// prepare does all that comes before reading records. It leaves no intent where there are none to read.
func (p *Plan) prepare(ctx context.Context, zones *zoneFinder, opts Options) error {
	if p.Spec.Unpublished != "" {
		p.Skipped = []Finding{{Cluster: p.Spec.Name, Name: p.Spec.Name, Reason: Unpublished, Message: "publishes no DNS: " + p.Spec.Unpublished}}
		return nil
	}
	tasks, err := model.Build(p.Spec, p.Provider.Traits())
	if err != nil {
		return SpecError{err}
	}
	in := newIntent(p.Spec, tasks, opts)
	if opts.Goal != Remove {
		if err := in.checkFits(p.Provider); err != nil {
			return SpecError{err}
		}
	}
	// A named zone is checked before any request, and the others once they are found.
	if name := tasks.Zone.DNSName; name != "" {
		if err := model.CheckZone(p.Spec, tasks, name); err != nil {
			return SpecError{err}
		}
	}
	if err := p.prepareZone(ctx, zones, tasks.Zone, opts.Goal); err != nil || p.Zone.Name == "" {
		return err
	}
	if err := model.CheckZone(p.Spec, tasks, p.Zone.Name); err != nil {
		return SpecError{err}
	}
	in.zone, p.intent = p.Zone.Name, in
	if opts.Goal != Remove {
		if err := p.planServing(ctx, zones); err != nil {
			return err
		}
	}
	if opts.Goal == Converge {
		return p.findLoadBalancers(ctx)
	}
	return nil
}

func (p *Plan) prepareZone(ctx context.Context, zones *zoneFinder, task *model.DNSZone, goal Goal) error {
	networks := sync.OnceValues(func() ([]dnsprovider.Network, error) { return p.findNetworks(ctx, task, goal) })
	zone, err := zoneChoice{zones, p.Provider, p.Spec.Name, task, p.Spec.NameOnly, networks}.choose(ctx)
	if zoneErr, ok := errors.AsType[*ZoneError](err); ok && zoneErr.missing && task.Create {
		if goal == Remove {
			p.Skipped = []Finding{{Cluster: p.Spec.Name, Name: task.DNSName, Reason: NothingOwned, Message: "the zone does not exist"}}
			return nil
		}
		return p.planZoneCreation(ctx, task)
	}
	if err != nil {
		return err
	}
	if !p.Provider.Traits().Visibility {
		zone.Private = task.Private
	}
	if p.Zone = zone; goal == Remove {
		return nil
	}

	wanted, err := networks()
	if err != nil || len(wanted) == 0 {
		return err
	}
	if zone, err = zones.detail(ctx, p.Provider, zone); err != nil {
		return err
	}
	p.Zone = zone
	for _, network := range unattached(zone, wanted) {
		p.Changes = append(p.Changes, Change{Action: AttachNetwork, Cluster: p.Spec.Name, Zone: zone.Name, Name: zone.Name, Network: &network})
	}
	return nil
}

func newZone(task *model.DNSZone) dnsprovider.NewZone {
	return dnsprovider.NewZone{Name: task.DNSName, Private: task.Private, NameServers: task.NameServers}
}

func (p *Plan) planZoneCreation(ctx context.Context, task *model.DNSZone) error {
	creator, ok := p.Provider.(dnsprovider.ZoneCreator)
	if !ok {
		return fmt.Errorf("the zone %s does not exist, and dnsctl cannot create zones on %s", task.DNSName, p.Provider.Traits().Name)
	}
	if err := creator.CheckZone(ctx, newZone(task)); err != nil {
		return err
	}
	if !p.Provider.Traits().Visibility && len(task.NameServers) == 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the new zone %s names localhost as its name server; set spec.zone.nameServers if it is to be delegated", task.DNSName))
	}
	p.Zone = dnsprovider.Zone{Name: task.DNSName, Private: task.Private}
	p.Changes = []Change{{Action: CreateZone, Cluster: p.Spec.Name, Zone: task.DNSName, Name: task.DNSName}}
	return nil
}

func (p *Plan) planServing(ctx context.Context, zones *zoneFinder) error {
	server, ok := p.Provider.(dnsprovider.ZoneServer)
	if !ok {
		return nil
	}
	config, err := zones.serving.Get(zoneQuestion{p.Provider, dnsprovider.ZoneQuery{Name: p.Zone.Name}},
		func() ([]dnsprovider.ConfigChange, error) { return server.PlanServing(ctx, p.Zone.Name, true) })
	if len(config) > 0 {
		p.Changes = append(p.Changes, Change{Action: Configure, Cluster: p.Spec.Name, Zone: p.Zone.Name, Name: p.Zone.Name, Config: config})
	}
	return err
}

func (p *Plan) review(ctx context.Context) error {
	reviewer, ok := p.Provider.(dnsprovider.Reviewer)
	if !ok || len(p.Conflicts) > 0 {
		return nil
	}
	// A set that is right in the store can still be answered wrongly.
	changes := p.batch()
	for _, set := range p.intent.sets {
		changed := slices.ContainsFunc(changes, func(c dnsprovider.Change) bool { return keyOf(c.Set()) == keyOf(&set) })
		if !changed && p.intent.Goal == Converge {
			changes = append(changes, dnsprovider.Change{Old: &set, New: &set})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	warnings, err := reviewer.Review(ctx, p.Zone, changes)
	p.Warnings = append(p.Warnings, warnings...)
	return err
}

// findNetworks returns the networks on which the zone must answer, as far as they exist yet.
func (p *Plan) findNetworks(ctx context.Context, task *model.DNSZone, goal Goal) ([]dnsprovider.Network, error) {
	if _, ok := p.Provider.(dnsprovider.NetworkAttacher); !ok {
		return nil, nil
	}
	if !task.ClusterNetwork {
		return task.Networks, nil
	}
	network, err := p.Cloud.Network(ctx, p.Spec)
	if missing, ok := errors.AsType[*cloud.NotFoundError](err); ok {
		if goal != Remove {
			p.wait(p.Spec.Name, NoNetwork, missing)
		}
		return nil, nil
	}
	return []dnsprovider.Network{network}, err
}

func (p *Plan) findLoadBalancers(ctx context.Context) error {
	in := p.intent
	tasks := in.waiting
	in.waiting = nil
	for _, task := range tasks {
		balancer, err := p.Cloud.LoadBalancer(ctx, p.Spec, task.Target)
		if missing, ok := errors.AsType[*cloud.NotFoundError](err); ok {
			in.waiting = append(in.waiting, task)
			p.wait(task.Name, NoLoadBalancer, missing)
			continue
		}
		if err != nil {
			return err
		}
		set := setOf(task, balancer)
		if set == nil {
			return fmt.Errorf("the load balancer for %s has nothing that a record of type %s could hold", task.Name, task.Type)
		}
		in.sets = append(in.sets, *set)
	}
	return nil
}

func (p *Plan) wait(name string, reason Reason, missing *cloud.NotFoundError) {
	finding := Finding{Cluster: p.Spec.Name, Name: name, Reason: reason, Message: missing.Message, Fix: missing.Fix}
	if !slices.Contains(p.Pending, finding) {
		p.Pending = append(p.Pending, finding)
	}
}

// decide replaces the plan's record changes by those that these records call for.
func (p *Plan) decide(existing records) error {
	d, err := decide(p.intent, existing)
	if err != nil {
		return err
	}
	p.Changes = append(slices.DeleteFunc(p.Changes, Change.IsRecord), d.changes...)
	p.Conflicts, p.Skipped = d.conflicts, d.skipped
	if p.Zone.ReadOnly != "" && len(d.changes)+len(d.conflicts) > 0 {
		return fmt.Errorf("the zone %s cannot be changed: %s", p.Zone.Name, p.Zone.ReadOnly)
	}
	if err := p.Provider.Check(p.batch()); err != nil {
		return fmt.Errorf("the changes do not fit in one batch: %w", err)
	}
	return nil
}
