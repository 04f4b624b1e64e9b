package dnswalk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/lists"
)

// This file keeps a wait cheap. Servers that gave the same reply in the last look are represented
// by one of them in turn, and the others are asked again only if that one's reply has changed.
// What is settled is not asked about at all for a few looks.
//
// A wait starts with Glance, and goes on with Again. It ends with InFull once all seems well, or with Last when its
// time is up. Only those two, and a Walker from New, ask every server and give each its full time.

// settledLooks is how many looks in a row use what the first of them found settled.
const settledLooks = 5

type history struct {
	// earlier has the latest reply to each question of the looks before, and is not written to.
	earlier map[Question]*dns.Msg
	// agreeing has, for each of those questions, the servers that gave the same reply.
	agreeing map[Question][]netip.AddrPort
	// turn counts the looks, so that those servers take turns.
	turn int
	// settledHosts has the name servers on whose addresses all servers agreed, and that worked there.
	settledHosts map[string]Resolution
	tookShortCut atomic.Bool

	mu sync.Mutex
	// kept has this look's replies, and nil for a question that got none.
	kept      map[Question]*dns.Msg
	keptHosts map[string]Resolution
}

// agreement is a question, put to no server in particular, and a reply that several may have given.
type agreement struct {
	question Question
	reply    [sha256.Size]byte
}

// Again returns a later look, which may take one server's word for the others'. TookShortCuts says
// afterwards whether it did.
func (w *Walker) Again() *Walker {
	next := w.Afresh()
	w.mu.Lock()
	defer w.mu.Unlock()
	next.earlier = w.latestReplies()
	next.agreeing, next.turn = groupByReply(next.earlier), w.turn+1
	next.isGlance = w.isGlance
	if next.TrustsWhatIsSettled() {
		next.settledHosts = settledAmong(w.keptHosts, w.kept)
		next.askedForNS, next.choices = w.askedForNS, w.choices
	}
	return next
}

// latestReplies keeps those to questions that this look passed over, so that it is still known which servers agree on them.
func (h *history) latestReplies() map[Question]*dns.Msg {
	latest := map[Question]*dns.Msg{}
	maps.Copy(latest, h.earlier)
	maps.Copy(latest, h.kept)
	maps.DeleteFunc(latest, func(_ Question, reply *dns.Msg) bool { return reply == nil })
	return latest
}

// TrustsWhatIsSettled is false in every fifth look, which asks again for all that the others take over.
func (h *history) TrustsWhatIsSettled() bool { return h.turn%settledLooks != 0 }

// AsksAhead reports whether this look sends questions that it may not need, to save round trips. A wait has time to spare.
func (w *Walker) AsksAhead() bool { return w.turn == 0 && !w.isGlance }

func settledAmong(hosts map[string]Resolution, replies map[Question]*dns.Msg) map[string]Resolution {
	works := map[netip.Addr]bool{}
	for q, reply := range replies {
		if reply != nil && isAnswerOrDenial(reply) {
			works[q.Server.Addr()] = true
		}
	}
	settled := map[string]Resolution{}
	for host, resolution := range hosts {
		if resolution.Views == nil && resolution.Always(func(addr netip.Addr) bool { return works[addr] }) {
			settled[host] = resolution
		}
	}
	return settled
}

// isSettled reports whether the last look got an answer about the keys or the NS set of the root or of a top-level domain.
func (h *history) isSettled(q Question) bool {
	reply := h.earlier[q]
	wasAnswered := reply != nil && reply.Rcode == dns.RcodeSuccess && reply.Authoritative
	return wasAnswered && (q.isAboutKeys() || q.Type == dns.TypeNS) && isTopLevel(q.Name) && h.TrustsWhatIsSettled()
}

func groupByReply(replies map[Question]*dns.Msg) map[Question][]netip.AddrPort {
	groups := lists.GroupBy(slices.Collect(maps.Keys(replies)), func(q Question) agreement {
		agreed := agreement{q, fingerprint(replies[q])}
		agreed.question.Server = netip.AddrPort{}
		return agreed
	})
	agreeing := map[Question][]netip.AddrPort{}
	for _, group := range groups {
		servers := lists.Map(group, func(q Question) netip.AddrPort { return q.Server })
		slices.SortFunc(servers, netip.AddrPort.Compare)
		for _, q := range group {
			agreeing[q] = servers
		}
	}
	return agreeing
}

// Afresh returns a later look that asks every server. It remembers only which were silent.
func (w *Walker) Afresh() *Walker {
	next := New(w.roots, w.port)
	next.openings, next.network = w.openings, w.network.again()
	return next
}

// Last returns a look that may end a wait. It takes over no reply, and gives each server its full time.
func (w *Walker) Last() *Walker {
	next := New(w.roots, w.port)
	next.openings, next.network.sent = w.openings, w.network.sent
	// It asks for what is settled too, so any looks after it count from here.
	next.turn = (w.turn/settledLooks + 1) * settledLooks
	return next
}

// QueriesSent counts those of this look and of the ones before it.
func (w *Walker) QueriesSent() int { return int(w.network.sent.Load()) }

// TookShortCuts reports whether a server was passed over, a reply was taken from the look before, or a server
// was given up early because it had been silent then.
func (w *Walker) TookShortCuts() bool { return w.tookShortCut.Load() || w.network.wasHasty() }

func (w *Walker) keep(q Question, reply *dns.Msg) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.kept == nil {
		w.kept = map[Question]*dns.Msg{}
	}
	w.kept[q] = reply
}

func (w *Walker) keepHost(host string, resolution Resolution) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.keptHosts == nil {
		w.keptHosts = map[string]Resolution{}
	}
	w.keptHosts[host] = resolution
}

func (w *Walker) recallHost(host string) (resolution Resolution, wasKept bool) {
	resolution, wasKept = w.settledHosts[host]
	if wasKept {
		w.TakeShortCut()
	}
	return resolution, wasKept
}

func (w *Walker) askOrRecall(ctx context.Context, q Question) (*dns.Msg, error) {
	if w.isSettled(q) {
		w.TakeShortCut()
		return w.earlier[q], nil
	}
	servers := w.agreeing[q]
	if len(servers) == 0 || servers[w.turn%len(servers)] == q.Server {
		return w.network.exchange(ctx, q)
	}
	witness := q
	witness.Server = servers[w.turn%len(servers)]
	if reply, err := w.Ask(ctx, witness); err == nil && fingerprint(reply) == fingerprint(w.earlier[q]) {
		w.TakeShortCut()
		return w.earlier[q], nil
	}
	return w.network.exchange(ctx, q)
}

// fingerprint is the same for replies that differ only in their ID, their EDNS options and their order.
func fingerprint(reply *dns.Msg) [sha256.Size]byte {
	var lines []string
	for section, records := range [][]dns.RR{reply.Answer, reply.Ns, reply.Extra} {
		for _, rr := range records {
			if rr.Header().Rrtype != dns.TypeOPT {
				lines = append(lines, fmt.Sprint(section, rr))
			}
		}
	}
	slices.Sort(lines)
	return sha256.Sum256(fmt.Append(nil, reply.Rcode, reply.Authoritative, reply.RecursionAvailable, lines))
}
