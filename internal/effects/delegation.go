package effects

import (
	"context"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file is about the records that a parent holds under its child's name, which a delegation hides.

func (w *Write) delegates() bool {
	return slices.ContainsFunc(w.Delegation, func(c dnsprovider.Change) bool { return c.Old == nil && c.New.Type == "NS" })
}

func (w *Write) undelegates() bool {
	return slices.ContainsFunc(w.Delegation, func(c dnsprovider.Change) bool { return c.New == nil && c.Old.Type == "NS" })
}

// findHiddenWildcards is for a zone that takes over from records in its parent.
func (z *Zone) findHiddenWildcards(ctx context.Context) {
	delegating := lists.Filter(z.Writes, (*Write).delegates)
	if !z.Zone.Exists() || len(delegating) == 0 {
		return
	}
	var changes []dnsprovider.Change
	for _, w := range z.Writes {
		changes = append(changes, w.Records...)
	}
	shifts, err := observe.ShiftsByDelegation(ctx, z.Provider, z.Zone, changes)
	if err != nil {
		z.failToLook(z.Zone.Name, err)
	}
	for _, w := range delegating {
		for _, shift := range shifts {
			w.addShift(shift, z.Zone.Parent.Name)
		}
	}
}

// findUncovered is for a delegation that goes, and leaves records of the parent's under it.
func (z *Zone) findUncovered() {
	for _, w := range lists.Filter(z.Writes, (*Write).undelegates) {
		parent := z.Zone.Parent
		leaving := lists.Map(w.Delegation, func(c dnsprovider.Change) rrset.Key { return rrset.KeyOf(c.Set()) })
		stays := func(set dnsprovider.RecordSet) bool {
			return set.Policy != "" || !slices.Contains(leaving, rrset.KeyOf(&set))
		}
		isUncovered := func(name string) bool {
			return dnsname.Within(name, z.Zone.Name) && slices.ContainsFunc(parent.Records[name], stays)
		}
		if first := lists.Find(slices.Sorted(maps.Keys(parent.Records)), isUncovered); first != nil {
			w.add(finding.Effect{Kind: finding.Uncovered, Zone: parent.Name, Name: z.Zone.Name, Source: *first})
		}
	}
}
