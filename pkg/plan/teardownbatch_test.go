package plan_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/retry"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

type deletionResults = []dnsprovider.ZoneDeletionResult

func (w *watchedFiles) DeleteZones(ctx context.Context, zones []dnsprovider.Zone) deletionResults {
	remove := func() deletionResults { return w.Provider.DeleteZones(ctx, zones) }
	if w.batches.Add(1) == 1 && w.onDeletions != nil {
		return w.onDeletions(remove)
	}
	return remove()
}

func (w *watchedFiles) DeleteZone(ctx context.Context, zone dnsprovider.Zone) (dnsprovider.Receipt, error) {
	w.singles.Add(1)
	return w.Provider.DeleteZone(ctx, zone)
}

// newTeardowns returns delegated zones, and the plans that remove them.
func newTeardowns(t *testing.T) (*watchedFiles, []*plan.Plan) {
	t.Helper()
	w := newWatchedFiles(t)
	w.finishes(t, w.plan(t))
	w = &watchedFiles{Provider: w.Provider, dir: w.dir}
	return w, w.planFor(t, plan.Options{Goal: plan.Remove, DeleteZone: true})
}

// keepsOnly requires that just these plans' zones are left, each with its NS set, and that the plans say so.
func (w *watchedFiles) keepsOnly(t *testing.T, plans []*plan.Plan, kept ...int) {
	t.Helper()
	for i, p := range plans {
		zones, err := w.Zones(t.Context(), dnsprovider.ZoneQuery{Name: p.Spec.Name})
		sets, failure := w.Get(t.Context(), parentFile, []string{p.Spec.Name})
		stays := slices.Contains(kept, i)
		if errors.Join(err, failure) != nil || (len(zones) == 1) != stays || (len(sets) == 1) != stays {
			t.Errorf("%s has the zones %+v and the sets %+v: %v, %v", p.Spec.Name, zones, sets, err, failure)
		}
		claims := slices.ContainsFunc(p.Changes, func(c plan.Change) bool {
			return c.Applied && (c.Delegation || c.Action == plan.DeleteZone)
		})
		if isDone := p.Err == nil && len(p.Pending) == 0; isDone == stays || claims == stays {
			t.Errorf("%s reports %v, %+v and %+v", p.Spec.Name, p.Err, p.Pending, p.Changes)
		}
	}
}

func (w *watchedFiles) add(t *testing.T, zone string, set dnsprovider.RecordSet) {
	t.Helper()
	file := dnsprovider.Zone{ID: zone + ".zone", Name: zone}
	if _, err := w.Provider.Apply(t.Context(), file, []dnsprovider.Change{{New: &set}}); err != nil {
		t.Error(err)
	}
}

func TestZonesAndTheirDelegationsGoWithOneWriteEach(t *testing.T) {
	w, plans := newTeardowns(t)
	plan.Apply(t.Context(), plans)
	w.keepsOnly(t, plans)
	w.counted(t, "1 batch, 0 alone, 1 to the parent")
}

func TestAZoneThatGetsARecordKeepsItsDelegationWhileOthersGo(t *testing.T) {
	w, plans := newTeardowns(t)
	w.onDeletions = func(remove func() deletionResults) deletionResults {
		w.add(t, "c2.z.test", dnsprovider.RecordSet{Name: "www.c2.z.test", Type: "A", TTL: 60, Values: []string{"192.0.2.9"}})
		return remove()
	}
	plan.Apply(t.Context(), plans)
	w.keepsOnly(t, plans, 2)
}

func TestAnNSSetThatIsPutBackDuringADeletionOfManyGoesAgain(t *testing.T) {
	w, plans := newTeardowns(t)
	w.onDeletions = func(remove func() deletionResults) deletionResults {
		w.add(t, "z.test", dnsprovider.RecordSet{Name: "c2.z.test", Type: "NS", TTL: 60, Values: []string{"ns.example.net"}})
		return remove()
	}
	plan.Apply(t.Context(), plans)
	w.keepsOnly(t, plans)
}

