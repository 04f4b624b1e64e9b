package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/poll"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// repeat runs look until it has nothing to wait for, or the deadline passes. A look that has begun
// is not cut short, so the result is always a real finding.
func (a *app) repeat(ctx context.Context, deadline time.Time, look func() (waitingFor string)) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	progress := a.newProgress()
	defer progress.clear()
	// The caller reports the last finding, which says more than a time-out.
	_ = poll.Until(ctx, "", func() (bool, error) {
		waitingFor := look()
		if waitingFor != "" && ctx.Err() == nil {
			progress.show("waiting: " + waitingFor)
		}
		return waitingFor == "", nil
	})
}

// waitUntilServed follows a write: first the provider's own signal, then the authoritative servers.
func (a *app) waitUntilServed(ctx context.Context, plans []*plan.Plan, opts validate.Options) {
	deadline := time.Now().Add(a.wait)
	plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan.Plan) bool { return p.Err != nil || len(p.Conflicts) > 0 || p.Zone.ID == "" })
	plans = a.waitForProviders(ctx, deadline, plans)
	plans = slices.DeleteFunc(plans, func(p *plan.Plan) bool {
		return slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Action == plan.DeleteZone })
	})
	if len(plans) == 0 {
		return
	}

	var views []validate.Overview
	a.repeat(ctx, deadline, func() string {
		views = validate.Served(ctx, plans, opts)
		return firstNotLive(views)
	})
	for _, view := range views {
		if view.Names = slices.DeleteFunc(view.Names, isLive); len(view.Names) > 0 {
			a.text().linef("")
			a.text().linef("Not served after %v:", a.wait)
			nameRows(view.Names).print(a.text())
		} else if view.Err == nil {
			a.text().line(green, "Served", " "+view.Cluster.Spec.Name+".")
		}
		a.concludeOverview(view, "unserved")
	}
	a.waitForDelegations(ctx, deadline, plans, opts)
}

// waitForProviders returns the plans whose providers say that they are served.
func (a *app) waitForProviders(ctx context.Context, deadline time.Time, plans []*plan.Plan) (served []*plan.Plan) {
	expired := fmt.Errorf("--wait %v has passed", a.wait)
	ctx, cancel := context.WithDeadlineCause(ctx, deadline, expired)
	defer cancel()
	progress := a.newProgress()
	if slices.ContainsFunc(plans, func(p *plan.Plan) bool { return len(p.Changes) > 0 }) {
		progress.show("waiting for the provider")
	}
	errs := plan.Wait(ctx, plans)
	progress.clear()

	for i, err := range errs {
		switch _, denied := errors.AsType[*dnsprovider.DeniedError](err); {
		case denied:
			a.warn(err.Error() + "; going by the name servers alone")
			fallthrough
		case err == nil:
			served = append(served, plans[i])
		case errors.Is(err, expired):
			a.warn(plans[i].Spec.Name + ": " + err.Error())
			a.exitWith(exitWrong)
		default:
			a.fail(plans[i].Spec.Name, err)
		}
	}
	return served
}

func (a *app) waitForDelegations(ctx context.Context, deadline time.Time, plans []*plan.Plan, opts validate.Options) {
	var delegated []plan.Cluster
	for _, p := range plans {
		if p.Parent != nil && !p.Zone.Private && p.Goal() != plan.Remove {
			delegated = append(delegated, p.Cluster)
		}
	}
	var reports []validate.Report
	a.repeat(ctx, deadline, func() string {
		reports = validate.Run(ctx, delegated, opts)
		for i := range reports {
			reports[i].Checks = slices.DeleteFunc(reports[i].Checks, func(c validate.Check) bool { return c.ID != "delegation" })
		}
		return firstUnmet(reports)
	})
	for _, report := range reports {
		if firstUnmet([]validate.Report{report}) != "" {
			printReport(a.text(), report)
			a.concludeChecks(report.Checks)
		}
	}
}
