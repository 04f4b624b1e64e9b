package zonefile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/snapshot"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

func creations(names ...string) []dnsprovider.ZoneSetUp {
	return lists.Map(names, func(name string) dnsprovider.ZoneSetUp {
		return dnsprovider.ZoneSetUp{Zone: dnsprovider.NewZone{Name: name}, Create: true}
	})
}

func corefileOf(t *testing.T, p *Provider) string {
	t.Helper()
	text, err := readOrEmpty(p.path(corefileName))
	must(t, err)
	return text
}

func TestTwoBatchesAtOnceGiveWhatOneZoneAtATimeDoes(t *testing.T) {
	const start = ".:1053 {\n  bind 127.0.0.1\n}"
	names := make([]string, 30)
	alone, dir := open(t, Options{Dir: t.TempDir(), MountDir: "/zones"}), t.TempDir()
	must(t, os.WriteFile(alone.path(corefileName), []byte(start), 0o600))
	for i := range names {
		names[i] = fmt.Sprintf("z%d.example", i)
		_, err := alone.CreateZone(t.Context(), dnsprovider.NewZone{Name: names[i]})
		must(t, err)
	}

	together := open(t, Options{Dir: dir})
	must(t, os.WriteFile(together.path(corefileName), []byte(start), 0o600))
	var runs sync.WaitGroup
	for _, batch := range [][]string{names[:20], names[10:]} {
		provider := open(t, Options{Dir: dir, MountDir: "/zones"})
		runs.Go(func() {
			for i, result := range provider.SetUpZones(t.Context(), creations(batch...)) {
				if result.Err != nil || result.Zone.Name != batch[i] {
					t.Errorf("%s: %+v", batch[i], result)
				}
			}
		})
	}
	runs.Wait()
	if got, want := corefileOf(t, together), corefileOf(t, alone); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// endsWith is a context that has ended once a file exists.
type endsWith struct {
	context.Context
	path string
}

func (c endsWith) Err() error {
	if _, err := os.Stat(c.path); err == nil {
		return context.Canceled
	}
	return nil
}

func TestABatchThatStopsLeavesNoBlockWithoutItsFile(t *testing.T) {
	p := open(t, Options{Dir: t.TempDir()})
	ctx := endsWith{context.WithoutCancel(t.Context()), p.path("a.example.zone")}
	results := p.SetUpZones(ctx, creations("a.example", "b.example"))
	text := corefileOf(t, p)
	if results[0].Err != nil || results[1].Err == nil || !strings.Contains(text, "a.example {") || strings.Contains(text, "b.example") {
		t.Errorf("%+v, and the Corefile is\n%s", results, text)
	}
}

func TestOnlyReadsShareASnapshot(t *testing.T) {
	p, zone := create(t)
	ctx := snapshot.New(t.Context(), 2)
	_, err := p.Zones(ctx, dnsprovider.ZoneQuery{Name: zone.Name})
	must(t, err)
	other := open(t, Options{Dir: p.dir})
	_, err = other.Apply(t.Context(), zone, addAPI)
	must(t, err)
	if _, err := p.Apply(ctx, zone, addAPI); !errors.Is(err, dnsprovider.ErrConflict) {
		t.Errorf("a write after another's got %v", err)
	}
}

func TestAZoneThatGoesDuringAPlanIsAbsent(t *testing.T) {
	p, zone := create(t)
	ctx := snapshot.New(t.Context(), 2)
	_, err := p.Zones(ctx, dnsprovider.ZoneQuery{})
	must(t, errors.Join(err, os.Remove(p.path(zone.ID))))
	if zones, err := p.Zones(ctx, dnsprovider.ZoneQuery{Name: zone.Name}); err != nil || len(zones) > 0 {
		t.Errorf("got %+v, %v", zones, err)
	}
}

func createAll(t *testing.T, p *Provider, names ...string) []dnsprovider.Zone {
	t.Helper()
	return lists.Map(p.SetUpZones(t.Context(), creations(names...)), func(result dnsprovider.ZoneSetUpResult) dnsprovider.Zone {
		must(t, result.Err)
		return result.Zone
	})
}

// Parsing the Corefile allocates for each of its lines.
func TestPlanningADeletionDoesNotParseTheCorefileAgain(t *testing.T) {
	allocations := func(size int, edit func(corefile string) string) float64 {
		p, names := open(t, Options{Dir: t.TempDir()}), make([]string, size)
		for i := range names {
			names[i] = fmt.Sprintf("z%d.example", i)
		}
		zone, planning := createAll(t, p, names...)[0], snapshot.New(t.Context(), size)
		must(t, os.WriteFile(p.path(corefileName), []byte(edit(corefileOf(t, p))), 0o600))
		return testing.AllocsPerRun(1, func() {
			_, err := p.PlanConfig(planning, zone, false)
			must(t, err)
			_, failure := p.ReviewServing(planning, dnsprovider.ServingQuery{Zone: zone, IsDeleted: true})
			if _, unloadable := p.view(planning).config(); unloadable == nil {
				must(t, failure)
			}
		})
	}
	unmarked := strings.NewReplacer("dnsctl:", "lost:").Replace
	onAnotherPort := strings.NewReplacer("dnsctl:", "copy:", ".example {", ".example:5353 {").Replace
	for name, edit := range map[string]func(string) string{
		"no edit":            func(text string) string { return text },
		"no markers":         unmarked,
		"two blocks a zone":  func(text string) string { return text + onAnotherPort(text) },
		"a misplaced marker": func(text string) string { return text + "u.example {\n# dnsctl:begin u\n}\n# dnsctl:end u\n" },
		"an open quote":      func(text string) string { return text + "\"open\n" },
		"a quote over all":   func(text string) string { return "u.example {\nlog \"open\n}\n" + text },
		"an open brace":      func(text string) string { return text + "u.example {\n" },
		"an unread import":   func(text string) string { return text + "import [\n" },
		"a stray with a marker": func(text string) string {
			text = strings.Replace(text, "# dnsctl:begin z1.example\n", "", 1)
			return strings.Replace(text, "}\n# dnsctl:end z1.example\n", "# dnsctl:begin u\n}\n# dnsctl:end u\n", 1)
		},
		"two with no markers": func(text string) string { return unmarked(text) + onAnotherPort(text) },
	} {
		if few, many := allocations(5, edit), allocations(50, edit); many > 1.5*few {
			t.Errorf("with %s it takes %v allocations among 5 zones, and %v among 50", name, few, many)
		}
	}
}

func TestRefusingAZoneDoesNotParseTheCorefileAgain(t *testing.T) {
	allocations := func(size int, block, tail string, create bool) float64 {
		p, planning, zone := open(t, Options{Dir: t.TempDir()}), snapshot.New(t.Context(), size), dnsprovider.Zone{Name: "z1.example"}
		var text strings.Builder
		for i := range size {
			text.WriteString(strings.ReplaceAll(block, "ZONE", fmt.Sprintf("z%d.example", i)))
		}
		must(t, os.WriteFile(p.path(corefileName), []byte(text.String()+tail), 0o600))
		return testing.AllocsPerRun(1, func() {
			_, err := p.PlanConfig(planning, zone, create)
			_, _ = p.ReviewServing(planning, dnsprovider.ServingQuery{Zone: zone, IsDeleted: !create})
			if err == nil {
				t.Errorf("with create = %t, this is not refused:\n%s", create, block)
			}
		})
	}
	const lateBegin = "ZONE {\n# dnsctl:begin ZONE\nlog\n}\n# dnsctl:end ZONE\n"
	const sound = "# dnsctl:begin u.ZONE\nu.ZONE {\nlog\n}\n# dnsctl:end u.ZONE\n"
	const holdsAnother = "# dnsctl:begin ZONE\nu.ZONE {\nlog\n}\n# dnsctl:end ZONE\n"
	for _, c := range []struct {
		block, tail string
		create      bool
	}{
		{lateBegin, "", true}, {lateBegin, "", false}, {holdsAnother, "", true}, {holdsAnother, "", false},
		{strings.ReplaceAll(lateBegin, "ZONE", "zz.ZONE"), "", true}, {"ZONE {\nlog\n}\n", "", true},
		{sound, "\"open\n", true}, {sound, "# dnsctl:end u\n", false},
	} {
		if few, many := allocations(5, c.block, c.tail, c.create), allocations(50, c.block, c.tail, c.create); many > 1.5*few {
			t.Errorf("with create = %t it takes %v allocations among 5 of these, and %v among 50:\n%s", c.create, few, many, c.block)
		}
	}
}

func TestZonesGoInOneBatchFromACorefileThatIsBroken(t *testing.T) {
	for _, slip := range []string{"\"open\n", "u.example {\n", "import [\n"} {
		p := open(t, Options{Dir: t.TempDir()})
		zones := createAll(t, p, "a.example", "b.example")
		must(t, os.WriteFile(p.path(corefileName), []byte(corefileOf(t, p)+slip), 0o600))
		for i, result := range p.DeleteZones(t.Context(), zones) {
			if result.Err != nil || p.hasFile(zones[i]) {
				t.Errorf("beside %q, %s stays: %v", slip, zones[i].Name, result.Err)
			}
		}
		if left := corefileOf(t, p); left != slip {
			t.Errorf("beside %q, %q is left", slip, left)
		}
	}
}

func TestTheBlockThatBreaksACorefileGoesBeforeTheOthersAreJudged(t *testing.T) {
	p := open(t, Options{Dir: t.TempDir()})
	zones := createAll(t, p, "needed.example", "unmarked.example", "z.example")
	damage := strings.NewReplacer("}\n# dnsctl:end z.example", "# dnsctl:end z.example",
		"# dnsctl:begin unmarked.example\n", "", "# dnsctl:end unmarked.example\n", "")
	users := "needed.example:5353 {\nfile " + p.path(zones[0].ID) + "\n}\n"
	must(t, os.WriteFile(p.path(corefileName), []byte(users+damage.Replace(corefileOf(t, p))), 0o600))
	results := p.DeleteZones(t.Context(), zones)
	if results[0].Err == nil || !p.hasFile(zones[0]) {
		t.Errorf("the file that a user's block names went: %v", results[0].Err)
	}
	must(t, errors.Join(results[1].Err, results[2].Err))
	if left := corefileOf(t, p); strings.Contains(left, "unmarked.example") || strings.Contains(left, "z.example") {
		t.Errorf("this is left:\n%s", left)
	}
}

func TestABlockThatNamesADeletedFileIsShownAtItsPresentLine(t *testing.T) {
	for name, inMarkers := range map[string]string{"one block": "", "two blocks": "a.example:5353 {\n}\n"} {
		p := open(t, Options{Dir: t.TempDir()})
		zone := createAll(t, p, "a.example")[0]
		own := strings.Replace(corefileOf(t, p), "# dnsctl:end", inMarkers+"# dnsctl:end", 1)
		must(t, os.WriteFile(p.path(corefileName), []byte(own+"other {\n  file a.example.zone a.example\n}\n"), 0o600))

		review, err := p.ReviewServing(t.Context(), dnsprovider.ServingQuery{Zone: zone, IsDeleted: true})
		want := fmt.Sprintf("line %d)", strings.Count(own, "\n")+1)
		if err != nil || len(review.Dependents) != 1 || !strings.Contains(review.Dependents[0].Message, want) {
			t.Errorf("with %s between the markers, want %s: %+v, %v", name, want, review.Dependents, err)
		}
	}
}

// onceGone is a context that has something happen as soon as a file is gone.
type onceGone struct {
	context.Context
	path string
	then func() error
}

func (c onceGone) Err() error {
	if _, err := os.Stat(c.path); err != nil {
		return c.then()
	}
	return nil
}

func TestAZoneThatADeletionOfManyLeavesIsStillServed(t *testing.T) {
	for name, disturb := range map[string]func(p *Provider) error{
		"an interruption": func(*Provider) error { return context.Canceled },
		"an editor":       func(p *Provider) error { return os.WriteFile(p.path("b.example.zone"), []byte("; mine\n"), 0o600) },
	} {
		p := open(t, Options{Dir: t.TempDir()})
		b := createAll(t, p, "b.example")[0]
		want := corefileOf(t, p)
		a := createAll(t, p, "a.example")[0]
		ctx := onceGone{context.WithoutCancel(t.Context()), p.path(a.ID), func() error { return disturb(p) }}
		results := p.DeleteZones(ctx, []dnsprovider.Zone{a, b})
		isRefused := results[1].Err != nil && !errors.Is(results[1].Err, dnsprovider.ErrUncertain)
		if got := corefileOf(t, p); results[0].Err != nil || !isRefused || got != want || !p.hasFile(b) {
			t.Errorf("after %s: %+v, and the Corefile is\n%s", name, results, got)
		}
	}
}

func TestADeletionOfManyTakesAZoneWhoseOtherHalfHasAFileOfTheSameName(t *testing.T) {
	p, inside := open(t, Options{Dir: t.TempDir()}), t.TempDir()
	zones := createAll(t, p, "a.example", "b.example")
	must(t, os.CopyFS(inside, os.DirFS(p.path("."))))
	otherHalf := "b.example:5353 {\n  file " + inside + "/b.example.zone\n}\n"
	must(t, os.WriteFile(p.path(corefileName), []byte(corefileOf(t, p)+otherHalf), 0o600))
	if results := p.DeleteZones(t.Context(), zones); results[0].Err != nil || results[1].Err != nil || corefileOf(t, p) != otherHalf {
		t.Errorf("got %+v, and the Corefile is\n%s", results, corefileOf(t, p))
	}
}

func TestADeletionOfManyLeavesAFileThatAnotherBlockNames(t *testing.T) {
	p := open(t, Options{Dir: t.TempDir()})
	zones := createAll(t, p, "a.example", "b.example")
	must(t, os.Symlink(zones[1].ID, p.path("link")))
	must(t, os.WriteFile(p.path(corefileName), []byte(corefileOf(t, p)+"other {\n  file link b.example\n}\n"), 0o600))
	if results := p.DeleteZones(t.Context(), zones); results[0].Err != nil || results[1].Err == nil || !p.hasFile(zones[1]) {
		t.Errorf("got %+v", results)
	}
}
