package test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

const (
	reverse4 = "2.0.192.in-addr.arpa"
	reverse6 = "8.b.d.0.1.0.0.2.ip6.arpa"
)

var longText = strings.Repeat("0123456789", 30)

var ticketSpec = `apiVersion: dnsctl/v1alpha1
kind: ClusterDNS
metadata: {name: c2.dev.example.com}
spec:
  zone: {name: dev.example.com}
  api: {target: [192.0.2.20, "2001:db8::20"], internalTarget: 192.0.2.21, reverse: true}
  records:
  - {name: "*.apps.c2.dev.example.com", target: api.c2.dev.example.com, ttl: 5}
  - {name: _etcd._tcp.c2.dev.example.com, type: SRV, values: ["0 10 2380 api.c2.dev.example.com"]}
  - {name: c2.dev.example.com, type: CAA, values: ['0 issue "ca.example; (x)"']}
  - {name: c2.dev.example.com, type: TXT, values: ["a \"b\" \\ ; (ü\n$INCLUDE x", "` + longText + `"]}
`

// ticketAnswers are the spec's records, as a client is to get them.
var ticketAnswers = [][]string{
	{"api.c2.dev.example.com. 60 A 192.0.2.20"},
	{"api.c2.dev.example.com. 60 AAAA 2001:db8::20"},
	{"api.internal.c2.dev.example.com. 60 A 192.0.2.21"},
	{"web.apps.c2.dev.example.com. 5 CNAME api.c2.dev.example.com."},
	{"_etcd._tcp.c2.dev.example.com. 60 SRV 0 10 2380 api.c2.dev.example.com."},
	{`c2.dev.example.com. 60 CAA 0 issue "ca.example; (x)"`},
	{
		`c2.dev.example.com. 60 TXT "` + longText[:255] + `" "` + longText[255:] + `"`,
		`c2.dev.example.com. 60 TXT "a \"b\" \\ ; (\195\188\010$INCLUDE x"`,
	},
	{"20." + reverse4 + ". 60 PTR api.c2.dev.example.com."},
	{"21." + reverse4 + ". 60 PTR api.internal.c2.dev.example.com."},
	{"0.2." + strings.Repeat("0.", 22) + reverse6 + ". 60 PTR api.c2.dev.example.com."},
}

// paragraphsFor returns what a DNS team would paste in one zone: the paragraphs whose headings end in its name.
func paragraphsFor(zone, ticket string) string {
	var pasted string
	for paragraph := range strings.SplitSeq(ticket, "\n\n") {
		if heading, _, _ := strings.Cut(paragraph, "\n"); strings.HasSuffix(heading, zone+":") {
			pasted += paragraph + "\n"
		}
	}
	return pasted
}

// ticketTree returns a tree in which the DNS team has done what the ticket says.
func ticketTree(t *testing.T, dir string) *tree {
	t.Helper()
	harness.WriteFile(t, filepath.Join(dir, "c2.yaml"), ticketSpec)
	ticket := harness.CLI{T: t, Dir: dir}.Exits(0, "render", "-f", "c2.yaml", "-o", "zone").Stdout
	n := newTree(t)
	n.zone(devServers + paragraphsFor(dev, ticket))
	for _, zone := range []string{reverse4, reverse6} {
		n.Zones[harness.Root]["."] += strings.ReplaceAll(devServers, "@", zone+".")
		for _, host := range []int{harness.Server1, harness.Server2} {
			n.Zones[host][zone] = devServers + paragraphsFor(zone, ticket)
		}
	}
	return n
}

// proveTicket has a server give the spec's records, and dnsctl agree with no provider.
func proveTicket(t *testing.T, dir, server string, flags []string) {
	t.Helper()
	for _, lines := range ticketAnswers {
		var want, served []string
		var header *dns.RR_Header
		for _, line := range lines {
			rr := got(dns.NewRR(line))
			want, header = append(want, rr.String()), rr.Header()
		}
		reply, _, err := (&dns.Client{Net: "tcp"}).Exchange(new(dns.Msg).SetQuestion(header.Name, header.Rrtype), server)
		if err != nil {
			t.Fatal(err)
		}
		for _, rr := range reply.Answer {
			if rr.Header().Rrtype == header.Rrtype {
				served = append(served, rr.String())
			}
		}
		if slices.Sort(served); !slices.Equal(served, want) {
			t.Errorf("served %q, want %q", served, want)
		}
	}
	cli := harness.CLI{T: t, Dir: dir}
	cli.Exits(0, append([]string{"validate", "-f", "c2.yaml"}, flags...)...)
	cli.Exits(0, append([]string{"status", "-f", "c2.yaml"}, flags...)...)
	cli.Exits(3, append([]string{"status", "-f", "c2.yaml", "--api-target=192.0.2.99"}, flags...)...)
}

func TestFromTicketToProofOnCoreDNS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	n := ticketTree(t, dir)
	flags := n.Start(t, dir)
	n.resolver(t)
	proveTicket(t, dir, n.Addr(harness.Server1), append(flags, "--resolver", n.Addr(53)))
}
