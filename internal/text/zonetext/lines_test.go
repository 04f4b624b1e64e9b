package zonetext

import (
	"slices"
	"strings"
	"testing"
)

func TestNamesAreOrderedByReversedLabels(t *testing.T) {
	reversed := func(name string) []string {
		labels := strings.Split(name, ".")
		slices.Reverse(labels)
		return labels
	}
	names := []string{"", "z", "a.z", "b.z", "a-b.z", "ab.z", "ba.z", "*.a.z", "b.a.z", "a.b.z", "a.y", ".z", "a..z", "zz"}
	for _, a := range names {
		for _, b := range names {
			if got, want := compareLabels(a, b), slices.Compare(reversed(a), reversed(b)); got != want {
				t.Errorf("%q against %q gives %d, want %d", a, b, got, want)
			}
		}
	}
}
