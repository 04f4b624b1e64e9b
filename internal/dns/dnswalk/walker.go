package dnswalk

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// Bounds that keep a hostile or broken delegation from running away.
const (
	// MaxServers bounds an NS set, and the addresses of one name server.
	MaxServers = 64
	// MaxCNAMEs is the longest chain that Unbound and BIND follow.
	MaxCNAMEs = 11
	// maxSteps counts the questions of one walk, remembered ones included.
	maxSteps = 3000
	// maxHosts bounds the name servers whose addresses the search for one needs. They share maxStepsOnTheWay.
	maxHosts         = 64
	maxStepsOnTheWay = 3 * maxSteps
	// maxHostsOfDomain bounds those of all the name servers in one domain together, which in a sound tree are the same.
	maxHostsOfDomain = 2 * maxHosts
	// maxOwnLookups is the largest NS set of a zone's own whose hosts a search looks up. Each of those searches
	// would need all the others.
	maxOwnLookups = 13
	// maxNesting is how many name servers, or aliases, may depend on one another. Unbound gets one further
	// in some trees and not in others, so no verdict can be given there.
	maxNesting = 3
)

// Walker is one look at DNS. It asks each question once, and remembers the reply.
type Walker struct {
	roots   []Host
	port    uint16
	network *network
	// replies has those that were taken from the look before, as well as the network's.
	replies memo.Map[Question, *dns.Msg]
	// firstSteps has, for each server and each name one label below its zone, the first reply about
	// anything under that name. A referral there serves all later walks.
	firstSteps memo.Map[branchAt, verdict]
	// openings has the question that gets that reply. It is the same for all servers and in all looks, so that
	// a later look can tell which servers agreed.
	openings *memo.Map[branch, Question]
	// askedForNS has the server of each top-level domain that is asked for its NS set.
	askedForNS *memo.Map[string, netip.Addr]
	resolved   memo.Map[string, Resolution]
	// dependencies has, for each domain, the hosts that the searches for the name servers in it have needed.
	dependencies memo.Map[string, *hostQuota]
	hasHeardRoot atomic.Bool
	history
	glance
}

// New returns a Walker that starts at these roots and finds every server on this port.
func New(roots []Host, port uint16) *Walker {
	return &Walker{
		roots: roots, port: port, network: newNetwork(),
		openings: new(memo.Map[branch, Question]), askedForNS: new(memo.Map[string, netip.Addr]),
		glance: glance{choices: new(choices)},
	}
}

// At returns where a server that the walk found listens.
func (w *Walker) At(addr netip.Addr) netip.AddrPort {
	return netip.AddrPortFrom(addr, w.port)
}

// HasHeardRoot reports whether a root server has given this look a usable reply.
func (w *Walker) HasHeardRoot() bool { return w.hasHeardRoot.Load() }

// Ask sends one question, with retries, and over TCP if the reply is truncated. The reply is shared.
func (w *Walker) Ask(ctx context.Context, q Question) (*dns.Msg, error) {
	return w.replies.Get(q, func() (*dns.Msg, error) {
		// These would reach this machine, or everyone.
		if addr := q.Server.Addr(); !q.Recursive && (addr.IsUnspecified() || addr.IsMulticast()) {
			return nil, errors.New("is not the address of a server")
		}
		reply, err := w.askOrRecall(ctx, q)
		w.watchStandIn(q, reply, err)
		w.keep(q, reply)
		return reply, err
	})
}

// walk is one piece of work with a budget of questions.
type walk struct {
	*Walker
	// forHost marks the search for a name server's addresses.
	forHost bool
	budget  int64
	steps   atomic.Int64
}

func (w *Walker) newWalk() *walk { return &walk{Walker: w, budget: maxSteps} }

// ask puts a question to a server of the zone level.
func (w *walk) ask(ctx context.Context, addr netip.Addr, level, name string, qtype uint16) (verdict, error) {
	// Remembered replies need no network, which is what would notice.
	if ctx.Err() != nil {
		return verdict{}, errStopped
	}
	if w.steps.Add(1) > w.budget {
		return verdict{}, fmt.Errorf("was not asked: the walk has taken %d steps, which is %w", w.budget, ErrLimit)
	}
	reply, err := w.Ask(ctx, Question{Server: w.At(addr), Name: name, Type: qtype})
	if err != nil {
		return verdict{}, err
	}
	return judge(reply, level, name)
}

// branch is the part of a zone under one label.
type branch struct {
	level, child string
	forHost      bool
}

type branchAt struct {
	branch
	server netip.Addr
}

// descend is ask, but takes a referral that the server has already given for the same branch, as a
// resolver does. A fleet then costs the root and the registries what one cluster does.
func (w *walk) descend(ctx context.Context, addr netip.Addr, level, name string, qtype uint16) (verdict, error) {
	path := dnsname.PathBelow(name, level)
	if len(path) > 0 && ctx.Err() == nil && w.steps.Add(1) <= w.budget {
		// The root's referral to a top-level domain serves both kinds of walk.
		b := branch{level, path[len(path)-1], w.forHost && level != ""}
		opening, _ := w.openings.Get(b, func() (Question, error) { return Question{Name: name, Type: qtype}, nil })
		first, err := w.firstSteps.Get(branchAt{b, addr}, func() (verdict, error) {
			return w.ask(ctx, addr, level, opening.Name, opening.Type)
		})
		if err == nil && first.hosts != nil && dnsname.Within(name, first.cut) {
			return first, nil
		}
		if err == nil && first.hosts == nil {
			addr = w.speakerFor(addr, level, first.reply)
		}
	}
	return w.ask(ctx, addr, level, name, qtype)
}

// Display names a zone in a message.
func Display(zone string) string {
	if zone == "" {
		return "the root"
	}
	return zone
}
