package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// withProgress shows what the library waits for. Each step of a wait has a clock of its own.
func (a *app) withProgress(opts validate.Options) validate.Options {
	line := a.newProgress()
	opts.Progress = func(message string) {
		if message != "" {
			line.show(message)
			return
		}
		line.clear()
		line = a.newProgress()
	}
	return opts
}

// waitUntilServed follows a write, and prints how far it has come.
func (a *app) waitUntilServed(ctx context.Context, plans []*plan.Plan, opts validate.Options, wait time.Duration) {
	awaited := validate.Await(ctx, plans, a.withProgress(opts), wait)
	for _, signal := range awaited.Signals {
		a.concludeSignal(signal)
	}
	var served []string
	// A cluster has an overview for each of its zones.
	isUnserved, wasAsked := map[string]bool{}, map[string]bool{}
	for _, view := range awaited.Overviews {
		if len(view.Names) > 0 {
			wasAsked[clusterOfView(view)] = true
		}
		view.Names = lists.Filter(view.Names, func(name validate.Name) bool { return !isLive(name) })
		if len(view.Names)+len(view.Pending) == 0 && view.Err == nil && !view.StoreOnly {
			served = append(served, clusterOfView(view))
		} else if len(view.Names) > 0 || view.Err != nil {
			isUnserved[clusterOfView(view)] = true
		}
		a.printUnserved(view, awaited.Err != nil)
		a.concludeOverview(view, "unserved")
	}
	served = slices.Compact(lists.Filter(served, func(cluster string) bool { return !isUnserved[cluster] }))
	if len(served) > 0 {
		a.printServed(served, wasAsked, plans[0].Goal())
	}
	for _, report := range awaited.Delegations {
		if report.Outcome() != plan.Done {
			printReport(a.text(), report)
			a.concludeReport(report)
		}
	}
}

// printServed claims nothing for a cluster that had no name to ask for. A removal and a saved plan know only
// the names that they change, and a server may still lack what an earlier run did.
func (a *app) printServed(clusters []string, wasAsked map[string]bool, goal plan.Goal) {
	asked := lists.Filter(clusters, func(cluster string) bool { return wasAsked[cluster] })
	unasked := lists.Filter(clusters, func(cluster string) bool { return !wasAsked[cluster] })
	subject, silence := " ", "No server was asked for the names of %s: this run changed none of them. dnsctl status checks them all."
	if goal == plan.Remove {
		subject, silence = " the deletion of ", "No server was asked about %s: this run deleted no record that one would answer with."
	}
	if len(asked) > 0 {
		a.text().line(green, "Served", subject+someOf(asked)+".")
	}
	if len(unasked) > 0 {
		a.text().linef(silence, someOf(unasked))
	}
}

func (a *app) concludeSignal(signal validate.Signal) {
	a.exitWith(int(signal.Outcome()))
	cluster := signal.Cluster.Spec.Name
	switch {
	case signal.Err == nil:
		a.warn(signal.Warning)
	case errors.Is(signal.Err, validate.ErrWaitPassed):
		// The library's words name no flag.
		passed := fmt.Sprintf("--wait %v has passed", a.wait)
		a.warn(cluster + ": " + strings.ReplaceAll(signal.Err.Error(), validate.ErrWaitPassed.Error(), passed))
	default:
		a.fail(cluster, signal.Err)
	}
}

// printUnserved takes an overview that holds only the names which are not live.
func (a *app) printUnserved(view validate.Overview, wasStopped bool) {
	out := a.text()
	switch {
	case len(view.Names) > 0 && wasStopped:
		out.linef("")
		out.linef("Not served when the run was stopped:")
		nameRows(view.Names).print(out)
	case len(view.Names) > 0:
		out.linef("")
		out.linef("Not served after %v:", a.wait)
		nameRows(view.Names).print(out)
	case view.Err != nil:
	case len(view.Pending) > 0:
		out.line(yellow, "Incomplete", " "+view.Cluster.Spec.Name+": what was written is in place, but "+view.Pending[0].Name+" "+
			"is still pending.")
	case view.StoreOnly:
		where := ""
		if dnsname.IsReverse(view.Zone.Name) {
			where = " in " + view.Zone.Name
		}
		out.line(green, "Stored", " "+view.Cluster.Spec.Name+where+".")
	}
}
