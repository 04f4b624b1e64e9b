package namestatus

import (
	"context"
	"fmt"
	"slices"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// WildcardAt returns the addresses or the CNAME of *.domain, and the server that has them. A wildcard
// further up does not count, although it answers there while the domain does not exist. The error is
// for servers of which none answered.
func (s ServerSet) WildcardAt(ctx context.Context, domain string) (set *dnsprovider.RecordSet, server string, err error) {
	for _, recordType := range []string{"A", "AAAA"} {
		answers := s.ask(ctx, Query{Name: dnscheck.ProbeLabel + domain, Type: recordType})
		if !slices.ContainsFunc(answers, func(a answer) bool { return a.Err == nil }) {
			return nil, "", fmt.Errorf("no server answered for a made-up name under %s", domain)
		}
		for _, a := range lists.Filter(answers, answer.hasSet) {
			if !s.comesFromAbove(ctx, a, domain) {
				return a.set, a.Label(), nil
			}
		}
	}
	return nil, "", nil
}

// comesFromAbove reports whether a wildcard above the domain gave the answer. Such a one also answers
// beside the domain, and below *.domain, where that wildcard would stop it (RFC 4592).
func (s ServerSet) comesFromAbove(ctx context.Context, a answer, domain string) bool {
	return s.isSameUnder(ctx, a, dnsname.Parent(domain), "*."+domain)
}

// isSameUnder reports whether the server that gave a set gives the same for a made-up name under each of these.
func (s ServerSet) isSameUnder(ctx context.Context, a answer, parents ...string) bool {
	for _, parent := range parents {
		if !sameData(s.askOne(ctx, a.Server, dnscheck.ProbeLabel+parent, a.set.Type).set, a.set) {
			return false
		}
	}
	return true
}
