package yamldoc

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/dnsctl/dnsctl/internal/inputlimit"
	"github.com/dnsctl/dnsctl/internal/testing/testenv"
)

func TestEntriesAreCountedOnceInEachSpelling(t *testing.T) {
	for _, text := range []string{
		"name: a-1\nurl: http://h:80\nlist:\n- x\n- y\n",
		`{"name":"a-1","url":"http://h:80","list":["x","y"]}`,
		"{\n  \"name\": \"a-1\",\n  \"url\": \"http://h:80\",\n  \"list\": [\n    \"x\",\n    \"y\"\n  ]\n}\n",
		"list: [x, y]\r\nname: a-1\r\nurl: http://h:80\r\n",
	} {
		utf16 := strings.Join(strings.Split(text, ""), "\x00")
		if plain, wide := countEntries([]byte(text)), countEntries([]byte(utf16)); plain != 5 || wide != 5 {
			t.Errorf("%q has %d entries, and %d as UTF-16; want 5", text, plain, wide)
		}
	}
}

func TestAFileIsCutOnlyWhereADocumentMustEnd(t *testing.T) {
	for text, want := range map[string][2]int{
		"[a, b]\n---\n[a, b, c]\n--- [a]\n":   {8, 4},
		"[a, b]\r\n---\r\n[a, b]\r\n":         {5, 3},
		"[a, b\n---c, d\n ---e, f]\n":         {4, 4},
		"\xff\xfe[\x00,\x00\n--- a,\x00]\x00": {4, 4},
	} {
		if all, largest := estimateEntries([]byte(text)); [2]int{all, largest} != want {
			t.Errorf("%q has %d entries, and %d in one document; want %v", text, all, largest, want)
		}
	}
}

func TestTheCommentsOfEveryDocumentCountTogether(t *testing.T) {
	for text, want := range map[string][2]int{
		"a: b # c\n---\na: b # c\n":     {5, 4},
		"########\n# a\n########\n":     {3, 3},
		"\xff\xfe#\x00#\x00\n\x00#\x00": {2, 2},
	} {
		if all, largest := estimateEntries([]byte(text)); [2]int{all, largest} != want {
			t.Errorf("%q has %d entries, and %d at a time; want %v", text, all, largest, want)
		}
	}
}

func TestOnlyDocumentsThatStayInMemoryAddUp(t *testing.T) {
	for _, c := range []struct {
		document   string
		isReleased bool
		want       int
	}{
		{"---\n[a, b, c]\n", true, 5},
		{"---\n[a, b, c]\n", false, 2},
		{"---\n&x [a, b, c]\n", true, 2},
	} {
		reader, read := Reader{Report: &Report{}, MaxAliased: 1 << 20, held: inputlimit.Entries - 10}, 0
		var last error
		for _, err := range reader.Documents("f", []byte(strings.Repeat(c.document, 5))) {
			if last = err; err == nil {
				read++
			}
			if c.isReleased {
				reader.Release()
			}
		}
		if read != c.want || errors.Is(last, inputlimit.ErrEntries) != (c.want < 5) {
			t.Errorf("%+v: read %d documents, and then %v", c, read, last)
		}
	}
}

func countNodes(node *yaml.Node) int {
	count := 1
	for _, child := range node.Content {
		count += countNodes(child)
	}
	return count
}

// Repeating a piece shows what it adds, whatever the first and the last byte of a file may.
func TestNoEntryMakesMoreThanThreeNodes(t *testing.T) {
	testenv.SeedProperties(t)
	pieces := []string{"a", `"b"`, ": ", ":", "- ", "? ", ",", "[", "]", "{", "}", "[a]", "{a}", "\n", " ", "---\n", "#", "&c "}
	rapid.Check(t, func(t *rapid.T) {
		for _, drawn := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 6), 30, 30).Draw(t, "pieces") {
			for _, around := range [][2]string{{"", "\n"}, {"[", "]\n"}, {"{", "}\n"}} {
				text := []byte(around[0] + strings.Repeat(strings.Join(drawn, ""), 20) + around[1])
				nodes := 0
				for document, err := range parse(text) {
					if err == nil {
						nodes += countNodes(document)
					}
				}
				if entries := countEntries(text); nodes > 3*entries+4 {
					t.Fatalf("%q has %d nodes, and counts as %d entries", text, nodes, entries)
				}
			}
		}
	})
}

func TestAMappingWithoutBracesCountsAsAnItemAndAKey(t *testing.T) {
	for _, text := range []string{"[a: b, c: d]\n", "[{a: b}, c: d]\n", "{a: [b: c], d: e}\n", "- a: b\n- c: d\n"} {
		if entries := countEntries([]byte(text)); entries != 4 {
			t.Errorf("%q has %d entries; want 4", text, entries)
		}
	}
}

func TestADocumentPastTheLimitIsRefusedWhateverTheEstimate(t *testing.T) {
	reader := Reader{Report: &Report{}, MaxAliased: 1 << 20, held: inputlimit.Entries - 10}
	for _, err := range reader.Documents("f", []byte(`["{", a: b, a: b, a: b, a: b, a: b, a: b]`)) {
		if !errors.Is(err, inputlimit.ErrEntries) || !strings.Contains(err.Error(), "f has about 14 keys") {
			t.Errorf("got %v", err)
		}
	}
}

func TestGoingThroughAMappingMakesNoListOfIt(t *testing.T) {
	const keys = 10_000
	reader := Reader{Report: &Report{}, MaxAliased: 1 << 20}
	for document, err := range reader.Documents("f", []byte(strings.Repeat("a:\n", keys))) {
		if err != nil {
			t.Fatal(err)
		}
		if perKey := testenv.Allocated(func() { document.Header("a") }) / keys; perKey > 200 {
			t.Errorf("it takes %d bytes for each key", perKey)
		}
	}
}
