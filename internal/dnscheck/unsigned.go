package dnscheck

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
)

// This file tells whether resolvers get past a server that has an unsigned copy of a signed zone.

// trustAlong is dnssec.FromRoot. It keeps a wait from taking such a server's word for all of its zone.
func (c *Client) trustAlong(nodes []dnssec.Node, leadsOn dnssec.LeadsOn) dnssec.Trust {
	trust := dnssec.FromRoot(nodes, time.Now(), leadsOn)
	if trust.Break != nil && !trust.Break.FailsBesideSoundServers() {
		c.walker.Distrust(trust.Break.Zone, trust.Break.Faulty...)
	}
	return trust
}

// leadsOn is the dnssec.LeadsOn of the zones on the way.
func (w way) leadsOn(zone string, split dnssec.Split) bool {
	isFaulty := func(step dnswalk.Step) bool { return slices.Contains(split.Faulty, step.Addr) }
	// Where a parent's server has the faulty copy of the child, another of the parent's is a way on.
	isWayOn := func(step dnswalk.Step) bool {
		return slices.Contains(split.Sound, step.Addr) || isUsable(step) && !step.Spans(zone)
	}
	isTrap := func(referral dnswalk.Step) bool {
		next := w.stepsAfter(referral)
		return dnsname.Within(zone, referral.Cut) && slices.ContainsFunc(next, isFaulty) && !slices.ContainsFunc(next, isWayOn)
	}
	return !slices.ContainsFunc(w.referrals(), isTrap)
}

// leadsOn adds the delegation of the surveyed zone, where the way ends.
func (s *survey) leadsOn(zone string, split dnssec.Split) bool {
	mayBeFaulty := func(host dnswalk.Host) bool { return slices.ContainsFunc(s.wayIn(host).Addresses, among(split.Faulty)) }
	isSound := func(host dnswalk.Host) bool { return s.wayIn(host).Always(among(split.Sound)) }
	isTrap := func(end dnswalk.Step) bool {
		return end.Outcome == dnswalk.Delegates && slices.ContainsFunc(end.Hosts, mayBeFaulty) && !slices.ContainsFunc(end.Hosts, isSound)
	}
	return s.way.leadsOn(zone, split) && (zone != s.Name || !slices.ContainsFunc(s.ends(), isTrap))
}

func among(servers []netip.Addr) func(netip.Addr) bool {
	return func(addr netip.Addr) bool { return slices.Contains(servers, addr) }
}

// Signatures is what resolvers make of the answers of a zone's servers to one question.
type Signatures struct {
	split     dnssec.Split
	rejection *Check
}

// Add takes a server's answer, and why that is rejected, or nil.
func (s *Signatures) Add(server netip.Addr, reply *dns.Msg, rejection *Check) {
	s.split.Add(server, reply, rejection == nil)
	s.rejection = cmp.Or(s.rejection, rejection)
}

// verdict is nil if all the answers hold, and a warning if resolvers get past those that do not.
func (s *Signatures) verdict(zone string, trust dnssec.Trust) *Check {
	if s.rejection != nil && s.rejection.Status == Fail && trust.PassesOver(zone, s.split) {
		return new(passedOver(zone, s.split))
	}
	return s.rejection
}

// Judge returns the verdict on the answers of the chain's servers.
func (c Chain) Judge(signatures Signatures) *Check { return signatures.verdict(c.Zone, c.trust) }

func passedOver(zone string, split dnssec.Split) Check {
	headline := dnswalk.Display(zone) + " is served without signatures at " + listOf(split.Faulty) +
		", so validating resolvers have to try another server"
	return Check{Status: Warn, Message: headline, Fix: oddSignerFix(split)}
}
