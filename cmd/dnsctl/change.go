package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

// leastWait is enough to ask the provider and the servers once.
const leastWait = 3 * time.Second

// changeRun is any command that shows plans and applies them. The commands differ in where the plans come from.
type changeRun struct {
	*app
	makePlans        func(ctx context.Context, args []string) ([]*plan.Plan, error)
	connection       *connectionFlags
	dns              *dnsFlags
	dryRun           bool
	yes              bool
	detailedExitCode bool

	working *progress
	// isExact is set if the plans are never made again.
	isExact bool
	// isFleet shortens the output to the clusters that need attention, and the totals.
	isFleet bool
	// hasConsent is false if nobody could be asked, and there was nothing to write at the time.
	hasConsent bool
}

func (r *changeRun) run(ctx context.Context, args []string) (err error) {
	if err := r.outFile.clear(); err != nil {
		return err
	}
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
	// A cluster's reverse zones are shown after its own.
	plans = slices.Concat(lists.GroupBy(plans, func(p *plan.Plan) *plan.Plan { return cmp.Or(p.Forward(), p) })...)
	defer r.conclude(plans)
	r.show(plans)
	if r.dryRun {
		return r.savePlan(plans)
	}

	defer r.finishRecord(plans)
	if err := r.getConsent(ctx, plans); err != nil {
		return err
	}
	for _, p := range plans {
		r.allowTimeFor(len(p.Changes), timePerChange)
	}
	// A reader that has seen enough, such as head, must not end the run between two writes or before its record is saved.
	signal.Ignore(syscall.SIGPIPE)
	r.apply(ctx, plans)
	if r.wait > 0 {
		return r.await(ctx, plans, dns)
	}
	return nil
}

func (r *changeRun) await(ctx context.Context, plans []*plan.Plan, dns validate.Options) error {
	// A pipeline may kill a long wait, and must still have the record.
	keepRecord := func() {
		if r.outFile.isRegular() {
			r.saveRecord(plans)
		}
	}
	deadline := time.Now().Add(r.wait)
	keepRecord()
	if r.applyPending(ctx, plans) {
		keepRecord()
		if ctx.Err() != nil {
			return fmt.Errorf("waiting for a load balancer: %w", context.Cause(ctx))
		}
	}
	whole := lists.Filter(plans, func(p *plan.Plan) bool { return !p.IsParted() })
	// A load balancer that never comes must leave time to ask about what was written.
	r.waitUntilServed(ctx, plans, dns, max(time.Until(deadline), min(r.wait, leastWait)))
	// A failed wait may bring a deleted zone back.
	for _, p := range lists.Filter(whole, (*plan.Plan).IsParted) {
		r.showParted(p)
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
			r.fail(p.Spec.Name, errorOf(p))
		case len(p.Conflicts) > len(before[i].Conflicts):
			r.printPlan(out, &later)
		case len(later.Changes) > 0:
			r.printPlan(out, &later)
			out.linef("")
			printOutcome(out, &later)
		}
	}
	return true
}

func (r *changeRun) show(plans []*plan.Plan) {
	r.isFleet = r.isFleet || len(plans) == 0 || isFleet(plans, func(p *plan.Plan) string { return p.Spec.Name })
	for _, p := range plans {
		if p.Err != nil {
			r.fail(p.Spec.Name, errorOf(p))
		} else {
			r.showWarnings(p)
		}
	}
	r.reportSharedErrors()

	shown := r.worthShowing(plans)
	if r.format == "markdown" {
		// The end of a comment is the first to be cut.
		slices.SortStableFunc(shown, func(a, b *plan.Plan) int { return int(standingOf(b) - standingOf(a)) })
	}
	for _, p := range shown {
		r.showSection(func(out *stream) { r.printPlan(out, p) })
	}
	if r.isFleet || r.format == "markdown" {
		r.showTotals(totalsOf(plans).planned())
	}
	// The totals alone would not explain the exit code.
	if r.isFleet && slices.ContainsFunc(plans, (*plan.Plan).IsAlreadyApplied) {
		r.log.linef("note: a plan that is already in place counts as stale, and fails the run")
	}
	for _, note := range notes(plans, r.wait) {
		r.log.linef("note: %s", note)
	}
}

// worthShowing leaves out the plans that failed, and in a fleet those that ask nothing of the reader.
func (r *changeRun) worthShowing(plans []*plan.Plan) []*plan.Plan {
	matters := func(f plan.Finding) bool {
		return f.Fix != "" || slices.Contains([]plan.Reason{plan.NotOurs, plan.Untouchable, plan.Passed}, f.Reason)
	}
	return lists.Filter(plans, func(p *plan.Plan) bool {
		isQuiet := p.IsAlreadyApplied() || standingOf(p) == idle && !slices.ContainsFunc(p.Skipped, matters)
		return p.Err == nil && (!r.isFleet || !isQuiet)
	})
}

