package test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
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
	// swapped has, for some hosts, another whose zones they answer from.
	swapped sync.Map
	// swappedOnce is the same for their next query alone.
	swappedOnce sync.Map
}

// queriesOfUnmet returns those of one run, which has to exit 3.
func (f *farTree) queriesOfUnmet(command string, moreArgs ...string) int64 {
	f.cli.T.Helper()
	f.cli.Exits(3, slices.Concat(strings.Fields(command), moreArgs, f.flags)...)
	return f.queries.Swap(0)
}

// swap has these hosts answer from another's zones from now on.
func (f *farTree) swap(hosts []int, other int) {
	for _, host := range hosts {
		f.swapped.Store(host, other)
	}
}

func (f *farTree) swapOnce(hosts []int, other int) {
	for _, host := range hosts {
		f.swappedOnce.Store(host, other)
	}
}

func (f *farTree) upstreamOf(host int) int {
	if other, isSwapped := f.swappedOnce.LoadAndDelete(host); isSwapped {
		return other.(int)
	}
	if other, isSwapped := f.swapped.Load(host); isSwapped {
		return other.(int)
	}
	return host
}

func startFar(t testing.TB, n *tree, delay time.Duration, silent ...int) *farTree {
	t.Helper()
	dir, port := t.TempDir(), harness.FreePort(t)
	far := &farTree{cli: n.cli(t, dir), port: port}
	far.flags = []string{n.Start(t, dir)[0], fmt.Sprint("--dns-port=", port), "--resolver", fmt.Sprintf("%s.53:%d", n.Prefix, port)}
	proxy := func(host int) {
		harness.ServeDNS(t, fmt.Sprintf("%s.%d:%d", n.Prefix, host, port), func(w dns.ResponseWriter, query *dns.Msg) {
			far.queries.Add(1)
			time.Sleep(delay)
			if w.LocalAddr().Network() == "tcp" {
				time.Sleep(delay)
			}
			if reply, err := dns.Exchange(query, n.Addr(far.upstreamOf(host))); err == nil && !slices.Contains(silent, host) {
				_ = w.WriteMsg(reply)
			}
		})
	}
	for host := range n.Zones {
		proxy(host)
	}
	n.resolver(t)
	proxy(53)
	return far
}
