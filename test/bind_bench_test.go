package test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	benchHosts   = 100
	benchForward = "example.com"
	benchReverse = "2.0.192.in-addr.arpa"
)

// writeBareMetalCluster writes an OpenShift cluster's files, and returns its records by zone.
func writeBareMetalCluster(b *testing.B, dir string) map[string][]string {
	b.Helper()
	records := map[string][]string{benchForward: {"*.apps.ocp.example.com. 60 A 192.0.2.6"}}
	add := func(host string, last int) {
		records[benchForward] = append(records[benchForward], fmt.Sprintf("%s.ocp.example.com. 60 A 192.0.2.%d", host, last))
		records[benchReverse] = append(records[benchReverse], fmt.Sprintf("%d.%s. 60 PTR %s.ocp.example.com.", last, benchReverse, host))
	}
	add("api", 5)
	add("api-int", 5)
	var agent strings.Builder
	agent.WriteString("apiVersion: v1beta1\nkind: AgentConfig\nmetadata: {name: ocp}\nrendezvousIP: 192.0.2.10\nhosts:\n")
	for i := range benchHosts {
		add(fmt.Sprint("host-", i), 10+i)
		fmt.Fprintf(&agent, "- {hostname: host-%d, networkConfig: {interfaces: [{ipv4: {address: [{ip: 192.0.2.%d}]}}]}}\n", i, 10+i)
	}
	harness.WriteFile(b, filepath.Join(dir, "ocp/agent-config.yaml"), agent.String())
	install := harness.ReadFile(b, harness.Repo("examples/openshift/install-config.yaml"))
	harness.WriteFile(b, filepath.Join(dir, "ocp/install-config.yaml"), install)
	return records
}

// updatesSoFar adds up the zones' serials, which BIND raises by one with each update.
func updatesSoFar(b *testing.B, server *harness.Primary) (sum uint32) {
	b.Helper()
	for _, zone := range []string{benchForward, benchReverse} {
		reply, err := dns.Exchange(new(dns.Msg).SetQuestion(zone+".", dns.TypeSOA), server.Addr)
		if err != nil {
			b.Fatal(err)
		}
		sum += reply.Answer[0].(*dns.SOA).Serial
	}
	return sum
}

// BenchmarkBIND alternates dnsctl's apply with nsupdate sending the same records blind, one message a zone.
func BenchmarkBIND(b *testing.B) {
	dir := b.TempDir()
	zones := map[string]string{benchForward: harness.EmptyZone(benchForward), benchReverse: harness.EmptyZone(benchReverse)}
	server := harness.StartBIND(b, dir, harness.PrimaryOptions{Zones: zones})
	cli := harness.CLI{T: b, Dir: dir, Env: []string{"DNSCTL_PROVIDER=" + server.URL}}
	records := writeBareMetalCluster(b, dir)
	nsupdate := func(verb string) {
		var script strings.Builder
		fmt.Fprintln(&script, "server", strings.Replace(server.Addr, ":", " ", 1))
		for zone, lines := range records {
			fmt.Fprintf(&script, "zone %s\nupdate %s %s\nsend\n", zone, verb, strings.Join(lines, "\nupdate "+verb+" "))
		}
		cmd := exec.Command("nsupdate", "-v", "-k", server.KeyFile)
		cmd.Stdin = strings.NewReader(script.String())
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("nsupdate: %v\n%s", err, output)
		}
	}
	timed := func(work func()) time.Duration {
		start := time.Now()
		work()
		return time.Since(start)
	}

	var ours, theirs []time.Duration
	var updates uint32
	for b.Loop() {
		before := updatesSoFar(b, server)
		ours = append(ours, timed(func() { cli.Exits(0, "apply", "-f", "ocp", "--yes") }))
		updates += updatesSoFar(b, server) - before
		cli.Exits(0, "delete", "-f", "ocp", "--yes")

		theirs = append(theirs, timed(func() { nsupdate("add") }))
		// This shows that the records are the same.
		cli.Exits(0, "plan", "-f", "ocp", "--detailed-exitcode")
		nsupdate("delete")
	}
	median := func(times []time.Duration) float64 {
		return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours), "dnsctl-ms")
	b.ReportMetric(median(theirs), "nsupdate-ms")
	b.ReportMetric(median(ours)/median(theirs), "times-as-long")
	b.ReportMetric(float64(updates)/float64(len(ours)*len(zones)), "updates/zone")
}
