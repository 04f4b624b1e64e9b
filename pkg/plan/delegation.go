package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
)

const (
	delegationTTL = 300
	// sampleSize is enough sets to hold a delegation with all its glue, and some of what else is there.
	sampleSize = 50
)

type parentQuestion struct {
	provider dnsprovider.Provider
	zone     string
}

// findParent returns the longest public zone above the cluster's.
func (p *Plan) findParent(ctx context.Context, zones *zoneFinder, provider dnsprovider.Provider) (dnsprovider.Zone, error) {
	if _, ok := provider.(dnsprovider.Browser); !ok {
		return dnsprovider.Zone{}, &ZoneError{
			Message: provider.Traits().Name + " cannot hold a delegation",
			Fix:     "name the provider of the parent zone with --delegate=URL", missing: true,
		}
	}
	parent, err := zoneChoice{zoneFinder: zones, provider: provider, cluster: dnsname.Parent(p.Zone.Name), task: &model.DNSZone{}}.choose(ctx)
	if zoneErr, ok := errors.AsType[*ZoneError](err); ok {
		failure := *zoneErr
		failure.Fix = "remove the zones that are not in use, or add the NS set by hand: dnsctl validate prints it"
		if failure.missing {
			failure.Message = fmt.Sprintf("%s has no public zone above %s to delegate it from", provider.Traits().Name, p.Zone.Name)
			failure.Fix = "name the provider that has one with --delegate=URL"
		}
		return parent, &failure
	}
	return parent, err
}

// readParent gets what the parent holds at and under the zone's name, and any cut above that.
func (p *Plan) readParent(ctx context.Context) (records, error) {
	held := records{}
	browser, _ := p.Parent.(dnsprovider.Browser) // findParent checked.
	sets, err := browser.Below(ctx, p.parent, p.Zone.Name, sampleSize)
	for _, set := range sets {
		held[set.Name] = append(held[set.Name], set)
	}
	if err != nil {
		return nil, err
	}
	// A sample may have missed the name itself.
	names := dnsname.PathBelow(p.Zone.Name, p.parent.Name)
	if len(sets) < sampleSize {
		names = names[1:]
	} else {
		delete(held, p.Zone.Name)
	}
	return held, held.fill(ctx, p.Parent, p.parent, names)
}

// delegationSets returns the NS set that the parent needs, and then its glue. The NS set has no
// values while a zone whose servers its provider picks does not exist.
func (p *Plan) delegationSets(ctx context.Context) ([]dnsprovider.RecordSet, error) {
	given := p.Spec.Zone.NameServers
	ns := dnsprovider.RecordSet{Name: p.Zone.Name, Type: "NS", TTL: delegationTTL, Values: slices.Sorted(maps.Keys(given))}
	inZone := records{}
	if p.Provider.Traits().Visibility {
		ns.Values = []string{}
	}
	if p.Zone.ID != "" && !p.Provider.Traits().ImplicitZones {
		zone, err := new(zoneFinder).detail(ctx, p.Provider, p.Zone)
		if err == nil {
			ns.Values, given, err = zone.NameServers, nil, inZone.fill(ctx, p.Provider, zone, zone.NameServers)
		}
		if err != nil {
			return nil, err
		}
	}
	if !p.Provider.Traits().Visibility && (len(ns.Values) == 0 || slices.Contains(ns.Values, "localhost")) {
		return nil, fmt.Errorf("the zone %s has no name servers to delegate to; set spec.zone.nameServers, or its NS set if it exists", p.Zone.Name)
	}

	sets := []dnsprovider.RecordSet{ns}
	for _, server := range ns.Values {
		if !dnsname.Within(server, p.Zone.Name) {
			continue
		}
		before := len(sets)
		for _, recordType := range []string{"A", "AAAA"} {
			glue := dnsprovider.RecordSet{Name: server, Type: recordType, TTL: delegationTTL}
			for _, addr := range given[server] {
				if rdata.AddressType(addr) == recordType {
					glue.Values = append(glue.Values, addr.String())
				}
			}
			if held := inZone.plain(keyOf(&glue)); held != nil {
				glue.Values = held.Values
			}
			if slices.Sort(glue.Values); len(glue.Values) > 0 {
				sets = append(sets, glue)
			}
		}
		if len(sets) == before {
			return nil, fmt.Errorf("the name server %s is inside its zone and has no address there to use as glue", server)
		}
	}
	return sets, nil
}

func (p *Plan) planDelegation(ctx context.Context, zones *zoneFinder) (err error) {
	if p.Parent == nil || p.Zone.Private {
		return nil
	}
	if p.parent, err = p.findParent(ctx, zones, p.Parent); err != nil {
		return err
	}
	held, err := zones.parents.Get(parentQuestion{p.Parent, p.Zone.Name}, func() (records, error) { return p.readParent(ctx) })
	if err != nil {
		return err
	}
	child := *p
	if p.Zone.ID == "" && held.plain(setKey{p.Zone.Name, "NS"}) != nil {
		// Another run may have created and delegated the zone since it was found missing.
		if zone, err := (zoneChoice{zoneFinder: new(zoneFinder), provider: p.Provider, task: p.intent.tasks.Zone}).choose(ctx); err == nil {
			child.Zone = zone
		}
	}
	wanted, err := zones.delegations.Get(zoneQuestion{p.Provider, dnsprovider.ZoneQuery{ID: child.Zone.ID, Name: p.Zone.Name}},
		func() ([]dnsprovider.RecordSet, error) { return child.delegationSets(ctx) })
	if err != nil {
		return err
	}
	changes, conflicts := p.decideDelegation(wanted, held)
	if p.parent.ReadOnly != "" && len(changes) > 0 {
		return fmt.Errorf("the parent zone %s cannot be changed: %s", p.parent.Name, p.parent.ReadOnly)
	}
	p.Changes, p.Conflicts = append(p.Changes, changes...), append(p.Conflicts, conflicts...)
	return nil
}

