package namestatus

import (
	"context"
	"errors"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// answer is one server's reply. set is nil if the name has nothing of that type.
type answer struct {
	server
	set        *dnsprovider.RecordSet
	nameExists bool
}

func (a answer) hasSet() bool { return a.set != nil }

// Lookup returns the set that each server has for a name and type, leaving out those that have none.
func (s ServerSet) Lookup(ctx context.Context, name, recordType string) []*dnsprovider.RecordSet {
	var sets []*dnsprovider.RecordSet
	for _, a := range s.ask(ctx, Query{Name: name, Type: recordType}) {
		if a.hasSet() {
			sets = append(sets, a.set)
		}
	}
	return sets
}

func (s ServerSet) ask(ctx context.Context, q Query) []answer {
	// A resolver would remember that the name is missing, long after it is made.
	if s.recursive && q.HasStore && q.Stored == nil {
		return nil
	}
	recordType := q.Type
	if q.Stored != nil {
		recordType = q.Stored.Type
	}
	answers := parallel.Map(s.servers, func(asked server) answer { return s.askOne(ctx, asked, q.Name, recordType) })
	return lists.Filter(answers, func(a answer) bool { return !a.failedForLackOfIPv6(answers) })
}

func (s ServerSet) askOne(ctx context.Context, asked server, name, recordType string) answer {
	if asked.err != nil {
		return answer{server: asked}
	}
	question := dnswalk.Question{Server: asked.address, Name: name, Type: dns.StringToType[recordType], Recursive: s.recursive}
	reply := dnscheck.Ask(ctx, s.walker, question)[0]
	asked.err = s.whyUnusable(reply, name)
	if asked.err != nil {
		return answer{server: asked}
	}
	return answer{server: asked, set: setIn(reply.Answer, name, recordType), nameExists: reply.Rcode == dns.RcodeSuccess}
}

// whyUnusable is nil for a reply that says what the name holds.
func (s ServerSet) whyUnusable(reply dnscheck.Reply, name string) error {
	switch {
	case reply.Err != nil:
		return reply.Err
	case reply.Authoritative && len(dnswalk.Records[*dns.CNAME](reply.Answer, name)) > 0:
		// The code is about the end of the chain, which is not this server's business.
		return nil
	case reply.Failure() != nil:
		return reply.Failure()
	case reply.Authoritative, s.recursive && reply.RecursionAvailable:
		return nil
	}
	return errors.New("answers without authority")
}

// failedForLackOfIPv6 reports whether the failure is this machine's, and so says nothing of the server.
func (a answer) failedForLackOfIPv6(all []answer) bool {
	if !a.address.Addr().Is6() || !dnswalk.Unasked(a.err) {
		return false
	}
	return slices.ContainsFunc(all, func(other answer) bool {
		return other.err == nil && (other.name == a.name || errors.Is(a.err, dnswalk.ErrNoRoute))
	})
}

// setIn returns the name's CNAME, or else its set of this type.
func setIn(section []dns.RR, name, recordType string) *dnsprovider.RecordSet {
	for _, recordType := range []string{"CNAME", recordType} {
		var values []string
		for _, rr := range dnswalk.Records[dns.RR](section, name) {
			if rr.Header().Rrtype == dns.StringToType[recordType] {
				values = append(values, rdata.Value(rr))
			}
		}
		if len(values) > 0 {
			return &dnsprovider.RecordSet{Name: name, Type: recordType, Values: lists.SortedSet(values)}
		}
	}
	return nil
}

// discountWildcard forgets answers that any name beside the cluster's would get too. With a store
// there is no need, since it says which names exist.
func (s ServerSet) discountWildcard(ctx context.Context, e *evidence) {
	if !slices.ContainsFunc(e.answers, answer.hasSet) || !dnsname.Within(e.Name, e.Cluster) {
		return
	}
	// Such a wildcard answers below the cluster's name only while nothing exists there.
	below := s.ask(ctx, Query{Name: dnscheck.ProbeLabel + e.Cluster, Type: e.Type})
	beside := s.ask(ctx, Query{Name: dnscheck.ProbeLabel + dnsname.Parent(e.Cluster), Type: e.Type})
	for i, a := range e.answers {
		same := func(other answer) bool { return other.address == a.address && sameData(other.set, a.set) }
		if a.hasSet() && slices.ContainsFunc(below, same) && slices.ContainsFunc(beside, same) {
			e.answers[i].set = nil
			e.wildcard = true
		}
	}
}
