package plainfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRereadGivesWhatTheFileHolds(t *testing.T) {
	// This is longer than one read.
	held := strings.Repeat("host 60 A 192.0.2.1\n", 5000)
	path := filepath.Join(t.TempDir(), "zone")
	if err := os.WriteFile(path, []byte(held), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, known := range map[string]string{
		"the same": held, "nothing": "", "shorter": held[:len(held)-1], "longer": held + ";", "another end": held[:len(held)-2] + "2\n",
	} {
		if got, err := Reread(path, known); got != held || err != nil {
			t.Errorf("%s: got %d bytes for %d, %v", name, len(got), len(held), err)
		}
	}
}
