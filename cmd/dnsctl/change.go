package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/dnsname"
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
	deleteZone       bool
	dns              *dnsFlags
}

func (a *app) changeCommand(cmd *cobra.Command, goal plan.Goal) *changeRun {
	r := &changeRun{app: a, goal: goal, input: addInputFlags(cmd)}
	cmd.Flags().StringSliceVar(&r.adopt, "adopt", nil, "take over records that dnsctl does not own, at this `name` or at all of the spec's")
	cmd.Flags().Lookup("adopt").NoOptDefVal = adoptAll
	if cmd.Name() != "plan" {
		r.dns = a.addDNSFlags(cmd, "then wait this long, until the zone's servers answer with the result")
	}
	cmd.Annotations = map[string]string{jsonKeys: "changes conflicts pending skipped"}
	cmd.RunE = a.action(r.run)
	return r
}

func (r *changeRun) addYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "do not ask before writing")
}

func (r *changeRun) addDryRunFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "show the plan and write nothing")
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Show what apply would do",
		Example: "  dnsctl plan -f cluster.yaml --detailed-exitcode",
	}
	r := a.changeCommand(cmd, plan.Converge)
	r.dryRun = true
	cmd.Flags().BoolVar(&r.detailedExitCode, "detailed-exitcode", false, "exit 2 if there are changes or pending tasks")
	return cmd
}

func (a *app) precreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "precreate",
		Short: "Create the zone and placeholders, so that early lookups are not cached as misses",
		Long: `Create the zone and placeholder records before the cluster boots, so that a lookup made too
early is not cached as a miss. It changes no existing record, and does not ask.`,
		Example: "  dnsctl precreate -f cluster.yaml",
	}
	r := a.changeCommand(cmd, plan.Precreate)
	r.yes = true
	r.addDryRunFlag(cmd)
	// Scripts pass the same flags to every writing command.
	cmd.Flags().BoolP("yes", "y", false, "has no effect: precreate does not ask")
	cmd.Flags().Lookup("yes").Hidden = true
	return cmd
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "apply",
		Short:   "Bring the zone, records and placeholders to the spec",
		Example: "  dnsctl apply -f cluster.yaml --yes",
	}
	a.changeCommand(cmd, plan.Converge).addYesFlag(cmd)
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete",
		Short:   "Remove what dnsctl made for a cluster",
		Example: "  dnsctl delete -f cluster.yaml\n  dnsctl delete c1.example.com --provider route53",
	}
	r := a.changeCommand(cmd, plan.Remove)
	r.addYesFlag(cmd)
	r.addDryRunFlag(cmd)
	cmd.Flags().BoolVar(&r.deleteZone, "delete-zone", false, "also remove the delegation and the zone, if dnsctl created it and nothing else is in it")
	return cmd
}

func (r *changeRun) run(ctx context.Context, args []string) error {
	opts, err := r.options()
	if err != nil {
		return err
	}
	var dns validate.Options
	if r.wait > 0 {
		if dns, err = r.dns.options(); err != nil {
			return err
		}
	}
	clusters, err := r.clusters(ctx, r.input, args)
	if err != nil {
		return err
	}
	plans := plan.Make(ctx, clusters, opts)
	defer r.conclude(plans)
	for _, p := range plans {
		r.show(p)
	}
	if r.dryRun {
		return nil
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
	if r.yes {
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
	plan.Apply(ctx, writable)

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
