package main

import (
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

func printPlan(out *stream, p *plan.Plan) {
	if p.Zone.Name == "" && printUnpublished(out, p.Spec) {
		return
	}
	printHeading(out, p.Cluster, p.Zone)
	rows := planRows(p)
	rows.print(out)
	if len(rows) > 0 {
		out.linef("")
	}
	out.linef("%s", summary(p))
}

func planRows(p *plan.Plan) table {
	var rows table
	for _, change := range shownChanges(p) {
		rows.addChange(change)
	}
	rows.addFindings(red, "!", advised(p.Conflicts))
	rows.addFindings(yellow, "?", advised(p.Pending))
	rows.addFindings(plain, "=", p.Skipped)
	return rows
}

// shownChanges leaves out the inventory, which changes with every record, unless it is the point.
func shownChanges(p *plan.Plan) []plan.Change {
	return lists.Filter(p.Changes, func(c plan.Change) bool { return !c.Inventory || c.Adopted || len(p.Changes) == 1 })
}

func (t *table) addChange(c plan.Change) {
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
		t.add(yellow, "~", c.Name, "zone", append([]string{"served by CoreDNS"}, configLines(c.Config)...)...)
	case c.Action == plan.Delete:
		t.add(red, "-", c.Name, c.Type, before)
	case c.Action == plan.Create && c.Inventory:
		t.add(green, "+", c.Name, c.Type, before)
	case c.Action == plan.Create:
		t.add(green, "+", c.Name, c.Type, after)
	case c.Inventory:
		t.add(yellow, "~", c.Name, c.Type, before)
	default:
		t.add(yellow, "~", c.Name, c.Type, before, "-> "+after)
	}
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

func tally(p *plan.Plan) (creates, updates, deletes int) {
	for _, change := range shownChanges(p) {
		switch change.Action {
		case plan.Update, plan.Configure:
			updates++
		case plan.Delete, plan.DeleteZone:
			deletes++
		default:
			creates++
		}
	}
	return creates, updates, deletes
}

func summary(p *plan.Plan) string {
	if len(p.Changes)+len(p.Conflicts)+len(p.Pending) == 0 {
		return "Nothing to do."
	}
	creates, updates, deletes := tally(p)
	text := fmt.Sprintf("%d to create, %d to update, %d to delete", creates, updates, deletes)
	if len(p.Pending) > 0 {
		text += fmt.Sprintf(", %d pending", len(p.Pending))
	}
	if len(p.Conflicts) > 0 {
		return text + ", " + count(len(p.Conflicts), "conflict") + ". Nothing can be applied to this cluster."
	}
	return text + "."
}

func printOutcome(out *stream, p *plan.Plan) {
	creates, updates, deletes := tally(p)
	text := fmt.Sprintf(" %s: %d created, %d updated, %d deleted", p.Spec.Name, creates, updates, deletes)
	if len(p.Pending) > 0 {
		text += fmt.Sprintf(", %d still pending", len(p.Pending))
	}
	out.line(green, "Done", text+".")
}
