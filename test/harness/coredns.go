package harness

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// CoreDNS runs bin/coredns on dir/Corefile, whose blocks must bind to loopback, until it answers at addr.
func CoreDNS(t T, dir, addr string) *Process {
	t.Helper()
	return Start(t, dir, func() error {
		_, err := Ask(addr, "ready.invalid", "A")
		return err
	}, Repo("bin/coredns"), "-conf", "Corefile")
}

// Ask returns the answers of exactly this name and type, sorted, as "TTL VALUE" with canonical values.
func Ask(addr, name, recordType string) ([]string, error) {
	client := dns.Client{Net: "tcp", Timeout: 5 * time.Second}
	reply, _, err := client.Exchange(new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.StringToType[recordType]), addr)
	if err != nil {
		return nil, err
	}
	var answers []string
	for _, rr := range reply.Answer {
		if header := rr.Header(); dnsname.Canonical(header.Name) == name && dns.TypeToString[header.Rrtype] == recordType {
			answers = append(answers, fmt.Sprintf("%d %s", header.Ttl, rdata.Value(rr)))
		}
	}
	slices.Sort(answers)
	return answers, nil
}

// Answers waits until the server gives exactly these answers, written as Ask returns them.
func Answers(t T, addr, name, recordType string, want ...string) {
	t.Helper()
	slices.Sort(want)
	Eventually(t, func() error {
		got, err := Ask(addr, name, recordType)
		if err == nil && !slices.Equal(got, want) {
			return fmt.Errorf("%s %s: got %q, want %q", name, recordType, got, want)
		}
		return err
	})
}

// Served returns the hook with which the conformance suite checks a server's answers.
func Served(addr string) func(*testing.T, []string, []dnsprovider.RecordSet) {
	return func(t *testing.T, names []string, sets []dnsprovider.RecordSet) {
		t.Helper()
		for _, name := range names {
			types := []string{"A", "AAAA", "CNAME", "TXT", "SRV", "CAA"}
			// At any other name, CoreDNS's etcd plugin gives a CNAME's target as a PTR record too.
			if dnsname.IsReverse(name) {
				types = append(types, "PTR")
			}
			for _, recordType := range types {
				var want []string
				for _, set := range sets {
					for _, value := range set.Values {
						if set.Name == name && set.Type == recordType {
							want = append(want, fmt.Sprintf("%d %s", set.TTL, value))
						}
					}
				}
				Answers(t, addr, name, recordType, want...)
			}
		}
	}
}
