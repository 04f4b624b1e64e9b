package dnswalk

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// This file keeps a wait cheap. Servers that gave the same reply in the last look are represented
// by one of them, and the others are asked again only if that one's reply has changed.

type history struct {
	// earlier has the last look's replies, and is not written to.
	earlier map[Question]*dns.Msg
	// earlierHosts has the addresses of the top-level domains' servers. Nobody waits for those to change.
	earlierHosts map[string]Resolution
	witnesses    memo.Map[agreement, witness]
	recalled     atomic.Bool

	mu        sync.Mutex
	kept      map[Question]*dns.Msg
	keptHosts map[string]Resolution
}

// agreement is a question, put to no server in particular, and a reply that several may have given.
type agreement struct {
	question Question
	reply    [sha256.Size]byte
}

// witness is the server that was asked again for all those of an agreement.
type witness struct {
	server netip.AddrPort
	reply  *dns.Msg
}

// Again returns a later look, which may take one server's word for the others'. Recalled says
// afterwards whether it did.
func (w *Walker) Again() *Walker {
	next := w.Afresh()
	w.mu.Lock()
	defer w.mu.Unlock()
	// Questions that are still in flight must not write to what the next look reads.
	next.earlier, w.kept = w.kept, nil
	next.earlierHosts, w.keptHosts = w.keptHosts, nil
	return next
}

// Afresh returns a later look that asks every server. It remembers only which were silent.
func (w *Walker) Afresh() *Walker {
	return &Walker{roots: w.roots, port: w.port, network: w.network.again()}
}

// Recalled reports whether any reply was taken from the look before.
func (w *Walker) Recalled() bool { return w.recalled.Load() }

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

func (w *Walker) askOrRecall(ctx context.Context, q Question) (*dns.Msg, error) {
	old := w.earlier[q]
	if old == nil {
		return w.network.exchange(ctx, q)
	}
	agreed := agreement{q, fingerprint(old)}
	agreed.question.Server = netip.AddrPort{}
	asked, err := w.witnesses.Get(agreed, func() (witness, error) {
		reply, err := w.network.exchange(ctx, q)
		return witness{q.Server, reply}, err
	})
	switch {
	case asked.server == q.Server:
		return asked.reply, err
	case err == nil && fingerprint(asked.reply) == agreed.reply:
		w.recalled.Store(true)
		return old, nil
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
