//go:build e2e

package test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dnsctl/dnsctl/test/harness"
)

// checkZone requires BIND to load a file with no complaint, and returns how many records it finds.
func checkZone(t *testing.T, zone, file string) int {
	t.Helper()
	dump := filepath.Join(t.TempDir(), "dump")
	// -i local keeps it from looking up names outside the zone.
	output, err := exec.Command("named-checkzone", "-i", "local", "-k", "fail", "-D", "-o", dump, zone, file).CombinedOutput()
	if want := "zone " + zone + "/IN: loaded serial 1\nOK\n"; err != nil || string(output) != want {
		t.Fatalf("named-checkzone: %v\n%s\n%s", err, output, harness.ReadFile(t, file))
	}
	return strings.Count(harness.ReadFile(t, dump), "\n")
}

func TestE2EFromTicketToProofOnNSD(t *testing.T) {
	if !harness.InOwnNamespaces(t) {
		return
	}
	dir := t.TempDir()
	n := ticketTree(t, dir)
	n.Port = 53
	flags := n.Write(t, dir)
	for _, zone := range []string{dev, reverse4, reverse6} {
		checkZone(t, zone, filepath.Join(dir, harness.ZoneFile(harness.Server1, zone)))
	}
	startNSD(t, n, dir)
	harness.StartUnbound(t, dir, n.Prefix+".53", n.anchor, "do-ip6: no")
	proveTicket(t, dir, n.Addr(harness.Server1), append(flags, "--resolver", n.Addr(53)))

	// This namespace keeps a mistake here from reaching the system's resolver.
	harness.WriteFile(t, filepath.Join(dir, "private.yaml"), strings.Replace(ticketSpec, "zone: {", "zone: {private: true, ", 1))
	unaided := harness.CLI{T: t, Dir: dir, Env: []string{"DNSCTL_RESOLVER="}}
	result := unaided.Exits(1, append([]string{"validate", "-f", "private.yaml"}, flags...)...)
	if !strings.Contains(result.Stderr, "whom to ask") {
		t.Errorf("with nobody to ask about a private zone:\n%s", result.Stderr)
	}
}

// Every name is full, so the root takes a whole export, comments and all.
func TestE2ENamedCheckzoneTakesEveryLine(t *testing.T) {
	for _, input := range []string{"examples/openshift", "examples/onprem.yaml", "pkg/export/testdata/route53.yaml"} {
		dir := t.TempDir()
		ticket := harness.CLI{T: t, Dir: dir}.Exits(0, "render", "-o", "zone", "-f", harness.Repo(input)).Stdout
		const top = ". 60 SOA ns. hostmaster.ns. 1 1h 10m 1w 60\n. 60 NS ns.\nns. 60 A 192.0.2.53\n"
		harness.WriteFile(t, filepath.Join(dir, "root"), top+ticket)
		if loaded, lines := checkZone(t, ".", filepath.Join(dir, "root"))-3, strings.Count(ticket, " IN "); loaded != lines || lines == 0 {
			t.Errorf("%s: %d records of %d were loaded", input, loaded, lines)
		}
	}
}
