//go:build compat

package compat

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/dnsctl/dnsctl"

var apidiffPath = flag.String("apidiff", "apidiff", "the `path` of golang.org/x/exp/cmd/apidiff")

// apidiff passes over internal packages, but not over their types that an exported name leads to.
func TestGoAPI(t *testing.T) {
	t.Parallel()
	todaysAPI := exportAPI(t, today)
	forEachRelease(t, func(t *testing.T, release build) {
		// apidiff exits 0 whatever it finds.
		if changes := apidiff(t, today.dir, "-incompatible", exportAPI(t, release), todaysAPI); changes != "" {
			t.Errorf("incompatible changes:\n%s", changes)
		}
	})
}

// exportAPI returns the path of a file that describes the build's packages.
func exportAPI(t *testing.T, b build) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "api")
	apidiff(t, b.dir, "-w", path, module)
	return path
}

func apidiff(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), *apidiffPath, append([]string{"-m"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, &stderr)
	}
	return string(stdout)
}