// showWarnings gives each once, however many clusters have it.
func (r *changeRun) showWarnings(p *plan.Plan) {
	for _, warning := range p.Warnings {
		r.warnOnce(warning)
	}
}

func (r *changeRun) apply(ctx context.Context, plans []*plan.Plan) {
	writable := lists.Filter(plans, (*plan.Plan).Writable)
	shown := lists.Map(plans, outline)
	wasWritable := lists.Map(plans, (*plan.Plan).Writable)
	hadFailed := lists.Map(plans, func(p *plan.Plan) bool { return p.Err != nil })
	if r.wait > 0 && slices.ContainsFunc(writable, func(p *plan.Plan) bool { return delegationTTL(p) > 0 }) {
		r.log.linef("Once the NS set is gone, dnsctl waits up to %v for resolvers to forget it, and then deletes the zone.", r.wait)
	}
	r.working.begin("writing", len(writable))
	plan.Apply(ctx, plans)
	r.working.clear()

	if len(writable) > 0 {
		r.text().linef("")
	}
	for i, p := range plans {
		if !hadFailed[i] {
			r.showWarnings(p)
		}
		wasPlannedAgain := shown[i] != outline(p)
		if wasWritable[i] || wasPlannedAgain || p.Err != nil && !hadFailed[i] {
			r.showApplied(p, wasPlannedAgain)
		}
	}
	r.reportSharedErrors()
	if len(writable) > 0 && (r.isFleet || r.format == "markdown") {
		r.showTotals(totalsOf(plans).applied())
	}
}

func (r *changeRun) showApplied(p *plan.Plan, wasPlannedAgain bool) {
	switch {
	case p.IsParted():
		r.showParted(p)
	case p.Err != nil:
	case len(p.Conflicts) > 0 && slices.ContainsFunc(p.Changes, func(c plan.Change) bool { return c.Applied && c.IsRecord() }):
		r.showSection(func(out *stream) {
			out.linef("The records of %s are in place, but its delegation is not:", p.Spec.Name)
			planRows(&plan.Plan{Conflicts: p.Conflicts}, out).print(out)
		})
	case len(p.Conflicts) > 0 || wasPlannedAgain:
		r.showSection(func(out *stream) {
			consequence := "so dnsctl planned again"
			if r.isExact {
				consequence = "so its plan no longer holds"
			}
			if p.Forward() == nil || p.Forward().Outcome() == plan.Done {
				out.linef("The records of %s changed meanwhile, %s.", subjectOf(p), consequence)
			}
			r.printPlan(out, p)
			out.linef("")
		})
	}
	if p.Err != nil {
		r.fail(p.Spec.Name, errorOf(p))
	} else if len(p.Conflicts) == 0 && !p.IsParted() {
		printOutcome(r.text(), p)
	}
}

func (r *changeRun) showParted(p *plan.Plan) {
	r.showSection(func(out *stream) {
		out.linef("The zone of %s and its NS set have come apart.", p.Spec.Name)
		r.printPlan(out, p)
	})
}

// outline is a digest of what a plan shows, to tell whether it was made again.
func outline(p *plan.Plan) [sha256.Size]byte {
	var text []byte
	for _, c := range p.Changes {
		text = fmt.Appendln(text, c.Action, c.Name, c.Type)
	}
	for _, f := range p.Pending {
		text = fmt.Appendln(text, f.Message)
	}
	return sha256.Sum256(text)
}

// conclude sets the JSON document and the exit code, however far the run got.
func (r *changeRun) conclude(plans []*plan.Plan) {
	for _, p := range plans {
		// The changes are most of a fleet's memory, so the document points at them.
		for i := range p.Changes {
			addTo(&r.results, "changes", &p.Changes[i])
		}
		addTo(&r.results, "conflicts", advised(p.Conflicts)...)
		addTo(&r.results, "pending", advised(p.Pending)...)
		addTo(&r.results, "skipped", p.Skipped...)
		addTo(&r.results, "effects", p.Effects...)
		r.isProvenWrong = r.isProvenWrong || p.IsParted()
	}
	if outcome := plan.OutcomeOf(plans); outcome != plan.ChangesPlanned || r.detailedExitCode {
		r.exitWith(int(outcome))
	}
}
