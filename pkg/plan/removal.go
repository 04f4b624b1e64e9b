package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/precreate"
)

// removeLeftovers takes away what the inventory lists and the spec no longer has.
func (d *draft) removeLeftovers() {
	wanted, targeted := d.keys(), d.targetedNames()
	// At a name that has its target, the placeholders' types are not wanted for their own sake.
	maps.DeleteFunc(wanted, func(key setKey, _ bool) bool { return targeted[key.name] })
	for _, set := range d.sets {
		wanted[keyOf(&set)] = true
	}
	// open names are in the spec but have no target today, so what they hold is the best there is.
	open := map[string]bool{}
	for key := range wanted {
		open[key.name] = open[key.name] || rdata.IsAddressOrCNAME(key.recordType) && !targeted[key.name]
	}
	if kops := d.spec.Kops; kops != nil {
		open[kops.UnconfirmedBastionName] = !targeted[kops.UnconfirmedBastionName]
	}
	for _, key := range slices.SortedFunc(maps.Keys(d.found.entries), setKey.compare) {
		set := d.before.plain(key)
		switch {
		case d.isReleased(key):
		case wanted[key] && set != nil, d.spec.NameOnly && !targeted[key.name]:
		case set == nil && d.found.entries[key].handover && d.handover[key.name] && !targeted[key.name] && d.realAddress(key.name) != nil:
			// A record of another type took the placeholder's place.
		case set == nil:
			delete(d.claims, key)
		case d.spec.NameOnly && !rdata.IsAddressOrCNAME(key.recordType):
		case open[key.name] && rdata.IsAddressOrCNAME(key.recordType) && !precreate.IsPlaceholder(set):
		case d.handedOver(set) && !d.owns(set) && d.handover[strings.TrimPrefix(key.name, "aaaa-")]:
		case d.fleet[key].Equal(set):
			d.skip(set, Shared, describe(set)+" stays: another cluster of this run has it too", "to hand it over, apply that cluster with --adopt="+key.name)
		default:
			d.drop(key)
		}
	}
}

// isReleased reports whether a set is another tool's from now on.
func (d *draft) isReleased(key setKey) bool {
	return d.unmanaged[key.name] && rdata.IsAddressOrCNAME(key.recordType) &&
		!slices.ContainsFunc(d.sets, func(set dnsprovider.RecordSet) bool { return keyOf(&set) == key })
}

// drop gives up a claim, and deletes the set if it is still ours.
func (d *draft) drop(key setKey) {
	delete(d.claims, key)
	switch set := d.before.plain(key); {
	case set == nil:
	case d.owns(set) || slices.Contains(d.Adopt, key.name):
		d.remove(set)
	default:
		d.skip(set, NotOurs, describe(set)+" is left: it was changed after dnsctl wrote it", "if it is stale, remove it by hand")
	}
}

// handedOver reports whether a set took the place of a placeholder that was left for a controller.
func (d *draft) handedOver(set *dnsprovider.RecordSet) bool {
	replaces := func(recordType string) bool {
		key := setKey{set.Name, recordType}
		return d.found.entries[key].handover && (recordType == set.Type || rdata.IsAddressOrCNAME(set.Type) && d.before.plain(key) == nil)
	}
	if set.Policy != "" || !slices.ContainsFunc([]string{set.Type, "A", "AAAA"}, replaces) {
		return false
	}
	// external-dns adds to its ownership record; any other text there is someone else's.
	prefix := precreate.OwnershipText(d.spec.Name) + ","
	return set.Type != "TXT" || !slices.ContainsFunc(set.Values, func(value string) bool { return !strings.HasPrefix(value+",", prefix) })
}

// removeAll takes away all that is ours, and reports what else is at the cluster's names.
func (d *draft) removeAll() {
	ours := d.keys()
	names := d.names()
	for key := range d.found.entries {
		ours[key], names = true, append(names, key.name)
	}
	if outside := slices.IndexFunc(names, func(name string) bool { return !dnsname.Within(name, d.zone) }); outside >= 0 {
		d.conflict(&dnsprovider.RecordSet{Name: names[outside]}, BadInventory,
			"is in the inventory, but outside the zone "+d.zone, "name the zone that holds it with --dns-zone")
	}
	if key := d.inventoryKey(); d.before.plain(key) == nil {
		d.skip(&dnsprovider.RecordSet{Name: key.name}, NothingOwned, "no inventory was found, so only placeholders count as dnsctl's", "")
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		for _, set := range d.before[name] {
			d.removeOrLeave(&set, ours[keyOf(&set)])
		}
	}
}

func (d *draft) removeOrLeave(set *dnsprovider.RecordSet, inSpecOrInventory bool) {
	_, listed := d.found.entries[keyOf(set)]
	left := describe(set) + " is left: "
	switch {
	case set.Name == d.zone && (set.Type == "SOA" || set.Type == "NS"):
	case d.unmanaged[set.Name] && rdata.IsAddressOrCNAME(set.Type):
		d.skip(set, Unmanaged, left+"another tool writes this name", "")
	case set.Policy != "":
		d.skip(set, Untouchable, left+"dnsctl never changes a routing-policy record", "")
	case inSpecOrInventory && d.adopts(set.Name), listed && d.owns(set):
		d.remove(set)
	case set.ReadOnly != "":
		d.skip(set, Untouchable, left+set.ReadOnly, "")
	case precreate.IsPlaceholder(set), d.handedOver(set):
		d.remove(set)
	case inSpecOrInventory:
		d.skip(set, NotOurs, left+"it is not ours", "to remove it too: delete --adopt="+set.Name)
	default:
		d.skip(set, NotOurs, left+"it is not ours", "")
	}
}
