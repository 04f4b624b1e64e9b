//go:build e2e

package worlds

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
)

// network gives a world loopback addresses of its own, so that many are served at once and no late packet strays.
type network int

var networksUsed atomic.Int32

func newNetwork() network { return network(networksUsed.Add(1) % (250 * 250)) }

func (n network) ipv4(h host) string { return fmt.Sprintf("127.%d.%d.%d", 1+n/250, n%250, h) }
func (n network) ipv6(h host) string { return fmt.Sprintf("fd00:%x::%d", int(n), h) }

// unroutable returns an address to which sending fails as it does on a machine with no IPv4.
func unroutable(h host) string { return fmt.Sprint("127.255.0.", h) }

// routeNetworks makes all of fd00::/16 loopback, as 127/8 is, and takes the unroutable addresses out. It must run in
// the test's own network namespace.
func routeNetworks(t *testing.T) {
	t.Helper()
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader("route add local fd00::/16 dev lo\nroute add throw 127.255.0.0/16 table local\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// IPv6 lets a server bind only to an interface's own addresses.
	err = os.WriteFile("/proc/sys/net/ipv6/ip_nonlocal_bind", []byte("1"), 0o644)
	if err != nil {
		t.Fatal(err)
	}
}
