//go:build compat

// Package compat holds the checkout to what each release exported, printed and stored. make compat runs it.
package compat

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// build is a source tree with its bin/dnsctl.
type build struct{ name, dir string }

var (
	today    = build{"today", harness.Repo(".")}
	releases []build
)

func init() {
	flag.Func("release", "the `directory` of a release's source, with its bin/dnsctl (repeatable)", func(dir string) error {
		releases = append(releases, build{filepath.Base(dir), dir})
		return nil
	})
}

func forEachRelease(t *testing.T, test func(t *testing.T, release build)) {
	t.Helper()
	if len(releases) == 0 {
		t.Fatal("no -release was given; run make compat")
	}
	for _, release := range releases {
		t.Run(release.name, func(t *testing.T) { test(t, release) })
	}
}

// cli runs the build's binary in dir. It reaches nothing but loopback.
func (b build) cli(t *testing.T, dir string, env ...string) harness.CLI {
	return harness.CLI{T: t, Dir: dir, Env: env, Wrapper: []string{filepath.Join(b.dir, "bin", "dnsctl")}}
}

// mustExit runs a command line, whose words have no spaces in them, and requires an exit code.
func mustExit(cli harness.CLI, code int, line string) harness.Result {
	cli.T.Helper()
	result := cli.Run(strings.Fields(line)...)
	if result.Code != code {
		cli.T.Fatalf("%s %s\nexited %d, want %d\n%s%s", cli.Wrapper[0], line, result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

// newWorkDir returns a directory with a copy of testdata.
func newWorkDir(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	return dir
}
