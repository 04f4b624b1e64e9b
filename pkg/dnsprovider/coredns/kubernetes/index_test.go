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
			s.dropMarkers()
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

func TestAZoneBesideLeftoversIsPlannedAsByTheWholeEdit(t *testing.T) {
	testenv.SeedProperties(t)
	all := []string{"a.example", "b.example", "x.b.example", "example", "z.example", "m.example"}
	names := rapid.SampledFrom(all)
	options := rapid.SampledFrom([]Options{{MountDir: defaultMountDir}, {MountDir: "/zones", Port: 5353}})
	rapid.Check(t, func(t *rapid.T) {
		s := newInstallation(t, strings.TrimSuffix(stockCorefile, rapid.SampledFrom([]string{"", "\n"}).Draw(t, "cut")))
		served := rapid.SliceOfN(names, 1, 6).Draw(t, "served")
		for _, zone := range served {
			s.apply(t, zone, true, options.Draw(t, "earlier options"))
		}
		if rapid.Bool().Draw(t, "markers dropped") {
			s.dropMarkers()
		}
		s.gone = newLeftovers()
		for _, zone := range rapid.SliceOfN(rapid.SampledFrom(served), 1, 3).Draw(t, "lost") {
			s.lose(zone)
		}
		opts, serve := options.Draw(t, "options"), rapid.Bool().Draw(t, "serve")
		s.index, s.clearing = s.lazyIndex(opts), s.lazyClearing(opts)
		for _, zone := range lists.Filter(all, func(zone string) bool { return !s.gone.zones[zone] }) {
			got, ok := s.tryChanges(zone, serve, opts)
			if e, err := s.plan(zone, serve, opts); !ok || err != nil || !reflect.DeepEqual(got, e.changes()) {
				t.Fatalf("%s: got %+v, %t, want %+v, %v", zone, got, ok, e.changes(), err)
			}
		}
	})
}

func hasSameLines(a, b string) bool {
	lines := func(text string) []string {
		return slices.Sorted(strings.Lines(strings.ReplaceAll(text, " no-eol", "")))
	}
	return slices.Equal(lines(a), lines(b))
}

func manyZones(size int) []string {
	zones := make([]string, size)
	for i := range zones {
		zones[i] = fmt.Sprintf("z%d.example", i)
	}
	return zones
}

func (s *installation) dropMarkers() {
	s.blocks.configMap.Data[defaultKey] = strings.ReplaceAll(s.blocks.text(), "dnsctl:", "")
}

// lose makes a zone one whose ConfigMap was deleted.
func (s *installation) lose(zone string) {
	s.gone.zones[zone], s.gone.volumes[s.objectName(zone)] = true, true
}

// Parsing the Corefile or going through the mounts allocates for each zone that is there.
func TestPlanningAZoneDoesNotGoThroughTheOthers(t *testing.T) {
	mishaps := map[string]func(*installation){
		"no mishap":    func(*installation) {},
		"lost markers": (*installation).dropMarkers,
		"a lost zone":  func(s *installation) { s.lose("lost.example") },
		"a misplaced marker": func(s *installation) {
			s.blocks.configMap.Data[defaultKey] += "u.example {\n# dnsctl:begin u\n}\n# dnsctl:end u\n"
		},
	}
	for name, mishap := range mishaps {
		for _, serve := range []bool{true, false} {
			few, many := allocationsOfARun(t, 10, serve, mishap), allocationsOfARun(t, 100, serve, mishap)
			if many > 12*few {
				t.Errorf("with %s and serve = %t, 10 zones take %v allocations, and 100 take %v", name, serve, few, many)
			}
		}
	}
}

func allocationsOfARun(t *testing.T, size int, serve bool, mishap func(*installation)) float64 {
	s, opts, zones := newInstallation(t, stockCorefile), Options{MountDir: defaultMountDir}, manyZones(size)
	e, err := s.planAll(t.Context(), append(manyZones(size), "lost.example"), true, opts)
	if err != nil {
		t.Fatal(err)
	}
	s.take(e)
	s.gone = newLeftovers()
	mishap(s)
	return testing.AllocsPerRun(1, func() {
		s.index, s.clearing = s.lazyIndex(opts), s.lazyClearing(opts)
		for _, zone := range zones {
			changes, err := s.changesFor(zone, serve, opts)
			_, failure := s.review(s.index(), dnsprovider.ServingQuery{Zone: dnsprovider.Zone{Name: zone}, IsDeleted: !serve}, opts)
			if !serve && len(changes) != 2 || err != nil || failure != nil {
				t.Fatalf("got %+v, %v, %v", changes, err, failure)
			}
		}
		if _, err := s.planAll(t.Context(), zones, serve, opts); err != nil {
			t.Fatal(err)
		}
	})
}

func TestRefusingAZoneDoesNotGoThroughTheOthers(t *testing.T) {
	allocations := func(size int, serve bool) float64 {
		text := stockCorefile
		for _, zone := range manyZones(size) {
			text += fmt.Sprintf("%s {\n# dnsctl:begin %[1]s\nlog\n}\n# dnsctl:end %[1]s\n", zone)
		}
		s, opts, zone := newInstallation(t, text), Options{MountDir: defaultMountDir}, dnsprovider.Zone{Name: "z1.example"}
		s.index = s.lazyIndex(opts)
		_, want := s.plan(zone.Name, serve, opts)
		return testing.AllocsPerRun(1, func() {
			_, _ = s.review(s.index(), dnsprovider.ServingQuery{Zone: zone, IsDeleted: !serve}, opts)
			if _, got := s.changesFor(zone.Name, serve, opts); got == nil || got.Error() != fmt.Sprint(want) {
				t.Errorf("with serve = %t, got %v, want %v", serve, got, want)
			}
		})
	}
	for _, serve := range []bool{true, false} {
		if few, many := allocations(5, serve), allocations(50, serve); many > 1.5*few {
			t.Errorf("with serve = %t it takes %v allocations among 5 zones, and %v among 50", serve, few, many)
		}
	}
}
