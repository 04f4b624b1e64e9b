package dnssec

import (
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// This file has what resolvers do when only some of a signed zone's servers give replies that hold.
//
// A server with no signatures at all counts as lame, and they ask another. After a bad signature they also
// try again, but Unbound can end up with that same reply, and then fails.

// maxUnsigned is how many addresses with no signatures Unbound is sure to get past. It takes a server for
// lame only in the first three tries of a question.
const maxUnsigned = 2

// LeadsOn reports whether every resolver that is sent to one of a zone's faulty servers also knows of a sound one.
type LeadsOn func(zone string, split Split) bool

// Split sorts a zone's servers by whether resolvers accept their replies to one question.
type Split struct {
	Faulty, Sound []netip.Addr
	// hasBadSignature is set if one of the faulty replies has signatures.
	hasBadSignature bool
}

// Add takes a server's reply, and whether it holds.
func (s *Split) Add(server netip.Addr, reply *dns.Msg, holds bool) {
	if holds {
		s.Sound = append(s.Sound, server)
		return
	}
	s.Faulty = append(s.Faulty, server)
	isSignature := func(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeRRSIG }
	s.hasBadSignature = s.hasBadSignature || slices.ContainsFunc(slices.Concat(reply.Answer, reply.Ns), isSignature)
}

// FailsBesideSoundServers reports whether a sound server was heard and is no help, so that more of them would be none either.
func (s *Split) FailsBesideSoundServers() bool { return s.hasBadSignature && len(s.Sound) > 0 }

// PassesOver reports whether resolvers are sure to get past a zone's faulty servers, beside those on the way to it.
func (t Trust) PassesOver(zone string, split Split) bool {
	if split.hasBadSignature || len(split.Sound) == 0 {
		return false
	}
	unsigned := dnswalk.Union(split.Faulty)
	for _, earlier := range t.PassedOver {
		unsigned = dnswalk.Union(unsigned, earlier.Faulty)
	}
	return len(unsigned) <= maxUnsigned && t.leadsOn(zone, split)
}

// FaultyZone returns the zone whose servers the Split sorts.
func (b Break) FaultyZone() string {
	if b.Server.IsValid() {
		return b.Zone
	}
	return b.Parent
}

// after returns the trust once it has met a break, which may be nil.
func (t Trust) after(broken *Break) Trust {
	switch {
	case broken == nil:
	case !dnswalk.Unasked(broken.Err) && t.PassesOver(broken.FaultyZone(), broken.Split):
		t.PassedOver = append(slices.Clip(t.PassedOver), *broken)
	default:
		t.Break = broken
	}
	return t
}
