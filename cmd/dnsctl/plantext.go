package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

func (r *changeRun) printPlan(out *stream, p *plan.Plan) {
	if p.Zone.Name == "" && p.Forward() == nil && printUnpublished(out, p.Spec) {
		return
	}
	if p.Zone.Name == "" && p.Forward() != nil {
		out.paragraph()
		out.line(bold, "Cluster "+p.Spec.Name, ", PTR records")
		out.linef("")
	} else {
		printHeading(out, p.Cluster, p.Zone)
	}
	if p.IsAlreadyApplied() {
		out.linef("Nothing is left to do, and the plan is stale. It is %s.", p.Conflicts[0].Message)
		return
	}
	rows := planRows(p, out)
	rows.print(out)
	// A fleet has totals instead.
	if r.isFleet && len(p.Conflicts) == 0 {
		return
	}
	if len(rows) > 0 {
		out.linef("")
	}
	out.linef("%s", summary(p))
}

func planRows(p *plan.Plan, out *stream) table {
	var rows table
	for _, change := range shownChanges(p) {
		rows.addChange(change, out.isDiff)
	}
	rows.addFindings(red, "!", withAdoptLines(advised(p.Conflicts)))
	rows.addFindings(yellow, "?", advised(p.Pending))
	rows.addFindings(plain, "=", p.Skipped)
	return rows
}

// shownChanges leaves out the inventory, which changes with every record, unless it is the point.
func shownChanges(p *plan.Plan) []plan.Change {
	return lists.Filter(p.Changes, func(c plan.Change) bool { return !c.Inventory || c.Adopted || len(p.Changes) == 1 })
}

// addChange shows an update as a line that goes and one that comes in a diff, where only those get a colour.
func (t *table) addChange(c plan.Change, isDiff bool) {
	changed := "~"
	if isDiff {
		changed = "!"
	}
	before, after := describeSet(c.Before, c.After), describeSet(c.After, c.Before)
	if c.Inventory {
		before, after = "the inventory of what dnsctl owns", ""
	}
	if c.Delegation {
		if c.After != nil && len(c.After.Values) == 0 {
			after = "the new zone's servers"
		}
		before, after = before+" (in "+c.Zone+")", after+" (in "+c.Zone+")"
	}
	if c.Adopted {
		before += " (adopted)"
	}
	if c.From != "" {
		before += " (from " + c.From + ")"
	}
	switch {
	case c.Action == plan.CreateZone:
		t.add(green, "+", c.Name, "zone", append([]string{"a new zone"}, configLines(c.Config)...)...)
	case c.Action == plan.DeleteZone:
		t.add(red, "-", c.Name, "zone", append([]string{"the zone itself"}, configLines(c.Config)...)...)
	case c.Action == plan.AttachNetwork:
		t.add(green, "+", c.Name, "zone", "answers on "+c.Network.String())
	case c.Action == plan.Configure:
		t.add(yellow, changed, c.Name, "zone", append([]string{"served by CoreDNS"}, configLines(c.Config)...)...)
	case c.Action == plan.Delete:
		t.add(red, "-", c.Name, c.Type, before)
	case c.Action == plan.Create && c.Inventory:
		t.add(green, "+", c.Name, c.Type, before)
	case c.Action == plan.Create:
		t.add(green, "+", c.Name, c.Type, after)
	case c.Inventory:
		t.add(yellow, changed, c.Name, c.Type, before)
	case isDiff && valueMarks(c) == "":
		t.add(red, "-", c.Name, c.Type, before)
		t.add(green, "+", c.Name, c.Type, after)
	case isDiff:
		t.add(yellow, changed, c.Name, c.Type, before+" -> "+after)
		for mark := range strings.SplitSeq(valueMarks(c), "\n") {
			sign, value, _ := strings.Cut(mark, " ")
			t.add(plain, sign, "", "", value)
		}
	default:
		t.add(yellow, "~", c.Name, c.Type, before+" -> "+after, valueMarks(c))
	}
}

