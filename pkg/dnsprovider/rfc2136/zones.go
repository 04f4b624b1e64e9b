package rfc2136

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

var errNoListing = errors.New("rfc2136 cannot list a server's zones, since DNS has no request for that; " +
	"name each zone with --dns-zone")

// Zones implements dnsprovider.Provider. A zone's ID is its name.
func (p *Provider) Zones(ctx context.Context, query dnsprovider.ZoneQuery) ([]dnsprovider.Zone, error) {
	name := cmp.Or(query.ID, query.Name)
	if name == "" {
		return nil, errNoListing
	}
	if _, isName := dns.IsDomainName(name); !isName || name != dnsname.Canonical(name) {
		return nil, nil
	}
	s, err := p.begin(ctx, name)
	if err != nil {
		return nil, err
	}
	defer s.end()
	reply, err := s.askForSOA(ctx)
	if err != nil {
		return nil, err
	}
	if soaIn(reply, name) == nil {
		return nil, s.confirmAbsence(ctx, reply)
	}

	zone := dnsprovider.Zone{ID: name, Name: name}
	if isFromSecondary(reply, name) {
		zone.ReadOnly = s.secondaryAdvice(soaIn(reply, name))
	}
	if isBuiltIn(soaIn(reply, name)) {
		zone.Unusable = "one of BIND's built-in empty zones"
	}
	if query.ID != "" {
		servers := question{name, dns.TypeNS}
		replies, err := s.ask(ctx, []question{servers})
		if err != nil {
			return nil, err
		}
		zone.NameServers = lists.SortedSet(lists.Map(recordsAt(replies[servers].Answer, name, dns.TypeNS), rdata.Value))
	}
	return []dnsprovider.Zone{zone}, nil
}

// askForSOA also asks when the server's copy of the zone expires (RFC 7314).
func (s *session) askForSOA(ctx context.Context) (*dns.Msg, error) {
	q := question{s.zone, dns.TypeSOA}
	query := q.query().SetEdns0(dns.MinMsgSize, false)
	query.IsEdns0().Option = []dns.EDNS0{&dns.EDNS0_EXPIRE{Code: dns.EDNS0EXPIRE, Empty: true}}
	reply, err := s.exchangeOne(ctx, query)
	if err != nil {
		return nil, err
	}
	return s.pastCNAMELoop(ctx, q, reply), nil
}

// soaIn returns the zone's SOA record if the reply has it with authority.
func soaIn(reply *dns.Msg, zone string) *dns.SOA {
	for _, rr := range recordsAt(reply.Answer, zone, dns.TypeSOA) {
		if soa, ok := rr.(*dns.SOA); ok && reply.Authoritative && reply.Rcode == dns.RcodeSuccess {
			return soa
		}
	}
	return nil
}

func hasOption[T dns.EDNS0](reply *dns.Msg, matches func(T) bool) bool {
	edns := reply.IsEdns0()
	return edns != nil && slices.ContainsFunc(edns.Option, func(given dns.EDNS0) bool {
		option, ok := given.(T)
		return ok && matches(option)
	})
}

// isFromSecondary goes by the expiry, which counts down only on a secondary. PowerDNS gives none.
func isFromSecondary(reply *dns.Msg, zone string) bool {
	soa := soaIn(reply, zone)
	return soa != nil && hasOption(reply, func(left *dns.EDNS0_EXPIRE) bool { return !left.Empty && left.Expire < soa.Expire })
}

// isBuiltIn tells the zones that a BIND with recursion makes up for private addresses and home.arpa
// (RFC 6303). Options can change the names in their SOA record, but not its numbers.
func isBuiltIn(soa *dns.SOA) bool {
	return [...]uint32{soa.Serial, soa.Refresh, soa.Retry, soa.Expire, soa.Minttl} == [...]uint32{0, 28800, 7200, 604800, 86400}
}

// confirmAbsence returns nil if a reply without the SOA record means that the server has no such zone.
func (s *session) confirmAbsence(ctx context.Context, reply *dns.Msg) error {
	deniesAuthority := hasOption(reply, func(why *dns.EDNS0_EDE) bool { return why.InfoCode == dns.ExtendedErrorCodeNotAuthoritative })
	if isAnswer(reply) || reply.Rcode == dns.RcodeYXDomain || reply.Rcode == dns.RcodeRefused && deniesAuthority {
		return nil
	}
	if reply.Rcode != dns.RcodeRefused {
		return s.queryFailure(s.zone, reply)
	}
	// BIND also refuses a query for a zone that it has and keeps from us. Its reply to an empty update tells which it is.
	second, err := s.exchangeOne(ctx, newUpdate(s.zone))
	if err != nil || second.Rcode == dns.RcodeNotAuth && tsigError(second) == 0 {
		return err
	}
	return s.queryFailure(s.zone, reply)
}
