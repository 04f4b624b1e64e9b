package test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	roundTrip = 50 * time.Millisecond
	// timeOut is how long dnsctl gives a silent server.
	timeOut = 3 * time.Second
	// waitTarget is the most queries that 30 s of --wait may send.
	waitTarget = 400
)

func (f *farTree) measure(b *testing.B, cli harness.CLI, code int, unit time.Duration, unitName string, args ...string) {
	b.Helper()
	for b.Loop() {
		cli.Exits(code, slices.Concat(args, f.flags)...)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(unit), unitName)
	b.ReportMetric(float64(f.queries.Load())/float64(b.N), "queries")
}

// measureWait fails if 30 s of waiting take more queries than the target.
func (f *farTree) measureWait(b *testing.B, args ...string) {
	b.Helper()
	f.measure(b, f.cli, 3, time.Second, "s", append(args, "--wait=30s")...)
	if queries := f.queries.Load() / int64(b.N); queries > waitTarget {
		b.Errorf("%d queries, and the target is %d", queries, waitTarget)
	}
}

// BenchmarkValidateHealthy runs the whole binary on a signed zone three cuts below the root, whose servers have no glue.
func BenchmarkValidateHealthy(b *testing.B) {
	for _, c := range []struct {
		name, command string
		hasProvider   bool
		delay         time.Duration
	}{
		{"validate", "validate", true, roundTrip},
		{"validate_by_name", "validate", false, roundTrip},
		{"status", "status", true, roundTrip},
		{"status_by_name", "status", false, roundTrip},
		{"validate_at_350ms", "validate", true, 7 * roundTrip},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := newTree(b)
			n.zone(devServers + "api.internal.c1 A 192.0.2.11\n")
			n.signParent(delegation + n.signZone(1).DS())
			far := startFar(b, n, c.delay)
			cli := far.cli
			if !c.hasProvider {
				cli.Env = nil
			}
			far.measure(b, cli, 0, c.delay, "round-trips", c.command, "c1."+dev)
		})
	}
}

// BenchmarkValidateSilent shows that a silent server is given up once, and the resolver once more.
func BenchmarkValidateSilent(b *testing.B) {
	b.Run("all_servers_and_the_resolver", func(b *testing.B) {
		far := startFar(b, newTree(b), roundTrip, harness.Server1, harness.Server2, 53)
		far.measure(b, far.cli, 1, timeOut, "time-outs", "validate", "c1."+dev)
	})
	b.Run("one_server_from_DNS_alone", func(b *testing.B) {
		far := startFar(b, newTree(b), roundTrip, harness.Server2)
		far.cli.Env = nil
		far.measure(b, far.cli, 0, timeOut, "time-outs", "validate", "c1."+dev)
	})
	for name, silent := range map[string][]int{"no_server": nil, "one_server": {harness.Server2}} {
		b.Run("status_of_1000_clusters/"+name, func(b *testing.B) {
			var records, specs strings.Builder
			for i := range 1000 {
				fmt.Fprintf(&records, "api.k%d A 192.0.2.10\n", i)
				fmt.Fprintf(&specs, "---\n{apiVersion: dnsctl/v1alpha1, kind: ClusterDNS, metadata: {name: k%d.%s}, "+
					"spec: {zone: {name: %[2]s}, api: {target: 192.0.2.10, internalName: none}}}\n", i, dev)
			}
			n := newTree(b)
			n.zone(devServers + records.String())
			far := startFar(b, n, roundTrip, silent...)
			harness.WriteFile(b, filepath.Join(far.cli.Dir, "fleet.yaml"), specs.String())
			far.measure(b, far.cli, 0, timeOut, "time-outs", "status", "-f", "fleet.yaml")
		})
	}
}

// BenchmarkValidateWait waits for 30 s on a zone under a signed top-level domain with 13 servers.
func BenchmarkValidateWait(b *testing.B) {
	for _, c := range []struct {
		name, command, delegation string
		// hosting is the zone of the servers' names.
		hosting     string
		hasProvider bool
	}{
		{"validate_until_delegated", "validate", "", "dns.net", true},
		{"status_until_live", "status", delegation, "dns.net", true},
		{"status_by_name", "status", delegation, "dns.net", false},
		{"status_with_servers_named_under_the_same_TLD", "status",
			"dev NS ns1.dns.com.\ndev NS ns2.dns.com.\ndns NS ns.dns\nns.dns A #.6\n", "dns.com", true},
	} {
		b.Run(c.name, func(b *testing.B) {
			const zone = "dev.com"
			n := newTree(b)
			var servers, glue string
			for host := 100; host < 113; host++ {
				servers += fmt.Sprintf("com. NS t%d.dns.net.\n", host)
				glue += fmt.Sprintf("t%d.dns.net. A #.%[1]d\n", host)
			}
			n.Zones[harness.Root]["."] = strings.Replace(n.Zones[harness.Root]["."], "com NS tld.dns.net.\n", servers+glue, 1)
			n.Zones[harness.Hosting]["dns.net"] += glue
			n.Zones[harness.Hosting][c.hosting] = n.Zones[harness.Hosting]["dns.net"]
			n.provided = strings.ReplaceAll(n.provided, "dns.net", c.hosting)
			n.Zones[harness.TLD]["com"] = servers + c.delegation
			n.signAboveParent("")
			for host := 100; host < 113; host++ {
				n.Zones[host] = map[string]string{"com": n.Zones[harness.TLD]["com"]}
			}
			n.Zones[harness.Server1][zone], n.Zones[harness.Server2][zone] = n.provided, n.provided
			far := startFar(b, n, roundTrip)
			harness.WriteFile(b, filepath.Join(far.cli.Dir, "provider", zone+".zone"), n.Expand(n.provided))
			if !c.hasProvider {
				far.cli.Env = nil
			}
			far.measureWait(b, c.command, "c1."+zone)
		})
	}
}

// BenchmarkValidateCloudTree asks about a name that is missing from a zone with as many servers on its way as at Route 53.
func BenchmarkValidateCloudTree(b *testing.B) {
	for _, c := range []struct{ name, command string }{
		{"status", "status -f c1.yaml"},
		{"status_until_live", "status -f c1.yaml --wait=30s"},
		{"validate_until_delegated", "validate -f c1.yaml --wait=30s"},
	} {
		b.Run(c.name, func(b *testing.B) {
			n := newCloudTree(b)
			if c.name == "validate_until_delegated" {
				n.texts["example.com"] = strings.ReplaceAll(n.texts["example.com"], dev, "other.example.com")
			}
			n.load()
			far := n.startFar(b, roundTrip)
			far.measure(b, far.cli, 3, time.Second, "s", strings.Fields(c.command)...)
		})
	}
}
