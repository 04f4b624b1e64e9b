package harness

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

// InOwnNamespaces runs the test again with a network of only loopback, where it may use port 53 (Unbound follows
// referrals to no other), and with mounts of its own. That run is given flags, and only there is the result true.
func InOwnNamespaces(t *testing.T, flags ...string) bool {
	t.Helper()
	const variable = "DNSCTL_TEST_IN_NAMESPACE"
	if os.Getenv(variable) != "" {
		return true
	}
	unshare := []string{"--map-root-user", "--net", "--mount", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}
	test := []string{os.Args[0], "-test.run=^" + t.Name() + "$", "-test.parallel=4"}
	cmd := exec.Command("unshare", slices.Concat(unshare, test, flags)...)
	cmd.Env = append(os.Environ(), variable+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin")
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	return false
}
