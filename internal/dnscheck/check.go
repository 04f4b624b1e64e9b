package dnscheck

import (
	"cmp"
	"fmt"
	"strings"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts, spelled as pkg/validate exports and explains them.
const (
	Pass    Verdict = "pass"
	Warn    Verdict = "warn"
	Fail    Verdict = "fail"
	Skip    Verdict = "skip"
	Unknown Verdict = "unknown"
)

// Check is a verdict, what led to it, and how to mend it.
type Check struct {
	Status       Verdict
	Message, Fix string
	// IsPastLimit marks an Unknown where it was dnsctl that gave up. Resolvers have limits too, and mostly lower ones.
	IsPastLimit bool
}

// Headline returns the first line of the message.
func (c Check) Headline() string {
	headline, _, _ := strings.Cut(c.Message, "\n")
	return headline
}

// listOf joins a few items, and counts the rest.
func listOf[T any](items []T) string {
	const shown = 8
	var texts []string
	for _, item := range items[:min(len(items), shown)] {
		texts = append(texts, fmt.Sprint(item))
	}
	if len(items) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

// nextSeen starts a further line of what was seen.
const nextSeen = "\n          "

// contrast is the body of a finding.
func contrast(headline, expected string, seen ...string) string {
	return headline + "\nexpected  " + expected + "\nseen      " + strings.Join(seen, nextSeen)
}
