package corefile_test

import (
	"strings"
	"testing"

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
