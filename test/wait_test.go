package test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// Between its first look and its last, a wait gives a server that was silent only a moment.
func TestAWaitDoesNotEndWithoutHearingASlowServerThatHasComeBack(t *testing.T) {
	t.Parallel()
	const current, outdated, slowness = 60, 21, 700 * time.Millisecond
	n, dir := newTree(t), t.TempDir()
	n.move(harness.Server1)
	delete(n.Zones, harness.Server2)
	n.Zones[outdated][dev] = strings.Replace(n.provided, "192.0.2.10", "192.0.2.9", 1)
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	writeSpec(t, dir, "target: 192.0.2.10", "")

	// The first server catches up just as the second comes back, with the old address.
	turned := make(chan struct{})
	serve := func(host, before, after int, delay time.Duration) {
		harness.ServeDNS(t, n.Addr(host), func(w dns.ResponseWriter, query *dns.Msg) {
			behind := before
			select {
			case <-turned:
				behind = after
				time.Sleep(delay)
			default:
			}
			if behind == 0 {
				return
			}
			if reply, err := dns.Exchange(query, n.Addr(behind)); err == nil {
				_ = w.WriteMsg(reply)
			}
		})
	}
	serve(harness.Server1, outdated, current, 0)
	serve(harness.Server2, 0, outdated, slowness)

	status := cli.Background(append([]string{"status", "-f", "c1.yaml", "--wait", "10s"}, flags...)...)
	status.Says("waiting: ")
	close(turned)
	status.Exits(3)
}

// This is the last step of moving a running cluster to a subzone.
func TestAWaitHasNothingToAskAboutRecordsThatWereBelowACut(t *testing.T) {
	t.Parallel()
	n, dir := newTree(t), t.TempDir()
	flags, cli := n.Start(t, dir), n.cli(t, dir)
	parent := filepath.Join(dir, "provider", "example.com.zone")
	harness.WriteFile(t, parent, n.Expand(harness.ParentZone))
	cli.Exits(0, "apply", "c1."+dev, "--dns-zone=example.com", "--api-target=192.0.2.10", "--yes")
	harness.WriteFile(t, parent, harness.ReadFile(t, parent)+dev+". 300 NS ns1.dns.net.\n")

	result := cli.Exits(0, append([]string{"delete", "c1." + dev, "--dns-zone=example.com", "--yes", "--wait=5s"}, flags...)...)
	if !strings.Contains(result.Stdout, "2 deleted") {
		t.Errorf("got\n%s", result.Stdout)
	}
}
