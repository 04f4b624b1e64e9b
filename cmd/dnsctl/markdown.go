package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxComment keeps the text under the 65,536 characters that a GitHub comment may have.
	maxComment = 60_000
	// leastSection is room for a heading and a few lines.
	leastSection = 600
	// sectionOverhead is room for a section's fences, and for the line that says it was cut.
	sectionOverhead = 100
)

// comment collects a run's results for -o markdown. All text from specs and zones goes inside code
// fences, where it cannot become a link or a mention.
type comment struct {
	totals   string
	sections []string
}

// showSection prints one part of the results for people, or keeps it for the comment.
func (a *app) showSection(section func(*stream)) {
	if a.format != "markdown" {
		section(a.text())
		return
	}
	a.comment.sections = append(a.comment.sections, captured(section))
}

// showTotals ends the text, or opens the comment. They are dnsctl's own words.
func (a *app) showTotals(totals string) {
	a.comment.totals = totals
	out := a.text()
	out.paragraph()
	if out.columns > 0 && len(totals) > out.columns {
		totals = strings.ReplaceAll(totals, ". ", ".\n")
	}
	out.block("", totals)
}

func captured(section func(*stream)) string {
	var text strings.Builder
	section(&stream{writer: &text, isDiff: true})
	return text.String()
}

// printComment runs however the command ended, so that a pipeline never posts an empty comment.
func (a *app) printComment(command string) {
	var sections []string
	if len(a.errors) > 0 {
		sections = append(sections, captured(a.printErrors))
	}
	if len(a.warnings) > 0 {
		sections = append(sections, captured(func(out *stream) {
			for _, warning := range a.warnings {
				out.linef("warning: %s", warning)
			}
		}))
	}
	totals := a.comment.totals
	if totals == "" {
		totals = "**It failed.**"
	}
	a.out.print("### " + command + "\n\n" + totals + "\n" + fitted(append(sections, a.comment.sections...), command))
}

func (a *app) printErrors(out *stream) {
	for _, shared := range a.sharedErrors {
		out.linef("! %s", shared.first)
		if len(shared.others) > 0 {
			out.linef("! %s", shared.summary())
		}
	}
}

// fitted cuts the longest sections first, so that one long cluster hides no other. Only if that is
// not enough does it leave out the last ones.
func fitted(sections []string, command string) string {
	limit := max(longestThatFits(sections), leastSection)
	var text strings.Builder
	for i, section := range sections {
		block := fenced(cut(section, limit))
		if text.Len()+len(block) > maxComment {
			fmt.Fprintf(&text, "\nNot shown, for lack of room: %d more. `%s` prints them all.\n", len(sections)-i, command)
			break
		}
		text.WriteString(block)
	}
	return text.String()
}

// longestThatFits returns the length to which all sections must be cut to fit together.
func longestThatFits(sections []string) int {
	room := maxComment - len(sections)*sectionOverhead
	byLength := slices.SortedFunc(slices.Values(sections), func(a, b string) int { return len(a) - len(b) })
	for i, section := range byLength {
		if share := room / (len(sections) - i); len(section) > share {
			return share
		}
		room -= len(section)
	}
	return maxComment
}

func cut(section string, limit int) string {
	if len(section) <= limit {
		return section
	}
	end := strings.LastIndexByte(section[:limit], '\n') + 1
	return section[:end] + "... and " + count(strings.Count(section[end:], "\n"), "more line") + "\n"
}

func fenced(section string) string {
	fence := "```"
	for strings.Contains(section, fence) {
		fence += fence
	}
	return "\n" + fence + "diff\n" + section + fence + "\n"
}
