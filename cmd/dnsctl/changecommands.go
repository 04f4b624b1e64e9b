package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// adoptAll is the value of a bare --adopt.
const adoptAll = "all"

func (a *app) newChangeRun(cmd *cobra.Command) *changeRun {
	r := &changeRun{app: a}
	cmd.Annotations = map[string]string{jsonKeys: "changes conflicts pending skipped effects", extraFormat: "markdown"}
	cmd.RunE = a.action(r.run)
	return r
}

func (r *changeRun) addYesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&r.yes, "yes", "y", false, "do not ask before writing")
}

const recordUsage = "record what was done in this `file`, for revert"

// addDryRunFlags adds --dry-run, and --out with both of its meanings.
func (r *changeRun) addDryRunFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "show the plan and write nothing")
	r.outFile.addFlag(cmd, recordUsage+"; with --dry-run, save the plan there, for apply --plan")
}

// specRun is plan, precreate, apply or delete: one planner under different settings.
type specRun struct {
	*changeRun
	input *inputFlags
	adopt []string
	opts  plan.Options
}

func (a *app) newSpecRun(cmd *cobra.Command, goal plan.Goal) *specRun {
	r := &specRun{changeRun: a.newChangeRun(cmd), input: addInputFlags(cmd), opts: plan.Options{Goal: goal}}
	r.connection, r.makePlans = r.input.connection, r.planSpecs
	r.input.needsOthers = true
	cmd.Flags().StringSliceVar(&r.adopt, "adopt", nil,
		"take over records that dnsctl does not own, at this `name` or at all of the spec's")
	cmd.Flags().Lookup("adopt").NoOptDefVal = adoptAll
	cmd.Flags().BoolVar(&r.opts.AllowAdopt, "allow-adopt", false, "let the specs take over the records that their spec.adopt lists")
	// Scripts pass the same flags to every writing command.
	cmd.Flags().Lookup("allow-adopt").Hidden = goal != plan.Converge
	if cmd.Name() == "plan" {
		r.dns = addLookupFlags(cmd)
	} else {
		r.dns = a.addDNSFlags(cmd, "then wait this long, until the zone's servers answer with the result")
	}
	return r
}

func (r *specRun) planSpecs(ctx context.Context, args []string) ([]*plan.Plan, error) {
	opts := r.opts
	for _, text := range r.adopt {
		if text == adoptAll {
			opts.AdoptAll = true
			continue
		}
		name, err := dnsname.ParseOwner(text)
		if err != nil {
			return nil, fmt.Errorf("--adopt: %w", err)
		}
		opts.Adopt = append(opts.Adopt, name)
	}
	specs, others, err := r.specs(ctx, r.input, args)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(specs, desired.AsksForPointers) {
		r.connection.dns, err = r.dns.options()
		if err != nil {
			return nil, err
		}
	}
	r.working.begin("planning", len(specs))
	opts.Bystanders, opts.DelegationWait, opts.Progress = others, r.wait, r.working.tick
	opts.OnlyWithChanges = !r.yes
	return r.session(r.connection).Plan(ctx, specs, opts)
}

func (a *app) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "plan",
		Short:   "Show what apply would do",
		Example: "  dnsctl plan -f cluster.yaml --detailed-exitcode\n  dnsctl plan -f clusters/ --out plan.json -o markdown",
	}
	r := a.newSpecRun(cmd, plan.Converge)
	r.dryRun = true
	cmd.Flags().BoolVar(&r.detailedExitCode, "detailed-exitcode", false, "exit 2 if there are changes or pending tasks")
	r.outFile.addFlag(cmd, "save the plan in this `file`, for apply --plan")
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
	r := a.newSpecRun(cmd, plan.Precreate)
	r.yes = true
	r.addDryRunFlags(cmd)
	// Scripts pass the same flags to every writing command.
	cmd.Flags().BoolP("yes", "y", false, "has no effect: precreate does not ask")
	cmd.Flags().Lookup("yes").Hidden = true
	return cmd
}

func (a *app) applyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Bring the zone, records and placeholders to the spec",
		Example: "  dnsctl apply -f cluster.yaml --yes --wait 5m\n  dnsctl apply c7.dev.example.com -f clusters/ --out run.json\n" +
			"  dnsctl apply --plan plan.json",
	}
	r := a.newSpecRun(cmd, plan.Converge)
	r.addYesFlag(cmd)
	r.addDryRunFlags(cmd)
	saved := cmd.Flags().String("plan", "", "make exactly the changes of the saved plan in this `file`, without asking")
	completeWith(cmd, "plan", filesEndingIn("json"))
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if *saved == "" {
			return r.input.checkArgs(cmd, args)
		}
		r.yes = true
		r.makePlans = func(ctx context.Context, _ []string) ([]*plan.Plan, error) {
			return r.openSaved(ctx, *saved, plan.OpenOptions{DelegationWait: r.wait})
		}
		return checkSavedArgs(cmd, args)
	}
	return cmd
}

func (a *app) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete",
		Short:   "Remove what dnsctl made for a cluster",
		Example: "  dnsctl delete -f cluster.yaml\n  dnsctl delete c1.example.com --provider route53 --dry-run --out plan.json",
	}
	r := a.newSpecRun(cmd, plan.Remove)
	r.addYesFlag(cmd)
	r.addDryRunFlags(cmd)
	r.input.createsNothing("with --delete-zone, remove the zone's NS set from its parent zone")
	cmd.Flags().Lookup("wait").Usage += "; with --delete-zone, also wait this long between the NS set and the zone"
	cmd.Flags().BoolVar(&r.opts.DeleteZone, "delete-zone", false,
		"also remove the delegation and the zone, if dnsctl created it and nothing else is in it")
	return cmd
}

func (a *app) revertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert FILE",
		Short: "Put back the records that a run changed",
		Long: `Put back the records that a run changed. FILE is what its --out recorded, or a saved plan that was applied.
A cluster whose records have changed since is stale, and stays as it is. Zones and delegations stay too.`,
		Example:           "  dnsctl apply -f clusters/ --out run.json\n  dnsctl revert run.json",
		ValidArgsFunction: filesEndingIn("json"),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give the one file that the run's --out wrote; see %s --help", cmd.CommandPath())
			}
			return nil
		},
	}
	r := a.newChangeRun(cmd)
	r.connection = addConnectionFlags(cmd)
	r.connection.addAllow(cmd)
	r.connection.addReverse(cmd)
	r.addYesFlag(cmd)
	r.addDryRunFlags(cmd)
	r.makePlans = func(ctx context.Context, args []string) ([]*plan.Plan, error) {
		return r.openSaved(ctx, args[0], plan.OpenOptions{Revert: true})
	}
	return cmd
}
