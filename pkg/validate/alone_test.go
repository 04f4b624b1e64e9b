package validate_test

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/pkg/cluster"
	"github.com/dnsctl/dnsctl/pkg/plan"
	"github.com/dnsctl/dnsctl/pkg/validate"
)

const installConfig = `{apiVersion: v1, baseDomain: example.com, metadata: {name: ocp},
  platform: {baremetal: {apiVIP: 10.1.2.5, ingressVIP: 10.1.2.6}}}`

// denyingResolver denies every name, and those under arpa with this SOA.
func denyingResolver(t *testing.T, reverseSOA string) netip.AddrPort {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		text := "example.com. SOA ns.example.com. admin.example.com."
		if strings.HasSuffix(query.Question[0].Name, ".arpa.") {
			text = reverseSOA
		}
		soa, err := dns.NewRR(text + " 1 1 1 1 1")
		if err != nil {
			t.Error(err)
			return
		}
		reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
		reply.RecursionAvailable, reply.Ns = true, []dns.RR{soa}
		_ = w.WriteMsg(reply)
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { _ = server.Shutdown() })
	return netip.MustParseAddrPort(conn.LocalAddr().String())
}

func TestStatusAtAResolverWithNoProvider(t *testing.T) {
	specs, _, err := cluster.Parse("install-config.yaml", []byte(installConfig))
	if err != nil {
		t.Fatal(err)
	}
	for soa, hasZone := range map[string]bool{
		"10.in-addr.arpa. SOA localhost. nobody.invalid.":                      false,
		"10.IN-ADDR.ARPA. SOA 10.IN-ADDR.ARPA. .":                              false,
		"10.in-addr.arpa. SOA prisoner.iana.org. hostmaster.root-servers.org.": false,
		"in-addr.arpa. SOA ns.example.net. admin.example.net.":                 false,
		"10.in-addr.arpa. SOA ns.example.com. admin.example.com.":              true,
		"2.1.10.in-addr.arpa. SOA ns.example.com. admin.example.com.":          true,
	} {
		resolver := denyingResolver(t, soa)
		for _, opts := range []validate.Options{{NameServers: []netip.AddrPort{resolver}}, {RecursiveOnly: true}} {
			opts.Resolver, opts.Port, opts.Roots = resolver, resolver.Port(), map[string][]netip.Addr{"root.test": {resolver.Addr()}}
			view := validate.Status(t.Context(), []plan.Cluster{{Spec: specs[0]}}, opts)[0]
			hasPointer := false
			for _, name := range view.Names {
				hasPointer = hasPointer || name.Type == "PTR"
				if name.State != validate.Missing || !strings.Contains(name.Fix, "dnsctl render -o zone") {
					t.Errorf("%s: got %+v", soa, name)
				}
			}
			hasNote := strings.Contains(strings.Join(view.Notes, "\n"), "no server has a reverse zone for 10.1.2.0/24")
			if view.Err != nil || hasPointer != hasZone || hasNote == hasZone {
				t.Errorf("%s: got %+v", soa, view)
			}
		}
	}
}
