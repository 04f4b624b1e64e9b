package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

const (
	// adoptAll is the value of a bare --adopt.
	adoptAll = "all"
	// leastWait is enough to ask the provider and the servers once.
	leastWait = 3 * time.Second
)

// changeRun is plan, precreate, apply or delete: one planner under different settings.
type changeRun struct {
	*app
	goal             plan.Goal
	input            *inputFlags
	adopt            []string
	dryRun           bool
	yes              bool
	detailedExitCode bool
	// saveTo and saved are the files of --out and --plan.
	saveTo, saved string
	working       *progress
	deleteZone    bool
	dns           *dnsFlags
	// hasConsent is false if nobody could be asked, and there was nothing to write at the time.
	hasConsent bool
}

func (r *changeRun) run(ctx context.Context, args []string) (err error) {
	var dns validate.Options
	if r.wait > 0 {
		dns, err = r.dns.options()
		if err != nil {
			return err
		}
	}
	r.working = r.newProgress()
	plans, err := r.makePlans(ctx, args)
	r.working.clear()
	if err != nil {
		return err
	}
	defer r.conclude(plans)
	for _, p := range plans {
		r.show(p)
	}
	if r.format == "markdown" {
		printMarkdown(r.out, plans)
	}
	if r.dryRun {
		return r.save(plans)
	}
	if err := r.getConsent(ctx, plans); err != nil {
		return err
	}
	r.apply(ctx, plans)
	if r.wait > 0 {
		deadline := time.Now().Add(r.wait)
		waited := r.applyPending(ctx, plans)
		if waited && ctx.Err() != nil {
			return fmt.Errorf("waiting for a load balancer: %w", context.Cause(ctx))
		}
		// A load balancer that never comes must leave time to ask about what was written.
		r.waitUntilServed(ctx, plans, dns, max(time.Until(deadline), min(r.wait, leastWait)))
	}
	return nil
}

// applyPending waits for the load balancers that were not found, and prints what it then writes. It
// reports whether there were any.
func (r *changeRun) applyPending(ctx context.Context, plans []*plan.Plan) bool {
	waiting := lists.Filter(plans, (*plan.Plan).WaitsForLoadBalancer)
	if len(waiting) == 0 || !r.hasConsent {
		return false
	}
	before := lists.Map(plans, func(p *plan.Plan) plan.Plan { return *p })
	r.working.show("waiting: " + waiting[0].Pending[0].Message)
	plan.ApplyPending(ctx, plans, r.wait)
	r.working.clear()

	out := r.text()
	for i, p := range plans {
		later := *p
		later.Changes, later.Skipped = p.Changes[len(before[i].Changes):], nil
		r.showWarnings(p)
		switch {
		case p.Err != nil && before[i].Err == nil:
			r.fail(p.Spec.Name, p.Err)
		case len(p.Conflicts) > len(before[i].Conflicts):
			printPlan(out, &later)
		case len(later.Changes) > 0:
			printPlan(out, &later)
			out.linef("")
			printOutcome(out, &later)
		}
	}
	return true
}

func (r *changeRun) makePlans(ctx context.Context, args []string) ([]*plan.Plan, error) {
	if r.saved != "" {
		return r.openSaved(ctx)
	}
	opts, err := r.options()
	if err != nil {
		return nil, err
	}
	specs, err := r.specs(ctx, r.input, args)
	if err != nil {
		return nil, err
	}
	r.working.begin("planning", len(specs))
	opts.Progress = r.working.tick
	return r.session(r.input).Plan(ctx, specs, opts)
}

func (r *changeRun) options() (plan.Options, error) {
	opts := plan.Options{Goal: r.goal, DeleteZone: r.deleteZone, DelegationWait: r.wait}
	for _, text := range r.adopt {
		if text == adoptAll {
			opts.AdoptAll = true
			continue
		}
		name, err := dnsname.ParseOwner(text)
		if err != nil {
			return opts, fmt.Errorf("--adopt: %w", err)
		}
		opts.Adopt = append(opts.Adopt, name)
	}
	return opts, nil
}

func (r *changeRun) show(p *plan.Plan) {
	if p.Err != nil {
		r.fail(p.Spec.Name, p.Err)
		return
	}
	r.showWarnings(p)
	printPlan(r.text(), p)
	for _, note := range notes(p, r.wait) {
		r.log.linef("note: %s", note)
	}
}

