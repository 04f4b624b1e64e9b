package dnscheck

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

// serveTwo starts two root servers. The first has an A record for every name, and the second has none and drops AAAA.
func serveTwo(t *testing.T) *Client {
	t.Helper()
	opts := Options{Roots: map[string][]netip.Addr{}, Resolver: netip.MustParseAddrPort("127.0.0.1:1")}
	for name, addr := range map[string]netip.Addr{"good": netip.MustParseAddr("127.2.0.1"), "bad": netip.MustParseAddr("127.2.0.2")} {
		conn, err := net.ListenPacket("udp", netip.AddrPortFrom(addr, opts.Port).String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		opts.Roots[name], opts.Port = []netip.Addr{addr}, netip.MustParseAddrPort(conn.LocalAddr().String()).Port()
		handler := func(w dns.ResponseWriter, query *dns.Msg) {
			reply, asked := new(dns.Msg).SetReply(query), query.Question[0]
			reply.Authoritative = true
			if name == "good" && asked.Qtype == dns.TypeA {
				header := dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
				reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.IPv4(192, 0, 2, 1)}}
			}
			if name == "good" || asked.Qtype != dns.TypeAAAA {
				_ = w.WriteMsg(reply)
			}
		}
		go func() { _ = dns.ActivateAndServe(nil, conn, dns.HandlerFunc(handler)) }()
	}
	return New(opts)
}

func TestATargetIsInDoubtIfAServerDeniesAAndDropsAAAA(t *testing.T) {
	hop := serveTwo(t).Hop(t.Context(), "pool")
	if hop.Problem != nil || !strings.Contains(hop.Doubt, "bad (127.2.0.2) has no A record") {
		t.Errorf("got %+v", hop)
	}
}
