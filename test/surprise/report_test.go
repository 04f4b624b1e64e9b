//go:build e2e

package surprise

import (
	"fmt"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// report is the JSON of a command. The types are the test's own, so that it reads what a script would.
type report struct {
	Changes   []change
	Effects   []effect
	Conflicts []conflict
}

type change struct {
	Cluster, Action, Name, Type             string
	Before, After                           *dnsprovider.RecordSet
	Delegation, Inventory, Adopted, Applied bool
}

// isAsPlanned leaves out an inventory's text, which has the time of the run.
func (c change) isAsPlanned(planned change) bool {
	isSameStep := c.Action == planned.Action && c.Name == planned.Name && c.Type == planned.Type
	return isSameStep && c.Before.Equal(planned.Before) && (c.Inventory || c.After.Equal(planned.After))
}

// effect is a warning about Name and the names below it.
type effect struct{ Cluster, Kind, Name, Source string }

type conflict struct{ Name, Type, Reason, Message string }

func (r report) String() string {
	var text string
	for _, c := range r.Changes {
		text += fmt.Sprintf("  %s %s %s, applied: %t\n", c.Action, c.Name, c.Type, c.Applied)
	}
	for _, e := range r.Effects {
		text += fmt.Sprintf("  %s %s, from %s\n", e.Kind, e.Name, e.Source)
	}
	for _, c := range r.Conflicts {
		text += fmt.Sprintf("  conflict (%s) %s: %s\n", c.Reason, c.Name, c.Message)
	}
	return text
}
