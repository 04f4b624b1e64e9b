package namestatus

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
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
