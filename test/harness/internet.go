package harness

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
)

// Internet is a small DNS tree on one /24 of loopback. In its zones, #.N stands for the address of host N.
type Internet struct {
	Prefix string
	Port   int
	// Zones holds each host's zones by name. A zone's SOA is added unless it has one.
	Zones map[int]map[string]string
	// Silent hosts take queries and never answer.
	Silent []int
}

// The hosts of NewInternet.
const (
	Root    = 2
	TLD     = 3
	Parent1 = 4
	Parent2 = 5
	Hosting = 6
	Server1 = 11
	Server2 = 12
)

// ParentZone is example.com without a delegation.
const ParentZone = "@ NS a\n@ NS b\na A #.4\nb A #.5\n"

// NewInternet has a root, com and net, example.com on two hosts, and dns.net, which names the hosts
// ns1 and ns2 (Server1 and Server2), old (21), lame (31) and down (40).
func NewInternet(t T, subnet int) *Internet {
	t.Helper()
	return &Internet{Prefix: fmt.Sprint("127.0.", subnet), Port: FreePort(t), Zones: map[int]map[string]string{
		Root: {".": "@ NS root.dns.net.\ncom NS tld.dns.net.\nnet NS tld.dns.net.\n" +
			"root.dns.net. A #.2\ntld.dns.net. A #.3\nnet NS a.tld.net.\na.tld.net. A #.3\n"},
		TLD: {
			"com": "@ NS tld.dns.net.\nexample NS a.example\nexample NS b.example\na.example A #.4\nb.example A #.5\n",
			"net": "@ NS a.tld\na.tld A #.3\ndns NS ns.dns\nns.dns A #.6\n",
		},
		Parent1: {"example.com": ParentZone},
		Parent2: {"example.com": ParentZone},
		Hosting: {"dns.net": "@ NS ns\nns A #.6\nroot A #.2\ntld A #.3\nns1 A #.11\nns2 A #.12\nold A #.21\nlame A #.31\ndown A #.40\n"},
	}}
}

// SingleParent leaves example.com on Parent1 alone, so that it is one file.
func (n *Internet) SingleParent() {
	delete(n.Zones, Parent2)
	n.Zones[Parent1]["example.com"] = "@ NS a\na A #.4\n"
	n.Zones[TLD]["com"] = "@ NS tld.dns.net.\nexample NS a.example\na.example A #.4\n"
}

// Addr returns a host's address and port.
func (n *Internet) Addr(host int) string { return fmt.Sprintf("%s.%d:%d", n.Prefix, host, n.Port) }

// Expand fills in a zone's addresses, TTL and SOA.
func (n *Internet) Expand(zone string) string {
	if !strings.Contains(zone, "SOA") {
		zone = "@ SOA ns.dns.net. hostmaster.dns.net. 1 1h 10m 1w 60\n" + zone
	}
	return "$TTL 300\n" + strings.ReplaceAll(zone, "#.", n.Prefix+".")
}

// ZoneFile returns the name of the file that Write gives a host's zone.
func ZoneFile(host int, zone string) string {
	return fmt.Sprintf("host%d/%s.zone", host, strings.ReplaceAll(strings.Trim(zone, "."), "/", "_"))
}

// Write writes the zone files and root.hints, starts the silent hosts, and returns the flags that
// point dnsctl at the tree.
func (n *Internet) Write(t T, dir string) []string {
	t.Helper()
	for host, zones := range n.Zones {
		for name, zone := range zones {
			WriteFile(t, filepath.Join(dir, ZoneFile(host, name)), n.Expand(zone))
		}
	}
	for _, host := range n.Silent {
		ServeDNS(t, n.Addr(host), func(dns.ResponseWriter, *dns.Msg) {})
	}
	WriteFile(t, filepath.Join(dir, "root.hints"), fmt.Sprintf(". 300 NS root.dns.net.\nroot.dns.net. 300 A %s.%d\n", n.Prefix, Root))
	return []string{"--root-hints=" + filepath.Join(dir, "root.hints"), fmt.Sprint("--dns-port=", n.Port)}
}

// Start serves the tree from one real CoreDNS, which reloads a zone when its serial changes.
func (n *Internet) Start(t T, dir string) []string {
	t.Helper()
	flags := n.Write(t, dir)
	var corefile strings.Builder
	for host, zones := range n.Zones {
		for name := range zones {
			const block = "%s:%d {\n bind %s.%d\n file %s {\n  reload 50ms\n }\n}\n"
			fmt.Fprintf(&corefile, block, name, n.Port, n.Prefix, host, ZoneFile(host, name))
		}
	}
	WriteFile(t, filepath.Join(dir, "Corefile"), corefile.String())
	Start(t, dir, n.Ready, Repo("bin/coredns"), "-conf", "Corefile")
	return flags
}

// Ready returns nil once every host answers.
func (n *Internet) Ready() error {
	for host := range n.Zones {
		if _, _, err := new(dns.Client).Exchange(new(dns.Msg).SetQuestion("invalid.", dns.TypeA), n.Addr(host)); err != nil {
			return err
		}
	}
	return nil
}

// ServeDNS answers on UDP and TCP until the test ends.
func ServeDNS(t T, addr string, handler dns.HandlerFunc) {
	t.Helper()
	udp, err := net.ListenPacket("udp", addr)
	if err != nil {
		t.Fatalf("%v", err)
	}
	tcp, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatalf("%v", err)
	}
	for _, server := range []*dns.Server{{PacketConn: udp, Handler: handler}, {Listener: tcp, Handler: handler}} {
		go func() { _ = server.ActivateAndServe() }() // It ends when its socket closes.
	}
	t.Cleanup(func() { _, _ = udp.Close(), tcp.Close() })
}

// Resolver stands in for a recursive resolver by passing every question to a server, and logs them.
type Resolver struct {
	mu  sync.Mutex
	log []string
}

// StartResolver passes questions in dev.example.com to the first server, and others to the last.
// It answers SERVFAIL when it gets no answer.
func StartResolver(t T, addr string, upstreams ...string) *Resolver {
	t.Helper()
	r := &Resolver{}
	ServeDNS(t, addr, func(w dns.ResponseWriter, query *dns.Msg) {
		name := query.Question[0].Name
		r.mu.Lock()
		r.log = append(r.log, name)
		r.mu.Unlock()
		upstream := upstreams[len(upstreams)-1]
		if dns.IsSubDomain("dev.example.com.", name) {
			upstream = upstreams[0]
		}
		reply, _, err := (&dns.Client{Timeout: time.Second}).Exchange(query, upstream)
		if err != nil || reply.Rcode == dns.RcodeRefused {
			reply = new(dns.Msg).SetRcode(query, dns.RcodeServerFailure)
		}
		reply.Authoritative, reply.RecursionAvailable = false, true
		_ = w.WriteMsg(reply) // The asker may have given up.
	})
	return r
}

// Asked returns the names that the resolver has been asked about.
func (r *Resolver) Asked() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.log)))
}
