package dnscheck

import (
	"net"
	"net/netip"
	"testing"

	"github.com/miekg/dns"
)

// drops stands for the response code of a question that gets no reply.
const drops = -1

// serveTwo starts two root servers. The good one has this record. The bad one has none, and gives AAAA this response code.
func serveTwo(t *testing.T, record string, rcode int) *Client {
	t.Helper()
	rr, err := dns.NewRR(record)
	if err != nil {
		t.Fatal(err)
	}
	opts := Options{Roots: map[string][]netip.Addr{}, Resolver: netip.MustParseAddrPort("127.0.0.1:1")}
	for name, addr := range map[string]netip.Addr{"good": netip.MustParseAddr("127.2.0.1"), "bad": netip.MustParseAddr("127.2.0.2")} {
		conn, err := net.ListenPacket("udp", netip.AddrPortFrom(addr, opts.Port).String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		opts.Roots[name], opts.Port = []netip.Addr{addr}, netip.MustParseAddrPort(conn.LocalAddr().String()).Port()
		handler := func(w dns.ResponseWriter, query *dns.Msg) {
			reply, qtype := new(dns.Msg).SetReply(query), query.Question[0].Qtype
			reply.Authoritative = true
			if name == "good" && qtype == rr.Header().Rrtype {
				reply.Answer = []dns.RR{rr}
			}
			if name == "bad" && qtype == dns.TypeAAAA {
				reply.Rcode = rcode
			}
			if reply.Rcode != drops {
				_ = w.WriteMsg(reply)
			}
		}
		go func() { _ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(handler)) }()
	}
	return New(opts)
}

func TestATargetAtAServerThatDeniesAAndFailsOnAAAA(t *testing.T) {
	const ipv4, ipv6 = "pool. A 192.0.2.1", "pool. AAAA 2001:db8::1"
	for _, c := range []struct {
		name, record           string
		rcode                  int
		wantProblem, wantDoubt string
	}{
		{"silence leaves it in doubt", ipv4, drops, "", "bad (127.2.0.2) has no A record for it, and for AAAA it does not answer"},
		{"SERVFAIL leaves no address", ipv4, dns.RcodeServerFailure, "a server of the root gives no address for pool", ""},
		{"after SERVFAIL the other gives AAAA", ipv6, dns.RcodeServerFailure, "", ""},
		{"after silence the other gives AAAA", ipv6, drops, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			hop := serveTwo(t, c.record, c.rcode).Hop(t.Context(), "pool")
			problem := ""
			if hop.Problem != nil {
				problem = hop.Problem.Headline()
			}
			if problem != c.wantProblem || hop.Doubt != c.wantDoubt {
				t.Errorf("got the problem %q and the doubt %q", problem, hop.Doubt)
			}
		})
	}
}
