package namestatus

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/elbhost"
	"github.com/dnsctl/dnsctl/internal/dns/rrset"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// This file finds what one name on the way to a CNAME's address holds.

// hop asks whoever a client would hear from: the servers that were named, the store of a private
// zone, or the tree from the root.
func (s ServerSet) hop(ctx context.Context, q Query, name string) dnscheck.Hop {
	if s.IsEmpty() && q.StoredAt != nil {
		if sets, isHere := q.StoredAt(name); isHere {
			return storedHop(name, sets)
		}
	}
	if s.IsDelegated() {
		return s.client.Hop(ctx, name)
	}
	answers := s.ask(ctx, Query{Name: name, Type: "A"})
	if hops, mute := s.hopsAfter(ctx, name, answers); len(hops) > 0 {
		hop := joined(name, hops)
		// A zone's own server that fails is reported with the zone.
		if !s.redundant {
			hop.Doubt = doubtAbout(mute)
		}
		return hop
	}
	switch {
	case s.private && len(answers) > 0 && s.zone != "" && dnsname.Within(name, s.zone):
		return s.unansweredHop(ctx, name, answers)
	case s.private && !isLoadBalancer(name):
		// A load balancer's name is public even if its addresses are not. Any other may be the company's own.
		problem := &dnscheck.Check{Status: dnscheck.Unknown, Message: "the zone is private, and that name is outside it"}
		return dnscheck.Hop{Problem: problem}
	}
	return s.client.Hop(ctx, name)
}

// hopsAfter has a hop for each server that can say what the name holds. The other servers are mute.
func (s ServerSet) hopsAfter(ctx context.Context, name string, answers []answer) (hops []dnscheck.Hop, mute []dnscheck.Server) {
	for _, a := range answers {
		if a.leadsToNoServer {
			message := a.Label() + " refers resolvers to servers that do not answer for " + name
			hops = append(hops, dnscheck.Hop{Problem: &dnscheck.Check{Status: dnscheck.Fail, Message: message}})
		} else if hop, answered := s.hopAt(ctx, a.Server, name, s.recursive); answered {
			hops = append(hops, hop)
		} else {
			mute = append(mute, a.Server)
		}
	}
	return hops, mute
}

func doubtAbout(mute []dnscheck.Server) string {
	if len(mute) == 0 {
		return ""
	}
	return "there is no answer for it from " + strings.Join(lists.Map(mute, dnscheck.Server.Label), ", ")
}

// joined has all that the servers lead to. A client may ask any of them, so one dead end is a fault.
func joined(name string, hops []dnscheck.Hop) dnscheck.Hop {
	var all dnscheck.Hop
	for _, hop := range hops {
		all.Problem = cmp.Or(all.Problem, hop.Problem)
		all.Next = lists.SortedSet(slices.Concat(all.Next, hop.Next))
		all.Addresses = dnswalk.Union(all.Addresses, hop.Addresses)
	}
	if all.Problem == nil || !all.LeadsOn() {
		return all
	}
	message := "servers disagree about " + name + ": " + all.Problem.Message
	return dnscheck.Hop{Problem: &dnscheck.Check{Status: dnscheck.Fail, Message: message, Fix: lagFix}}
}

// unansweredHop is for a name in a private zone, on which all of its servers have failed.
func (s ServerSet) unansweredHop(ctx context.Context, name string, answers []answer) dnscheck.Hop {
	// CoreDNS may forward a subdomain, for the clients that use it as their resolver.
	var forwarded []dnscheck.Hop
	var mute []dnscheck.Server
	for _, server := range s.servers {
		if hop, answered := s.hopAt(ctx, server, name, true); answered {
			forwarded = append(forwarded, hop)
		} else {
			mute = append(mute, server)
		}
	}
	if len(forwarded) > 0 {
		hop := joined(name, forwarded)
		hop.Doubt = cmp.Or(doubtAbout(mute), "the zone's servers answer for it only as resolvers, and those behind them were not asked")
		return hop
	}
	problem := &dnscheck.Check{Status: dnscheck.Unknown, Message: "no server answers for " + name}
	if failed := lists.Find(answers, answer.hasFailed); failed != nil {
		problem.Message += fmt.Sprint(": ", failed.Label(), " ", failed.Err)
	}
	if !slices.ContainsFunc(answers, s.leavesHope) {
		problem.Status = dnscheck.Fail
	}
	return dnscheck.Hop{Problem: problem}
}

// leavesHope reports whether a client may get an answer, though this server gave dnsctl none.
func (s ServerSet) leavesHope(a answer) bool {
	if s.followsReferrals() {
		return !a.hasFailed() || dnswalk.Unasked(a.Err)
	}
	// A named server that refuses, or refers on, may just not be the one for that name.
	return s.isResolver || a.reply == nil || a.reply.Rcode != dns.RcodeServerFailure
}

func isLoadBalancer(name string) bool { return elbhost.Region(name) != "" }

// hopAt reports whether the server could say what the name holds.
func (s ServerSet) hopAt(ctx context.Context, server dnscheck.Server, name string, recursive bool) (dnscheck.Hop, bool) {
	if server.Err != nil {
		return dnscheck.Hop{}, false
	}
	exists := false
	for _, qtype := range []uint16{dns.TypeA, dns.TypeAAAA} {
		reply := s.client.Ask(ctx, dnswalk.Question{Server: server.Address, Name: name, Type: qtype, Recursive: recursive})[0]
		if whyUnusable(reply, name, recursive, false) != nil {
			return dnscheck.Hop{}, false
		}
		if hop := dnscheck.HopIn(reply.Answer, name); hop.LeadsOn() {
			return hop, true
		}
		exists = reply.Rcode == dns.RcodeSuccess
	}
	return dnscheck.DeadEnd(name, exists, server.Label()), true
}

func storedHop(name string, sets []dnsprovider.RecordSet) dnscheck.Hop {
	var hop dnscheck.Hop
	for _, set := range sets {
		if next := rrset.Target(&set); next != "" {
			hop.Next = lists.SortedSet(append(hop.Next, next))
		}
		hop.Addresses = dnswalk.Union(hop.Addresses, rrset.Addresses(&set))
	}
	if !hop.LeadsOn() {
		return dnscheck.DeadEnd(name, len(sets) > 0, "the provider")
	}
	return hop
}
