package validate

import "github.com/dnsctl/dnsctl/pkg/plan"

// Outcome is Unmet for a check that failed, and Failed for one that could not be made.
func (c Check) Outcome() plan.Outcome {
	switch c.Status {
	case Fail:
		return plan.Unmet
	case Unknown:
		return plan.Failed
	}
	return plan.Done
}

// Outcome is Done for a live name, Failed for one that could not be asked about, and otherwise Unmet.
func (n Name) Outcome() plan.Outcome {
	switch n.State {
	case Live:
		return plan.Done
	case Unasked:
		return plan.Failed
	}
	return plan.Unmet
}

// Outcome is the worst of the checks' outcomes.
func (r Report) Outcome() plan.Outcome { return worstOf(r.Checks) }

// Outcome is Failed if there is an error, and otherwise the worst of the names' outcomes.
func (o Overview) Outcome() plan.Outcome {
	if o.Err != nil {
		return plan.Failed
	}
	return worstOf(o.Names)
}

// OutcomeOfReports returns how the validate command ends with these reports.
func OutcomeOfReports(reports []Report) plan.Outcome { return worstOf(reports) }

// OutcomeOfOverviews returns how the status command ends with these overviews.
func OutcomeOfOverviews(views []Overview) plan.Outcome { return worstOf(views) }

func worstOf[T interface{ Outcome() plan.Outcome }](results []T) plan.Outcome {
	worst := plan.Done
	for _, result := range results {
		worst = plan.Worst(worst, result.Outcome())
	}
	return worst
}
