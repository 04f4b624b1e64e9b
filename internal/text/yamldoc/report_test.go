package yamldoc

import (
	"strings"
	"testing"
)

func onlyDocument(t *testing.T, text string) (Field, *Report) {
	t.Helper()
	reader := Reader{Report: &Report{}, MaxAliased: 1 << 20}
	for document, err := range reader.Documents("f", []byte(text)) {
		if err != nil {
			t.Fatal(err)
		}
		return document, reader.Report
	}
	t.Fatalf("no document: %v", reader.Report.Err())
	return Field{}, nil
}

func TestAListIsReadOnlyWhileFaultsCanBeReported(t *testing.T) {
	for item, want := range map[string]int{"- a\n": 100, "- [a]\n": maxProblems} {
		document, _ := onlyDocument(t, strings.Repeat(item, 100))
		if read := ReadList(document, Field.Text); len(read) != want {
			t.Errorf("%d items of %q were read; want %d", len(read), item, want)
		}
	}
}

func TestTheLastWarningSaysThatTheRestAreLeftOut(t *testing.T) {
	document, report := onlyDocument(t, strings.Repeat("a:\n", maxWarnings+10))
	document.Get("a")
	last := report.Warnings[len(report.Warnings)-1]
	if len(report.Warnings) != maxWarnings+1 || !strings.Contains(last, "the rest are left out") {
		t.Errorf("%d warnings, of which the last is %q", len(report.Warnings), last)
	}
}
