package dnswalk

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
)

// Outcome is what one server does with a question.
type Outcome int

// The outcomes. Paths gives the first three, and Trace all but Answers.
const (
	// Failed is a server that a resolver gives up on.
	Failed Outcome = iota
	// Refers sends resolvers further down, to a zone that is not the traced one.
	Refers
	// Answers says what the name holds, or that it does not exist.
	Answers
	// Delegates sends them to the traced zone's Hosts.
	Delegates
	// Serves answers for the traced zone itself, which hides any delegation that it holds.
	Serves
	// Denies says that there is no such zone.
	Denies
)

// Step is one server on one of the paths from the root.
type Step struct {
	// Level is the zone that the server was asked as a server of.
	Level string
	Host  string
	// Addr is not valid if Host did not resolve.
	Addr    netip.Addr
	Outcome Outcome
	Reply   *dns.Msg
	Err     error
	// Cut and Hosts are those of a referral, or the NS set of a zone that the server Serves.
	Cut   string
	Hosts []Host
	// Parent is, at the end of a traced path, the zone that holds or lacks the delegation. It is below
	// Level when one server has several of the zones on the way.
	Parent string
	// Obstacle is why a resolver that follows this step's referral can be left with no usable server, or nil.
	Obstacle error
	// deadNames are the name servers that it may look up in vain on the way.
	deadNames DeadNames
	// addresses are those that the server gives, on the paths to a name server's name. ipv6Err is set if it has no
	// A record, and gave no usable reply about AAAA.
	addresses []netip.Addr
	ipv6Err   error
}

// Server names the step's server in a message.
func (s Step) Server() string {
	if !s.Addr.IsValid() {
		return s.Host
	}
	return fmt.Sprintf("%s (%s)", s.Host, s.Addr)
}

// Spans reports whether the server may answer for a name on the way, as it did not refer at or above it.
func (s Step) Spans(name string) bool {
	isReferral := s.Outcome == Refers || s.Outcome == Delegates
	return s.Outcome != Failed && dnsname.Within(name, s.Level) && (!isReferral || !dnsname.Within(name, s.Cut))
}

// Paths puts a question to every server that a resolver could meet with it, side by side, and
// returns what each said, from the root down.
func (w *Walker) Paths(ctx context.Context, name string, qtype uint16) []Step {
	t := newTracer(w.newWalk(), name, qtype)
	t.conclude = t.concludeForName
	return t.run(ctx)
}

func (t *tracer) concludeForName(ctx context.Context, step Step) Step {
	if step.Hosts != nil {
		step.Outcome = Refers
		t.followReferral(ctx, step)
		return step
	}
	step.Outcome = Answers
	// The server may have answered from a zone further down, which has other servers too.
	zone, isNamed := zoneNamedIn(step.Reply, step.Level, t.name)
	if !isNamed {
		zone = step.Level
	}
	hasOwnServers := len(NameServers(step.Reply.Ns, zone)) > 0
	if t.forHost && !hasOwnServers || step.Reply.Rcode == dns.RcodeNameError {
		t.askForOwnServers(ctx, step, zone)
		return step
	}
	// A CNAME's target may be at a load balancer, which drops any other question. A resolver too has only what it volunteers.
	t.visitOwnServers(ctx, zone, step.Reply.Ns, step.Reply.Extra)
	return step
}

// ZoneOf returns the deepest zone in which one of the paths to a name ends or breaks off.
func (w *Walker) ZoneOf(ctx context.Context, name string, paths []Step) string {
	deepest := ""
	for _, step := range paths {
		zone := step.Cut
		if step.Outcome == Answers {
			zone = w.zoneOfAnswer(ctx, step, name)
		}
		if len(zone) > len(deepest) {
			deepest = zone
		}
	}
	return deepest
}

func (w *Walker) zoneOfAnswer(ctx context.Context, step Step, name string) string {
	if zone, isNamed := zoneNamedIn(step.Reply, step.Level, name); isNamed {
		return zone
	}
	return w.newWalk().zoneAt(ctx, step, name)
}

// zoneNamedIn returns the zone that an answer or a denial says that it is from.
func zoneNamedIn(reply *dns.Msg, level, name string) (zone string, isNamed bool) {
	// After a CNAME, the SOA or the NS set is of the zone where the chain ends.
	if HasCNAME(reply.Answer, name) {
		return "", false
	}
	if soa := SOAOf(reply, level, name); soa != nil && len(reply.Answer) == 0 {
		return dnsname.Canonical(soa.Hdr.Name), true
	}
	for _, node := range dnsname.PathBelow(name, dnsname.Parent(level)) {
		if len(NameServers(reply.Ns, node)) > 0 {
			return node, true
		}
	}
	return "", false
}

// zoneAt asks a step's server from which zone it answers for a name.
func (w *walk) zoneAt(ctx context.Context, step Step, name string) string {
	for _, node := range dnsname.PathBelow(name, step.Level) {
		said, err := w.ask(ctx, step.Addr, step.Level, node, dns.TypeSOA)
		if err != nil || HasCNAME(said.reply.Answer, node) {
			continue
		}
		if soa := SOAOf(said.reply, step.Level, node); soa != nil {
			return dnsname.Canonical(soa.Hdr.Name)
		}
		if said.hosts != nil {
			return said.cut
		}
	}
	return step.Level
}
