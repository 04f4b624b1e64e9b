package test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

const roundTrip = 50 * time.Millisecond

// BenchmarkValidate runs the whole binary on a zone three levels below the root, behind proxies
// that add a round trip to each query, and another to each TCP connection.
func BenchmarkValidate(b *testing.B) {
	for _, silent := range []bool{false, true} {
		b.Run(fmt.Sprint("silent=", silent), func(b *testing.B) {
			n, dir, code := newTree(b), b.TempDir(), 0
			flags, port := n.Start(b, dir), harness.FreePort(b)
			for host := range n.Zones {
				servesZone := slices.Contains([]int{harness.Server1, harness.Server2}, host)
				slowProxy(b, fmt.Sprintf("%s.%d:%d", n.Prefix, host, port), n.Addr(host), silent && servesZone)
			}
			slowProxy(b, n.Addr(53), n.Addr(harness.Server1), silent)
			if silent {
				code = 1
			}
			cli := n.cli(b, dir)
			for b.Loop() {
				cli.Exits(code, "validate", "c1."+dev, flags[0], fmt.Sprint("--dns-port=", port), "--resolver", n.Addr(53))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(roundTrip), "round-trips")
		})
	}
}

func slowProxy(b *testing.B, addr, upstream string, silent bool) {
	b.Helper()
	harness.ServeDNS(b, addr, func(w dns.ResponseWriter, query *dns.Msg) {
		time.Sleep(roundTrip)
		if w.LocalAddr().Network() == "tcp" {
			time.Sleep(roundTrip)
		}
		if reply, err := dns.Exchange(query, upstream); err == nil && !silent {
			_ = w.WriteMsg(reply)
		}
	})
}
