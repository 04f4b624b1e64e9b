package main

import (
	"fmt"
	"strings"

	"github.com/dnsctl/dnsctl/pkg/plan"
)

// maxComment keeps the text under the 65,536 characters that a GitHub comment may have.
const maxComment = 60_000

// printMarkdown puts all text from specs and zones inside code fences, where it cannot become a
// link or a mention. Clusters that need attention come first, so they are the last to be cut.
func printMarkdown(out *stream, plans []*plan.Plan) {
	var blocked, changing []*plan.Plan
	for _, p := range plans {
		if p.Err != nil || len(p.Conflicts) > 0 {
			blocked = append(blocked, p)
		} else if len(p.Changes)+len(p.Pending) > 0 {
			changing = append(changing, p)
		}
	}
	var text strings.Builder
	fmt.Fprintf(&text, "### dnsctl plan\n\n%s: **%d blocked**, **%d with changes or pending tasks**, %d with nothing to do.\n",
		count(len(plans), "cluster"), len(blocked), len(changing), len(plans)-len(blocked)-len(changing))
	shown := append(blocked, changing...) //nolint:gocritic // blocked is not used again.
	for i, p := range shown {
		block := fenced(p)
		if text.Len()+len(block) > maxComment {
			fmt.Fprintf(&text, "\nNot shown, for lack of room: %s. `dnsctl plan` prints them all.\n", count(len(shown)-i, "cluster"))
			break
		}
		text.WriteString(block)
	}
	out.print(text.String())
}

func fenced(p *plan.Plan) string {
	var body strings.Builder
	lines := &stream{writer: &body}
	if p.Err != nil {
		lines.linef("! %s: %v", p.Spec.Name, p.Err)
	} else {
		printPlan(lines, p)
	}
	for _, warning := range p.Warnings {
		lines.linef("warning: %s", warning)
	}
	fence := "```"
	for strings.Contains(body.String(), fence) {
		fence += fence
	}
	// A diff is coloured by its first column.
	return "\n" + fence + "diff\n" + strings.ReplaceAll(body.String(), "\n  ", "\n") + fence + "\n"
}
