package plan_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider/coredns/zonefile"
	"github.com/dnsctl/dnsctl/pkg/plan"
)

// watchedFiles counts the calls that rewrite the Corefile or the parent, and lets a test disturb the first of each.
type watchedFiles struct {
	*zonefile.Provider
	dir                            string
	adopt                          []string
	batches, singles, parentWrites atomic.Int32
	afterBatch                     func([]dnsprovider.ZoneSetUpResult)
	onDeletions                    func(remove func() []dnsprovider.ZoneDeletionResult) []dnsprovider.ZoneDeletionResult
	onZones                        func(context.Context, dnsprovider.ZoneQuery)
	onParentWrite                  func(write func() error) error
}

func (w *watchedFiles) SetUpZones(ctx context.Context, zones []dnsprovider.ZoneSetUp) []dnsprovider.ZoneSetUpResult {
	results := w.Provider.SetUpZones(ctx, zones)
	if w.batches.Add(1) == 1 && w.afterBatch != nil {
		w.afterBatch(results)
	}
	return results
}

func (w *watchedFiles) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	if w.onZones != nil {
		w.onZones(ctx, query)
	}
	return w.Provider.Zones(ctx, query)
}

func (w *watchedFiles) CreateZone(ctx context.Context, zone dnsprovider.NewZone) (dnsprovider.Zone, error) {
	w.singles.Add(1)
	return w.Provider.CreateZone(ctx, zone)
}

func (w *watchedFiles) Apply(ctx context.Context, zone dnsprovider.Zone, changes []dnsprovider.Change) (dnsprovider.Receipt, error) {
	write := func() error {
		_, err := w.Provider.Apply(ctx, zone, changes)
		return err
	}
	if zone.Name == "z.test" && w.parentWrites.Add(1) == 1 && w.onParentWrite != nil {
		return dnsprovider.Receipt{}, w.onParentWrite(write)
	}
	return dnsprovider.Receipt{}, write()
}

var parentFile = dnsprovider.Zone{ID: "z.test.zone", Name: "z.test"}

const childZones = 5

func newWatchedFiles(t *testing.T) *watchedFiles {
	t.Helper()
	dir := t.TempDir()
	provider, err := zonefile.New(zonefile.Options{Dir: dir})
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, parentFile.ID), []byte("@ 60 SOA ns host 1 1 1 1 1\n@ 60 NS ns.example.net.\n"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return &watchedFiles{Provider: provider, dir: dir}
}

// plan gives each cluster a new, delegated zone.
func (w *watchedFiles) plan(t *testing.T) []*plan.Plan {
	t.Helper()
	return w.planFor(t, apply)
}

func (w *watchedFiles) planFor(t *testing.T, opts plan.Options) []*plan.Plan {
	t.Helper()
	opts.Adopt = w.adopt
	return plan.Make(t.Context(), childClusters(t, w, childZones), opts)
}

func childClusters(t *testing.T, provider dnsprovider.Provider, count int) []plan.Cluster {
	t.Helper()
	var input strings.Builder
	for i := range count {
		fmt.Fprintf(&input, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: c%d.z.test}, spec: {"+
			"api: {target: 192.0.2.1}, zone: {name: c%[1]d.z.test, create: true, nameServers: {ns.example.net: []}}}}\n", i)
	}
	specs, _, err := cluster.Load([]string{"-"}, strings.NewReader(input.String()))
	if err != nil {
		t.Fatal(err)
	}
	return lists.Map(specs, func(spec cluster.Spec) plan.Cluster {
		return plan.Cluster{Spec: spec, Provider: provider, Parent: provider}
	})
}

// finishes requires that just these plans have stopped, and that the others leave nothing to do.
func (w *watchedFiles) finishes(t *testing.T, plans []*plan.Plan, stopped ...int) {
	t.Helper()
	plan.Apply(t.Context(), plans)
	for i, again := range w.plan(t) {
		p := plans[i]
		isDone := p.Err == nil && len(p.Conflicts)+len(again.Changes) == 0 && !p.Writable()
		if isDone == slices.Contains(stopped, i) {
			t.Errorf("%s: %v %+v, and then %+v", p.Spec.Name, p.Err, p.Conflicts, again.Changes)
		}
	}
}

func (w *watchedFiles) counted(t *testing.T, want string) {
	t.Helper()
	if got := fmt.Sprintf("%d batch, %d alone, %d to the parent", w.batches.Load(), w.singles.Load(), w.parentWrites.Load()); got != want {
		t.Errorf("the writes are %s, want %s", got, want)
	}
}

func TestNewZonesAndTheirDelegationsTakeOneWriteEach(t *testing.T) {
	w := newWatchedFiles(t)
	w.finishes(t, w.plan(t))
	w.counted(t, "1 batch, 0 alone, 1 to the parent")
}

