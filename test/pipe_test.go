package test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

func TestAReaderThatLeavesDoesNotCostTheRecord(t *testing.T) {
	t.Parallel()
	cli := harness.CLI{T: t, Dir: t.TempDir()}
	harness.WriteFile(t, filepath.Join(cli.Dir, "example.com.zone"), harness.EmptyZone("example.com"))
	// The directory's lock holds the write back until the reader has gone.
	lock, err := os.Create(filepath.Join(cli.Dir, ".dnsctl.lock"))
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		t.Fatalf("could not lock the directory: %v", err)
	}
	cmd := cli.Command("precreate", "c1.example.com", "--provider=coredns+file://.", "--yes", "--out=record.json")
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatalf("could not start dnsctl: %v", err)
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "2 to create") {
			break
		}
	}
	_, _ = stdout.Close(), lock.Close()
	_ = cmd.Wait() // It exits 1, as it could not print its result.

	mentions(t, cli.Exits(0, "revert", "record.json", "--yes").Stdout, "2 deleted")
}
