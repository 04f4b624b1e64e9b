package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// planTeardown adds the removal of the delegation and the zone, once for all of the zone's
// clusters. A zone that has to stay is a pending task: the clusters' records still go.
func (p *Plan) planTeardown(ctx context.Context, zones *zoneFinder, group []*Plan) error {
	if p.Provider.Traits().ImplicitZones {
		return nil
	}
	// Once a cluster's zone is gone, the longest zone that holds its name is the parent.
	if !slices.ContainsFunc(group, (*Plan).isSureOfZone) {
		p.Skipped = append(p.Skipped, Finding{
			Cluster: p.Spec.Name, Name: p.Zone.Name, Reason: NothingOwned,
			Message: "the zone is left: nothing shows that it is this cluster's", Fix: "if it is, name it with --dns-zone",
		})
		return nil
	}
	if !p.Zone.Marked {
		p.keepZone("dnsctl did not create it", "delete it by hand, after its NS set in the parent")
		return nil
	}
	leaving := map[setKey]bool{}
	for _, other := range group {
		for _, change := range other.batch() {
			leaving[keyOf(change.Set())] = other.Writable()
		}
	}
	if empty, err := p.isEmptyBut(ctx, leaving); !empty {
		return err
	}
	if free, err := p.planUndelegation(ctx, zones); !free {
		return err
	}
	step := Change{Action: DeleteZone}
	if server, ok := p.Provider.(dnsprovider.ZoneServer); ok {
		var err error
		if step.Config, err = server.PlanServing(ctx, p.Zone.Name, false); err != nil {
			return err
		}
	}
	p.addStep(step)
	return nil
}

func (p *Plan) isSureOfZone() bool {
	return p.Spec.Zone.ID != "" || p.Spec.Zone.Name != "" || slices.ContainsFunc(p.Changes, func(c Change) bool { return c.Inventory })
}

func (p *Plan) keepZone(why, fix string) {
	p.Pending = append(p.Pending, Finding{Cluster: p.Spec.Name, Name: p.Zone.Name, Reason: ZoneInUse, Message: "the zone stays: " + why, Fix: fix})
}

func (p *Plan) isEmptyBut(ctx context.Context, leaving map[setKey]bool) (bool, error) {
	deleter, ok := p.Provider.(dnsprovider.ZoneDeleter)
	if !ok {
		return false, fmt.Errorf("dnsctl cannot delete zones on %s", p.Provider.Traits().Name)
	}
	sets, err := deleter.Contents(ctx, p.Zone, len(leaving)+1)
	if i := slices.IndexFunc(sets, func(set dnsprovider.RecordSet) bool { return !leaving[keyOf(&set)] || set.Policy != "" }); i >= 0 {
		p.keepZone(fmt.Sprintf("it holds other records, such as %s %s", sets[i].Name, sets[i].Type), "run this again once they are gone")
		return false, nil
	}
	return err == nil, err
}

// planUndelegation reports whether deleting the zone will leave no NS set dangling, which on a
// cloud's shared name servers lets a stranger take the name over.
func (p *Plan) planUndelegation(ctx context.Context, zones *zoneFinder) (free bool, err error) {
	if p.Zone.Private {
		return true, nil
	}
	if p.Parent == nil {
		p.Parent = p.Provider
	}
	const nameProvider = "name that provider with --delegate=URL"
	if p.Zone.ForeignParent && p.Parent == p.Provider {
		p.keepZone("it was delegated from another provider, whose NS set has to go first", nameProvider)
		return false, nil
	}
	held := records{}
	p.parent, err = p.findParent(ctx, zones, p.Parent)
	if zoneErr, ok := errors.AsType[*ZoneError](err); ok && zoneErr.missing && p.Parent == p.Provider {
		err = nil
	} else if err == nil {
		held, err = p.readParent(ctx)
	}
	if err != nil {
		return false, err
	}
	for _, name := range dnsname.PathBelow(dnsname.Parent(p.Zone.Name), p.parent.Name) {
		if held.plain(setKey{name, "NS"}) != nil {
			p.keepZone("its parent, "+name+", is at another provider, whose NS set has to go first", nameProvider)
			return false, nil
		}
	}
	if held.plain(setKey{p.Zone.Name, "NS"}) == nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("no delegation of %s was found; if another provider has one, it has to go first: %s", p.Zone.Name, nameProvider))
		return true, nil
	}
	if p.delegation, err = p.delegationSets(ctx); err != nil {
		return false, err
	}
	changes := p.decideUndelegation(held)
	if len(p.Pending) > 0 {
		return false, nil
	}
	p.Changes = append(p.Changes, changes...)
	return true, nil
}

// decideUndelegation removes an NS set that names only this zone's servers, and its glue.
func (p *Plan) decideUndelegation(held records) (changes []Change) {
	ns := held.plain(setKey{p.Zone.Name, "NS"})
	if ns == nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(ns.Values), func(server string) bool { return slices.Contains(p.delegation[0].Values, server) })
	byHand := "remove that by hand, and run this again"
	switch {
	case len(others) == len(ns.Values):
		// It delegates to another zone of this name.
		return nil
	case len(others) > 0:
		p.keepZone(fmt.Sprintf("its NS set in %s also names %s", p.parent.Name, others[0]), byHand)
	case held.plain(setKey{p.Zone.Name, "DS"}) != nil:
		p.keepZone(p.parent.Name+" has a DS set for it", byHand)
	case ns.ReadOnly != "":
		p.keepZone("its NS set has to go first, but "+ns.ReadOnly, byHand)
	default:
		changes = append(changes, p.delegationChange(ns, nil))
		for _, glue := range p.delegation[1:] {
			if old := held.plain(keyOf(&glue)); old != nil && old.ReadOnly == "" && slices.Equal(old.Values, glue.Values) {
				changes = append(changes, p.delegationChange(old, nil))
			}
		}
	}
	return changes
}

// applyTeardown looks at the zone again first, since a cluster that moved in meanwhile needs the delegation.
func (p *Plan) applyTeardown(ctx context.Context) error {
	empty, err := p.isEmptyBut(ctx, nil)
	if empty && p.delegation != nil {
		err = p.writeParent(ctx, p.decideUndelegation)
	}
	if err != nil || len(p.Conflicts) > 0 {
		return err
	}
	if len(p.Pending) > 0 {
		p.Changes = slices.DeleteFunc(p.Changes, Change.isTeardown)
		return nil
	}
	for i, change := range p.Changes {
		if deleter, ok := p.Provider.(dnsprovider.ZoneDeleter); ok && change.Action == DeleteZone {
			given, err := deleter.DeleteZone(ctx, p.Zone)
			if err != nil {
				return err
			}
			p.receipts = append(p.receipts, receipt{given, p.Provider, p.Zone})
		}
		p.Changes[i].Applied = true
	}
	return nil
}
