package test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// farTree is a tree behind proxies that add a round trip to each query, and another to each TCP connection.
type farTree struct {
	cli     harness.CLI
	port    int
	flags   []string
	queries atomic.Int64
}

func startFar(t testing.TB, n *tree, delay time.Duration, silent ...int) *farTree {
	t.Helper()
	dir, port := t.TempDir(), harness.FreePort(t)
	far := &farTree{cli: n.cli(t, dir), port: port}
	far.flags = []string{n.Start(t, dir)[0], fmt.Sprint("--dns-port=", port), "--resolver", fmt.Sprintf("%s.53:%d", n.Prefix, port)}
	proxy := func(host int, upstream string) {
		harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, host, port), func(w dns.ResponseWriter, query *dns.Msg) {
			far.queries.Add(1)
			time.Sleep(delay)
			if w.LocalAddr().Network() == "tcp" {
				time.Sleep(delay)
			}
			if reply, err := dns.Exchange(query, upstream); err == nil && !slices.Contains(silent, host) {
				_ = w.WriteMsg(reply)
			}
		})
	}
	for host := range n.Zones {
		proxy(host, n.Addr(host))
	}
	n.resolver(t)
	proxy(53, n.Addr(53))
	return far
}
