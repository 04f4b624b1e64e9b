package main

import (
	"fmt"
	"strings"
	"testing"
)

func TestLinesBreakBetweenWords(t *testing.T) {
	for _, c := range []struct {
		text           string
		start, columns int
		want           string
	}{
		{"one two three", 4, 0, "one two three"},
		{"one two three", 7, 20, "one two three"},
		{"one two three", 8, 20, "one two\n      three"},
		{"a.very.long.name.example.com is gone", 10, 20, "\n      a.very.long.name.example.com\n      is gone"},
		{"zwölf größere Wörter", 0, 20, "zwölf größere Wörter"},
	} {
		if got := wrap(c.text, c.start, c.columns); got != c.want {
			t.Errorf("%q from column %d of %d: got %q", c.text, c.start, c.columns, got)
		}
	}
}

func TestOneLongSectionHidesNoOther(t *testing.T) {
	sections := []string{"Cluster long\n" + strings.Repeat("+ a record of the long cluster\n", 5000)}
	for i := range 80 {
		sections = append(sections, fmt.Sprintf("Cluster c%d\n+ its record\n", i))
	}
	text := fitted(sections, "dnsctl plan")
	if len(text) > maxComment || strings.Count(text, "its record") != 80 || !strings.Contains(text, " more lines\n```") {
		t.Errorf("%d bytes, ending in\n%s", len(text), text[len(text)-200:])
	}
}

func TestSectionsThatCannotAllFitAreCounted(t *testing.T) {
	sections := make([]string, 3000)
	for i := range sections {
		sections[i] = strings.Repeat("+ a record\n", 10)
	}
	text := fitted(sections, "dnsctl plan")
	leftOut := fmt.Sprintf("Not shown, for lack of room: %d more.", len(sections)-strings.Count(text, "```diff"))
	if len(text) > maxComment+200 || !strings.Contains(text, leftOut) {
		t.Errorf("%d bytes, ending in\n%s", len(text), text[len(text)-200:])
	}
}
