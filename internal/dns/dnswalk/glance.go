package dnswalk

import (
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// This file lets a wait put off asking every server until it is about to end. Most of those servers are the root's, the
// registries' and those that hold the name servers' own names, and they are seldom what it waits for.

type glance struct {
	// isGlance is handed on from look to look, until one is made in full.
	isGlance bool
	// standIns has the address of each server that stands for all of its zone, or for those that agree with it.
	standIns         sync.Map
	hasFailedStandIn atomic.Bool
	// latestStandIns has the name of such a server for each zone. It is handed on with what is settled.
	latestStandIns *sync.Map
	// speakers has, for each thing that several servers have said, the one that is asked further.
	speakers memo.Map[string, netip.Addr]
	// holdsAllNames has each domain that holds the names of all the servers of an NS set.
	holdsAllNames sync.Map
}

// Glance returns a first look that asks only one server of each such zone, if that one leads on. It can show that there
// is more to wait for, but not that all is well.
func (w *Walker) Glance() *Walker {
	first := w.Afresh()
	first.isGlance = true
	return first
}

// InFull is Last for use right after this look. It does not repeat the questions that this one has really sent.
func (w *Walker) InFull() *Walker {
	full := w.Last()
	if w.network.givesFullTime() {
		full.network = w.network
	}
	return full
}

// IsGlance reports whether this look may take one server's word for all of its zone.
func (w *Walker) IsGlance() bool { return w.isGlance }

// TakeShortCut notes that this look leaves out a question, which the look in full will ask.
func (w *Walker) TakeShortCut() { w.tookShortCut.Store(true) }

// TakeForAll notes that a glance takes this server's word for others'.
func (w *Walker) TakeForAll(server netip.Addr) {
	w.TakeShortCut()
	w.standIns.Store(server, true)
}

// MayBeMisled reports whether a server that stood for all of its zone has since failed on a question, such as
// that for the keys. A resolver would have asked another.
func (w *Walker) MayBeMisled() bool { return w.hasFailedStandIn.Load() }

// Distrust takes servers from which a resolver would go on to another.
func (w *Walker) Distrust(servers ...netip.Addr) {
	for _, server := range servers {
		if _, isStandIn := w.standIns.Load(server); isStandIn {
			w.hasFailedStandIn.Store(true)
		}
	}
}

func (w *Walker) watchStandIn(q Question, reply *dns.Msg, err error) {
	if err != nil || !isAnswerOrDenial(reply) || q.isAboutKeys() && !reply.Authoritative {
		w.Distrust(q.Server.Addr())
	}
}
