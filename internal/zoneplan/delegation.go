package zoneplan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/desired"
	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/finding"
	"github.com/dnsctl/dnsctl/internal/inventory"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Delegation is what the parent needs in order to refer to the zone.
type Delegation struct {
	// Changes has the NS set first. That has no values while the zone's servers are not known.
	Changes   []dnsprovider.Change
	Conflicts []finding.Finding
	Err       error
}

// Adds reports whether it puts an NS set where the parent has none or another.
func (d Delegation) Adds() bool {
	return d.Err == nil && len(d.Conflicts) == 0 && len(d.Changes) > 0 && d.Changes[0].New.Type == "NS"
}

// PlanDelegation compares the zone's servers with its Parent. With replace, an NS set or glue that
// leads elsewhere gives way. The TTLs of what the parent already has are its owner's business.
func PlanDelegation(zone observe.Zone, replace bool) Delegation {
	parent := zone.Parent
	if parent.Err != nil {
		return Delegation{Err: parent.Err}
	}
	if err := checkServers(zone); err != nil {
		return Delegation{Err: desired.SpecError{Err: err}}
	}

	var d Delegation
	wanted := rrset.Delegation(zone.Name, zone.Servers.Names, zone.Servers.Addresses)
	for _, want := range wanted {
		switch old := parent.Records.Get(rrset.KeyOf(&want)); {
		case old != nil && slices.Equal(old.Values, want.Values):
		case old != nil && old.ReadOnly != "":
			d.conflict(zone, old, finding.Untouchable,
				"has to change, but "+old.ReadOnly, "change it by hand; dnsctl validate prints the records")
		case old != nil && !replace:
			d.conflict(zone, old, finding.NotOurs,
				"points at other servers than this zone's", "if nothing uses those any more: apply --adopt="+zone.Name)
		default:
			d.Changes = append(d.Changes, dnsprovider.Change{Old: old, New: &want})
		}
	}
	d.findObstacles(zone, wanted)
	if parent.ReadOnly != "" && len(d.Changes) > 0 {
		return Delegation{Err: fmt.Errorf("the parent zone %s cannot be changed: %s", parent.Name, parent.ReadOnly)}
	}
	return d
}

func checkServers(zone observe.Zone) error {
	servers := zone.Servers
	if !zone.Traits.AssignsNameServers && (len(servers.Names) == 0 || slices.Contains(servers.Names, "localhost")) {
		return fmt.Errorf("the zone %s has no name servers to delegate to; "+
			"set spec.zone.nameServers, or its NS set if it exists", zone.Name)
	}
	for _, server := range servers.Names {
		if dnsname.Within(server, zone.Name) && len(servers.Addresses[server]) == 0 {
			return fmt.Errorf("the name server %s is inside its zone and has no address there to use as glue", server)
		}
	}
	return nil
}

// findObstacles looks for what would hide the delegation, be hidden by it, or make resolvers reject it.
func (d *Delegation) findObstacles(zone observe.Zone, wanted []dnsprovider.RecordSet) {
	parent := zone.Parent
	for _, cut := range CutsAboveDelegation(zone) {
		fix := "name the provider of " + cut.Name + " with --delegate=URL"
		if cut.Type == "DNAME" {
			fix = "remove it, or use another name for the zone"
		}
		d.conflict(zone, &cut, finding.Hidden, "cuts off "+zone.Name+", so a delegation there would be hidden", fix)
	}
	changesNS := len(d.Changes) > 0 && d.Changes[0].New.Type == "NS"
	isNew := parent.NS(zone.Name) == nil
	for _, name := range slices.Sorted(maps.Keys(parent.Records)) {
		for _, set := range parent.Records[name] {
			switch {
			case !dnsname.Within(name, zone.Name):
			case set.Type == "DS" && name == zone.Name && changesNS:
				d.conflict(zone, &set, finding.Untouchable,
					"would make validating resolvers reject the newly delegated zone", "remove it by hand")
			case isNew && !isPartOfDelegation(&set, wanted) && !mayBeHidden(&set, zone):
				d.conflict(zone, &set, finding.Hidden, "would be hidden by the delegation",
					"put the same set in the zone "+zone.Name+" first, or remove it from "+parent.Name)
			}
		}
	}
}

// CutsAboveDelegation returns the sets in the parent that keep resolvers from the zone's NS set there.
func CutsAboveDelegation(zone observe.Zone) []dnsprovider.RecordSet {
	return slices.DeleteFunc(observe.Cuts(zone.Parent.Records, zone.Parent.Name, zone.Name),
		func(cut dnsprovider.RecordSet) bool { return cut.Name == zone.Name })
}

func isPartOfDelegation(set *dnsprovider.RecordSet, wanted []dnsprovider.RecordSet) bool {
	hasKey := func(want dnsprovider.RecordSet) bool { return rrset.KeyOf(&want) == rrset.KeyOf(set) }
	return set.Policy == "" && slices.ContainsFunc(wanted, hasKey)
}

// mayBeHidden reports whether no client will miss a set of the parent's: the child has its equal,
// or it is an inventory.
func mayBeHidden(set *dnsprovider.RecordSet, child observe.Zone) bool {
	isInventory := inventory.IsName(set.Name) && set.Type == "TXT"
	return isInventory || slices.ContainsFunc(child.Records[set.Name], func(own dnsprovider.RecordSet) bool { return own.Equal(set) })
}

func (d *Delegation) conflict(zone observe.Zone, set *dnsprovider.RecordSet, reason finding.Reason, message, fix string) {
	d.Conflicts = append(d.Conflicts, finding.About(set, reason, rrset.Describe(set)+" in "+zone.Parent.Name+" "+message, fix))
}
