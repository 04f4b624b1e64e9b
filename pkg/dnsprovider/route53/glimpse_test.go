package route53

import (
	"fmt"
	"slices"
	"testing"
)

func TestAGlimpseLooksAtOnePageOfMany(t *testing.T) {
	name := func(i int) string { return fmt.Sprintf("h%04d.example.com", i) }
	var seen passed
	// Each page has 7 names, and 3 are left out before the next.
	for i := 10; i < 1000; i += 10 {
		seen.add(page{first: positionOf(name(i)), next: new(positionOf(name(i + 7)))})
	}
	seen.add(page{first: positionOf(name(1000))})
	glimpses := seen.glimpses()
	if len(glimpses) != 1 {
		t.Fatalf("there are %d glimpses to ask", len(glimpses))
	}
	for i := range 1020 {
		at := positionOf(name(i))
		want := slices.ContainsFunc(seen.pages, func(p page) bool { return p.includes(at) })
		if got, looks := glimpses[0].Covers(name(i)), len(seen.near(at)); got != want || looks > 1 {
			t.Errorf("%s: got %t after %d pages, want %t", name(i), got, looks, want)
		}
	}
}

func TestAGlimpseLooksAtEachOfThePagesThatOverlap(t *testing.T) {
	var seen passed
	seen.add(page{first: positionOf("a.example.com"), next: new(positionOf("x.example.com"))})
	seen.add(page{first: positionOf("b.example.com"), next: new(positionOf("c.example.com"))})
	if !seen.covers("m.example.com") || seen.covers("y.example.com") {
		t.Error("the first page alone decides on these")
	}
}