// valueMarks picks out the values that go and come, where others stay around them.
func valueMarks(c plan.Change) string {
	lacking := func(set, other *dnsprovider.RecordSet) []string {
		return lists.Filter(set.Values, func(value string) bool {
			_, isKept := slices.BinarySearch(other.Values, value)
			return !isKept
		})
	}
	going, coming := lacking(c.Before, c.After), lacking(c.After, c.Before)
	if len(going) == len(c.Before.Values) {
		return ""
	}
	var marks []string
	for _, value := range going {
		marks = append(marks, "- "+(&dnsprovider.RecordSet{Type: c.Type, Values: []string{value}}).Data())
	}
	for _, value := range coming {
		marks = append(marks, "+ "+(&dnsprovider.RecordSet{Type: c.Type, Values: []string{value}}).Data())
	}
	return strings.Join(marks, "\n")
}

func configLines(config []dnsprovider.ConfigChange) []string {
	var lines []string
	for _, change := range config {
		lines = append(lines, change.Object+":")
		for _, line := range change.Diff {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

// describeSet adds what a reader needs to tell the set from the other side of the change.
func describeSet(set, other *dnsprovider.RecordSet) string {
	switch {
	case set == nil:
		return ""
	case precreate.IsPlaceholder(set):
		return set.Data() + " (placeholder)"
	case other == nil || precreate.IsPlaceholder(other):
	case set.Alias != nil && set.Data() == other.Data():
		return fmt.Sprintf("%s (zone %s, EvaluateTargetHealth %t)", set.Data(), set.Alias.ZoneID, set.Alias.EvaluateTargetHealth)
	case set.Alias == nil && other.Alias == nil && set.TTL != other.TTL:
		return fmt.Sprintf("%s (TTL %d)", set.Data(), set.TTL)
	}
	return set.Data()
}

func (t *table) addFindings(c colour, mark string, findings []plan.Finding) {
	for _, f := range findings {
		details := append([]string{strings.TrimPrefix(f.Message, f.Type+" ")}, strings.Split(f.Fix, "\n")...)
		t.add(c, mark, f.Name, f.Type, details...)
	}
}

func summary(p *plan.Plan) string {
	if len(p.Changes)+len(p.Conflicts)+len(p.Pending) == 0 {
		return "Nothing to do."
	}
	text := tallyOf(shownChanges(p)).toDo()
	if len(p.Pending) > 0 {
		text += fmt.Sprintf(", %d pending", len(p.Pending))
	}
	switch {
	case len(p.Conflicts) == 0:
		return text + "."
	case p.Forward() == nil:
		return text + ", " + count(len(p.Conflicts), "conflict") + ". Nothing can be applied to this cluster."
	case p.Zone.Name == "":
		return count(len(p.Conflicts), "conflict") + ". That stops only these PTR records."
	}
	return text + ", " + count(len(p.Conflicts), "conflict") + ". Nothing can be applied to this zone."
}

// subjectOf names the zone too, for a reverse one.
func subjectOf(p *plan.Plan) string {
	if p.Forward() != nil {
		return p.Spec.Name + " in " + p.Zone.Name
	}
	return p.Spec.Name
}

// errorOf says so if a plan's error stops only a reverse zone, as the cluster's other records may have changed.
func errorOf(p *plan.Plan) error {
	if p.Forward() != nil && p.Zone.Name != "" {
		return fmt.Errorf("in %s: %w", p.Zone.Name, p.Err)
	}
	return p.Err
}

func printOutcome(out *stream, p *plan.Plan) {
	text := " " + subjectOf(p) + ": " + tallyOf(shownChanges(p)).done()
	if len(p.Pending) > 0 {
		text += fmt.Sprintf(", %d still pending", len(p.Pending))
	}
	out.line(green, "Done", text+".")
}
