package dnscheck

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnssec"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// Hop is one link of a chain of CNAMEs: what a client that wants an address gets at a name.
type Hop struct {
	// Next has the CNAME's target. It has several if servers differ.
	Next      []string
	Addresses []netip.Addr
	// Problem is a failure or an unknown, and is nil if there is a Next or there are Addresses.
	Problem *Check
	// Doubt says why some resolvers may not get this far, where that cannot be seen from here.
	Doubt string
	// MayBeInternal is true if no server on the Internet has the name, as is so for a company's own.
	MayBeInternal bool
	// DeadNames are the name servers that a resolver may look up in vain on the way.
	DeadNames dnswalk.DeadNames
}

// HopIn reads the link from a server's answer to a question for an address.
func HopIn(answer []dns.RR, name string) Hop {
	if target, isAlias := dnswalk.CNAMETarget(answer, name); isAlias {
		return Hop{Next: []string{target}}
	}
	return Hop{Addresses: dnswalk.Addresses(answer, name)}
}

// LeadsOn reports whether the name has a CNAME or an address.
func (h Hop) LeadsOn() bool { return len(h.Next) > 0 || len(h.Addresses) > 0 }

// IsSure reports whether every resolver gets the CNAME or an address.
func (h Hop) IsSure() bool { return h.Problem == nil && h.Doubt == "" }

// DeadEnd is the hop at a name that has no address, according to a source such as a server.
func DeadEnd(name string, exists bool, source string) Hop {
	headline := name + " does not exist"
	if exists {
		headline = name + " has no address"
	}
	return Hop{Problem: &Check{Status: Fail, Message: contrast(headline, "an address", describeDenial(exists)+" at "+source)}}
}

func describeDenial(nameExists bool) string {
	if nameExists {
		return "no A, AAAA or CNAME"
	}
	return "NXDOMAIN"
}

// Hop asks for a name's address on every path from the root, and verifies the answers.
//
// Unlike Chain, it does not demand an SOA and an NS set of the zone that holds the name. That zone is
// often a load balancer's, whose servers answer for addresses and little else.
func (c *Client) Hop(ctx context.Context, name string) Hop {
	if c.RecursiveOnly {
		return Hop{Problem: &Check{Status: Unknown, Message: whyRecursiveOnly}}
	}
	w := c.newWay(c.walker.Paths(ctx, name, dns.TypeA))
	ends := lists.Filter(w.steps, func(step dnswalk.Step) bool { return step.Outcome == dnswalk.Answers })
	if problem := w.problem(name, len(ends) > 0); problem != nil {
		return Hop{Problem: problem, MayBeInternal: len(ends) == 0}
	}

	hop := Hop{DeadNames: dnswalk.DeadNamesOn(w.steps)}
	if problem := TooManyDeadNames(name, hop.DeadNames); problem != nil {
		return Hop{Problem: problem}
	}
	if gamble, isGamble := w.gambleOnTheWay(); isGamble {
		hop.Doubt = gamble.Headline()
	}
	var denials []dnswalk.Step
	var halfDenials []halfDenial
	var answers []addressAnswer
	for _, end := range ends {
		end, qtype, err := c.orIPv6(ctx, end, name)
		found := HopIn(end.Reply.Answer, name)
		switch {
		case err != nil:
			halfDenials = append(halfDenials, halfDenial{end, err})
		case !found.LeadsOn():
			denials = append(denials, end)
		default:
			answers = append(answers, addressAnswer{end, qtype})
		}
	}
	if problem := c.checkAnswers(ctx, w, name, answers); problem != nil {
		return Hop{Problem: problem}
	}
	for _, answer := range answers {
		found := HopIn(answer.Reply.Answer, name)
		hop.Next = lists.SortedSet(append(hop.Next, found.Next...))
		hop.Addresses = dnswalk.Union(hop.Addresses, found.Addresses)
	}
	if len(denials) > 0 {
		return denied(name, denials[0], hop)
	}
	return afterHalfDenials(name, halfDenials, hop)
}

// addressAnswer is a step whose reply has a CNAME or an address, and the type that it was asked for.
type addressAnswer struct {
	dnswalk.Step
	qtype uint16
}

