package jsondoc_test

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/text/jsondoc"
)

func TestTheTextIsThatOfAnEncoder(t *testing.T) {
	nested := map[string]any{"values": []string{"<a>", "b\n"}, "none": []string{}, "alias": nil}
	items := []any{nested, "text", []int{1, 2}, struct{}{}}
	var want strings.Builder
	encoder := json.NewEncoder(&want)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	for _, document := range []map[string]any{{}, {"a": nested, "b": items, "c": []any{}, "d": true}} {
		if err := encoder.Encode(document); err != nil {
			t.Fatal(err)
		}
	}

	var got strings.Builder
	if err := jsondoc.New(&got).Close(); err != nil {
		t.Fatal(err)
	}
	object := jsondoc.New(&got)
	object.Value("a", nested)
	object.List("b", jsondoc.Items(items))
	object.List("c", jsondoc.Items([]int(nil)))
	object.Value("d", true)
	if err := object.Close(); err != nil {
		t.Fatal(err)
	}
	if got.String() != want.String() {
		t.Errorf("got\n%s\nwant\n%s", &got, &want)
	}
}

func TestCloseReportsAnEarlierFailure(t *testing.T) {
	reader, closed := io.Pipe()
	reader.Close()
	unwritten := jsondoc.New(closed)
	unwritten.List("long", jsondoc.Items(make([]int, 100_000)))
	if err := unwritten.Close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed write gave %v", err)
	}

	unencoded := jsondoc.New(io.Discard)
	unencoded.Value("bad", make(chan int))
	unencoded.Value("good", 1)
	if unencoded.Close() == nil {
		t.Error("a value that has no JSON form gave no error")
	}
}
