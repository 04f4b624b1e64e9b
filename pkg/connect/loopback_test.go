package connect_test

import (
	"log"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/pkg/validate"
)

const parentZone = `$ORIGIN example.com.
@ 300 IN SOA ns.example.net. admin 1 7200 900 86400 60
@ 300 IN NS ns.example.net.
`

// serveZoneFilesOnLoopback makes a directory that holds example.com, and starts two name servers.
// The first stands for the root and for example.com, and the second serves dev.example.com.
func serveZoneFilesOnLoopback() (url string, opts validate.Options, stop func()) {
	dir := orPanic(os.MkdirTemp("", "zones"))
	if err := os.WriteFile(filepath.Join(dir, "example.com.zone"), []byte(parentZone), 0o600); err != nil {
		log.Panic(err)
	}
	parent := orPanic(net.ListenPacket("udp", "127.0.0.1:0"))
	root := netip.MustParseAddrPort(parent.LocalAddr().String())
	child := orPanic(net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 2), Port: int(root.Port())}))
	go func() { _ = dns.ActivateAndServe(nil, parent, zoneServer{dir, "example.com."}) }()
	go func() { _ = dns.ActivateAndServe(nil, child, zoneServer{dir, "dev.example.com."}) }()

	opts = validate.Options{Roots: map[string][]netip.Addr{"root.test": {root.Addr()}}, Port: root.Port(), Resolver: root}
	return "coredns+file://" + dir, opts, func() {
		parent.Close()
		child.Close()
		os.RemoveAll(dir)
	}
}

func orPanic[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// zoneServer answers from a zone file as it is at the time of the question.
type zoneServer struct{ dir, zone string }

func (s zoneServer) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	text, _ := os.ReadFile(filepath.Join(s.dir, s.zone+"zone")) // A zone that is not there yet has no records.
	parser := dns.NewZoneParser(strings.NewReader(string(text)), s.zone, "")
	question := query.Question[0]
	reply := new(dns.Msg).SetReply(query)
	for rr, ok := parser.Next(); ok; rr, ok = parser.Next() {
		header := rr.Header()
		isCut := header.Rrtype == dns.TypeNS && header.Name != s.zone
		switch {
		case isCut && dns.IsSubDomain(header.Name, question.Name) && question.Qtype != dns.TypeDS:
			reply.Ns = append(reply.Ns, rr)
		case header.Name == question.Name && header.Rrtype == question.Qtype:
			reply.Answer = append(reply.Answer, rr)
		case header.Rrtype == dns.TypeA:
			reply.Extra = append(reply.Extra, rr)
		}
	}
	reply.Authoritative = len(reply.Ns) == 0
	if !reply.Authoritative {
		reply.Answer = nil
	}
	_ = w.WriteMsg(reply)
}
