package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/model"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// records holds the sets at every name that was read.
type records map[string][]dnsprovider.RecordSet

// plain returns the set of this name and type, unless there is none or it has a routing policy.
func (r records) plain(key setKey) *dnsprovider.RecordSet {
	for i, set := range r[key.name] {
		if set.Type == key.recordType && set.Policy == "" {
			return &r[key.name][i]
		}
	}
	return nil
}

// draft is one cluster's record changes while they are being decided.
type draft struct {
	*intent
	before records
	// found is the inventory as it was read, and claims what it will list.
	found  inventory
	claims map[setKey]entry
	// takesOver is set when the inventory that was read is to be replaced whatever else happens.
	takesOver bool
	edits     map[setKey]*dnsprovider.RecordSet // nil deletes

	changes   []Change
	conflicts []Finding
	skipped   []Finding
}

// decide is the planner. It is a pure function of its arguments.
func decide(in *intent, before records) (*draft, error) {
	d := &draft{intent: in, before: before, edits: map[setKey]*dnsprovider.RecordSet{}}
	if err := d.openInventory(); err != nil {
		return nil, err
	}
	if in.Goal != Remove {
		d.findCuts()
	}
	if len(d.conflicts) > 0 {
		return d, nil
	}
	maps.DeleteFunc(d.claims, func(key setKey, _ entry) bool { return d.isReleased(key) })
	switch in.Goal {
	case Converge:
		d.removeLeftovers()
		d.placeTargets()
		d.placePlaceholders()
		d.reportUnmanaged()
	case Precreate:
		d.placePlaceholders()
		d.reportUnmanaged()
	case Remove:
		d.removeAll()
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.edits), setKey.compare) {
		d.addChange(key, d.edits[key])
	}
	if len(d.conflicts) == 0 {
		d.closeInventory()
	}
	return d, nil
}

func (d *draft) inventoryKey() setKey {
	return setKey{model.InventoryName(d.spec.Name), "TXT"}
}

func (d *draft) openInventory() error {
	key := d.inventoryKey()
	d.found = newInventory(d.spec.Owner, d.Now)
	defer func() { d.claims = maps.Clone(d.found.entries) }()

	takeOver := func(set *dnsprovider.RecordSet, message, fix string) {
		if d.takesOver = slices.Contains(d.Adopt, key.name); !d.takesOver {
			d.conflict(set, BadInventory, message, fix+"to take it over: --adopt="+key.name)
		}
	}
	for _, set := range d.before[key.name] {
		switch {
		case set.Type != "TXT" && set.Type != "CNAME":
		case set.Policy != "":
			d.canChange(&set)
		case set.Type == "CNAME":
			if takeOver(&set, describe(&set)+" is where the inventory belongs", ""); d.takesOver {
				d.remove(&set)
			}
		default:
			inv, err := decodeInventory(&set, d.spec.Name)
			switch {
			case errors.Is(err, errNewerInventory):
				return fmt.Errorf("the inventory %s: %w", key.name, err)
			case err != nil:
				takeOver(&set, fmt.Sprintf("the inventory is mangled: %v", err), "")
			case inv.owner != d.spec.Owner:
				d.found = inv
				takeOver(&set, fmt.Sprintf("this cluster name belongs to the owner %q since %s, and this run is by %q", inv.owner, inv.created, d.spec.Owner),
					fmt.Sprintf("if that is you: --owner=%q; ", inv.owner))
			default:
				d.found = inv
			}
		}
	}
	return nil
}

// closeInventory puts the inventory in the batch. A run that changes nothing leaves it alone, so a
// cluster that dnsctl never wrote to has none.
func (d *draft) closeInventory() {
	key := d.inventoryKey()
	old := d.before.plain(key)
	var next *dnsprovider.RecordSet
	if d.Goal == Remove {
		if old == nil {
			return
		}
	} else {
		if len(d.edits) == 0 && !d.takesOver && maps.Equal(d.claims, d.found.entries) {
			return
		}
		d.claimStandingPlaceholders()
		inv := d.found
		inv.owner, inv.serial, inv.entries = d.spec.Owner, inv.serial+1, d.claims
		next = inv.encode(d.spec.Name)
	}
	if old == nil || d.canChange(old) {
		d.addChange(key, next)
	}
}

func (d *draft) addChange(key setKey, after *dnsprovider.RecordSet) {
	change := Change{
		Action: actionOf(d.before.plain(key), after), Cluster: d.spec.Name, Zone: d.zone, Name: key.name, Type: key.recordType,
		Before: d.before.plain(key), After: after, Inventory: key == d.inventoryKey(),
	}
	switch {
	case change.Before == nil:
	case change.Inventory:
		change.Adopted = d.takesOver
	default:
		change.Adopted = !d.owns(change.Before) && (d.Goal != Remove || !d.handedOver(change.Before))
	}
	d.changes = append(d.changes, change)
}

// owns reports whether dnsctl may change a set unasked.
func (d *draft) owns(set *dnsprovider.RecordSet) bool {
	claim, listed := d.found.entries[keyOf(set)]
	return precreate.IsPlaceholder(set) || listed && set.Policy == "" && claim.digest == digest(set)
}

func (d *draft) adopts(name string) bool {
	return d.AdoptAll || slices.Contains(d.Adopt, name)
}

// canChange reports a conflict for a set that not even its owner can have dnsctl change.
func (d *draft) canChange(set *dnsprovider.RecordSet) bool {
	switch {
	case set.Policy != "":
		d.conflict(set, Untouchable, describe(set)+" is in the way, and dnsctl never changes a routing-policy record",
			"remove it by hand, or leave the name to its owner (--api-managed=false for a load balancer's name)")
	case set.ReadOnly != "":
		d.conflict(set, Untouchable, describe(set)+" has to change, but "+set.ReadOnly, "change or remove it by hand")
	default:
		return true
	}
	return false
}

func (d *draft) remove(set *dnsprovider.RecordSet) {
	if d.canChange(set) {
		d.edits[keyOf(set)] = nil
	}
}

// after returns the sets that a name will hold.
func (d *draft) after(name string) []dnsprovider.RecordSet {
	var sets []dnsprovider.RecordSet
	for _, set := range d.before[name] {
		if _, edited := d.edits[keyOf(&set)]; !edited {
			sets = append(sets, set)
		}
	}
	for _, recordType := range []string{"A", "AAAA", "CNAME", "TXT", "SRV", "CAA"} {
		if set := d.edits[setKey{name, recordType}]; set != nil {
			sets = append(sets, *set)
		}
	}
	return sets
}

func (d *draft) finding(set *dnsprovider.RecordSet, reason Reason, message, fix string) Finding {
	return Finding{Cluster: d.spec.Name, Name: set.Name, Type: set.Type, Reason: reason, Message: message, Fix: fix}
}

func (d *draft) conflict(set *dnsprovider.RecordSet, reason Reason, message, fix string) {
	if finding := d.finding(set, reason, message, fix); !slices.Contains(d.conflicts, finding) {
		d.conflicts = append(d.conflicts, finding)
	}
}

func (d *draft) skip(set *dnsprovider.RecordSet, reason Reason, message, fix string) {
	d.skipped = append(d.skipped, d.finding(set, reason, message, fix))
}

func describe(set *dnsprovider.RecordSet) string {
	return set.Type + " " + set.Data()
}
