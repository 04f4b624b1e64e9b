package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

func (a *app) validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check that a cluster's names will resolve, and print the fix if not",
		Long: `Check the spec, the zone and its delegation before the cluster is created.
With no provider it needs no credentials, and judges the way to the zone from DNS alone.
A non-empty ` + ignoreVariable + ` turns every DNS failure into a warning.`,
		Example:     "  dnsctl validate -f cluster.yaml\n  dnsctl validate c1.dev.example.com --dns-zone dev.example.com",
		Annotations: map[string]string{jsonKeys: "ok checks"},
	}
	input := a.askingCommand(cmd, "keep checking this long, until every check holds", a.runValidate)
	input.connection.providerOptional = true
	return cmd
}

func (a *app) runValidate(ctx context.Context, clusters []plan.Cluster, opts validate.Options) {
	reports := validate.AwaitChecks(ctx, clusters, a.withProgress(opts), a.wait)
	printReports(a.text(), reports)
	for _, report := range reports {
		a.concludeReport(report)
		if len(opts.NameServers) > 0 && report.Cluster.Provider != nil && report.Zone.Name != "" && !report.Zone.Private {
			a.warnOnce("--nameserver is not used for " + report.Zone.Name +
				": a public zone is checked at the servers that its provider has")
		}
	}
}

func (a *app) concludeReport(report validate.Report) {
	addTo(&a.results, "checks", report.Checks...)
	a.exitWith(int(report.Outcome()))
	for _, check := range report.Checks {
		if check.Status == validate.Unknown {
			headline, _, _ := strings.Cut(check.Message, "\n")
			a.fail(check.Cluster, fmt.Errorf("could not check %s: %s", check.ID, headline))
		}
	}
}

// printReport puts the checks that have nothing to say on one line, and skips of one cause on another.
func printReport(out *stream, report validate.Report) {
	printHeading(out, report.Cluster, report.Zone)
	var quiet, reasons []string
	var spoken []validate.Check
	skipped := map[string][]string{}
	for _, check := range report.Checks {
		switch {
		case check.ID == validate.CheckNetwork && check.Status == validate.Skip && check.Message == "the zone is public":
			// The heading says so.
		case check.Status == validate.Pass && (check.Message == "" || check.ID == validate.CheckNegativeTTL && check.Fix == ""):
			quiet = append(quiet, check.ID)
		case check.Status != validate.Skip:
			spoken = append(spoken, check)
		case skipped[check.Message] == nil:
			reasons = append(reasons, check.Message)
			fallthrough
		default:
			skipped[check.Message] = append(skipped[check.Message], check.ID)
		}
	}
	if len(quiet) > 0 {
		out.line(green, "  pass  ", strings.Join(quiet, ", "))
	}
	for _, reason := range reasons {
		out.linef("  skip  %s: %s", strings.Join(skipped[reason], ", "), reason)
	}
	for _, check := range spoken {
		label, c := string(check.Status), yellow
		switch check.Status {
		case validate.Fail:
			label, c = "FAIL", red
		case validate.Pass:
			c = green
		}
		headline, details, _ := strings.Cut(check.Message, "\n")
		out.line(c, "  "+label+"  ", check.ID+": "+headline)
		printDetails(out, strings.Repeat(" ", len(label)+4), details, check.Fix)
	}
}

func printDetails(out *stream, indent, details, fix string) {
	for line := range strings.Lines(details) {
		out.line(plain, indent, strings.TrimSuffix(line, "\n"))
	}
	for _, line := range fixLines(fix) {
		out.line(plain, indent, line)
	}
}

// fixLines labels the first line of a fix and aligns the others under it.
func fixLines(fix string) []string {
	var lines []string
	label := "fix       "
	for line := range strings.Lines(fix) {
		lines = append(lines, label+strings.TrimSuffix(line, "\n"))
		label = strings.Repeat(" ", len(label))
	}
	return lines
}
