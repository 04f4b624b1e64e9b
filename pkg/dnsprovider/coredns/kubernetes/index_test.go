package kubernetes

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func TestManyZonesArePlannedAndWrittenAsEachByItself(t *testing.T) {
	testenv.SeedProperties(t)
	names := rapid.SampledFrom([]string{"a.example", "b.example", "x.b.example", "example", "z.example", "m.example"})
	options := rapid.SampledFrom([]Options{
		{MountDir: defaultMountDir}, {MountDir: defaultMountDir, Port: 5353}, {MountDir: "/zones", Plugins: []string{"log"}},
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.TrimSuffix(stockCorefile, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "cut"))
		s := newInstallation(t, text)
		for _, zone := range rapid.SliceOfN(names, 0, 4).Draw(t, "served") {
			s.apply(t, zone, true, options.Draw(t, "earlier options"))
		}
		if rapid.Bool().Draw(t, "markers dropped") {
			s.blocks.configMap.Data[defaultKey] = strings.ReplaceAll(s.blocks.text(), "dnsctl:", "")
		}
		opts, zones := options.Draw(t, "options"), lists.SortedSet(rapid.SliceOfN(names, 2, 5).Draw(t, "zones"))
		s.index = s.lazyIndex(opts)
		serve := rapid.Bool().Draw(t, "serve")
		for _, zone := range zones {
			got, err := s.changesFor(zone, serve, opts)
			if e, wantErr := s.plan(zone, serve, opts); err != nil || wantErr != nil || !reflect.DeepEqual(got, e.changes()) {
				t.Fatalf("%s: got %+v, %v, want %+v, %v", zone, got, err, e.changes(), wantErr)
			}
		}

		together, err := s.planAll(t.Context(), zones, serve, opts)
		if err != nil {
			t.Fatal(err)
		}
		for _, zone := range zones {
			e, err := s.plan(zone, serve, opts)
			if err != nil {
				t.Fatal(err)
			}
			s.take(e)
		}
		want := s.state(t)
		s.take(together)
		// A new block's place depends on which others have their markers back by then.
		if got := s.state(t); got != want && (!strings.Contains(want, "# begin") || !hasSameLines(got, want)) {
			t.Fatalf("together:\n%s\none by one:\n%s", got, want)
		}
	})
}

func hasSameLines(a, b string) bool {
	lines := func(text string) []string {
		return slices.Sorted(strings.Lines(strings.ReplaceAll(text, " no-eol", "")))
	}
	return slices.Equal(lines(a), lines(b))
}

// Parsing the Corefile or going through the mounts allocates for each zone that is there.
func TestPlanningARemovalDoesNotGoThroughTheOtherZones(t *testing.T) {
	allocations := func(size int) float64 {
		s, opts := newInstallation(t, stockCorefile), Options{MountDir: defaultMountDir}
		zones := make([]string, size)
		for i := range zones {
			zones[i] = fmt.Sprintf("z%d.example", i)
		}
		e, err := s.planAll(t.Context(), zones, true, opts)
		if err != nil {
			t.Fatal(err)
		}
		s.take(e)
		s.index = s.lazyIndex(opts)
		return testing.AllocsPerRun(1, func() {
			changes, err := s.changesFor(zones[0], false, opts)
			_, failure := s.review(s.index(), dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: zones[0]}, IsDeleted: true}, opts)
			if len(changes) != 2 || err != nil || failure != nil {
				t.Errorf("got %+v, %v, %v", changes, err, failure)
			}
		})
	}
	if few, many := allocations(10), allocations(100); many > 1.5*few {
		t.Errorf("it takes %v allocations among 10 zones, and %v among 100", few, many)
	}
}
