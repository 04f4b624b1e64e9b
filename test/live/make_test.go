package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/internal/testing/testenv"
	"github.com/dnsctl/dnsctl/test/harness"
)

func TestMakeTakesBothArgumentsAsTyped(t *testing.T) {
	t.Parallel()
	// make and the shell would each act on some of these characters.
	s := zoneFilesIn(t, filepath.Join(t.TempDir(), `it's $HOME $(error no) "a";b, c`))
	cli := s.command(t)
	cli.Wrapper, cli.Dir = []string{"make", "live"}, harness.Repo(".")
	// The build needs the user's Go settings, and none of a make that runs this test.
	cli.Env = slices.Concat(os.Environ(), testenv.Env(testenv.Closed), []string{"MAKEFLAGS="})

	result := cli.Exits(0, "PROVIDER="+s.url, "ZONE="+zoneName)
	requireAllHeld(t, result.Stdout)
	if strings.Contains(result.Stdout+result.Stderr, "coredns+file://") {
		t.Errorf("the URL is printed:\n%s", result.Stdout)
	}

	plain := zoneFiles(t).url
	cli.Env = append(cli.Env, "PROVIDER="+plain, "ZONE="+zoneName, "DNSCTL_PROVIDER="+plain)
	for _, args := range [][]string{{}, {"--environment-overrides"}, {"PROVIDER=" + plain}, {"ZONE=" + zoneName}} {
		if result := cli.Exits(2, args...); !strings.Contains(result.Stderr, "give both arguments") {
			t.Errorf("make live %q: %+v", args, result)
		}
	}
}
