//go:build e2e

package guides

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// Without recursion, validation and notifies, BIND sends nothing of its own accord.
const bindOptions = `controls { };
options {
	directory %q;
	listen-on { %s; };
	listen-on-v6 { none; };
	pid-file none;
	session-keyfile none;
	recursion no;
	dnssec-validation no;
	notify no;
};
`

// The test has a network of its own, so BIND can have the page's address, on the loopback interface.
func TestE2EOpenShiftOnBIND(t *testing.T) {
	if !harness.InOwnNamespaces(t, fmt.Sprint("-update=", *update)) {
		return
	}
	const address, reverse = "192.0.2.53", "2.0.192.in-addr.arpa"
	if out, err := exec.Command("ip", "address", "add", address+"/32", "dev", "lo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	n := harness.NewInternet(t, subnet)
	n.Port = 53
	delete(n.Zones, harness.Parent1)
	delete(n.Zones, harness.Parent2)
	n.Zones[harness.Root]["."] += reverse + " NS ns1.example.com.\n"
	n.Zones[harness.TLD]["com"] = "@ NS tld.dns.net.\nexample NS ns1.example\nns1.example A " + address + "\n"
	harness.StartResolver(t, n.Addr(resolver), address+":53")
	r := newReader(t, n, n.Addr(resolver))

	dir := t.TempDir()
	r.others = map[string]func(){
		"sudo install -m 640 -g bind tsig.key /etc/bind/": func() {
			harness.WriteFile(t, filepath.Join(dir, "tsig.key"), r.file("tsig.key"))
		},
		"sudo rndc reconfig": func() {
			for _, zone := range []string{"example.com.zone", reverse + ".zone"} {
				harness.WriteFile(t, filepath.Join(dir, zone), harness.ReadFile(t, harness.Repo("examples/zones/"+zone)))
			}
			zones := strings.NewReplacer("/etc/bind", dir, "/var/lib/bind", dir).Replace(r.file("named.conf.local"))
			harness.WriteFile(t, filepath.Join(dir, "named.conf"), fmt.Sprintf(bindOptions, dir, address)+zones)
			harness.Start(t, dir, func() error {
				for _, zone := range []string{"example.com", reverse} {
					if servers, err := harness.Ask(address+":53", zone, "NS"); len(servers) == 0 {
						return errors.Join(errors.New(zone+" is not served"), err)
					}
				}
				return nil
			}, "env", append(r.env[:1:1], "named", "-g", "-4", "-n", "1", "-c", "named.conf")...)
		},
	}
	r.follow("openshift-on-bind.md")
}
