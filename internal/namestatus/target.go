package namestatus

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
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

// target is where a CNAME or an alias leads.
type target struct {
	addresses []netip.Addr
	// problem says why clients get no address.
	problem *dnscheck.Check
	// via is the name's own target behind which that lies.
	via string
	// doubt says why they may not, where that cannot be seen from here.
	doubt string
	// unknownFix is set where the doubt leaves the name unknown: dnsctl has given up, or the resolver has.
	unknownFix string
}

const limitFix = "give the zones on that way fewer servers or keys, and glue"

// maxHops bounds the names that are visited behind one, where servers send clients different ways.
const maxHops = 64

// follower goes from a name's targets to their addresses, as clients' resolvers would.
type follower struct {
	ServerSet
	query Query
	opts  Options
	hops  int
}

// follow takes the chain so far, and the names to which its last may lead. The first problem ends it.
// The dead name servers add up along the chain, since a resolver follows CNAMEs as one question.
func (f *follower) follow(ctx context.Context, chain, next []string, dead dnswalk.DeadNames) target {
	var all target
	for _, name := range next {
		found := f.followOne(ctx, slices.Concat(chain, []string{name}), dead)
		if found.problem != nil {
			found.via = name
			return found
		}
		all.unknownFix = cmp.Or(all.unknownFix, found.unknownFix)
		all.addresses, all.doubt = dnswalk.Union(all.addresses, found.addresses), cmp.Or(all.doubt, found.doubt)
	}
	return all
}

func (f *follower) followOne(ctx context.Context, chain []string, dead dnswalk.DeadNames) target {
	links := len(chain) - 1
	name := chain[links]
	f.hops++
	switch {
	case slices.Contains(chain[:links], name):
		return endless("the CNAMEs make a loop", chain)
	case links > dnswalk.MaxCNAMEs:
		return endless(fmt.Sprintf("the chain has more than the %d CNAMEs that resolvers follow", dnswalk.MaxCNAMEs), chain)
	case f.hops > maxHops:
		return target{doubt: fmt.Sprintf("it leads to over %d names, which is %v", maxHops, dnswalk.ErrLimit), unknownFix: limitFix}
	}
	hop := f.hop(ctx, f.query, name)
	if hop.Problem != nil {
		return f.secondOpinion(ctx, name, hop, f.opts)
	}
	dead = dead.Then(hop.DeadNames)
	if problem := dnscheck.TooManyDeadNames(name, dead); problem != nil {
		return target{problem: problem}
	}
	found := f.follow(ctx, chain, hop.Next, dead)
	found.addresses = dnswalk.Union(found.addresses, hop.Addresses)
	if hop.Doubt != "" && found.problem == nil && found.unknownFix == "" {
		found.doubt = fmt.Sprintf("%s could not be asked about on every path: %s", name, hop.Doubt)
	}
	return found
}

func endless(headline string, chain []string) target {
	return target{problem: &dnscheck.Check{Status: dnscheck.Fail, Message: headline + "\nseen      " + strings.Join(chain, " -> ")}}
}

// hop asks whoever a client would hear from: the servers that were named, the store of a private
// zone, or the tree from the root.
func (s ServerSet) hop(ctx context.Context, q Query, name string) dnscheck.Hop {
	if s.IsEmpty() && q.StoredAt != nil {
		if sets, isHere := q.StoredAt(name); isHere {
			return storedHop(name, sets)
		}
	}
	if s.followsReferrals() {
		s.servers = lists.Map(s.askDown(ctx, name, "A"), func(a answer) dnscheck.Server { return a.Server })
	}
	if !s.IsDelegated() {
		for _, server := range s.servers {
			if hop, answered := s.hopAt(ctx, server, name, s.recursive); answered {
				return hop
			}
		}
	}
	if s.followsReferrals() && len(s.servers) > 0 && dnsname.Within(name, s.zone) {
		return unansweredHop(name, s.servers)
	}
	// A load balancer's name is public even if its addresses are not. Any other may be the company's own.
	if s.private && !isLoadBalancer(name) {
		problem := &dnscheck.Check{Status: dnscheck.Unknown, Message: "the zone is private, and that name is outside it"}
		return dnscheck.Hop{Problem: problem}
	}
	return s.client.Hop(ctx, name)
}

// unansweredHop is for a name that only these servers can have.
func unansweredHop(name string, servers []dnscheck.Server) dnscheck.Hop {
	verdict := dnscheck.Fail
	if slices.ContainsFunc(servers, func(server dnscheck.Server) bool { return server.Err == nil || dnswalk.Unasked(server.Err) }) {
		verdict = dnscheck.Unknown
	}
	message := "no server answers for " + name
	if failed := lists.Find(servers, func(server dnscheck.Server) bool { return server.Err != nil }); failed != nil {
		message += fmt.Sprint(": ", failed.Label(), " ", failed.Err)
	}
	return dnscheck.Hop{Problem: &dnscheck.Check{Status: verdict, Message: message}}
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

// secondOpinion asks the user's resolver about a name that the Internet does not have, or that could
// not be asked about. It may be the company's own.
func (s ServerSet) secondOpinion(ctx context.Context, name string, hop dnscheck.Hop, opts Options) target {
	isUnknown := hop.Problem.Status == dnscheck.Unknown
	// The resolver would remember that such a name is missing, long after it is made.
	isComing := isLoadBalancer(name) || s.zone != "" && dnsname.Within(name, s.zone) || opts.Planned[name]
	doubt := fmt.Sprintf("%s could not be asked about: %s", name, hop.Problem.Headline())
	unasked := target{doubt: doubt}
	if hop.Problem.IsPastLimit {
		unasked.unknownFix = limitFix
	}
	switch {
	case isUnknown && isComing && !s.isResolver:
		return unasked
	case !isUnknown && (isComing || !hop.MayBeInternal):
		return target{problem: hop.Problem}
	}

	addresses := s.client.AskResolverForAddresses(ctx, name)
	switch {
	case len(addresses) > 0 && s.private:
		return target{addresses: addresses}
	case len(addresses) > 0:
		return target{addresses: addresses, doubt: fmt.Sprintf("only this machine's resolver knows %s: %s", name, hop.Problem.Headline())}
	case !isUnknown:
		return target{problem: hop.Problem}
	case s.private && !s.client.Resolver.IsValid():
		// The system's resolver need not be on the zone's network.
		return unasked
	}
	address, err := s.client.ResolverAddress(ctx)
	denial, answered := s.hopAt(ctx, dnscheck.Server{Name: "the resolver", Address: address, Err: err}, name, true)
	if answered && denial.Problem != nil {
		return target{problem: denial.Problem}
	}
	// Where the resolver's word is the verdict on a target, its failure is no pass.
	switch {
	case !s.private && !s.isResolver:
	case s.client.ResolverFailsOn(ctx, name):
		return target{doubt: "the resolver answers SERVFAIL for " + name, unknownFix: "mend that name's CNAMEs, or its zone"}
	default:
		unasked.doubt += "; the resolver gives no answer about it"
	}
	return unasked
}
