//go:build e2e

package test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// inOwnNamespaces runs the test again with a network of only loopback, where it may use port 53
// (Unbound follows referrals to no other), and with mounts of its own.
func inOwnNamespaces(t *testing.T) bool {
	t.Helper()
	const variable = "DNSCTL_TEST_IN_NAMESPACE"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command("unshare", "--map-root-user", "--net", "--mount", "sh", "-c", `ip link set lo up && exec "$@"`, "sh",
		os.Args[0], "-test.run=^"+t.Name()+"$", "-test.parallel=4")
	cmd.Env = append(os.Environ(), variable+"=1", "PATH="+os.Getenv("PATH")+":/usr/sbin")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

const nsdConfig = `server:
 ip-address: %s.%d
 username: ""
 zonesdir: %q
 xfrdir: %[3]q
 database: ""
 zonelistfile: list
 xfrdfile: ""
 pidfile: ""
 rrl-ratelimit: 0
 rrl-size: 1
remote-control:
 control-enable: no
`

func startNSD(t *testing.T, n *tree, dir string) {
	t.Helper()
	for host, zones := range n.Zones {
		home := filepath.Join(dir, fmt.Sprint("host", host))
		config := fmt.Sprintf(nsdConfig, n.Prefix, host, home)
		for name := range zones {
			config += fmt.Sprintf("zone:\n name: %q\n zonefile: %q\n", name, filepath.Join(dir, harness.ZoneFile(host, name)))
		}
		harness.WriteFile(t, filepath.Join(home, "nsd.conf"), config)
		nsd := harness.Start(t, home, func() error { return nil }, "nsd", "-d", "-c", "nsd.conf")
		// NSD forks, and takes its children with it only if it is asked to stop.
		t.Cleanup(func() {
			nsd.Signal(os.Interrupt)
			nsd.Exits(0)
		})
	}
	harness.Eventually(t, n.Ready)
}

const unboundConfig = `server:
 interface: %s.53
 username: ""
 chroot: ""
 directory: %q
 pidfile: ""
 use-syslog: no
 do-ip6: no
 root-hints: root.hints
 do-not-query-localhost: no
 access-control: 127.0.0.0/8 allow
`

func startUnbound(t *testing.T, n *tree, dir string) {
	t.Helper()
	config := fmt.Sprintf(unboundConfig, n.Prefix, dir)
	if n.anchor != "" {
		config += fmt.Sprintf(" trust-anchor: %q\n", strings.Join(strings.Fields(n.anchor), " "))
	}
	harness.WriteFile(t, filepath.Join(dir, "unbound.conf"), config+"remote-control:\n control-enable: no\n")
	harness.Start(t, dir, func() error {
		_, err := harness.Ask(n.Addr(53), "localhost", "A")
		return err
	}, "unbound", "-d", "-c", "unbound.conf")
}

// A validating Unbound is the judge: what dnsctl passes must resolve, and what no resolver can reach must not.
func TestE2EDelegationsOnNSD(t *testing.T) {
	if !inOwnNamespaces(t) {
		return
	}
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			n, dir := newTree(t), t.TempDir()
			n.Port = 53
			s.change(n)
			// Unbound takes minutes to give up on a zone whose servers are all silent.
			if len(n.Silent) > 1 {
				s.want = []string{strings.Replace(s.want[0], "nameservers fail", "nameservers unknown", 1)}
			}
			// NSD does not let on that a parent lacks the NS set of a zone that it serves too.
			s.want = slices.DeleteFunc(s.want, func(want string) bool { return strings.Contains(want, "works only while") })
			flags := n.Write(t, dir)
			startNSD(t, n, dir)
			startUnbound(t, n, dir)

			checks, code := validate(n.cli(t, dir), append(flags, "--resolver", n.Addr(53))...)
			if len(n.Silent) > 0 {
				delete(checks, "resolver")
			}
			s.judge(t, checks, code)

			if s.reach == some || len(n.Silent) > 1 {
				return
			}
			query := new(dns.Msg).SetQuestion("api.c1."+dev+".", dns.TypeA)
			reply, _, err := (&dns.Client{Timeout: time.Minute}).Exchange(query, n.Addr(53))
			if err != nil {
				t.Fatal(err)
			}
			resolves := slices.ContainsFunc(reply.Answer, func(rr dns.RR) bool { return strings.HasSuffix(rr.String(), "192.0.2.10") })
			if resolves != (s.reach == all) {
				t.Errorf("Unbound answers\n%s", reply)
			}
		})
	}
}
