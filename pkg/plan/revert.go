package plan

import (
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// This file turns what a run did into the plan that undoes it. That is then checked and applied as a
// saved plan is, so each set goes back only while the store holds what the run left.

// invert replaces the plan's changes by their opposites. wasMade is false for a saved plan that
// could never have been applied.
func (p *Plan) invert(wasMade bool) {
	made := p.Changes
	p.Changes, p.Conflicts, p.Pending, p.Skipped, p.Err = nil, nil, nil, nil, nil
	p.opts.Goal, p.isInverted = Revert, true
	if !wasMade {
		return
	}
	for _, change := range lists.Filter(made, Change.IsRecord) {
		if !isRestorable(change.Before) {
			p.Err = fmt.Errorf("%s held %s, which dnsctl cannot write", change.Name, rrset.Describe(change.Before))
		}
		if precreate.IsPlaceholder(change.Before) {
			p.Warnings = append(p.Warnings, change.Name+" "+change.Type+" goes back to a placeholder, which leads to nothing")
		}
		if change.From != "" {
			p.Skipped = append(p.Skipped, Finding{
				Cluster: p.Spec.Name, Name: change.Name, Type: change.Type, Reason: Passed, Message: "goes back to " + change.From,
			})
		}
		p.Changes = append(p.Changes, Change{
			Action: actionOf(change.After, change.Before), Cluster: p.Spec.Name, Zone: change.Zone, Name: change.Name, Type: change.Type,
			Before: change.After, After: change.Before, Inventory: change.Inventory,
		})
	}
	if slices.ContainsFunc(made, func(c Change) bool { return !c.IsRecord() }) {
		p.Warnings = append(p.Warnings,
			"a revert puts back only records; what the run did to the zone "+p.Zone.Name+" itself, or to its delegation, stays")
	}
}

// continueInventory fits the plan to the inventory as it is now. Its serial only rises, so one that
// later runs have changed and put back differs in just that from the one which the run left.
func (p *Plan) continueInventory(now rrset.ByName) {
	for i, change := range p.Changes {
		if !change.Inventory || change.Type != "TXT" {
			continue
		}
		serial := 0
		if held := now.Get(change.key()); held != nil {
			heldInventory, _ := inventory.Decode(held, p.Spec.Name) // One that cannot be decoded has to be equal as it is.
			serial = heldInventory.Serial
			if p.withSerial(change.Before, func(int) int { return serial }).Equal(held) {
				p.Changes[i].Before = held
			}
		}
		p.Changes[i].After = p.withSerial(change.After, func(own int) int { return max(own, serial) + 1 })
	}
}

// withSerial returns an inventory with another serial, and anything else as it is.
func (p *Plan) withSerial(set *dnsprovider.RecordSet, next func(own int) int) *dnsprovider.RecordSet {
	if set == nil {
		return nil
	}
	inv, err := inventory.Decode(set, p.Spec.Name)
	if err != nil {
		return set
	}
	inv.Serial = next(inv.Serial)
	renumbered := inv.Encode(set.Name, p.Spec.Name)
	renumbered.TTL = set.TTL
	return renumbered
}
