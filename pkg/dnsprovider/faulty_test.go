package dnsprovider_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// faulty is Memory with every optional interface, and with at most one of the faults in caughtBy.
type faulty struct {
	*Memory
	fault          string
	place, options string
	served         sync.Map
	creating       atomic.Int32
}

var errFault = errors.New("a deliberate fault")

// gap is long enough for another goroutine to get in between two steps.
const gap = 50 * time.Millisecond

func newFaulty(fault, place string) *faulty {
	return &faulty{Memory: NewMemory(), fault: fault, place: place}
}

func (f *faulty) has(fault string) bool {
	if caughtBy[fault] == "" {
		panic("caughtBy lacks the fault: " + fault)
	}
	return f.fault == fault
}

// edit changes the stored zones behind Memory's back.
func (f *faulty) edit(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func (f *faulty) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	zones, err := f.Memory.Zones(ctx, query)
	if f.has("Zones fails for a deleted zone") && query.ID != "" && len(zones) == 0 {
		return nil, errFault
	}
	return zones, err
}

func (f *faulty) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	sets, err := f.Memory.Get(ctx, zone, names)
	for i := range sets {
		sets[i].Stored = "as it was read"
	}
	cut := lists.Find(sets, func(set dnsprovider.RecordSet) bool { return set.Type == "NS" })
	if f.has("Get stops at a cut") && cut != nil {
		sets = lists.Filter(sets, func(set dnsprovider.RecordSet) bool { return !strings.HasSuffix(set.Name, "."+cut.Name) })
	}
	return sets, err
}

func (f *faulty) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	wasNotRead := func(change dnsprovider.Change) bool { return change.Old != nil && change.Old.Stored == nil }
	switch {
	case f.has("Apply is uncertain of what it never sent") && ctx.Err() != nil:
		return dnsprovider.Receipt{}, dnsprovider.ErrUncertain
	case f.has("Apply refuses an empty batch") && len(changes) == 0,
		f.has("Apply needs Stored") && slices.ContainsFunc(changes, wasNotRead):
		return dnsprovider.Receipt{}, errFault
	}
	_, err := f.Memory.Apply(ctx, zone, changes)
	return dnsprovider.Receipt{ID: "C1"}, err
}

func (f *faulty) Below(ctx context.Context, zone dnsprovider.Zone, top string, limit int) ([]dnsprovider.RecordSet, error) {
	sets, err := f.Memory.Below(ctx, zone, top, limit)
	switch {
	case f.has("Below goes by the end of the text"):
		return f.list(ctx, zone, func(name string) bool { return strings.HasSuffix(name, top) })
	case f.has("Below takes the limit for a page size") && limit > 1000:
		return nil, errFault
	case f.has("Below returns too few"):
		return sets[:min(len(sets), limit-1)], err
	}
	return sets, err
}

// Scan has a glimpse of the whole zone.
func (f *faulty) Scan(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, []dnsprovider.Glimpse, error) {
	all, listErr := f.list(ctx, zone, func(string) bool { return true })
	seen := lists.Map(all, func(set dnsprovider.RecordSet) string { return set.Name })
	switch {
	case f.has("Scan covers names that it did not see"):
		seen = nil
	case f.has("Scan sees names that have no set"):
		seen = append(seen, names...)
	}
	always := func(string) bool { return true }
	sets, err := f.Get(ctx, zone, names)
	return sets, []dnsprovider.Glimpse{{Names: seen, Covers: always, CoversAllUnder: always}}, errors.Join(listErr, err)
}

func (f *faulty) CheckZone(ctx context.Context, zone dnsprovider.NewZone) (err error) {
	if f.has("CheckZone creates the zone") {
		_, err = f.CreateZone(ctx, zone)
	}
	return err
}

func (f *faulty) CreateZone(ctx context.Context, wanted dnsprovider.NewZone) (dnsprovider.Zone, error) {
	if f.has("CreateZone fails for the loser of a race") {
		defer f.creating.Add(-1)
		if f.creating.Add(1) > 1 {
			return dnsprovider.Zone{}, errFault
		}
		time.Sleep(gap)
	}
	if wanted.Private {
		zone := dnsprovider.Zone{ID: "private", Name: wanted.Name, Private: true, Marked: true, Networks: wanted.Networks}
		f.edit(func() { f.zones[zone.ID] = &memoryZone{Zone: zone} })
		return zone, nil
	}
	zone, err := f.Memory.CreateZone(ctx, wanted)
	switch {
	case f.has("CreateZone forgets the mark"):
		zone.Marked = false
	case f.has("CreateZone marks a zone that exists"):
		zone.Marked = true
	}
	return zone, err
}

func (f *faulty) Contents(ctx context.Context, zone dnsprovider.Zone, limit int) ([]dnsprovider.RecordSet, error) {
	if f.has("Contents passes over the apex") {
		return f.list(ctx, zone, func(name string) bool { return name != zone.Name })
	}
	return f.Memory.Contents(ctx, zone, limit)
}

