package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file says why a server refused. One code stands for several causes, and differs from server to
// server, so it asks further questions, none of which changes anything.

// unsupportedError wraps errors.ErrUnsupported and keeps its own text.
type unsupportedError struct{ error }

func (e unsupportedError) Unwrap() []error { return []error{e.error, errors.ErrUnsupported} }

func tsigError(reply *dns.Msg) int {
	if tsig := reply.IsTsig(); tsig != nil {
		return int(tsig.Error)
	}
	return 0
}

func codeOf(reply *dns.Msg) string {
	if name, isKnown := dns.RcodeToString[reply.Rcode]; isKnown {
		return name
	}
	return fmt.Sprint("code ", reply.Rcode)
}

func isRefusal(reply *dns.Msg) bool {
	return slices.Contains([]int{dns.RcodeRefused, dns.RcodeNotAuth, dns.RcodeNotImplemented}, reply.Rcode)
}

func (s *session) notAuthoritative() error {
	return fmt.Errorf("the server %s is not authoritative for the zone %s; name the zone's primary server in the URL", s.server, s.zone)
}

func (s *session) secondaryAdvice(soa *dns.SOA) string {
	return fmt.Sprintf("the server %s is a secondary for it; name the primary in the URL, which by the SOA record is %s",
		s.server, dnsname.Canonical(soa.Ns))
}

func (s *session) queryFailure(name string, reply *dns.Msg) error {
	switch {
	case tsigError(reply) == dns.RcodeBadTime:
		return fmt.Errorf("the server %s says BADTIME: %w", s.server, errClock)
	case tsigError(reply) == dns.RcodeBadSig:
		return fmt.Errorf("the server %s says BADSIG: it has another secret for the TSIG key %s; give the key file that the server has",
			s.server, s.key.name)
	case tsigError(reply) == dns.RcodeBadKey:
		return fmt.Errorf("the server %s says BADKEY: it does not know a TSIG key %s with %s, or has no ACL for it in this zone; "+
			"give the key file that the server has, or add this key there", s.server, s.key.name, s.key.algorithm)
	case reply.Rcode == dns.RcodeNotAuth && reply.IsTsig() == nil:
		return fmt.Errorf("the server %s does not accept the TSIG key %s, and does not say why; check that it has a key of that name, "+
			"algorithm and secret, and that its clock is within %d s of this machine's", s.server, s.key.name, fudge)
	case reply.Rcode == dns.RcodeRefused:
		return &dnsprovider.DeniedError{
			Action: "a query for " + name,
			Detail: fmt.Sprintf("the server %s is not authoritative for it, or does not let the key %s ask; "+
				"name the zone's primary in the URL, and allow the key there (allow-query in BIND)", s.server, s.key.name),
		}
	}
	return fmt.Errorf("the server %s answers %s for %s; if it has not loaded the zone, its log says why", s.server, codeOf(reply), name)
}

// recheck returns the reply to a query for the zone's SOA record, or why the key, the clock or the server is wrong.
func (s *session) recheck(ctx context.Context) (*dns.Msg, error) {
	reply, err := s.askForSOA(ctx)
	switch {
	case err != nil:
		return nil, err
	case soaIn(reply, s.zone) != nil:
		return reply, nil
	}
	if err := s.confirmAbsence(ctx, reply); err != nil {
		return nil, err
	}
	return nil, s.notAuthoritative()
}

func (s *session) transferFailure(ctx context.Context, reply *dns.Msg) error {
	if _, err := s.recheck(ctx); err != nil {
		return err
	}
	if !isRefusal(reply) {
		return fmt.Errorf("the server %s answers %s to a transfer of %s; its log says why", s.server, codeOf(reply), s.zone)
	}
	return unsupportedError{&dnsprovider.DeniedError{
		Action: "a zone transfer (AXFR) of " + s.zone,
		Detail: fmt.Sprintf("list, audit, prune and delegations need one; on the server %s, allow it for the key %s "+
			"(allow-transfer in BIND, an ACL with the action transfer in Knot, TSIG-ALLOW-AXFR in PowerDNS)", s.server, s.key.name),
	}}
}

// updateFailure is for a reply that says neither that the update was made, nor that a prerequisite was not met.
func (s *session) updateFailure(ctx context.Context, update, reply *dns.Msg) error {
	if !isRefusal(reply) {
		return fmt.Errorf("the server %s answers %s to an update of %s; its log says why", s.server, codeOf(reply), s.zone)
	}
	soaReply, err := s.recheck(ctx)
	if err != nil {
		return err
	}
	soa := soaIn(soaReply, s.zone)
	if isFromSecondary(soaReply, s.zone) {
		return fmt.Errorf("the zone %s takes no updates here: %s", s.zone, s.secondaryAdvice(soa))
	}

	switch count := s.shortestRefusedPart(ctx, update.Ns); {
	case count == 0:
		return &dnsprovider.DeniedError{
			Action: "an update of the zone " + s.zone,
			Detail: fmt.Sprintf("the server %s is a secondary, or grants the key %s no updates; name the primary in the URL, "+
				"which by the SOA record is %s, and grant the key there (update-policy in BIND, an ACL with the action update in Knot, "+
				"dnsupdate, allow-dnsupdate-from and TSIG-ALLOW-DNSUPDATE in PowerDNS)", s.server, s.key.name, dnsname.Canonical(soa.Ns)),
		}
	case count <= len(update.Ns):
		refused := update.Ns[count-1]
		return &dnsprovider.DeniedError{
			Action: fmt.Sprintf("an update of %s %s", ownerOf(refused), dns.Type(typeOf(refused))),
			Detail: fmt.Sprintf("it is outside what the server %s grants the key %s; widen the grant (update-policy in BIND, the ACL "+
				"in Knot). BIND also refuses a host name that fails its check-names", s.server, s.key.name),
		}
	}
	return &dnsprovider.DeniedError{
		Action: "an update of the zone " + s.zone,
		Detail: fmt.Sprintf("the server %s takes updates from the key %s, and answers %s to this one; a name or type may be outside "+
			"the key's grant, and the server's log says which", s.server, s.key.name, codeOf(reply)),
	}
}

// shortestRefusedPart returns how many of an update's first edits it takes for the server to refuse
// them, or one more than there are if that cannot be found out.
//
// Servers look at the grant before the prerequisites. So each try has one that can never be met, that
// the zone's own name is unused, and lands nothing.
func (s *session) shortestRefusedPart(ctx context.Context, edits []dns.RR) int {
	isCutOff := false
	count := sort.Search(len(edits)+1, func(count int) bool {
		try := newUpdate(s.zone)
		try.NameNotUsed(bare(s.zone, dns.TypeANY))
		try.Ns = edits[:count]
		reply, err := s.exchangeOne(ctx, try)
		isCutOff = isCutOff || err != nil
		return err == nil && isRefusal(reply)
	})
	if isCutOff {
		return len(edits) + 1
	}
	return count
}
