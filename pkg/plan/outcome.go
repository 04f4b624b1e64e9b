package plan

import "slices"

// Outcome is how a run ended. Its number is the exit code that the dnsctl command gives for it.
type Outcome int

// The outcomes.
const (
	// Done means that all is as it must be.
	Done Outcome = 0
	// Failed means that something could not be done or checked.
	Failed Outcome = 1
	// ChangesPlanned means that a plan which has not been applied has changes or pending tasks.
	ChangesPlanned Outcome = 2
	// Unmet means that DNS is not as it must be: a conflict, a stale plan or a task left pending.
	Unmet Outcome = 3
)

func (o Outcome) String() string {
	switch o {
	case Done:
		return "done"
	case Failed:
		return "failed"
	case ChangesPlanned:
		return "changes planned"
	}
	return "DNS is not as it must be"
}

// Worst returns the first of Failed, Unmet and ChangesPlanned that is among the outcomes, or Done.
func Worst(outcomes ...Outcome) Outcome {
	for _, outcome := range []Outcome{Failed, Unmet, ChangesPlanned} {
		if slices.Contains(outcomes, outcome) {
			return outcome
		}
	}
	return Done
}

// OutcomeOf returns how a run stands: after Make or Open what it found, and after Apply what it did.
// It is the Worst of the plans' outcomes, except that a Parted zone makes it Unmet whatever else failed.
func OutcomeOf(plans []*Plan) Outcome {
	outcome := Done
	for _, p := range plans {
		if p.IsParted() {
			return Unmet
		}
		outcome = Worst(outcome, p.Outcome())
	}
	return outcome
}

// Outcome is OutcomeOf for one cluster.
func (p *Plan) Outcome() Outcome {
	switch {
	case p.IsParted():
		return Unmet
	case p.Err != nil:
		return Failed
	case len(p.Conflicts) > 0:
		return Unmet
	case p.Writable(), len(p.Pending) > 0 && !p.applied:
		return ChangesPlanned
	case len(p.Pending) == 0:
		return Done
	case slices.ContainsFunc(p.Pending, func(f Finding) bool { return f.Reason == Shared }):
		return Unmet
	case p.Goal() == Precreate && p.Zone.ID != "":
		// Placeholders come before the cluster, so its load balancer and network are not expected yet.
		return Done
	}
	return Unmet
}

// IsParted reports whether Apply left the zone without its NS set, or the NS set without its zone.
// Pending then has the fix.
func (p *Plan) IsParted() bool {
	return slices.ContainsFunc(p.Pending, func(f Finding) bool { return f.Reason == Parted })
}

// ZoneDeleted reports whether Apply deleted the cluster's zone.
func (p *Plan) ZoneDeleted() bool {
	return p.in != nil && p.in.deleted
}
