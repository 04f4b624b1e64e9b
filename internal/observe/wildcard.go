package observe

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// Shift is a name that comes into existence beside a wildcard, or goes out of it. The wildcard then
// stops answering for that name and all below it, or starts to (RFC 4592).
type Shift struct {
	Wildcard, Name string
	Appears        bool
}

// Shifts returns, by name, those that these changes to a zone cause. A wildcard that itself comes or
// goes has none, since that is one of the changes.
//
// It reads nothing unless a name gets its first record or loses its last. Then it asks once for the
// wildcards that it has not seen, which it adds to zone.Records, and looks under a name only if there
// is a wildcard beside it.
func Shifts(ctx context.Context, provider dnsprovider.Provider, zone Zone, changes []dnsprovider.Change) (map[string]Shift, error) {
	t := newTurnover(zone, changes)

	wildcards := lists.SortedSet(lists.Map(t.turning(), wildcardBeside))
	unseen := lists.Filter(wildcards, func(name string) bool { return !zone.Glimpses.cover(name) })
	records := zone.Records
	if err := fill(ctx, provider, zone.Zone, records, ownerNames(unseen)); err != nil {
		return nil, err
	}
	t.seeRecords(records)

	isBesideWildcard := func(name string) bool {
		wildcard := wildcardBeside(name)
		return t.staying[wildcard] && len(Cuts(records, zone.Name, wildcard)) == 0
	}
	// A record that was not read may keep such a name in existence throughout.
	doubtful := lists.Filter(t.turning(), func(name string) bool { return isBesideWildcard(name) && !zone.Glimpses.coverAllUnder(name) })
	below, err := sampleBelow(ctx, provider, zone.Zone, doubtful, len(changes)+1)
	// Without a listing, a name that loses the last record that was read is taken to go. At worst that is a warning too many.
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	t.seeRecords(below)

	shifts := map[string]Shift{}
	for _, name := range lists.Filter(t.turning(), isBesideWildcard) {
		shifts[name] = Shift{Wildcard: wildcardBeside(name), Name: name, Appears: t.gained[name]}
	}
	return shifts, nil
}

// ShiftsByDelegation returns those that a zone's first delegation causes among the parent's own
// wildcards under it. The zone has their equals, but may have more names beside them. changes are
// the zone's own.
func ShiftsByDelegation(ctx context.Context, provider dnsprovider.Provider, zone Zone, changes []dnsprovider.Change) ([]Shift, error) {
	inParent := TreeOf(zone.Parent.Records)
	isHidden := func(name string) bool {
		return dnsname.IsWildcard(name) && dnsname.Within(name, zone.Name) && len(zone.Parent.Records[name]) > 0
	}
	wildcards := lists.Filter(slices.Sorted(maps.Keys(inParent)), isHidden)
	below, err := sampleBelow(ctx, provider, zone.Zone, lists.Map(wildcards, dnsname.Parent), everySet)
	if err != nil {
		return nil, err
	}
	t := newTurnover(zone, changes)
	t.seeRecords(below)
	inChild := maps.Clone(t.steady)
	maps.Copy(inChild, t.gained)

	var shifts []Shift
	for _, name := range slices.Sorted(maps.Keys(inChild)) {
		if !inParent[name] && isHidden(wildcardBeside(name)) {
			shifts = append(shifts, Shift{Wildcard: wildcardBeside(name), Name: name, Appears: true})
		}
	}
	return shifts, nil
}

// turnover is which names of a zone exist before some changes, and which after.
type turnover struct {
	// emptied are the names that lose their last record, and staying those that are known to keep one.
	emptied, staying map[string]bool
	// The trees are those of the names that get their first record, that are emptied, and that are staying.
	gained, lost, steady Tree
}

func newTurnover(zone Zone, changes []dnsprovider.Change) *turnover {
	t := &turnover{emptied: map[string]bool{}, staying: map[string]bool{}, gained: Tree{}, lost: Tree{}, steady: Tree{}}
	deletions, isWritten := map[string]int{}, map[string]bool{}
	for _, change := range changes {
		switch name := change.Set().Name; {
		case len(zone.Records[name]) == 0:
			t.gained.Add(name)
		case change.New == nil:
			deletions[name]++
		default:
			isWritten[name] = true
		}
	}
	for name, count := range deletions {
		if !isWritten[name] && count == len(zone.Records[name]) {
			t.emptied[name] = true
			t.lost.Add(name)
		}
	}

	t.steady.Add(zone.Name)
	t.seeRecords(zone.Records)
	for _, glimpse := range zone.Glimpses {
		for _, name := range glimpse.Names {
			t.see(name)
		}
	}
	for _, name := range zone.UnreadBranches() {
		t.steady.Add(name)
	}
	return t
}

// see notes that a name has a record before the changes.
func (t *turnover) see(name string) {
	if !t.emptied[name] {
		t.staying[name] = true
		t.steady.Add(name)
	}
}

func (t *turnover) seeRecords(records rrset.ByName) {
	for name, sets := range records {
		if len(sets) > 0 {
			t.see(name)
		}
	}
}

// turning returns the names that exist only before or only after, as far as is known.
func (t *turnover) turning() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(t.gained)), maps.Keys(t.lost))
	return lists.Filter(lists.SortedSet(names), func(name string) bool { return t.gained[name] != t.lost[name] && !t.steady[name] })
}

// sampleBelow returns at least limit of the sets at and under each name, or else all. For many
// names, one reading of all that they share costs less.
func sampleBelow(ctx context.Context, provider dnsprovider.Provider, zone dnsprovider.Zone, names []string, limit int) (rrset.ByName,
	error) {
	browser, ok := provider.(dnsprovider.Browser)
	if !ok {
		return nil, nil
	}
	if len(names) > fewNames {
		names, limit = []string{dnsname.CommonAncestor(names)}, everySet
	}
	var sample []dnsprovider.RecordSet
	for _, name := range names {
		sets, err := browser.Below(ctx, zone, name, limit)
		if err != nil {
			return nil, err
		}
		sample = append(sample, sets...)
	}
	return rrset.Index(sample), nil
}