func (f *faulty) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	sets, readErr := f.Memory.Contents(ctx, zone, 1)
	isEmpty := readErr == nil && len(sets) == 0
	switch {
	case f.has("DeleteZone fails when it is repeated") && readErr != nil:
		return dnsprovider.Receipt{}, errFault
	case f.has("DeleteZone takes the sets with it") && len(sets) > 0, f.has("DeleteZone ignores the mark") && isEmpty:
		f.edit(func() { delete(f.zones, zone.ID) })
	case f.has("DeleteZone looks first and deletes later") && isEmpty && zone.Marked:
		time.Sleep(gap)
		f.edit(func() { delete(f.zones, zone.ID) })
	case f.has("DeleteZone stops serving a zone it leaves"):
		f.served.Delete(zone.Name)
	}
	receipt, err := f.Memory.DeleteZone(ctx, zone)
	if err == nil && !f.has("DeleteZone leaves the server configured") {
		f.served.Delete(zone.Name)
	}
	return receipt, err
}

func (f *faulty) AttachNetwork(ctx context.Context, zone dnsprovider.Zone, network dnsprovider.Network) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	stored, err := f.open(ctx, zone)
	switch {
	case err != nil:
		return err
	case f.has("AttachNetwork trusts the caller's list"):
		stored.Networks = slices.Concat(zone.Networks, []dnsprovider.Network{network})
	case !slices.Contains(stored.Networks, network):
		stored.Networks = slices.Concat(stored.Networks, []dnsprovider.Network{network})
	case f.has("AttachNetwork fails when it is repeated"):
		return errFault
	}
	return nil
}

func (f *faulty) PlanServing(_ context.Context, zone string, serve bool) ([]dnsprovider.ConfigChange, error) {
	if _, served := f.served.Load(zone); served == serve {
		return nil, nil
	}
	if !serve {
		return []dnsprovider.ConfigChange{{Object: "Corefile", Diff: []string{"- " + zone}}}, nil
	}
	if f.has("PlanServing makes the changes") {
		f.served.Store(zone, true)
	}
	return []dnsprovider.ConfigChange{{Object: "Corefile", Diff: []string{"+ " + zone}}}, nil
}

func (f *faulty) Serve(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	if err := ctx.Err(); err != nil {
		return dnsprovider.Receipt{}, err
	}
	if f.has("Serve drops the other zones") {
		f.served.Clear()
	}
	f.served.Store(zone.Name, true)
	return dnsprovider.Receipt{}, nil
}

func (f *faulty) Review(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) ([]string, error) {
	stays := func(change dnsprovider.Change) bool { return change.Old.Equal(change.New) }
	switch {
	case f.has("Review makes the changes"):
		_, _ = f.Apply(ctx, zone, changes) // Only the effect is to give it away.
	case f.has("Review refuses a set that stays") && slices.ContainsFunc(changes, stays):
		return nil, errFault
	}
	return nil, nil
}

func (f *faulty) Wait(_ context.Context, _ dnsprovider.Zone, receipt dnsprovider.Receipt) error {
	if f.has("Wait needs an ID") && receipt.ID == "" {
		return errFault
	}
	return nil
}

func (f *faulty) Locate(dnsprovider.Zone) string {
	switch {
	case f.has("Locate depends on the options"):
		return "memory://" + f.place + f.options
	case f.has("Locate is the same for every store"):
		return "memory://"
	}
	return "memory://" + f.place
}

func (f *faulty) PlanConfig(ctx context.Context, zone dnsprovider.Zone, create bool) ([]dnsprovider.ConfigChange, error) {
	found, err := f.Memory.Zones(ctx, dnsprovider.ZoneQuery{Name: zone.Name})
	if exists := len(found) > 0; exists == create || !create && f.has("PlanConfig shows no removal") {
		return nil, err
	}
	sign := map[bool]string{true: "+ ", false: "- "}[create]
	return []dnsprovider.ConfigChange{{Object: "Corefile", Diff: []string{sign + zone.Name}}}, err
}

func (f *faulty) ReviewServing(_ context.Context, query dnsprovider.ServingQuery) (review dnsprovider.ServingReview, _ error) {
	if f.has("ReviewServing hides every set") {
		for _, set := range query.Sets {
			review.Hidden = append(review.Hidden, dnsprovider.Obstacle{Name: set.Name, Type: set.Type})
		}
	}
	return review, nil
}

func (f *faulty) CheckRoom(_ context.Context, zones []dnsprovider.ZoneChanges) []error {
	if f.has("CheckRoom answers for one zone") {
		return []error{nil}
	}
	return make([]error, len(zones))
}

func (f *faulty) AbsenceAdvice(context.Context, []string) string {
	if f.has("AbsenceAdvice is given for any name") {
		return "look elsewhere"
	}
	return ""
}
