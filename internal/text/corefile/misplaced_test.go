package corefile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

const (
	begin, end         = "# dnsctl:begin m.example\n", "# dnsctl:end m.example\n"
	keys, plugin, last = "m.example {\n", "file /m\n", "}\n"
	soundBlock         = begin + keys + plugin + last + end
)

func ownsNone(string, string) bool { return false }

func TestNoEditGoesByAMarkerInsideABlock(t *testing.T) {
	for _, c := range []struct {
		name, text string
		// A new block goes before the marked one or after it, by its name.
		refused, taken string
	}{
		{"a late begin", keys + begin + plugin + last + end, "a.example", "z.example"},
		{"an early end", begin + keys + plugin + end + last, "z.example", "a.example"},
	} {
		file := corefile.File{Name: "Corefile", Text: ". {\nlog\n}\n" + c.text}
		draft := corefile.NewDraft(file, ownsNone)
		if _, err := corefile.Put(file.Text, corefile.Block{Zone: c.taken, Path: "/new"}); err != nil {
			t.Errorf("%s: %s is refused: %v", c.name, c.taken, err)
		}

		block := corefile.Block{Zone: c.refused, Path: "/new"}
		_, isPlain := draft.Try(corefile.Config{}, block)
		if text, err := corefile.Put(file.Text, block); isPlain || err == nil || !strings.Contains(err.Error(), "has a marker inside") {
			t.Errorf("%s: adding %s is plain: %t, and gives %q, %v", c.name, c.refused, isPlain, text, err)
		}

		_, isPlain = draft.TryRemove("m.example")
		if text, err := corefile.Remove(file.Text, "m.example", ownsNone); isPlain || err == nil {
			t.Errorf("%s: the removal is plain: %t, and gives %q, %v", c.name, isPlain, text, err)
		}
	}
}

func ownsByName(zone, path string) bool { return path == "/"+zone }

// drawDisorder returns a Corefile in which some markers were moved by a few lines, and some were dropped. Half of
// them are broken as well.
func drawDisorder(t *rapid.T) string {
	lines := []string{". {", "log", "}"}
	for _, zone := range rapid.Permutation([]string{"b.example", "d.example", "f.example", "h.example"}).Draw(t, "order") {
		block := []string{zone + " {", "file /" + zone + " {", "reload 9s", "}", "}"}
		if rapid.IntRange(0, 4).Draw(t, "has markers") > 0 {
			block = slices.Concat([]string{"# dnsctl:begin " + zone}, block, []string{"# dnsctl:end " + zone})
		}
		lines = append(lines, block...)
	}
	for range rapid.IntRange(1, 4).Draw(t, "tries") {
		from := rapid.IntRange(0, len(lines)-1).Draw(t, "from")
		for from > 0 && lines[from][0] != '#' {
			from--
		}
		if marker := lines[from]; marker[0] == '#' {
			lines = slices.Delete(lines, from, from+1)
			lines = slices.Insert(lines, rapid.IntRange(max(from-3, 0), min(from+3, len(lines))).Draw(t, "to"), marker)
		}
	}
	if rapid.Bool().Draw(t, "is broken") {
		slip := rapid.SampledFrom([]string{"{", "}", "u.example {", "u.example", `"open`, `log "a b"`, "# dnsctl:end u"}).Draw(t, "slip")
		lines = slices.Insert(lines, rapid.IntRange(0, len(lines)).Draw(t, "slip's place"), slip)
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestADraftBesideMisplacedMarkersEditsAsOneZoneAtATimeDoes(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Name: "Corefile", Text: drawDisorder(t)}
		draft := corefile.NewDraft(file, ownsByName)
		var blocks []corefile.Block
		var removed []string
		withAll, withNone := file.Text, file.Text
		for letter := 'a'; letter <= 'i'; letter++ {
			zone := fmt.Sprintf("%c.example", letter)
			block := corefile.Block{Zone: zone, Path: "/" + zone}
			var putErr, removeErr error
			if _, isPlain := draft.Try(corefile.Config{}, block); isPlain {
				withAll, putErr = corefile.Put(withAll, block)
				blocks = append(blocks, block)
			}
			if _, isPlain := draft.TryRemove(zone); isPlain {
				withNone, removeErr = corefile.Remove(withNone, zone, ownsByName)
				removed = append(removed, zone)
			}
			if putErr != nil || removeErr != nil {
				t.Fatalf("%s is plain in\n%s\nbut: %v, %v", zone, file.Text, putErr, removeErr)
			}
		}
		if got := draft.Put(blocks); got != withAll {
			t.Fatalf("adding gives\n%s\nand one at a time\n%s", got, withAll)
		}
		if got := draft.Remove(removed); got != withNone {
			t.Fatalf("removing gives\n%s\nand one at a time\n%s", got, withNone)
		}
	})
}

func TestADraftRefusesWhatOneZoneAtATimeDoesInTheSameWords(t *testing.T) {
	testenv.SeedProperties(t)
	rapid.Check(t, func(t *rapid.T) {
		file := corefile.File{Name: "Corefile", Text: drawDisorder(t)}
		draft := corefile.NewDraft(file, ownsByName)
		for letter := 'a'; letter <= 'i'; letter++ {
			zone := fmt.Sprintf("%c.example", letter)
			block := corefile.Block{Zone: zone, Path: "/" + zone}
			_, putErr := corefile.Put(file.Text, block)
			if got := draft.CheckPut(corefile.Config{}, block); got != nil && got.Error() != fmt.Sprint("Corefile: ", putErr) {
				t.Fatalf("adding %s to\n%s\ngot  %v\nwant %v", zone, file.Text, got, putErr)
			}
			_, removeErr := corefile.Remove(file.Text, zone, ownsByName)
			if got := draft.CheckRemove(zone); got != nil && got.Error() != fmt.Sprint("Corefile: ", removeErr) {
				t.Fatalf("removing %s from\n%s\ngot  %v\nwant %v", zone, file.Text, got, removeErr)
			}
		}
	})
}

