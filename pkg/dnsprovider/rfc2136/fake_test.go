package rfc2136

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
)

const (
	testSecret = "c2VjcmV0IHNlY3JldCBzZWNyZXQgc2VjcmV0IHNlY3I="
	testKey    = "key \"dnsctl\" {\n\talgorithm hmac-sha256;\n\tsecret \"" + testSecret + "\";\n};\n"
	apex       = "example.com."
)

// fake is a primary for example.com, by RFC 1034 and RFC 2136, on which a test can stage what a real one
// does only by chance. The real servers are the judge of the rest, in test/rfc2136_test.go.
type fake struct {
	// givesOneType answers ANY as Knot does.
	givesOneType bool
	// queriesPerConnection is how many it answers before it hangs up. Zero is no limit.
	queriesPerConnection int
	// before is called ahead of each update that has edits.
	before func()
	// deliver may change a reply, or lose it by returning false.
	deliver func(request, reply *dns.Msg) bool

	mu      sync.Mutex
	records []dns.RR
	// These count the requests. A test is an update with no edits.
	queries, tests, writes, transfers int
	clients                           []string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func keyFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// start serves the zone with these lines in it.
func (f *fake) start(t *testing.T, lines ...string) *Provider {
	t.Helper()
	f.add(append([]string{"@ SOA ns1 hostmaster 1 7200 1800 1209600 60", "@ NS ns1"}, lines...)...)
	started := make(chan struct{})
	server := &dns.Server{
		Listener: must(net.Listen("tcp", "127.0.0.1:0")), Handler: f, TsigSecret: map[string]string{"dnsctl.": testSecret},
		MsgAcceptFunc: func(dns.Header) dns.MsgAcceptAction { return dns.MsgAccept },
		MaxTCPQueries: -1, NotifyStartedFunc: func() { close(started) },
	}
	if f.queriesPerConnection > 0 {
		server.MaxTCPQueries = f.queriesPerConnection
	}
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() })
	return must(New(Options{Server: server.Listener.Addr().String(), KeyFile: keyFile(t, testKey)}))
}

// add is another writer. Its caller holds the lock, or is alone.
func (f *fake) add(lines ...string) {
	for _, line := range lines {
		f.records = append(f.records, must(dns.NewRR("$ORIGIN "+apex+"\n$TTL 60\n"+line)))
	}
	f.records[0].(*dns.SOA).Serial++
}

func (f *fake) counts() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return fmt.Sprintf("%d queries, %d tests, %d writes", f.queries, f.tests, f.writes)
}

func (f *fake) ServeDNS(w dns.ResponseWriter, request *dns.Msg) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.clients = append(f.clients, w.RemoteAddr().String())
	reply := new(dns.Msg).SetReply(request)
	switch q := request.Question[0]; {
	case request.IsTsig() == nil || w.TsigStatus() != nil:
		reply.Rcode = dns.RcodeNotAuth
	case request.Opcode == dns.OpcodeUpdate && q.Name != apex:
		reply.Rcode = dns.RcodeNotAuth
	case request.Opcode == dns.OpcodeUpdate:
		reply.Rcode = f.update(request)
	case !dns.IsSubDomain(apex, q.Name):
		reply.Rcode = dns.RcodeRefused
	case q.Qtype == dns.TypeAXFR:
		f.transfers++
		reply.Answer = append(slices.Clone(f.records), f.records[0])
	default:
		f.queries++
		f.answer(q, reply)
	}
	reply.SetTsig("dnsctl.", dns.HmacSHA256, fudge, time.Now().Unix())
	if f.deliver != nil && !f.deliver(request, reply) || w.WriteMsg(reply) != nil {
		_ = w.Close()
	}
}

func isOf(rr dns.RR, name string, rrtype uint16) bool {
	return rr.Header().Name == name && (rrtype == dns.TypeANY || rr.Header().Rrtype == rrtype)
}

func (f *fake) at(name string, rrtype uint16) []dns.RR {
	return slices.DeleteFunc(slices.Clone(f.records), func(rr dns.RR) bool { return !isOf(rr, name, rrtype) })
}

func (f *fake) exists(name string) bool {
	return slices.ContainsFunc(f.records, func(rr dns.RR) bool { return dns.IsSubDomain(name, rr.Header().Name) })
}

func (f *fake) answer(q dns.Question, reply *dns.Msg) {
	source := q.Name
	for name := q.Name; name != apex; {
		_, parent, _ := strings.Cut(name, ".")
		if cut := f.at(name, dns.TypeNS); len(cut) > 0 && (name != q.Name || q.Qtype != dns.TypeDS) {
			reply.Ns = cut
		}
		if !f.exists(name) {
			source = "*." + parent
		}
		name = parent
	}
	if reply.Authoritative = reply.Ns == nil; !reply.Authoritative {
		return
	}
	found := f.at(source, q.Qtype)
	switch {
	case len(found) == 0:
		found = f.at(source, dns.TypeCNAME)
	case f.givesOneType:
		found = f.at(source, found[0].Header().Rrtype)
	}
	for _, rr := range found {
		rr = dns.Copy(rr)
		rr.Header().Name = q.Name
		reply.Answer = append(reply.Answer, rr)
	}
	if len(found) == 0 {
		reply.Ns = f.records[:1]
	}
	if !f.exists(source) {
		reply.Rcode = dns.RcodeNameError
	}
}

func (f *fake) update(request *dns.Msg) (rcode int) {
	if len(request.Ns) == 0 {
		f.tests++
		return f.prerequisites(request.Answer)
	}
	f.writes++
	if f.before != nil {
		f.before()
	}
	if rcode := f.prerequisites(request.Answer); rcode != dns.RcodeSuccess {
		return rcode
	}
	for _, edit := range request.Ns {
		name, rrtype := edit.Header().Name, edit.Header().Rrtype
		aliases := len(f.at(name, dns.TypeCNAME))
		isAddition, isAlias := edit.Header().Class == dns.ClassINET, rrtype == dns.TypeCNAME
		// A CNAME beside other data is dropped without a word.
		if isAddition && (isAlias && len(f.at(name, dns.TypeANY)) > aliases || !isAlias && aliases > 0) {
			continue
		}
		if !isAddition || isAlias {
			f.records = slices.DeleteFunc(f.records, func(rr dns.RR) bool { return isOf(rr, name, rrtype) })
		}
		if isAddition {
			f.records = append(f.records, edit)
		}
	}
	f.add()
	return dns.RcodeSuccess
}

func (f *fake) prerequisites(required []dns.RR) (rcode int) {
	for _, rr := range required {
		header := rr.Header()
		stored := f.at(header.Name, header.Rrtype)
		switch {
		case header.Ttl != 0:
			return dns.RcodeFormatError
		case header.Class == dns.ClassNONE && len(stored) > 0:
			return dns.RcodeYXRrset
		case header.Class == dns.ClassINET:
			given := slices.DeleteFunc(slices.Clone(required), func(other dns.RR) bool { return !isOf(other, header.Name, header.Rrtype) })
			if len(given) != len(stored) || !slices.ContainsFunc(stored, func(held dns.RR) bool { return dns.IsDuplicate(held, rr) }) {
				return dns.RcodeNXRrset
			}
		}
	}
	return dns.RcodeSuccess
}