// showWarnings gives each once, however many clusters have it.
func (r *changeRun) showWarnings(p *plan.Plan) {
	for _, warning := range p.Warnings {
		if !slices.Contains(r.warnings, warning) {
			r.warn(warning)
		}
	}
}

func (r *changeRun) getConsent(ctx context.Context, plans []*plan.Plan) error {
	r.hasConsent = r.yes || r.saved != ""
	canAsk := isTerminal(r.in) && !slices.Contains(r.input.files, "-")
	writesLater := r.wait > 0 && slices.ContainsFunc(plans, (*plan.Plan).WaitsForLoadBalancer)
	needsConsent := slices.ContainsFunc(plans, (*plan.Plan).Writable) || writesLater && canAsk
	if r.hasConsent || !needsConsent {
		return nil
	}
	if !canAsk {
		return errors.New("nothing was written: there is no terminal to ask on; add --yes to go ahead")
	}
	// Nobody should be asked about a plan that went to a file or a pipe.
	if !isTerminal(r.text().writer) {
		for _, p := range plans {
			if p.Err == nil {
				printPlan(r.log, p)
			}
		}
	}
	r.log.linef("")
	agreed, err := r.confirm(ctx, "Make these changes?")
	r.hasConsent = agreed
	if err == nil && !agreed {
		return errors.New("nothing was written: the answer was not yes")
	}
	return err
}

func (r *changeRun) apply(ctx context.Context, plans []*plan.Plan) {
	writable := lists.Filter(plans, (*plan.Plan).Writable)
	shown := lists.Map(plans, outline)
	wasWritable := lists.Map(plans, (*plan.Plan).Writable)
	if r.wait > 0 && slices.ContainsFunc(writable, func(p *plan.Plan) bool { return delegationTTL(p) > 0 }) {
		r.log.linef("Once the NS set is gone, dnsctl waits up to %v for resolvers to forget it, and then deletes the zone.", r.wait)
	}
	r.working.begin("writing", len(writable))
	plan.Apply(ctx, plans)
	r.working.clear()

	out := r.text()
	if len(writable) > 0 {
		out.linef("")
	}
	for i, p := range plans {
		if !wasWritable[i] && slices.Equal(shown[i], outline(p)) {
			continue
		}
		r.showWarnings(p)
		switch {
		case p.IsParted():
			out.linef("The zone of %s and its NS set have come apart.", p.Spec.Name)
			printPlan(out, p)
		case p.Err != nil:
		case len(p.Conflicts) > 0 && slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Applied && c.IsRecord() }):
			out.linef("The records of %s are in place, but its delegation is not:", p.Spec.Name)
			planRows(&plan.Plan{Conflicts: p.Conflicts}).print(out)
		case len(p.Conflicts) > 0 || !slices.Equal(shown[i], outline(p)):
			out.linef("The records of %s changed meanwhile, so dnsctl planned again.", p.Spec.Name)
			printPlan(out, p)
			out.linef("")
		}
		if p.Err != nil {
			r.fail(p.Spec.Name, p.Err)
		} else if len(p.Conflicts) == 0 && !p.IsParted() {
			printOutcome(out, p)
		}
	}
}

// outline is what a plan shows, to tell whether it was made again.
func outline(p *plan.Plan) []string {
	lines := lists.Map(p.Changes, func(c plan.Change) string { return fmt.Sprint(c.Action, " ", c.Name, " ", c.Type) })
	return append(lines, lists.Map(p.Pending, func(f plan.Finding) string { return f.Message })...)
}

// conclude sets the JSON document and the exit code, however far the run got.
func (r *changeRun) conclude(plans []*plan.Plan) {
	for _, p := range plans {
		addTo(&r.results, "changes", p.Changes...)
		addTo(&r.results, "conflicts", advised(p.Conflicts)...)
		addTo(&r.results, "pending", advised(p.Pending)...)
		addTo(&r.results, "skipped", p.Skipped...)
		addTo(&r.results, "effects", p.Effects...)
		r.isParted = r.isParted || p.IsParted()
	}
	if outcome := plan.OutcomeOf(plans); outcome != plan.ChangesPlanned || r.detailedExitCode {
		r.exitWith(int(outcome))
	}
}
