package validate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// goal is what a wait wants of the results of its looks.
type goal[T any] struct {
	// waitingFor returns a finding that time may mend, or "".
	waitingFor func([]T) string
	// failAlike reports whether two looks have the same findings for a cluster, and pass no part of it that a user may act on.
	failAlike func(a, b T) bool
}

var (
	checksPass   = goal[Report]{firstUnmet, reportsFailAlike}
	namesAreLive = goal[Overview]{firstNotLive, namesFailAlike}
)

func firstUnmet(reports []Report) string {
	for _, report := range reports {
		for _, check := range report.Checks {
			if check.ID != CheckSpec && check.Outcome() != plan.Done {
				headline, _, _ := strings.Cut(check.Message, "\n")
				return check.ID + ": " + headline
			}
		}
	}
	return ""
}

func reportsFailAlike(a, b Report) bool {
	return a.Outcome() != plan.Done && slices.Equal(a.Checks, b.Checks)
}

func firstNotLive(views []Overview) string {
	for _, view := range views {
		if view.Err != nil {
			return view.Err.Error()
		}
		for _, name := range view.Names {
			if name.State != Live {
				return fmt.Sprintf("%s %s: %s", name.Name, name.Type, name.State)
			}
		}
	}
	return ""
}

func namesFailAlike(a, b Overview) bool {
	hasLiveName := slices.ContainsFunc(a.Names, func(name Name) bool { return name.State == Live })
	isSame := reflect.DeepEqual(a.Names, b.Names) && slices.Equal(findingNotes(a), findingNotes(b))
	return a.Err == nil && b.Err == nil && !hasLiveName && isSame
}

// findingNotes leaves out the one that is about the look itself.
func findingNotes(view Overview) []string {
	return lists.Filter(view.Notes, func(note string) bool { return note != someNotAsked })
}