func TestASharedUndelegationThatFailsIsFinishedZoneByZone(t *testing.T) {
	for _, fail := range []func(write func() error) error{
		func(func() error) error { return dnsprovider.ErrConflict },
		func(func() error) error { return dnsprovider.ErrUncertain },
		func(write func() error) error { return errors.Join(write(), dnsprovider.ErrUncertain) },
	} {
		w, plans := newTeardowns(t)
		w.onParentWrite = fail
		plan.Apply(t.Context(), plans)
		w.keepsOnly(t, plans)
	}
}

func TestAnInterruptedTeardownPutsAllNSSetsBackWithOneWrite(t *testing.T) {
	for _, reply := range []error{nil, dnsprovider.ErrUncertain} {
		w, plans := newTeardowns(t)
		ctx, cancel := context.WithCancel(t.Context())
		w.onParentWrite = func(write func() error) error {
			defer cancel()
			return errors.Join(write(), reply)
		}
		plan.Apply(ctx, plans)
		w.keepsOnly(t, plans, 0, 1, 2, 3, 4)
		if got := w.parentWrites.Load(); got != 2 {
			t.Errorf("after the reply %v the parent took %d writes", reply, got)
		}
	}
}

func TestAnInterruptedDeletionOfManyWithoutAReplyPutsNoNSSetBack(t *testing.T) {
	w, plans := newTeardowns(t)
	ctx, cancel := context.WithCancel(t.Context())
	w.onDeletions = func(func() deletionResults) deletionResults {
		cancel()
		return slices.Repeat(deletionResults{{Err: dnsprovider.ErrUncertain}}, childZones)
	}
	plan.Apply(ctx, plans)
	w.counted(t, "1 batch, 0 alone, 1 to the parent")
	for _, p := range plans {
		if len(p.Pending) != 1 || p.Pending[0].Reason != plan.Parted {
			t.Errorf("%s reports %v and %+v", p.Spec.Name, p.Err, p.Pending)
		}
	}
}

// slowCloud takes no zones in batches. Once it is slow, each read of a zone takes a second.
type slowCloud struct {
	dnsprovider.Provider
	dnsprovider.Browser
	dnsprovider.ZoneDeleter
	isSlow atomic.Bool
}

func (c *slowCloud) Get(ctx context.Context, zone dnsprovider.Zone, names []string) ([]dnsprovider.RecordSet, error) {
	if c.isSlow.Load() {
		retry.Sleep(ctx, time.Second)
	}
	return c.Provider.Get(ctx, zone, names)
}

func TestTheZonesOfAnInterruptedTeardownShareOneLastChance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const zones = 40
		files := newWatchedFiles(t).Provider
		plan.Apply(t.Context(), plan.Make(t.Context(), childClusters(t, files, zones), apply))
		cloud := &slowCloud{Provider: files, Browser: files, ZoneDeleter: files}
		opts := plan.Options{Goal: plan.Remove, DeleteZone: true, DelegationWait: time.Hour}
		plans := plan.Make(t.Context(), childClusters(t, cloud, zones), opts)

		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			// All the NS sets have gone, and the run waits for their TTL.
			time.Sleep(time.Second)
			cloud.isSlow.Store(true)
			cancel()
		}()
		start := time.Now()
		plan.Apply(ctx, plans)
		if took := time.Since(start) - time.Second; took > 4*time.Second {
			t.Errorf("the run went on for %v on the test's clock", took)
		}

		restored := 0
		for _, p := range plans {
			sets, err := files.Get(t.Context(), parentFile, []string{p.Spec.Name})
			if err != nil || len(sets) == 0 && !p.IsParted() {
				t.Errorf("%s has no NS set (%v), and reports %v and %+v", p.Spec.Name, err, p.Err, p.Pending)
			}
			restored += len(sets)
		}
		if restored == 0 || restored == zones {
			t.Errorf("%d NS sets are back, want as many as there was time for", restored)
		}
	})
}
