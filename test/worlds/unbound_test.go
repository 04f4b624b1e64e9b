//go:build e2e

package worlds

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/test/harness"
)

// dnsctl has a resolver of its own, so that both it and the judge start cold.
const (
	judgeHost    host = 153
	resolverHost host = 154
)

var unboundOptions = []string{
	// By default Unbound waits minutes on servers that are all silent.
	"infra-cache-max-rtt: 2000",
	// A busy machine must not pass for a lost packet.
	"infra-cache-min-rtt: 300",
	// These only make it start sooner, and say why it fails.
	`module-config: "validator iterator"`, "outgoing-range: 64", "num-queries-per-thread: 32",
	"val-log-level: 2", "log-servfail: yes",
	// The largest answer then fits in one packet.
	"max-udp-size: 4096",
}

// startUnbound returns the resolver and its address.
func (s site) startUnbound(t *testing.T, dir string, h host) (*harness.Process, string) {
	t.Helper()
	options := unboundOptions
	if s.noIPv4Route {
		options = append(slices.Clone(options), "prefer-ip6: yes")
	}
	address := s.network.ipv4(h)
	return harness.StartUnbound(t, dir, address, s.trustAnchor(), options...), net.JoinHostPort(address, "53")
}

// askUnbound holds the prediction against a resolver, and returns what that said.
func (s site) askUnbound(t *testing.T, dir string) (mismatches []mismatch, transcript string) {
	t.Helper()
	unbound, address := s.startUnbound(t, dir, judgeHost)
	predicted := s.predict()
	for _, question := range []struct {
		set  setKey
		want outcomes
	}{
		{setKey{apiName, s.addressType()}, predicted.api},
		{setKey{internalName, s.addressType()}, predicted.internal},
		{setKey{clusterZone, dns.TypeSOA}, predicted.soa},
	} {
		reply := resolve(t, address, question.set)
		transcript += fmt.Sprintf("%s %s: %s\n", question.set.name, dns.Type(question.set.rrtype), dns.RcodeToString[reply.Rcode])
		transcript += zoneFile(reply.Answer)

		// A reply does not say whether silence was the cause.
		got := s.outcome(reply)
		isPredicted := question.want.has(got) || got == noAnswer && question.want.has(timeOut|targetTimeOut)
		if !isPredicted {
			mismatches = append(mismatches, mismatch{oracle, fmt.Sprintf("%s has %s, want %s", question.set.name, got, question.want)})
		}
	}
	return mismatches, transcript + unbound.Output()
}

// resolve asks until there is a reply, as a stub resolver does: Unbound drops one that took it over 1.9 seconds.
func resolve(t *testing.T, resolver string, question setKey) *dns.Msg {
	t.Helper()
	query := new(dns.Msg).SetQuestion(question.name, question.rrtype).SetEdns0(4096, false)
	var reply *dns.Msg
	harness.Eventually(t, func() (err error) {
		reply, _, err = new(dns.Client).Exchange(query, resolver)
		return err
	})
	return reply
}

func (t *tree) outcome(reply *dns.Msg) outcomes {
	var values []string
	for _, rr := range reply.Answer {
		soa, isSOA := rr.(*dns.SOA)
		switch {
		case isSOA:
			values = append(values, fmt.Sprint(soa.Serial))
		case rr.Header().Rrtype == t.addressType():
			values = append(values, dns.Field(rr, 1))
		}
	}
	switch sortedWords(values) {
	case sortedWords(t.apiAddresses()), t.address(internalAddress), fmt.Sprint(currentSerial):
		return specAnswer
	case t.address(oldAddress), fmt.Sprint(oldSerial):
		return oldAnswer
	case t.address(wildcardAddress):
		return wildcardAnswer
	default:
		return noAnswer
	}
}

func sortedWords(words []string) string {
	return strings.Join(slices.Sorted(slices.Values(words)), " ")
}
