package dnswalk

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Host is a name server, with the addresses that the referring server gave for it.
type Host struct {
	Name string
	Glue []netip.Addr
}

func hasGlue(host Host) bool { return len(host.Glue) > 0 }

// Names returns the hosts' names.
func Names(hosts []Host) []string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	return names
}

// Records returns those of one name and Go type.
func Records[T dns.RR](section []dns.RR, name string) []T {
	var records []T
	for _, rr := range section {
		if record, ok := rr.(T); ok && dnsname.Canonical(rr.Header().Name) == name {
			records = append(records, record)
		}
	}
	return records
}

// Addresses returns a name's A and AAAA records.
func Addresses(section []dns.RR, name string) []netip.Addr {
	var addresses []netip.Addr
	add := func(bytes []byte) {
		if addr, ok := netip.AddrFromSlice(bytes); ok {
			addresses = append(addresses, addr.Unmap())
		}
	}
	for _, record := range Records[*dns.A](section, name) {
		add(record.A)
	}
	for _, record := range Records[*dns.AAAA](section, name) {
		add(record.AAAA)
	}
	return Union(addresses)
}

// Union returns the addresses of all the lists, sorted, once each.
func Union(lists ...[]netip.Addr) []netip.Addr {
	return slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(lists...)), netip.Addr.Compare))
}

// NameServers returns the sorted NS set of a zone.
func NameServers(section []dns.RR, zone string) []string {
	var names []string
	for _, ns := range Records[*dns.NS](section, zone) {
		names = append(names, dnsname.Canonical(ns.Ns))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// HostsOf returns the zone's NS set. It takes glue only for names inside the zone of the server that sent it.
func HostsOf(zone string, servers, extra []dns.RR, bailiwick string) ([]Host, error) {
	names := NameServers(servers, zone)
	if len(names) > MaxServers {
		return nil, fmt.Errorf("names %d servers for %s, which is %w", len(names), Display(zone), ErrLimit)
	}
	var hosts []Host
	for _, name := range names {
		host := Host{Name: name}
		if dnsname.Within(name, bailiwick) {
			host.Glue = Addresses(extra, name)
		}
		if len(host.Glue) > MaxServers {
			return nil, fmt.Errorf("gives %d addresses for %s, which is %w", len(host.Glue), name, ErrLimit)
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// verdict is what a server of one zone said about a name: a referral, or its own answer.
type verdict struct {
	reply *dns.Msg
	// cut and hosts are those of a referral.
	cut   string
	hosts []Host
}

// judge returns an error for a reply that a resolver would throw away.
func judge(reply *dns.Msg, level, name string) (verdict, error) {
	// No root server offers recursion. The network has sent the query to a resolver.
	if level == "" && reply.RecursionAvailable {
		return verdict{}, errors.New("offers recursion, so it is a resolver and not the root")
	}
	if !isAnswerOrDenial(reply) {
		return verdict{}, fmt.Errorf("answers %s", dns.RcodeToString[reply.Rcode])
	}
	if !reply.Authoritative && reply.RecursionAvailable && len(reply.Answer) > 0 {
		return verdict{}, errors.New("answers from a cache, without authority")
	}
	if reply.Rcode == dns.RcodeSuccess && len(reply.Answer) == 0 && SOAOf(reply, level, name) == nil {
		for _, cut := range slices.Backward(dnsname.PathBelow(name, level)) {
			hosts, err := HostsOf(cut, reply.Ns, reply.Extra, level)
			if err != nil || len(hosts) > 0 {
				return verdict{reply: reply, cut: cut, hosts: hosts}, err
			}
		}
		if referred := lists.Find(reply.Ns, IsNS); referred != nil && !reply.Authoritative {
			zone := Display(dnsname.Canonical((*referred).Header().Name))
			return verdict{}, fmt.Errorf("refers to %s, which leads no closer and so makes a loop", zone)
		}
	}
	// Resolvers believe a denial that lacks the AA flag, unless it comes from another resolver.
	if reply.Authoritative || !reply.RecursionAvailable && (reply.Rcode == dns.RcodeNameError || SOAOf(reply, level, name) != nil) {
		return verdict{reply: reply}, nil
	}
	return verdict{}, errors.New("answers without authority")
}

func isAnswerOrDenial(reply *dns.Msg) bool {
	return reply.Rcode == dns.RcodeSuccess || reply.Rcode == dns.RcodeNameError
}

// IsNS reports whether a record is of type NS.
func IsNS(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeNS }

// SOAOf returns the SOA in a reply that is at or above a name, and not above level, or nil.
func SOAOf(reply *dns.Msg, level, name string) *dns.SOA {
	for _, rr := range slices.Concat(reply.Answer, reply.Ns) {
		owner := dnsname.Canonical(rr.Header().Name)
		if soa, ok := rr.(*dns.SOA); ok && dnsname.Within(name, owner) && dnsname.Within(owner, level) {
			return soa
		}
	}
	return nil
}

// DNAMEOver returns the DNAME record of a section that redirects a name, or nil.
func DNAMEOver(section []dns.RR, name string) *dns.DNAME {
	for _, rr := range section {
		owner := dnsname.Canonical(rr.Header().Name)
		if dname, ok := rr.(*dns.DNAME); ok && owner != name && dnsname.Within(name, owner) {
			return dname
		}
	}
	return nil
}

// HasCNAME reports whether a section has a CNAME at the name.
func HasCNAME(section []dns.RR, name string) bool { return len(Records[*dns.CNAME](section, name)) > 0 }

// CNAMETarget returns the target of a section's CNAME at the name. That is "" if it is the root.
func CNAMETarget(section []dns.RR, name string) (target string, isAlias bool) {
	aliases := Records[*dns.CNAME](section, name)
	if len(aliases) == 0 {
		return "", false
	}
	return dnsname.Canonical(aliases[0].Target), true
}

// EndOfChain returns the name to which a section's CNAMEs lead from this one. A loop ends anywhere in it.
func EndOfChain(section []dns.RR, name string) string {
	for range section {
		target, isAlias := CNAMETarget(section, name)
		if !isAlias {
			break
		}
		name = target
	}
	return name
}
