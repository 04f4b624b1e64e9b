//go:build e2e

package test

import (
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

func TestE2EAFullDiskLeavesTheOldFile(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	cli := harness.CLI{T: t, Dir: t.TempDir()}
	// There is room for the zone file, but not for a copy.
	shell(t, "/", `mount -t tmpfs -o size=3m tmpfs "$1"`, cli.Dir)
	t.Cleanup(func() { shell(t, "/", `umount "$1"`, cli.Dir) })
	failsToWrite(t, cli, "no space left on device")
}
