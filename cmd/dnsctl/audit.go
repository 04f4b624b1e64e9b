package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/fleet"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

type auditRun struct {
	*app
	flags  *storeFlags
	strict bool
	owner  *ownerFlag
}

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Find what is dead, dangling or drifted in a provider's zones",
		Long: `List the clusters in a provider's zones, and find dangling delegations, CNAMEs and aliases, stuck
placeholders, hidden records and drift. With the fleet's specs it also finds orphans. It writes nothing.

It exits 3 on a failure, and otherwise 1 if something could not be read or asked.`,
		Example:     "  dnsctl audit --provider route53\n  dnsctl audit --provider route53 -f clusters/ --strict -o markdown",
		Annotations: map[string]string{jsonKeys: "ok clusters findings", extraFormat: "markdown"},
	}
	r := &auditRun{app: a, flags: addStoreFlags(cmd), owner: addOwnerFlag(cmd, "`id` of the input's owner, in place of the specs'")}
	r.flags.addJudging(cmd)
	cmd.Flags().BoolVar(&r.strict, "strict", false, "exit 3 on a warning too")
	cmd.RunE = a.action(r.run)
	return cmd
}

func (r *auditRun) run(ctx context.Context, _ []string) error {
	store, opts, err := r.openStore(ctx, r.flags)
	if err != nil {
		return err
	}
	for i := range opts.Input {
		if err := r.owner.override(&opts.Input[i].Owner); err != nil {
			return err
		}
	}
	working := r.newProgress()
	opts.Progress = working.showOnTerminal
	report, err := fleet.Audit(ctx, store, opts)
	working.clear()
	if err != nil {
		return err
	}

	findings := r.withCommands(report, opts.Input)
	// A terminal shows the end of the output, and a comment its start.
	if r.format == "markdown" {
		r.showFindings(findings)
		r.showListing(report.Listing, store.Provider.Traits())
	} else {
		r.showListing(report.Listing, store.Provider.Traits())
		r.showFindings(findings)
	}
	r.showTotals(auditTotals(report))

	outcome := report.Outcome(r.strict)
	r.exitWith(int(outcome))
	r.isProvenWrong = outcome == plan.Unmet
	return nil
}

func (r *auditRun) showFindings(findings []fleet.Finding) {
	addTo(&r.results, "findings", findings...)
	for _, f := range findings {
		r.showSection(func(out *stream) { printFinding(out, f) })
	}
}

func printFinding(out *stream, f fleet.Finding) {
	label, c, mark := string(f.Status), yellow, "! "
	if f.Status == validate.Fail {
		label, c, mark = "FAIL", red, "- "
	}
	if out.isDiff {
		label = mark + label
	}
	subject := strings.TrimSpace(f.Name + " " + f.Type)
	if f.Zone != "" {
		subject += ", in " + describeZone(f.Zone, f.ZoneID)
	}

	const indent = "      "
	out.paragraph()
	out.line(c, label+"  ", f.ID+": "+subject)
	out.block(indent, f.Message)
	out.block(indent, "fix: "+f.Fix)
}

// describeZone adds an id that tells more than the name does.
func describeZone(name, id string) string {
	if strings.Contains(id, name) {
		return name
	}
	return name + " (" + id + ")"
}

func auditTotals(report fleet.Report) string {
	tally := map[validate.Verdict]int{}
	for _, f := range report.Findings {
		tally[f.Status]++
	}
	if len(tally) == 0 {
		return listingTotals(report.Listing) + ": nothing was found."
	}
	return fmt.Sprintf("%s: %s, %s, %d unknown.", listingTotals(report.Listing),
		count(tally[validate.Fail], "failure"), count(tally[validate.Warn], "warning"), tally[validate.Unknown])
}
