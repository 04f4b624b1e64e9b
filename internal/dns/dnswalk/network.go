package dnswalk

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/memo"
)

const (
	maxSockets = 512
	// maxInFlight keeps a fleet's questions from overflowing one server's buffer, and one silent
	// server from holding every socket.
	maxInFlight = 32
	// maxTimeouts in a row show that a server which did answer has stopped. One alone may be a
	// question that it drops, or a reply too large for the path.
	maxTimeouts = 8
	// minPatience is the least time in which a reply is taken to be late.
	minPatience = 150 * time.Millisecond
)

// network sends questions, and gives up on a silent server once for all of them.
type network struct {
	sockets chan struct{}
	replies memo.Map[Question, *dns.Msg]
	// sent is shared by all the looks of a wait.
	sent *atomic.Int64

	mu    sync.Mutex
	peers map[route]*peer
	// wasSilent has the routes that an earlier look gave up on. They get only a short time.
	wasSilent map[route]error
	// slowest is the longest round trip to an authoritative server that needed no second try.
	slowest time.Duration
	// families has an entry, true for IPv6, once an authoritative server has answered over that version of IP.
	families map[bool]bool
}

// peer is what is known of one route. Its cause, once gone has ended, is why it was given up.
type peer struct {
	slots    chan struct{}
	gone     context.Context
	giveUp   context.CancelCauseFunc
	answered bool
	timeouts int
	// isSampled is set if it is sent one question where a look in full would send several.
	isSampled bool
}

// timeoutsToGiveUp allows for a server that drops only some questions. One that replies to another question is there,
// and may have right replies on the way.
func (p *peer) timeoutsToGiveUp(latest error) int {
	switch {
	case p.answered || errors.Is(latest, ErrOtherQuestion):
		return maxTimeouts
	case p.isSampled:
		return 2
	}
	return 1
}

func newNetwork() *network {
	return &network{
		sockets: make(chan struct{}, maxSockets), sent: new(atomic.Int64),
		peers: map[route]*peer{}, wasSilent: map[route]error{}, families: map[bool]bool{},
	}
}

// again returns the network for a later look, in which each silent server has another chance.
func (n *network) again() *network {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := newNetwork()
	next.sent, next.slowest, next.families = n.sent, n.slowest, maps.Clone(n.families)
	for r, cause := range n.wasSilent {
		if n.peers[r] == nil {
			next.wasSilent[r] = cause
		}
	}
	for r, p := range n.peers {
		hasComeBack := p.answered && p.timeouts == 0
		if cause := context.Cause(p.gone); cause != nil && !hasComeBack {
			next.wasSilent[r] = cause
		}
	}
	return next
}

// patience is how long a reply may take on this network before it counts as late.
func (n *network) patience() time.Duration {
	n.mu.Lock()
	defer n.mu.Unlock()
	return max(minPatience, n.slowest*3/2)
}

// shortTime is what a server gets when a wait does not depend on its reply.
func (n *network) shortTime() time.Duration { return 2 * n.patience() }

func (n *network) peerAt(r route) *peer {
	shortTime := n.shortTime()
	n.mu.Lock()
	defer n.mu.Unlock()
	if p := n.peers[r]; p != nil {
		return p
	}
	p := &peer{slots: make(chan struct{}, maxInFlight)}
	p.gone, p.giveUp = context.WithCancelCause(context.Background())
	n.peers[r] = p
	if cause := n.wasSilent[r]; cause != nil {
		time.AfterFunc(shortTime, func() { n.giveUpUnlessAnswered(p, cause) })
	}
	return p
}

// noteSample keeps the time-out of one question from sparing the server all those of the look in full.
func (n *network) noteSample(server netip.AddrPort) {
	p := n.peerAt(route{"udp", server})
	n.mu.Lock()
	defer n.mu.Unlock()
	p.isSampled = true
}

func (n *network) hasHeardFrom(server netip.AddrPort) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	p := n.peers[route{"udp", server}]
	return p != nil && p.answered
}

func (n *network) hasGivenUp() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, p := range n.peers {
		if p.gone.Err() != nil {
			return true
		}
	}
	return false
}

// restoreFullTime forgets which routes were silent. It reports false, and does not, if one has had its short time already.
func (n *network) restoreFullTime() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for r := range n.wasSilent {
		if n.peers[r] != nil {
			return false
		}
	}
	clear(n.wasSilent)
	return true
}

func (n *network) wasHasty() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	for r, p := range n.peers {
		if n.wasSilent[r] != nil && p.gone.Err() != nil {
			return true
		}
	}
	return false
}

func (n *network) giveUpUnlessAnswered(p *peer, cause error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !p.answered {
		p.giveUp(cause)
	}
}

// send returns as soon as the server is given up. The query stays open, so that a late reply still
// shows the next look that the server is back.
func (n *network) send(ctx context.Context, r route, query *dns.Msg) (*dns.Msg, error) {
	type result struct {
		reply *dns.Msg
		err   error
	}
	p := n.peerAt(r)
	if cause := context.Cause(p.gone); cause != nil {
		return nil, cause
	}
	done := make(chan result, 1)
	go func() {
		reply, err := n.sendInTurn(ctx, r, p, query.Copy())
		done <- result{reply, err}
	}()
	select {
	case got := <-done:
		return got.reply, got.err
	case <-p.gone.Done():
		return nil, context.Cause(p.gone)
	}
}

func (n *network) sendInTurn(ctx context.Context, r route, p *peer, query *dns.Msg) (*dns.Msg, error) {
	p.slots <- struct{}{}
	defer func() { <-p.slots }()
	n.sockets <- struct{}{}
	defer func() { <-n.sockets }()
	if cause := context.Cause(p.gone); cause != nil {
		return nil, cause
	}

	n.sent.Add(1)
	start := time.Now()
	reply, err := r.roundTrip(ctx, query)
	switch {
	case err == nil:
		n.noteReply(r, query, time.Since(start))
	case ctx.Err() != nil:
		return nil, errStopped
	default:
		n.noteFailure(p, err)
	}
	return reply, err
}

func (n *network) noteReply(r route, query *dns.Msg, took time.Duration) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.peers[r].answered, n.peers[r].timeouts = true, 0
	// A resolver is near, and takes as long as its own lookups do. It shows nothing of the network.
	if query.RecursionDesired {
		return
	}
	n.families[r.server.Addr().Is6()] = true
	if r.transport == "udp" && took < resendAfter {
		n.slowest = max(n.slowest, took)
	}
}

func (n *network) noteFailure(p *peer, err error) {
	if !errors.Is(err, ErrSilent) && !errors.Is(err, ErrOtherQuestion) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	p.timeouts++
	if p.timeouts >= p.timeoutsToGiveUp(err) {
		p.giveUp(err)
	}
}

// LacksFamily reports whether a failure at an address is this machine's and not the server's: it could
// not be asked, and no server has answered over that version of IP while some did over the other.
func (w *Walker) LacksFamily(addr netip.Addr, err error) bool {
	if !addr.IsValid() || !Unasked(err) || errors.Is(err, ErrLimit) {
		return false
	}
	n := w.network
	n.mu.Lock()
	defer n.mu.Unlock()
	return !n.families[addr.Is6()] && n.families[!addr.Is6()]
}