func TestAZoneThatIsRefusedStopsNoOtherOfItsBatch(t *testing.T) {
	w := newWatchedFiles(t)
	plans := w.plan(t)
	if err := os.WriteFile(filepath.Join(w.dir, "Corefile"), []byte("c2.z.test {\n}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	w.finishes(t, plans, 2)
	w.counted(t, "1 batch, 1 alone, 1 to the parent")
	if !strings.Contains(fmt.Sprint(plans[2].Err), "there is already a block") {
		t.Error(plans[2].Err)
	}
}

func TestAZoneThatTakesNamesOverIsNotLeftEmptyWithABatch(t *testing.T) {
	w := newWatchedFiles(t)
	const hosts = "z.test {\n  hosts {\n    192.0.2.1 api.c4.z.test\n  }\n}\n"
	if err := os.WriteFile(filepath.Join(w.dir, "Corefile"), []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	w.adopt = []string{"c4.z.test"}
	w.afterBatch = func([]dnsprovider.ZoneSetUpResult) {
		if text, err := os.ReadFile(filepath.Join(w.dir, "Corefile")); err != nil || strings.Contains(string(text), "c4.z.test {") {
			t.Errorf("a run that stops here leaves api.c4.z.test with no answer: %v\n%s", err, text)
		}
	}
	w.finishes(t, w.plan(t))
	w.counted(t, "1 batch, 1 alone, 1 to the parent")
}

func TestABatchWithoutAReplyIsFinishedOrStaysInDoubt(t *testing.T) {
	lose := func(results []dnsprovider.ZoneSetUpResult) {
		for i := range results {
			results[i] = dnsprovider.ZoneSetUpResult{Err: dnsprovider.ErrUncertain}
		}
	}
	w := newWatchedFiles(t)
	w.afterBatch = lose
	w.onParentWrite = func(write func() error) error { return errors.Join(write(), dnsprovider.ErrUncertain) }
	w.finishes(t, w.plan(t))
	w.counted(t, "1 batch, 5 alone, 1 to the parent")

	w = newWatchedFiles(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	w.afterBatch = func(results []dnsprovider.ZoneSetUpResult) {
		lose(results)
		cancel()
	}
	plans := w.plan(t)
	plan.Apply(ctx, plans)
	for _, p := range plans {
		if !errors.Is(p.Err, dnsprovider.ErrUncertain) {
			t.Errorf("%s: %v", p.Spec.Name, p.Err)
		}
	}
}

func TestAnNSSetThatGetsInFirstStopsOnlyItsOwnDelegation(t *testing.T) {
	w := newWatchedFiles(t)
	theirs := dnsprovider.RecordSet{Name: "c1.z.test", Type: "NS", TTL: 60, Values: []string{"ns.example.org"}}
	w.onParentWrite = func(write func() error) error {
		_, err := w.Provider.Apply(t.Context(), parentFile, []dnsprovider.Change{{New: &theirs}})
		return errors.Join(err, write())
	}
	w.finishes(t, w.plan(t), 1)
	if sets, err := w.Get(t.Context(), parentFile, []string{theirs.Name}); err != nil || len(sets) != 1 || !sets[0].Equal(&theirs) {
		t.Errorf("the parent has %+v, %v", sets, err)
	}
}

func TestARecordThatArrivesWhileOthersAreDecidedIsNotHidden(t *testing.T) {
	w := newWatchedFiles(t)
	plans := w.plan(t)
	theirs := dnsprovider.RecordSet{Name: "www.c0.z.test", Type: "A", TTL: 60, Values: []string{"192.0.2.9"}}
	w.onZones = func(_ context.Context, query dnsprovider.ZoneQuery) {
		if query.ID == "c4.z.test.zone" {
			w.onZones = nil
			if _, err := w.Provider.Apply(t.Context(), parentFile, []dnsprovider.Change{{New: &theirs}}); err != nil {
				t.Error(err)
			}
		}
	}
	w.finishes(t, plans, 0)
	if sets, err := w.Get(t.Context(), parentFile, []string{"c0.z.test"}); err != nil || len(sets) > 0 {
		t.Errorf("the parent has %+v, %v", sets, err)
	}
}

func TestAZoneThatGoesUnderASharedWriteKeepsNoNSSet(t *testing.T) {
	for _, reply := range []error{nil, dnsprovider.ErrUncertain} {
		w := newWatchedFiles(t)
		w.onParentWrite = func(write func() error) error {
			return errors.Join(os.Remove(filepath.Join(w.dir, "c3.z.test.zone")), write(), reply)
		}
		w.finishes(t, w.plan(t), 3)
		if sets, err := w.Get(t.Context(), parentFile, []string{"c3.z.test"}); err != nil || len(sets) > 0 {
			t.Errorf("after the reply %v the parent has %+v, %v", reply, sets, err)
		}
	}
}

func TestAnInterruptedSharedWriteHasOneLastChanceForAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatchedFiles(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		w.onParentWrite = func(func() error) error {
			w.onZones = func(ctx context.Context, _ dnsprovider.ZoneQuery) { <-ctx.Done() }
			cancel()
			return dnsprovider.ErrUncertain
		}
		plans, start := w.plan(t), time.Now()
		plan.Apply(ctx, plans)
		if took := time.Since(start); took > 4*time.Second {
			t.Errorf("a store that had gone silent held the run for %s", took)
		}
		for _, p := range plans {
			if !errors.Is(p.Err, dnsprovider.ErrUncertain) {
				t.Errorf("%s: %v", p.Spec.Name, p.Err)
			}
		}
	})
}
