package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// This file shortens what validate and status say of many clusters.

func isFleet[T any](items []T, nameOf func(T) string) bool {
	return slices.ContainsFunc(items, func(item T) bool { return nameOf(item) != nameOf(items[0]) })
}

func clusterOfReport(report validate.Report) string { return report.Cluster.Spec.Name }

func clusterOfView(view validate.Overview) string { return view.Cluster.Spec.Name }

// printReports gives a report once for all the clusters that have it, as those of one zone mostly do.
func printReports(out *stream, reports []validate.Report) {
	wording := func(report validate.Report) string {
		checks := strings.ReplaceAll(fmt.Sprint(report.Checks), clusterOfReport(report), "")
		if report.Cluster.Provider == nil {
			return fmt.Sprint(report.Zone, checks)
		}
		return fmt.Sprint(report.Zone.ID, report.Zone.Private, checks)
	}
	for _, alike := range lists.GroupBy(reports, wording) {
		printReport(out, alike[0])
		if others := lists.Map(alike[1:], clusterOfReport); len(others) > 0 {
			out.linef("")
			out.linef("The same goes for %s: %s.", count(len(others), "more cluster"), someOf(others))
		}
	}
	if isFleet(reports, clusterOfReport) {
		printOutcomes(out, reports, clusterOfReport, "passed")
	}
}

// printOverviews leaves a fleet's clusters out if a server has each of their names.
func printOverviews(out *stream, views []validate.Overview) {
	isMany := isFleet(views, clusterOfView)
	for _, view := range views {
		if !isMany || view.Outcome() != plan.Done || view.StoreOnly {
			printOverview(out, view)
		}
	}
	if isMany {
		printOutcomes(out, views, clusterOfView, "with every name in place")
	}
}

func printOutcomes[T interface{ Outcome() plan.Outcome }](out *stream, items []T, nameOf func(T) string, done string) {
	clusters := lists.GroupBy(items, nameOf)
	outcomes := map[plan.Outcome]int{}
	for _, halves := range clusters {
		outcomes[plan.Worst(lists.Map(halves, T.Outcome)...)]++
	}
	out.paragraph()
	out.linef("%s: %d %s, %d not, %d could not be checked.",
		count(len(clusters), "cluster"), outcomes[plan.Done], done, outcomes[plan.Unmet], outcomes[plan.Failed])
}
