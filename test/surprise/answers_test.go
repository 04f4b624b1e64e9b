//go:build e2e

package surprise

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// askedTypes are those that the worlds' records have. A CNAME answers for any of them.
var askedTypes = []string{"A", "TXT"}

// question is asked at an address and port.
type question struct{ at, name, kind string }

type answers map[question]answer

// status is the kind of an answer. The zero one is a refusal, or nothing listening.
type status string

const (
	unserved status = ""
	data     status = "data"
	noData   status = "NODATA"
	noName   status = "NXDOMAIN"
	referral status = "referral"
	failure  status = "failure"
)

// answer is what a server says of the name itself. Where a CNAME leads is the answer for another name.
type answer struct {
	status status
	// set is the data, or a referral's NS set.
	set *dnsprovider.RecordSet
	// isDelegated is true if it came from the child zone's server, by a referral.
	isDelegated bool
}

func (a answer) equal(other answer) bool { return a.status == other.status && a.set.Equal(other.set) }

func (a answer) isDenial() bool { return a.status == noData || a.status == noName }

func (a answer) isInventory() bool {
	return a.status == data && slices.ContainsFunc(a.set.Values, func(text string) bool { return strings.HasPrefix(text, "v=dnsctl") })
}

// is reports whether the answer has this set's data, whatever the set's name.
func (a answer) is(set *dnsprovider.RecordSet) bool {
	return a.status == data && set != nil && a.set.Type == set.Type && a.set.TTL == set.TTL && slices.Equal(a.set.Values, set.Values)
}

func (a answer) String() string {
	switch {
	case a.status == unserved:
		return "not served"
	case a.set == nil:
		return string(a.status)
	}
	return fmt.Sprintf("%s %s %d %s", a.status, a.set.Type, a.set.TTL, a.set.Data())
}

// askAll adds what the server at an address says of each name.
func (all answers) askAll(t *testing.T, at string, names []string) {
	t.Helper()
	conn, err := dns.Dial("udp", at)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	client := dns.Client{Timeout: time.Minute}
	for _, name := range names {
		for _, kind := range askedTypes {
			query := new(dns.Msg).SetQuestion(dns.Fqdn(name), dns.StringToType[kind]).SetEdns0(dns.DefaultMsgSize, false)
			reply, _, err := client.ExchangeWithConn(query, conn)
			if err != nil || reply.Truncated {
				t.Fatalf("%s %s at %s: %v\n%s", name, kind, at, err, reply)
			}
			all[question{at, name, kind}] = answerIn(reply, name)
		}
	}
}

func answerIn(reply *dns.Msg, name string) answer {
	own := setOf(reply.Answer, func(header *dns.RR_Header) bool { return dnsname.Canonical(header.Name) == name })
	cut := setOf(reply.Ns, func(header *dns.RR_Header) bool { return header.Rrtype == dns.TypeNS })
	switch {
	case own != nil:
		return answer{status: data, set: own}
	case reply.Rcode == dns.RcodeRefused:
		return answer{}
	case reply.Rcode == dns.RcodeNameError:
		return answer{status: noName}
	case reply.Rcode != dns.RcodeSuccess:
		return answer{status: failure}
	case cut != nil && !reply.Authoritative:
		return answer{status: referral, set: cut}
	}
	return answer{status: noData}
}

// setOf returns the records that match as one set, or nil if none does.
func setOf(records []dns.RR, matches func(*dns.RR_Header) bool) *dnsprovider.RecordSet {
	var set dnsprovider.RecordSet
	for _, rr := range records {
		if header := rr.Header(); matches(header) {
			set.Name, set.Type, set.TTL = dnsname.Canonical(header.Name), dns.TypeToString[header.Rrtype], header.Ttl
			set.Values = append(set.Values, rdata.Value(rr))
		}
	}
	if len(set.Values) == 0 {
		return nil
	}
	slices.Sort(set.Values)
	return &set
}
