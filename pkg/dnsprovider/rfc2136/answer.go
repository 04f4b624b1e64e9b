package rfc2136

import (
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// standing is what is known of a name.
type standing int

const (
	// absent has no records, and neither has any name below it.
	absent standing = iota
	// empty has no records, though a name below it has: an empty non-terminal.
	empty
	// answered has records, unless they are those of a wildcard or of another zone.
	answered
	// hidden is at or below a cut, below a DNAME or in a zone further down, so no answer shows what is stored.
	hidden
)

// node is a name and what has been learned of it so far.
type node struct {
	name     string
	standing standing
	// records are those of the answer. For a hidden name they are what a referral had of it.
	records []dns.RR
}

func isAnswer(reply *dns.Msg) bool {
	return reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError
}

// nodeOf reads the reply to an ANY query.
func nodeOf(zone, name string, reply *dns.Msg) *node {
	isDNAMEAbove := func(rr dns.RR) bool {
		return typeOf(rr) == dns.TypeDNAME && ownerOf(rr) != name && dnsname.Within(name, ownerOf(rr))
	}
	switch {
	case !reply.Authoritative:
		glue := slices.Concat(recordsAt(reply.Extra, name, dns.TypeA), recordsAt(reply.Extra, name, dns.TypeAAAA))
		return &node{name, hidden, append(recordsAt(reply.Ns, name, dns.TypeNS), glue...)}
	case slices.ContainsFunc(reply.Answer, isDNAMEAbove):
		return &node{name: name, standing: hidden}
	case len(reply.Answer) > 0:
		// This comes before the code, which for a CNAME is that of its target.
		return &node{name, answered, recordsAt(reply.Answer, name, dns.TypeANY)}
	case len(recordsAt(reply.Ns, zone, dns.TypeSOA)) == 0:
		return &node{name: name, standing: hidden}
	case reply.Rcode == dns.RcodeNameError:
		return &node{name: name, standing: absent}
	}
	return &node{name: name, standing: empty}
}

// twinOf returns a name that gets the same answer as this one whenever a wildcard gives that, or ""
// if none can. It is the wildcard beside it, which is either the source or answered from the same.
func twinOf(zone, name string) string {
	if dnsname.IsWildcard(name) {
		// A wildcard is answered by another only if its parent does not exist either.
		name = dnsname.Parent(name)
	}
	if name == zone {
		return ""
	}
	return "*." + dnsname.Parent(name)
}

// mayBeFrom reports whether the node's records may be the wildcard's that answered for the twin.
func (n *node) mayBeFrom(twin *node) bool {
	if twin.standing != answered {
		return false
	}
	// Only the types in both answers are compared, as a server may pick which it gives.
	return !slices.ContainsFunc(n.records, func(own dns.RR) bool {
		moved := dns.Copy(own)
		moved.Header().Name = dns.Fqdn(twin.name)
		isSame := func(rr dns.RR) bool { return dns.IsDuplicate(rr, moved) }
		return hasType(twin.records, typeOf(own)) && !slices.ContainsFunc(twin.records, isSame)
	})
}

func withStanding(nodes []*node, wanted standing) []*node {
	return lists.Filter(nodes, func(n *node) bool { return n.standing == wanted })
}

func namesOf(nodes []*node) []string { return lists.Map(nodes, func(n *node) string { return n.name }) }

func recordsIn(nodes []*node) []dns.RR {
	return slices.Concat(lists.Map(nodes, func(n *node) []dns.RR { return n.records })...)
}
