package dnswalk_test

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

var loopback = netip.MustParseAddr("127.0.0.1")

// serve makes one handler the root, and every other server too.
func serve(t *testing.T, handler dns.HandlerFunc) *dnswalk.Walker {
	t.Helper()
	for {
		tcp, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = tcp.Close() })
		udp, err := net.ListenPacket("udp", tcp.Addr().String())
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = udp.Close() })
		go func() { _ = dns.ActivateAndServe(tcp, nil, handler) }()
		go func() { _ = dns.ActivateAndServe(nil, udp, handler) }()
		return dnswalk.New([]dnswalk.Host{{Name: "root", Glue: []netip.Addr{loopback}}},
			netip.MustParseAddrPort(tcp.Addr().String()).Port())
	}
}

func records(lines ...string) (rrs []dns.RR) {
	for _, line := range lines {
		rr, err := dns.NewRR(line)
		if err != nil {
			panic(err)
		}
		rrs = append(rrs, rr)
	}
	return rrs
}

func answer(query *dns.Msg, lines ...string) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative, reply.Answer = true, records(lines...)
	return reply
}

func TestAwkwardServersAreStillUnderstood(t *testing.T) {
	var dropped atomic.Int32
	for name, quirk := range map[string]func(dns.ResponseWriter, *dns.Msg) *dns.Msg{
		"truncation": func(w dns.ResponseWriter, query *dns.Msg) *dns.Msg {
			if w.LocalAddr().Network() == "udp" {
				reply := answer(query)
				reply.Truncated = true
				return reply
			}
			return answer(query, "host. A 192.0.2.1")
		},
		"no EDNS": func(_ dns.ResponseWriter, query *dns.Msg) *dns.Msg {
			if query.IsEdns0() != nil {
				return new(dns.Msg).SetRcodeFormatError(query)
			}
			return answer(query, "host. A 192.0.2.1")
		},
		"a lost packet": func(_ dns.ResponseWriter, query *dns.Msg) *dns.Msg {
			if dropped.Add(1) <= 2 {
				return &dns.Msg{}
			}
			return answer(query, "host. A 192.0.2.1")
		},
		"stray replies and records": func(w dns.ResponseWriter, query *dns.Msg) *dns.Msg {
			wrongID := answer(query, "host. A 192.0.2.66")
			wrongID.Id++
			_, _ = w.Write([]byte("junk"))
			_ = w.WriteMsg(wrongID)
			return answer(query, "other. A 192.0.2.66", "HOST. A 192.0.2.1")
		},
	} {
		walker := serve(t, func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(quirk(w, query)) })
		if got := walker.Resolve(t.Context(), "host"); fmt.Sprint(got.Addresses) != "[192.0.2.1]" {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

// Unbound asks again after such a reply, and never reads the right one behind it.
func TestAReplyToAnotherQuestionSpoilsItsTry(t *testing.T) {
	for spoiled, want := range map[int32]string{2: "<nil>", 3: "replies to another question than it was asked"} {
		var tries atomic.Int32
		walker := serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
			if tries.Add(1) <= spoiled {
				other := answer(query)
				other.Question[0].Name = "other."
				_ = w.WriteMsg(other)
			}
			_ = w.WriteMsg(answer(query, "host. A 192.0.2.1"))
		})
		if got := walker.Paths(t.Context(), "host", dns.TypeA)[0].Err; fmt.Sprint(got) != want {
			t.Errorf("after %d spoiled tries, got %v", spoiled, got)
		}
	}
}

func TestGlueIsTakenOnlyFromItsOwnZone(t *testing.T) {
	// One reply serves both levels: the root's part of it is the referral to com.
	walker := serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.Ns = records("com. NS ns.com.", "net. NS stray.com.", "zone.com. NS ns.other.net.", "zone.com. NS ns.zone.com.")
		reply.Extra = records("ns.com. A 127.0.0.1", "ns.other.net. A 127.0.0.66", "ns.zone.com. A 127.0.0.7")
		_ = w.WriteMsg(reply)
	})
	steps := walker.Trace(t.Context(), "zone.com")
	if len(steps) != 2 || fmt.Sprint(steps[1].Level, steps[1].Hosts) != "com[{ns.other.net []} {ns.zone.com [127.0.0.7]}]" {
		t.Errorf("got %+v", steps)
	}
}

func TestAnEndlessSupplyOfServersIsBounded(t *testing.T) {
	var asked atomic.Int32
	walker := serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		reply, labels := new(dns.Msg).SetReply(query), dns.SplitDomainName(query.Question[0].Name)
		for i, n := 0, asked.Add(1); i < 8; i++ {
			reply.Ns = append(reply.Ns, records(fmt.Sprintf("%s. NS ns.z%d-%d.", labels[len(labels)-1], n, i))...)
		}
		_ = w.WriteMsg(reply)
	})
	if got := walker.Resolve(t.Context(), "ns.start"); !errors.Is(got.Err, dnswalk.ErrLimit) || asked.Load() > 3*3000 {
		t.Errorf("got %+v after %d queries", got, asked.Load())
	}
}