// checkAnswers returns why validating resolvers can be left without any of these answers, or nil.
func (c *Client) checkAnswers(ctx context.Context, w way, name string, answers []addressAnswer) *Check {
	var signatures Signatures
	var trust dnssec.Trust
	// A server that also has the zone above answers at that level. The deepest level comes last.
	for _, ofLevel := range lists.GroupBy(answers, func(answer addressAnswer) string { return answer.Level }) {
		trust = c.trustAlong(c.askNodes(ctx, w.steps, ofLevel[0].Level), w.leadsOn)
		if trust.Break != nil {
			return new(rejection(name, *trust.Break))
		}
		for _, answer := range ofLevel {
			signatures.Add(answer.Addr, answer.Reply, c.checkAnswer(ctx, trust, answer.Step, name, answer.qtype))
		}
	}
	if problem := signatures.verdict(name, trust); problem != nil && problem.Status != Warn {
		return problem
	}
	return nil
}

// halfDenial is a server that has no A record for a name, and gave no usable reply about AAAA.
type halfDenial struct {
	step    dnswalk.Step
	ipv6Err error
}

// afterHalfDenials takes what the other servers have. A resolver believes a denial of A, and asks them only for AAAA.
func afterHalfDenials(name string, halves []halfDenial, others Hop) Hop {
	if len(halves) == 0 || slices.ContainsFunc(others.Addresses, netip.Addr.Is6) {
		return others
	}
	if failed := lists.Find(halves, func(half halfDenial) bool { return !dnswalk.Unasked(half.ipv6Err) }); failed != nil {
		seen := fmt.Sprintf("no A record at %s, which for AAAA %v", failed.step.Server(), failed.ipv6Err)
		return Hop{Problem: &Check{
			Status:  Fail,
			Message: contrast("a server of "+dnswalk.Display(failed.step.Level)+" gives no address for "+name, "an address", seen),
			Fix:     "have " + failed.step.Server() + " answer for both A and AAAA",
		}}
	}
	doubt := fmt.Sprintf("%s has no A record for it, and for AAAA it %v", halves[0].step.Server(), halves[0].ipv6Err)
	if !others.LeadsOn() {
		return Hop{Problem: &Check{Status: Unknown, Message: doubt}}
	}
	others.Doubt = doubt
	return others
}

// denied is the hop at a name for which one server has no address. others is what the rest have.
func denied(name string, denial dnswalk.Step, others Hop) Hop {
	exists := denial.Reply.Rcode == dns.RcodeSuccess
	if !others.LeadsOn() {
		deadEnd := DeadEnd(name, exists, denial.Server())
		deadEnd.MayBeInternal = true
		return deadEnd
	}
	expected := listOf(slices.Concat(others.Next, lists.Map(others.Addresses, netip.Addr.String))) + ", as other servers have"
	return Hop{Problem: &Check{
		Status:  Fail,
		Message: contrast("servers disagree about "+name, expected, describeDenial(exists)+" at "+denial.Server()),
		Fix:     oddServerFix(denial.Server(), denial.Level),
	}}
}

// orIPv6 asks a server that has the name, and no A record for it, for AAAA. It fails without a usable reply.
func (c *Client) orIPv6(ctx context.Context, end dnswalk.Step, name string) (dnswalk.Step, uint16, error) {
	if end.Reply.Rcode != dns.RcodeSuccess || HopIn(end.Reply.Answer, name).LeadsOn() {
		return end, dns.TypeA, nil
	}
	reply := c.Ask(ctx, dnswalk.Question{Server: c.walker.At(end.Addr), Name: name, Type: dns.TypeAAAA})[0]
	if err := reply.Failure(); err != nil {
		return end, dns.TypeAAAA, err
	}
	end.Reply = reply.Msg
	return end, dns.TypeAAAA, nil
}

// problem returns what keeps resolvers from the servers that answer for a name, or nil.
func (w way) problem(name string, isAnswered bool) *Check {
	if why := w.whyNoRoot(); why != "" {
		return &Check{Status: Unknown, Message: why}
	}
	broken, certain := w.brokenLevel()
	gamble, isGamble := w.gambleOnTheWay()
	switch {
	case isGamble && gamble.Status == Fail && isAnswered:
		return &gamble
	case certain:
		return new(brokenChain(name, broken, Fail))
	case !isAnswered:
		return new(brokenChain(name, broken, Unknown))
	}
	return nil
}
