//go:build e2e

package surprise

import (
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	firstAddress  = "127.0.0.1"
	secondAddress = "127.0.0.2"
	// upstream is where Corefiles forward to. It gives every name the address forwarded.
	upstream  = "127.0.0.9:5353"
	forwarded = "198.51.100.250"
)

// server is a real DNS server.
type server interface {
	// configure adds to a world what the server needs beside the zone files.
	configure(*world)
	// ask runs the server on the files in dir until the test ends. One that does not start fails the test.
	ask(t *testing.T, dir string, names []string) answers
	// isPlain is true if zone files alone decide the answers, so that each warning must come true.
	isPlain() bool
}

// nsd is two servers: one for the top zone, and one for its children.
type nsd struct{}

func (nsd) configure(*world) {}

func (nsd) isPlain() bool { return true }

// ask follows the top zone's referrals to the children's server, as a resolver would. It also asks that server itself.
func (nsd) ask(t *testing.T, dir string, names []string) answers {
	t.Helper()
	parent, child := net.JoinHostPort(firstAddress, "53"), net.JoinHostPort(secondAddress, "53")
	childFiles := map[string]string{}
	for _, zone := range children {
		file := filepath.Join(dir, zoneFile(zone))
		if _, err := os.Stat(file); err == nil {
			childFiles[zone] = file
		}
	}
	harness.StartNSD(t, t.TempDir(), []string{firstAddress}, map[string]string{top: filepath.Join(dir, zoneFile(top))})
	serving := []string{parent}
	if len(childFiles) > 0 {
		harness.StartNSD(t, t.TempDir(), []string{secondAddress}, childFiles)
		serving = append(serving, child)
	}

	got := answers{}
	for _, at := range serving {
		harness.Eventually(t, func() error {
			_, err := harness.Ask(at, top, "SOA")
			return err
		})
		got.askAll(t, at, names)
	}
	for q, a := range got {
		if a.status == failure {
			t.Fatalf("NSD did not load the zone of %s", q.name)
		}
		if a.status == referral && q.at == parent && !slices.Contains(a.set.Values, elsewhere) {
			followed := got[question{child, q.name, q.kind}]
			followed.isDelegated = true
			got[q] = followed
		}
	}
	return got
}

// coreDNS is one server for all that its Corefile names.
type coreDNS struct{}

func (coreDNS) configure(w *world) { w.drawCorefile() }

func (coreDNS) isPlain() bool { return false }

// ask tries every address and port that a Corefile may name, since a new block can take or lose any of them.
func (coreDNS) ask(t *testing.T, dir string, names []string) answers {
	t.Helper()
	process := harness.Start(t, filepath.Join(dir, zoneDir), func() error { return nil }, harness.Repo("bin/coredns"), "-conf", "Corefile")
	harness.Eventually(t, func() error {
		if !process.Running() {
			t.Fatalf("CoreDNS does not start:\n%s", process.Output())
		}
		// It prints its version once all of its blocks listen.
		if !strings.Contains(process.Output(), "CoreDNS-") {
			return errors.New("CoreDNS has not started")
		}
		return nil
	})

	got, homes := answers{}, map[string]string{}
	for _, address := range []string{firstAddress, secondAddress} {
		for _, port := range ports {
			at := net.JoinHostPort(address, port)
			if _, err := harness.Ask(at, top, "SOA"); !errors.Is(err, syscall.ECONNREFUSED) {
				got.askAll(t, at, names)
			}
			for _, child := range children {
				// A socket that does not answer is no child's home.
				if soa, _ := harness.Ask(at, child, "SOA"); len(soa) > 0 {
					homes[child] = at
				}
			}
		}
	}
	// A listener that has only the top zone refers to one that has the child, and a resolver would follow.
	for q, a := range maps.Clone(got) {
		if a.status == referral && homes[a.set.Name] != "" && !slices.Contains(a.set.Values, elsewhere) {
			followed := got[question{homes[a.set.Name], q.name, q.kind}]
			followed.isDelegated = true
			got[q] = followed
		}
	}
	return got
}

func serveUpstream(t *testing.T) {
	t.Helper()
	harness.ServeDNS(t, upstream, func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if q := query.Question[0]; q.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: q.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: 300}
			reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.ParseIP(forwarded)}}
		}
		_ = w.WriteMsg(reply) // CoreDNS may have been stopped.
	})
}