func TestAnInterceptingResolverIsNoRoot(t *testing.T) {
	walker := serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		reply := answer(query, "zone.com. NS ns.cached.net.")
		reply.Authoritative, reply.RecursionAvailable = false, true
		_ = w.WriteMsg(reply)
	})
	if steps := walker.Trace(t.Context(), "zone.com"); len(steps) != 1 || steps[0].Outcome != dnswalk.Failed {
		t.Errorf("got %+v", steps)
	}
}

func TestHints(t *testing.T) {
	const hints = "; comment\r\n.  3600000  NS  A.ROOT.\r\nA.ROOT.  3600000  A  192.0.2.1\r\n" +
		"a.root. AAAA 2001:db8::1\r\n. NS no-address.\r\n"
	for _, text := range []string{hints, "\ufeff" + hints} {
		hosts, err := dnswalk.ParseHints(strings.NewReader(text))
		if err != nil || fmt.Sprint(hosts) != "[{a.root [192.0.2.1 2001:db8::1]}]" {
			t.Errorf("got %v, %v", hosts, err)
		}
	}
	for _, text := range []string{"", ". NS a.root.\n", "a.root. A nonsense\n", hints + strings.Repeat(";\n", 1<<20)} {
		if _, err := dnswalk.ParseHints(strings.NewReader(text)); err == nil {
			t.Errorf("%.40q was accepted", text)
		}
	}
}

func TestAServerOnIPv6Alone(t *testing.T) {
	udp, err := net.ListenPacket("udp", "[::1]:0")
	if err != nil {
		t.Skipf("this machine has no IPv6 loopback: %v", err)
	}
	defer udp.Close()
	go func() {
		_ = dns.ActivateAndServe(nil, udp, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			_ = w.WriteMsg(answer(query, "host. AAAA 2001:db8::1"))
		}))
	}()
	root := netip.MustParseAddrPort(udp.LocalAddr().String())
	walker := dnswalk.New([]dnswalk.Host{{Name: "root", Glue: []netip.Addr{root.Addr()}}}, root.Port())
	if got := walker.Resolve(t.Context(), "host"); fmt.Sprint(got.Addresses) != "[2001:db8::1]" {
		t.Errorf("got %+v", got)
	}
}

// serveRoots makes one handler thirteen root servers, and counts the queries of all.
func serveRoots(t *testing.T, handler dns.HandlerFunc) (*dnswalk.Walker, *atomic.Int32) {
	t.Helper()
	var queries atomic.Int32
	var roots []dnswalk.Host
	port := uint16(0)
	for i := range byte(13) {
		addr := netip.AddrFrom4([4]byte{127, 1, 0, i + 1})
		conn, err := net.ListenPacket("udp", netip.AddrPortFrom(addr, port).String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		port = netip.MustParseAddrPort(conn.LocalAddr().String()).Port()
		roots = append(roots, dnswalk.Host{Name: fmt.Sprint("root", i), Glue: []netip.Addr{addr}})
		go func() {
			_ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
				queries.Add(1)
				handler(w, query)
			}))
		}()
	}
	return dnswalk.New(roots, port), &queries
}

func TestALaterLookAsksAllOnlyIfOneHasChanged(t *testing.T) {
	var version atomic.Int32
	walker, queries := serveRoots(t, func(w dns.ResponseWriter, query *dns.Msg) {
		_ = w.WriteMsg(answer(query, fmt.Sprint("host. A 192.0.2.", version.Load())))
	})
	look := func(wantQueries int32, wantRecalled bool) {
		t.Helper()
		for _, step := range walker.Paths(t.Context(), "host", dns.TypeA) {
			if got := fmt.Sprint(dnswalk.Addresses(step.Reply.Answer, "host")); got != fmt.Sprintf("[192.0.2.%d]", version.Load()) {
				t.Errorf("%s has %s", step.Host, got)
			}
		}
		if got := queries.Swap(0); got != wantQueries || walker.TookShortCuts() != wantRecalled {
			t.Errorf("%d queries, recalled %t; want %d, %t", got, walker.TookShortCuts(), wantQueries, wantRecalled)
		}
	}
	look(13, false)
	walker = walker.Again()
	look(1, true)
	// A look that does not ask the question leaves the agreement as it was.
	walker = walker.Again().Again()
	look(1, true)
	version.Add(1)
	walker = walker.Again()
	look(13, false)
	walker = walker.Afresh()
	look(13, false)
}

func TestASilentServerIsGivenUpOnceAndMayComeBack(t *testing.T) {
	var isUp atomic.Bool
	var dropped atomic.Int32
	walker, _ := serveRoots(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if strings.HasPrefix(w.LocalAddr().String(), "127.1.0.1:") && !isUp.Load() {
			dropped.Add(1)
			return
		}
		_ = w.WriteMsg(answer(query))
	})
	for i := range 20 {
		if first := walker.Paths(t.Context(), fmt.Sprint("host", i), dns.TypeA)[0]; !errors.Is(first.Err, dnswalk.ErrSilent) {
			t.Fatalf("got %+v", first)
		}
	}
	if dropped.Load() != 3 {
		t.Errorf("it was sent %d queries, want the three tries of one", dropped.Load())
	}
	isUp.Store(true)
	if first := walker.Again().Paths(t.Context(), "host", dns.TypeA)[0]; first.Err != nil {
		t.Errorf("once it is back, got %+v", first)
	}
}
