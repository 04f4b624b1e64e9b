package namestatus

import (
	"context"
	"errors"
	"slices"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/dns/dnswalk"
	"github.com/dnsctl/dnsctl/internal/dns/rdata"
	"github.com/dnsctl/dnsctl/internal/dnscheck"
	"github.com/dnsctl/dnsctl/internal/util/lists"
	"github.com/dnsctl/dnsctl/internal/util/parallel"
	"github.com/dnsctl/dnsctl/pkg/dnsprovider"
)

// answer is one server's reply. set is nil if the name has nothing of that type.
type answer struct {
	dnscheck.Server
	reply      *dns.Msg
	set        *dnsprovider.RecordSet
	nameExists bool
	// leadsToNoServer marks a referral to servers that all fail, while those of another answer.
	leadsToNoServer bool
}

func (a answer) hasSet() bool { return a.set != nil }

// isEmpty reports whether the name exists without a set of the type that was asked for.
func (a answer) isEmpty() bool { return a.nameExists && a.set == nil }

func (a answer) refersOn() bool { return errors.Is(a.Err, errRefers) }

// gather asks all that the state of one name depends on.
func (s ServerSet) gather(ctx context.Context, q Query, opts Options) evidence {
	e, isElsewhere := s.askAndDiscount(ctx, q), false
	if s.finder != nil && (!dnsname.Within(q.Name, s.zone) || slices.ContainsFunc(e.answers, answer.refersOn)) {
		s = s.finder.ServersOf(ctx, q.Name, q.Type)
		e, isElsewhere = s.askAndDiscount(ctx, q), true
	}
	var dead dnswalk.DeadNames
	if s.chain != nil {
		e.obstacle, e.hasVersions, dead = s.chain.Obstacle(), s.chain.HasVersions, s.chain.DeadNames
	}
	current := e.current()
	// A name may be delegated to a load balancer, which answers for its address and fails as a zone's server.
	if isElsewhere && e.obstacle != nil && current != nil && q.isAddressOrCNAME() && s.client.Hop(ctx, q.Name).IsSure() {
		e.obstacle = nil
	}
	if e.obstacle != nil && current != nil {
		s.allowForRivals(ctx, &e, current)
	}
	// Where the way is only in doubt, a fault further on still settles the matter.
	isBlocked := e.obstacle != nil && e.obstacle.Status == dnscheck.Fail && !opts.IgnoreChain
	if current == nil || isBlocked {
		return e
	}

	if s.IsDelegated() {
		e.rejection = s.checkSignatures(ctx, e)
	}
	if e.rejection != nil && e.rejection.Status == dnscheck.Warn {
		e.warnings, e.rejection = append(e.warnings, e.rejection.Headline()), nil
	}
	wantsCertificate := opts.TLSPort != 0 && q.IsAPI && isReal(current) && rdata.IsAddressOrCNAME(current.Type)
	if name := e.targetToFollow(current); name != "" {
		e.target = (&follower{ServerSet: s, query: q, opts: opts}).follow(ctx, []string{q.Name}, e.withOtherTargets(name), dead)
	}
	if wantsCertificate && !e.isInert() && e.judge(opts.Goal).State == Live {
		e.certificates, e.wantsCertificate = fetchCertificates(ctx, q.Name, e.addresses(current), opts.TLSPort), true
	}
	return e
}

// allowForRivals drops an obstacle that is only that resolvers are sent to other servers as well,
// if those give the same answer, as a second DNS provider does.
func (s ServerSet) allowForRivals(ctx context.Context, e *evidence, current *dnsprovider.RecordSet) {
	s.servers = s.chain.Rivals
	answers := s.ask(ctx, e.Query)
	differs := func(a answer) bool { return a.hasFailed() || !sameData(a.set, current) }
	if len(answers) > 0 && !slices.ContainsFunc(answers, differs) {
		e.warnings = append(e.warnings, e.obstacle.Headline()+"; the answers there are the same now, but dnsctl does not write to it")
		e.answers, e.obstacle = append(e.answers, answers...), nil
	}
}

func (s ServerSet) checkSignatures(ctx context.Context, e evidence) *dnscheck.Check {
	name, answers := e.Name, e.answers
	// No client asks for a wildcard's own name, and the answer for any other needs a proof as well.
	if dnsname.IsWildcard(name) && s.chain.IsSigned() {
		expanded := e.Query
		expanded.Name = dnscheck.ProbeLabel + dnsname.Parent(name)
		name, answers = expanded.Name, s.ask(ctx, expanded)
	}
	var signatures dnscheck.Signatures
	for _, a := range lists.Filter(answers, answer.hasSet) {
		rejection := s.client.CheckSignature(ctx, *s.chain, a.Server, a.reply, name, dns.StringToType[a.set.Type])
		signatures.Add(a.Address.Addr(), a.reply, rejection)
	}
	return s.chain.Judge(signatures)
}

