package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
		plans[i] = &Plan{Cluster: c, opts: opts}
		plans[i].Err = plans[i].prepare(ctx, zones, opts)
		plans[i].progress()
	}
	findNewCuts(plans)
	eachZone(plans, func(p *Plan) bool { return p.Err == nil && p.intent != nil }, func(group []*Plan) {
		refuseTwins(group)
		shareWants(group)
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
		if last := group[len(group)-1]; opts.Goal == Remove && opts.DeleteZone && last.Err == nil && len(last.Conflicts) == 0 {
			last.Err = last.planTeardown(ctx, zones, group)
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
	if err := p.prepareZone(ctx, zones, tasks.Zone); err != nil || p.Zone.Name == "" {
		return err
	}
	if err := model.CheckZone(p.Spec, tasks, p.Zone.Name); err != nil {
		return SpecError{err}
	}
	traits := p.Provider.Traits()
	in.zone, in.isZoneFile, p.intent = p.Zone.Name, !traits.Visibility && !traits.ImplicitZones, in
	if opts.Goal != Remove {
		if err := p.planServing(ctx, zones); err != nil {
			return err
		}
		if err := p.planDelegation(ctx, zones); err != nil {
			return err
		}
	}
	if opts.Goal == Converge {
		return p.findLoadBalancers(ctx)
	}
	return nil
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
	if p.intent == nil {
		p.checkSaved(existing)
		return nil
	}
	d, err := decide(p.intent, existing)
	if err != nil {
		return err
	}
	steps := slices.DeleteFunc(p.Changes, Change.IsRecord)
	at := slices.IndexFunc(steps, Change.isTeardown)
	if at < 0 {
		at = len(steps)
	}
	p.Changes = slices.Insert(steps, at, d.changes...)
	p.Conflicts, p.Skipped = append(p.Conflicts, d.conflicts...), d.skipped
	if p.Zone.ReadOnly != "" && len(d.changes)+len(d.conflicts) > 0 {
		return fmt.Errorf("the zone %s cannot be changed: %s", p.Zone.Name, p.Zone.ReadOnly)
	}
	if err := p.Provider.Check(p.batch()); err != nil {
		return fmt.Errorf("the changes do not fit in one batch: %w", err)
	}
	return nil
}
