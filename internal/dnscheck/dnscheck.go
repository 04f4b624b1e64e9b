// Package dnscheck judges whether resolvers reach a zone: its delegation, its name servers, DNSSEC,
// the user's resolver and the negative TTL.
//
// It is given the zone as its provider has it, and talks only to DNS servers. A survey asks all the
// questions about a public zone first, and each verdict is then a pure function of that survey.
package dnscheck

import (
	"cmp"
	"context"
)

// Checks are the verdicts on one zone.
type Checks struct {
	Delegation, NameServers, DNSSEC, Resolver, NegativeTTL Check
}

// SkipAll returns the checks of a zone that is not asked about.
func SkipAll(reason string) Checks {
	skip := Check{Status: Skip, Message: reason}
	return Checks{skip, skip, skip, skip, skip}
}

// CheckZone asks about a zone, as deeply as the options and the network allow.
func (c *Client) CheckZone(ctx context.Context, zone Zone) Checks {
	if zone.Private {
		return c.checkPrivate(ctx, zone)
	}
	// A wait does not go on for a warning, so TCP is left to its last look.
	withTCP := !c.walker.IsGlance()
	if !withTCP {
		c.walker.TakeShortCut()
	}
	s := c.survey(ctx, zone, withTCP)
	if s.whyResolverAlone != "" {
		return c.checkThroughResolver(ctx, zone, s.whyResolverAlone)
	}
	// A resolver would remember bad keys or a bad NS set, and go on rejecting the zone after they are mended.
	isRejected := s.dnssecOfWholeZone().Status == Fail || s.rejectedNSSet() != nil
	if s.resolver == nil && s.isDelegated() && !isRejected {
		s.resolver = c.askResolver(ctx, zone.Name)
	}
	checks := Checks{
		Delegation:  s.delegation(),
		NameServers: s.nameservers(),
		DNSSEC:      s.dnssecOfWholeZone(),
		Resolver:    s.resolverCheck(),
		NegativeTTL: negativeTTL(cmp.Or(s.servedSOA(), zone.SOA)),
	}
	isBroken := isRejected || checks.NameServers.Status == Fail || checks.DNSSEC.Status == Fail
	if isBroken && s.isDelegated() && checks.Resolver.Status != Pass {
		checks.Resolver = Check{Status: Skip, Message: "the way to the zone has to work first"}
	}
	return checks
}