// Lookup returns the set that each server has for a name and type, leaving out those that have none.
func (s ServerSet) Lookup(ctx context.Context, name, recordType string) []*dnsprovider.RecordSet {
	var sets []*dnsprovider.RecordSet
	for _, a := range s.ask(ctx, Query{Name: name, Type: recordType}) {
		if a.hasSet() {
			sets = append(sets, a.set)
		}
	}
	return sets
}

func (s ServerSet) ask(ctx context.Context, q Query) []answer {
	// A resolver would remember that the name is missing, long after it is made.
	if s.recursive && q.HasStore && q.Stored == nil {
		return nil
	}
	recordType := q.Type
	if q.Stored != nil {
		recordType = q.Stored.Type
	}
	// A client asks for an address, and some servers fail only then.
	if recordType == "CNAME" && s.IsDelegated() {
		recordType = "A"
	}
	var answers []answer
	// With a store, a cut above the name is a finding of its own.
	if s.followsReferrals() && !q.HasStore {
		answers = s.askDown(ctx, q.Name, recordType)
	} else {
		answers = parallel.Map(s.servers, func(asked dnscheck.Server) answer { return s.askOne(ctx, asked, q.Name, recordType) })
	}
	reachable := lists.Filter(answers, func(a answer) bool { return !s.client.Walker().LacksFamily(a.Address.Addr(), a.Err) })
	if len(reachable) == 0 || !s.redundant {
		return answers
	}
	return reachable
}

func (s ServerSet) askOne(ctx context.Context, asked dnscheck.Server, name, recordType string) answer {
	if asked.Err != nil {
		return answer{Server: asked}
	}
	question := dnswalk.Question{Server: asked.Address, Name: name, Type: dns.StringToType[recordType], Recursive: s.recursive}
	reply := s.client.Ask(ctx, question)[0]
	asked.Err = whyUnusable(reply, name, s.recursive, s.IsDelegated())
	if asked.Err != nil {
		return answer{Server: asked, reply: reply.Msg}
	}
	return answer{Server: asked, reply: reply.Msg, set: setIn(reply.Answer, name, recordType), nameExists: reply.Rcode == dns.RcodeSuccess}
}

var errRefers = errors.New("refers resolvers on")

// whyUnusable is nil for a reply that says what the name holds.
func whyUnusable(reply dnscheck.Reply, name string, recursive, isForResolvers bool) error {
	switch {
	case reply.Err != nil:
		return reply.Err
	case !isForResolvers && reply.Authoritative && dnswalk.HasCNAME(reply.Answer, name):
		// The code is about the end of the chain, which is judged apart. A resolver would drop the reply.
		return nil
	case reply.Failure() != nil:
		return reply.Failure()
	case reply.Authoritative, recursive && reply.RecursionAvailable:
		return nil
	case len(reply.Answer) == 0 && len(reply.Ns) > 0:
		return errRefers
	}
	return errors.New("answers without authority")
}

// setIn returns the name's CNAME, or else its set of this type.
func setIn(section []dns.RR, name, recordType string) *dnsprovider.RecordSet {
	for _, recordType := range []string{"CNAME", recordType} {
		var values []string
		for _, rr := range dnswalk.Records[dns.RR](section, name) {
			if rr.Header().Rrtype == dns.StringToType[recordType] {
				values = append(values, rdata.Value(rr))
			}
		}
		if len(values) > 0 {
			return &dnsprovider.RecordSet{Name: name, Type: recordType, Values: lists.SortedSet(values)}
		}
	}
	return nil
}

// askAndDiscount forgets answers that any name beside the cluster's would get too. With a store there
// is no need, since it says which names exist.
func (s ServerSet) askAndDiscount(ctx context.Context, q Query) evidence {
	e := evidence{Query: q, redundant: s.redundant, serversWereReported: s.IsDelegated() && len(s.Notes) > 0}
	e.answers = s.ask(ctx, q)
	if q.HasStore || !dnsname.Within(q.Name, q.Cluster) || !dnsname.Within(q.Cluster, s.zone) {
		return e
	}
	// Such a wildcard answers below the cluster's name only while nothing exists there.
	isWildcards := parallel.Map(e.answers, func(a answer) bool {
		return a.hasSet() && s.isSameUnder(ctx, a, q.Cluster, dnsname.Parent(q.Cluster))
	})
	for i, isWildcard := range isWildcards {
		if isWildcard {
			e.answers[i].set, e.wildcard = nil, true
		}
	}
	return e
}
