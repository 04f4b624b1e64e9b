package main

import (
	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

func (a *app) changeCommand(cmd *cobra.Command, goal plan.Goal) *changeRun {
	r := &changeRun{app: a, goal: goal, input: addInputFlags(cmd)}
	cmd.Flags().StringSliceVar(&r.adopt, "adopt", nil,
		"take over records that dnsctl does not own, at this `name` or at all of the spec's")
	cmd.Flags().Lookup("adopt").NoOptDefVal = adoptAll
	if cmd.Name() != "plan" {
		r.dns = a.addDNSFlags(cmd, "then wait this long, until the zone's servers answer with the result")
	}
	cmd.Annotations = map[string]string{jsonKeys: "changes conflicts pending skipped effects"}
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
		Example: "  dnsctl plan -f cluster.yaml --detailed-exitcode\n  dnsctl plan -f clusters/ --out plan.json -o markdown",
	}
	r := a.changeCommand(cmd, plan.Converge)
	r.dryRun = true
	cmd.Flags().BoolVar(&r.detailedExitCode, "detailed-exitcode", false, "exit 2 if there are changes or pending tasks")
	cmd.Flags().StringVar(&r.saveTo, "out", "", "save the plan in this `file`, for apply --plan")
	cmd.Annotations[extraFormat] = "markdown"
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
		Example: "  dnsctl apply -f cluster.yaml --yes --wait 5m\n  dnsctl apply --plan plan.json",
	}
	r := a.changeCommand(cmd, plan.Converge)
	r.addYesFlag(cmd)
	cmd.Flags().StringVar(&r.saved, "plan", "", "make exactly the changes in this `file` from plan --out, without asking")
	cmd.Args = r.checkApplyArgs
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
	cmd.Flags().Lookup("wait").Usage += "; with --delete-zone, also wait this long between the NS set and the zone"
	cmd.Flags().BoolVar(&r.deleteZone, "delete-zone", false,
		"also remove the delegation and the zone, if dnsctl created it and nothing else is in it")
	return cmd
}
