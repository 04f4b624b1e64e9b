package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// adoptAll is the value of a bare --adopt.
const adoptAll = "all"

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
}

func (r *changeRun) run(ctx context.Context, args []string) error {
	var err error
	var dns validate.Options
	if r.wait > 0 {
		if dns, err = r.dns.options(); err != nil {
			return err
		}
	}
	r.working = r.newProgress()
	plans, err := r.makePlans(ctx, args)
	if r.working.clear(); err != nil {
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
	if slices.ContainsFunc(plans, (*plan.Plan).Writable) {
		if err := r.getConsent(ctx, plans); err != nil {
			return err
		}
		r.apply(ctx, plans)
	}
	if r.wait > 0 {
		r.waitUntilServed(ctx, plans, dns)
	}
	return nil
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
	opts := plan.Options{Goal: r.goal, DeleteZone: r.deleteZone}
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
	for _, warning := range p.Warnings {
		if !slices.Contains(r.warnings, warning) {
			r.warn(warning)
		}
	}
	printPlan(r.text(), p)
	if name := balancedPlaceholder(p); r.goal == plan.Precreate && name != "" {
		r.log.linef("note: %s is a load balancer's name; if another tool, such as Terraform, is to write it, use --api-managed=false", name)
	}
}

// balancedPlaceholder returns a load balancer's name on which the plan puts a placeholder, or "".
func balancedPlaceholder(p *plan.Plan) string {
	for _, endpoint := range p.Spec.Endpoints() {
		if endpoint.Balanced && slices.ContainsFunc(p.Changes, func(c plan.Change) bool {
			return c.Name == endpoint.Name && precreate.IsPlaceholder(c.After)
		}) {
			return endpoint.Name
		}
	}
	return ""
}

func (r *changeRun) getConsent(ctx context.Context, plans []*plan.Plan) error {
	if r.yes || r.saved != "" {
		return nil
	}
	if !isTerminal(r.in) || slices.Contains(r.input.files, "-") {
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
	if err == nil && !agreed {
		return errors.New("nothing was written: the answer was not yes")
	}
	return err
}

func (r *changeRun) apply(ctx context.Context, plans []*plan.Plan) {
	writable := slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return !p.Writable() })
	shown := make([][]plan.Change, len(writable))
	for i, p := range writable {
		shown[i] = outline(p)
	}
	r.working.begin("writing", len(writable))
	plan.Apply(ctx, writable)
	r.working.clear()

	out := r.text()
	out.linef("")
	for i, p := range writable {
		switch {
		case p.Err != nil:
			r.fail(p.Spec.Name, p.Err)
			continue
		case len(p.Conflicts) > 0 || !reflect.DeepEqual(shown[i], outline(p)):
			out.linef("The records of %s changed meanwhile, so dnsctl planned again.", p.Spec.Name)
			printPlan(out, p)
			out.linef("")
		}
		if len(p.Conflicts) == 0 {
			printOutcome(out, p)
		}
	}
}

// outline is what a plan shows, to tell whether it was made again.
func outline(p *plan.Plan) []plan.Change {
	changes := make([]plan.Change, len(p.Changes))
	for i, c := range p.Changes {
		changes[i] = plan.Change{Action: c.Action, Name: c.Name, Type: c.Type}
	}
	return changes
}

// conclude sets the JSON document and the exit code, however far the run got.
func (r *changeRun) conclude(plans []*plan.Plan) {
	for _, p := range plans {
		addTo(&r.results, "changes", p.Changes...)
		addTo(&r.results, "conflicts", p.Conflicts...)
		addTo(&r.results, "pending", p.Pending...)
		addTo(&r.results, "skipped", p.Skipped...)
		// precreate runs before the cluster exists, so it expects pending tasks, as long as it has a zone.
		unfinished := len(p.Pending) > 0 && !r.dryRun && (r.goal != plan.Precreate || p.Zone.ID == "")
		if len(p.Conflicts) > 0 || unfinished {
			r.exitWith(exitWrong)
		}
		if r.detailedExitCode && len(p.Changes)+len(p.Pending) > 0 {
			r.exitWith(exitChanges)
		}
	}
}
