package plan

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestAnEmptyEntryIsRefusedBeforeTheRestIsRead(t *testing.T) {
	for _, list := range []string{"clusters", "changes", "conflicts", "pending", "skipped", "effects"} {
		for _, entry := range []string{"{}", "null"} {
			items := strings.Repeat(entry+",", 50_000) + entry
			text := strings.NewReader(`{"version":1,"clusters":[{"name":"c.z"}],"` + list + `":[` + items + "]}")
			_, err := decodeSaved(text)
			if read := int(text.Size()) - text.Len(); err == nil || !strings.HasPrefix(err.Error(), list+"[0] ") || read > 10_000 {
				t.Errorf("%s of %s: %v, after %d bytes", list, entry, err, read)
			}
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "sparse.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := file.Truncate(maxSavedBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = decodeSaved(file)
	if read, _ := file.Seek(0, io.SeekCurrent); err == nil || !strings.Contains(err.Error(), "limit of 1024 MiB") || read > 0 {
		t.Errorf("got %v, after %d bytes", err, read)
	}
}

func TestASavedPlanIsOneWholeObjectWithItsKeysInAnyOrder(t *testing.T) {
	const sound = `{"changes":null,"Clusters":[{"name":"c.z"}],"effects":[],"note":[{}],"version":1}`
	if file, err := decodeSaved(strings.NewReader(sound + "\n")); err != nil || len(file.Clusters) != 1 || file.Effects == nil {
		t.Errorf("got %+v, %v", file, err)
	}
	refusals := map[string]string{
		"":                               "it is empty",
		sound + sound:                    "not a saved plan",
		"[" + sound + "]":                "not a saved plan",
		`{"changes":[{}]}`:               "not a saved plan",
		`{"version":1,"clusters":{}}`:    "not a saved plan",
		`{"version":99,"clusters":[{}]}`: "newer dnsctl",
		`{"clusters":[{},{"a":[]}],"changes":{"a":[]},"version":99}`: "newer dnsctl",
	}
	for end := 1; end < len(sound); end++ {
		refusals[sound[:end]] = "not a saved plan"
	}
	for text, want := range refusals {
		if _, err := decodeSaved(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}

	broken := errors.New("the disk failed")
	if _, err := decodeSaved(io.MultiReader(strings.NewReader(sound), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
}
