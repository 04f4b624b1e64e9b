package yamldoc

import (
	"fmt"
	"strings"
	"testing"
)

// faultIn reads a text in which _ stands for a no-break space.
func faultIn(text string) string {
	reader := Reader{Report: &Report{}, MaxAliased: 1 << 20}
	for document, err := range reader.Documents("f", []byte(strings.ReplaceAll(text, "_", "\u00a0"))) {
		if err != nil {
			return err.Error()
		}
		if document.IsMapping() {
			for _, item := range document.Get("items").List() {
				item.Distinct()
			}
		}
	}
	return fmt.Sprint(reader.Report.Err())
}

func TestPastedTextIsNamed(t *testing.T) {
	const fence, script = "```", "s: |\n  ```\n  \tx_y\n  _z\nb: 1\nc: 2\n"
	for text, want := range map[string]string{
		"\ta: 1":                           "f:1:1: a tab; indent with spaces",
		"a:\n\tb: 1\n\tc: 2\n":             "f:2:1: a tab",
		"a:\r\n  b: 1\r\n\tc: 2\r\n":       "f:3:1: a tab",
		"a:\n  b:\n  \tc: 2\n":             "f:3:3: a tab",
		"a: 1\n---\nb:\n\t- 1\n":           "f:4:1: a tab",
		script + "d:\n\te: 1\n":            "f:8:1: a tab",
		fence + "yaml\na: 1\n" + fence:     "f:1:1: a Markdown fence (```); remove this line",
		"\ufeff" + fence + "\na:\n\tb: 1":  "a Markdown fence",
		"a: 1\nb: 2\n" + fence + "\n":      "f:3:1: a Markdown fence",
		"~~~yaml\na: 1\n~~~\n":             "f:1:1: a Markdown fence (~~~)",
		"a:\n__b: 1\n":                     "f:2:1: a no-break space (U+00A0); type a plain space in its place",
		"a:\n _b: 1\n":                     "f:2:2: a no-break space",
		"a:_1\nb:_2\n":                     "f:1:3: a no-break space",
		"a: 1\nb:_2\nc: 3\n":               "f:2:3: a no-break space",
		"a:_1\nb: 2\n":                     "f:1:3: a no-break space",
		"a:\n  b:_1\n":                     "f:2:5: a no-break space",
		"a:\n  -_x\n":                      "f:2:4: a no-break space",
		"a:\n__- x\n":                      "f:2:1: a no-break space",
		"a: {b: 1,_c: 2}":                  "f:1:10: a no-break space",
		"items:\n- b:_1\n":                 "f:2:3: items[0]: expected a mapping, found a single value with a no-break space",
		"a:\n\u3000b: 1\n":                 "f:2:1: a Unicode space (U+3000)",
		"\u200ba: 1\n":                     "f:1:1: a zero-width space",
		"s: |\n  a\n  \tb\nc: [":           "f: not valid YAML or JSON: line 4",
		script:                             "<nil>",
		"a: Note:_x\nb: _1\n'_c': [_d]\n":  "<nil>",
		"{\n\t\"a\": [\n\t\t1\n\t]\n}":     "<nil>",
		script + "d: [":                    "f: not valid YAML or JSON: line 7",
		"{\n\t\"a\": [\n\t\t1\n\t}\n":      "f: not valid YAML or JSON: line",
		"a: b: c\n" + script + "e: f:_g\n": "f: not valid YAML or JSON: mapping values",
	} {
		if got := faultIn(text); !strings.Contains(got, want) {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{"a:\n\tb: 1", "```\na: &a {<<: *a}", "a:_1\n---\n", "items:\n-_b: [_]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := faultIn(text); got != "<nil>" && !strings.HasPrefix(got, "f:") {
			t.Errorf("the fault has no place: %s", got)
		}
	})
}
