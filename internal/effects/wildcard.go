package effects

import (
	"context"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/observe"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// editedZone is all that a run changes in one zone: its clusters' records, and its children's
// delegations. Only together do they tell whether a name is left.
type editedZone struct {
	provider dnsprovider.Provider
	zone     dnsprovider.Zone
	// readings are what each of the run's zones has read of it.
	readings []observe.Zone
	edits    []edit

	shifts map[string]observe.Shift
	err    error
}

// edit is a change, with the write that has it and that write's own zone.
type edit struct {
	dnsprovider.Change
	by   *Write
	from *Zone
}

// findShifts tells each write for which names it turns a wildcard off or on.
func findShifts(ctx context.Context, zones []*Zone) {
	edited := editedZones(zones)
	parallel.Each(edited, observe.ParallelZones, func(e *editedZone) {
		// Updates alone bring no name into existence or out of it, and looking takes much memory in a large zone.
		if slices.ContainsFunc(e.edits, func(edit edit) bool { return edit.Old == nil || edit.New == nil }) {
			e.shifts, e.err = observe.Shifts(ctx, e.provider, e.asRead(), e.changes())
		}
	})
	for _, e := range edited {
		for _, edit := range e.edits {
			e.report(edit)
		}
	}
}

func editedZones(zones []*Zone) []*editedZone {
	var edited []*editedZone
	byPlace := map[observe.Place]*editedZone{}
	add := func(provider dnsprovider.Provider, zone observe.Zone, edits []edit) {
		if len(edits) == 0 {
			return
		}
		place := observe.PlaceOf(provider, zone.Zone)
		if byPlace[place] == nil {
			byPlace[place] = &editedZone{provider: provider, zone: zone.Zone}
			edited = append(edited, byPlace[place])
		}
		e := byPlace[place]
		e.readings, e.edits = append(e.readings, zone), append(e.edits, edits...)
	}

	for _, z := range zones {
		// A zone that comes or goes holds nothing but what the plan shows.
		if z.Zone.Exists() && !z.IsDeleted {
			add(z.Provider, z.Zone, z.edits(func(w *Write) []dnsprovider.Change { return w.Records }))
		}
		if parent := z.Zone.Parent; parent != nil {
			inParent := z.edits(func(w *Write) []dnsprovider.Change { return w.Delegation })
			add(z.Parent, observe.Zone{Zone: parent.Zone, Records: parent.Records}, inParent)
		}
	}
	return edited
}

func (z *Zone) edits(changesOf func(*Write) []dnsprovider.Change) []edit {
	size := 0
	for _, w := range z.Writes {
		size += len(changesOf(w))
	}
	edits := make([]edit, 0, size)
	for _, w := range z.Writes {
		for _, change := range changesOf(w) {
			edits = append(edits, edit{change, w, z})
		}
	}
	return edits
}

// asRead joins the readings. Shifts adds to its records while other zones are read, so they must be a copy.
func (e *editedZone) asRead() observe.Zone {
	zone := observe.Zone{Zone: e.zone, Records: rrset.ByName{}}
	for _, reading := range e.readings {
		maps.Copy(zone.Records, reading.Records)
		zone.Glimpses = append(zone.Glimpses, reading.Glimpses...)
	}
	return zone
}

// changes returns each change once.
func (e *editedZone) changes() []dnsprovider.Change {
	changes := make([]dnsprovider.Change, 0, len(e.edits))
	isListed := map[rrset.Key]bool{}
	for _, edit := range e.edits {
		key := rrset.KeyOf(edit.Set())
		if !isListed[key] {
			changes = append(changes, edit.Change)
		}
		isListed[key] = true
	}
	return changes
}

// report gives an edit's write the shifts at and above the name that it changes.
func (e *editedZone) report(edit edit) {
	if e.err != nil {
		edit.from.failToLook(e.zone.Name, e.err)
	}
	for _, name := range dnsname.PathBelow(edit.Set().Name, e.zone.Name) {
		if shift, shifts := e.shifts[name]; shifts {
			edit.by.addShift(shift, e.zone.Name)
		}
	}
}