// decideDelegation is pure. The TTLs of what the parent already has are its owner's business.
func (p *Plan) decideDelegation(wanted []dnsprovider.RecordSet, held records) (changes []Change, conflicts []Finding) {
	zone, in := p.Zone.Name, " in "+p.parent.Name
	conflict := func(set *dnsprovider.RecordSet, reason Reason, message, fix string) {
		conflicts = append(conflicts, Finding{p.Spec.Name, set.Name, set.Type, reason, describe(set) + message, fix})
	}
	for _, want := range wanted {
		switch old := held.plain(keyOf(&want)); {
		case old != nil && slices.Equal(old.Values, want.Values):
		case old != nil && old.ReadOnly != "":
			conflict(old, Untouchable, in+" has to change, but "+old.ReadOnly, "change it by hand; dnsctl validate prints the records")
		case old != nil && (!slices.Contains(p.opts.Adopt, zone) || p.Goal() == Precreate):
			conflict(old, NotOurs, in+" points at other servers than this zone's", "if nothing uses those any more: apply --adopt="+zone)
		default:
			changes = append(changes, p.delegationChange(old, &want))
		}
	}

	isNew := held.plain(setKey{zone, "NS"}) == nil
	for _, name := range slices.Sorted(maps.Keys(held)) {
		for _, set := range held[name] {
			isWanted := set.Policy == "" && slices.ContainsFunc(wanted, func(want dnsprovider.RecordSet) bool { return keyOf(&want) == keyOf(&set) })
			switch {
			case !dnsname.Within(name, zone):
				if set.Type == "NS" || set.Type == "DNAME" {
					conflict(&set, Hidden, in+" cuts off "+zone+", so a delegation there would be hidden", "name the provider of "+name+" with --delegate=URL")
				}
			case set.Type == "DS" && len(changes) > 0 && changes[0].Type == "NS":
				conflict(&set, Untouchable, in+" would make validating resolvers reject the newly delegated zone", "remove it by hand")
			case isNew && !isWanted:
				conflict(&set, Hidden, in+" would be hidden by the delegation", "move it into the zone "+zone+", and remove it from "+p.parent.Name)
			}
		}
	}
	return changes, conflicts
}

func (p *Plan) delegationChange(before, after *dnsprovider.RecordSet) Change {
	set := dnsprovider.Change{Old: before, New: after}.Set()
	return Change{
		Action: actionOf(before, after), Cluster: p.Spec.Name, Zone: p.parent.Name, Name: set.Name, Type: set.Type,
		Before: before, After: after, Delegation: true, Adopted: before != nil && after != nil,
	}
}

// applyDelegation plans the delegation again, now that the zone exists and its servers are known.
func (p *Plan) applyDelegation(ctx context.Context) error {
	isStep := func(c Change) bool { return c.Delegation && !c.isTeardown() }
	if !slices.ContainsFunc(p.Changes, isStep) {
		return nil
	}
	wanted, err := p.delegationSets(ctx)
	if err != nil {
		return err
	}
	err = p.writeParent(ctx, func(held records) []Change {
		changes, conflicts := p.decideDelegation(wanted, held)
		p.Conflicts = append(p.Conflicts, conflicts...)
		return changes
	})
	for i, change := range p.Changes {
		if isStep(change) && err == nil && len(p.Conflicts) == 0 {
			if p.Changes[i].Applied = true; change.Type == "NS" {
				p.Changes[i].After = &wanted[0]
			}
		}
	}
	return err
}

// writeParent reads, decides and writes, until the parent needs nothing more. It replaces or
// deletes only sets that the plan showed.
func (p *Plan) writeParent(ctx context.Context, decide func(records) []Change) error {
	var failure error
	for attempt := 1; attempt <= maxWrites; attempt++ {
		held, err := p.readParent(ctx)
		if err != nil {
			return errors.Join(failure, err)
		}
		var batch []dnsprovider.Change
		for _, change := range decide(held) {
			if change.Before != nil && !slices.ContainsFunc(p.Changes, func(seen Change) bool { return seen.Delegation && seen.Before.Equal(change.Before) }) {
				p.Conflicts = append(p.Conflicts, staleFinding(change))
			}
			batch = append(batch, dnsprovider.Change{Old: change.Before, New: change.After})
		}
		if len(batch) == 0 || len(p.Conflicts) > 0 {
			return nil
		}
		var given dnsprovider.Receipt
		if given, failure = p.Parent.Apply(ctx, p.parent, batch); failure == nil {
			p.receipts = append(p.receipts, receipt{given, p.Parent, p.parent})
			return nil
		}
		if !errors.Is(failure, dnsprovider.ErrConflict) && !errors.Is(failure, dnsprovider.ErrUncertain) {
			break
		}
		pause(ctx, attempt)
	}
	return fmt.Errorf("changing the delegation in %s: %w", p.parent.Name, failure)
}