func TestNoPartOfABlockIsRemovedThoughTheBracesWouldBalance(t *testing.T) {
	for _, text := range []string{
		keys + begin + plugin + end + last,
		". {\nlog\n" + begin + last + keys + plugin + last + "u.example {\n" + end + "errors\n" + last,
		"(zones) {\n" + keys + begin + plugin + end + last + last,
	} {
		if left, err := corefile.Remove(text, "m.example", ownsNone); err == nil {
			t.Errorf("of %q, %q is left", text, left)
		}
		if left, err := corefile.Restore(text, "", []string{"m.example"}, ownsNone); err == nil {
			t.Errorf("of %q, a restore leaves %q", text, left)
		}
	}
}

func TestNoEditTakesAwayWhatOtherBlocksMayImport(t *testing.T) {
	for _, shared := range []string{"(s) {\nerrors\n}\n", "import snippets/*\n"} {
		text := "u.example {\nimport s\n}\n" + begin + shared + keys + plugin + last + end
		_, removing := corefile.Remove(text, "m.example", ownsNone)
		_, putting := corefile.Put(text, corefile.Block{Zone: "m.example", Path: "/m"})
		_, restoring := corefile.Restore(text, soundBlock, []string{"m.example"}, ownsNone)
		for _, err := range []error{removing, putting, restoring} {
			if err == nil || !strings.HasPrefix(err.Error(), "line 4: dnsctl's markers for m.example hold a snippet") {
				t.Errorf("with %q: %v", shared, err)
			}
		}
		if _, err := corefile.Put(text, corefile.Block{Zone: "z.example", Path: "/new"}); err != nil {
			t.Errorf("with %q, another zone is refused: %v", shared, err)
		}
	}
}

func TestNoEditTakesAwayTheBlockOfAnotherZone(t *testing.T) {
	const users = "u.example {\nlog\n}\n"
	block := corefile.Block{Zone: "m.example", Path: "/m"}
	shared := begin + "u.example m.example:1054 {\n" + plugin + last + end
	for _, text := range []string{begin + users + keys + plugin + last + end, begin + users + end, shared} {
		_, removing := corefile.Remove(text, block.Zone, ownsNone)
		_, putting := corefile.Put(text, block)
		_, restoring := corefile.Restore(text, soundBlock, []string{block.Zone}, ownsNone)
		for _, err := range []error{removing, putting, restoring} {
			if err == nil || !strings.Contains(err.Error(), "hold the block for u.example") {
				t.Errorf("with %q: %v", text, err)
			}
		}
		draft := corefile.NewDraft(corefile.File{Name: "Corefile", Text: text}, ownsNone)
		_, isPut := draft.Try(corefile.Config{}, block)
		if _, isRemoved := draft.TryRemove(block.Zone); isPut || isRemoved {
			t.Errorf("with %q, a draft puts it: %t, and removes it: %t", text, isPut, isRemoved)
		}
	}
}

func TestTheBlockOfAnyZoneCountsAsItsOwn(t *testing.T) {
	for _, zone := range []string{"m.example", "corp", "_x.example", "2.0.192.in-addr.arpa", "0/26.2.0.192.in-addr.arpa"} {
		text, err := corefile.Put("", corefile.Block{Zone: zone, Path: "/m", Settings: corefile.Settings{Port: 1053}})
		if err != nil {
			t.Fatal(err)
		}
		if left, err := corefile.Remove(text, zone, ownsNone); left != "" || err != nil {
			t.Errorf("of %q, %q is left: %v", text, left, err)
		}
	}
}

func TestAZonesOwnBlockMayHaveItsKeyInAnyForm(t *testing.T) {
	for _, key := range []string{"M.Example.", "tls://m.example", "dns://m.example:{$PORT}", "m.example:53, m.example:54"} {
		if left, err := corefile.Remove(begin+key+" {\n"+plugin+last+end, "m.example", ownsNone); left != "" || err != nil {
			t.Errorf("with %s, %q is left: %v", key, left, err)
		}
	}
}

func TestASnippetMayHoldTheMarkedBlocks(t *testing.T) {
	const text = "(zones) {\n" + soundBlock + last + "import zones\n"
	added, err := corefile.Put(text, corefile.Block{Zone: "z.example", Path: "/new"})
	if err != nil {
		t.Fatal(err)
	}
	if left, err := corefile.Remove(added, "z.example", ownsNone); left != text || err != nil {
		t.Errorf("got %q, %v", left, err)
	}
}

func TestARestoreAllowsForMarkersThatWereMovedOrDroppedSince(t *testing.T) {
	owns, zones := func(_, path string) bool { return path == "/m" }, []string{"m.example"}
	if got, err := corefile.Restore(keys+"log\n"+plugin+last, soundBlock, zones, owns); got != soundBlock || err != nil {
		t.Errorf("a changed block with no markers: got %q, %v", got, err)
	}
	if got, err := corefile.Restore(keys+plugin+last, "", zones, owns); got != "" || err != nil {
		t.Errorf("a new block with no markers: got %q, %v", got, err)
	}
	const lateBegin = "z.example {\n# dnsctl:begin z.example\n}\n# dnsctl:end z.example\n"
	if got, err := corefile.Restore(lateBegin, soundBlock, zones, owns); err == nil {
		t.Errorf("a block that would go into another: got %q", got)
	}
}
