package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// standing is what a run has in store for a cluster. Of a split horizon's two, the later one here counts.
type standing int

const (
	idle standing = iota
	waiting
	changing
	inPlace
	blocked
	failed
)

func standingOf(p *plan.Plan) standing {
	switch {
	case p.Err != nil:
		return failed
	case p.IsAlreadyApplied():
		return inPlace
	case len(p.Conflicts) > 0:
		return blocked
	case len(p.Changes) > 0:
		return changing
	case len(p.Pending) > 0:
		return waiting
	}
	return idle
}

// tally counts changes by what they do.
type tally struct{ creates, updates, deletes int }

func tallyOf(changes []plan.Change) tally {
	var t tally
	for _, change := range changes {
		t.add(change)
	}
	return t
}

func (t *tally) add(change plan.Change) {
	switch change.Action {
	case plan.Update, plan.Configure:
		t.updates++
	case plan.Delete, plan.DeleteZone:
		t.deletes++
	default:
		t.creates++
	}
}

func (t tally) toDo() string {
	return fmt.Sprintf("%d to create, %d to update, %d to delete", t.creates, t.updates, t.deletes)
}

func (t tally) done() string {
	return fmt.Sprintf("%d created, %d updated, %d deleted", t.creates, t.updates, t.deletes)
}

// totals sum up a run of several clusters.
type totals struct {
	clusters int
	standing map[standing]int
	// changes are those of the clusters that can go ahead, and those that landed before a cluster stopped.
	changes tally
	// changed is how many clusters have any of them.
	changed int
}

func hasLanded(change plan.Change) bool { return change.Applied }

func totalsOf(plans []*plan.Plan) totals {
	t := totals{standing: map[standing]int{}}
	for _, halves := range lists.GroupBy(plans, func(p *plan.Plan) string { return p.Spec.Name }) {
		t.clusters++
		worst := slices.Max(lists.Map(halves, standingOf))
		t.standing[worst]++
		if worst == changing || slices.ContainsFunc(halves, func(p *plan.Plan) bool { return slices.ContainsFunc(p.Changes, hasLanded) }) {
			t.changed++
		}
	}

	// A step on a zone is in the plan of each cluster that needs it, and is taken once.
	isCounted := map[string]bool{}
	for _, p := range plans {
		goesAhead := standingOf(p) == changing
		for _, change := range lists.Filter(shownChanges(p), func(c plan.Change) bool { return goesAhead || hasLanded(c) }) {
			if change.IsRecord() {
				t.changes.add(change)
				continue
			}
			step := fmt.Sprint(p.ProviderURL, p.Zone.Private, change.Action, change.Zone, change.Name, change.Type, change.Network)
			if !isCounted[step] {
				t.changes.add(change)
			}
			isCounted[step] = true
		}
	}
	return t
}

func (t totals) planned() string {
	var parts []string
	for _, words := range []struct {
		standing
		one, several string
	}{
		{changing, "changes", "change"},
		{waiting, "is pending", "are pending"},
		{blocked, "is blocked", "are blocked"},
		{failed, "failed", "failed"},
		{inPlace, "is already in place", "are already in place"},
		{idle, "has nothing to do", "have nothing to do"},
	} {
		switch n := t.standing[words.standing]; {
		case n == 1:
			parts = append(parts, "1 "+words.one)
		case n > 1:
			parts = append(parts, fmt.Sprintf("%d %s", n, words.several))
		}
	}
	if len(parts) == 0 {
		return "Nothing to do."
	}
	return fmt.Sprintf("%s: %s. %s.", count(t.clusters, "cluster"), strings.Join(parts, ", "), t.changes.toDo())
}

func (t totals) atStake() string {
	return fmt.Sprintf("%s, in %s.", t.changes.toDo(), count(t.standing[changing], "cluster"))
}

func (t totals) applied() string {
	text := fmt.Sprintf("%d of %s changed: %s.", t.changed, count(t.clusters, "cluster"), t.changes.done())
	if stopped := t.standing[blocked] + t.standing[failed]; stopped > 0 {
		text += fmt.Sprintf(" %d blocked, %d failed.", t.standing[blocked], t.standing[failed])
	}
	return text
}
