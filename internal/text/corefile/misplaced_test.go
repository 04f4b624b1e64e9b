package corefile_test

import (
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/text/corefile"
)

func TestNoEditGoesByAMarkerInsideABlock(t *testing.T) {
	const (
		begin, end         = "# dnsctl:begin m.example\n", "# dnsctl:end m.example\n"
		keys, plugin, last = "m.example {\n", "file /m\n", "}\n"
	)
	ownsNone := func(string, string) bool { return false }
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
