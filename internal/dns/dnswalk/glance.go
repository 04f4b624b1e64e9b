package dnswalk

import (
	"crypto/sha256"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/dnsctl/dnsctl/internal/dns/dnsname"
	"github.com/dnsctl/dnsctl/internal/util/memo"
)

// This file lets a wait put off asking every server until it is about to end. Most of those servers are the root's, the
// registries' and those that hold the name servers' own names, and they are seldom what it waits for.

type glance struct {
	// isGlance is handed on from look to look, until one is made in full.
	isGlance bool
	// standIns has a serverOfZone for each that stands for all of the zone's servers, or for those that agree with it.
	standIns         sync.Map
	hasFailedStandIn atomic.Bool
	// deniers has, for each denial that servers of a top-level domain gave, the one that speaks for them.
	deniers memo.Map[[sha256.Size]byte, netip.Addr]
	// holdsAllNames has each domain that holds the names of all the servers of an NS set.
	holdsAllNames sync.Map
	*choices
}

type serverOfZone struct {
	server netip.Addr
	zone   string
}

// choices are handed on from look to look with what is settled. Both maps are by zone.
type choices struct {
	// latestStandIns has the name of the host that stood for it last.
	latestStandIns sync.Map
	// samples has the question by which its servers are compared.
	samples memo.Map[string, Question]
}

// Glance returns a first look that lets a few servers of each such zone stand for all. It can show that there is more
// to wait for, but not that all is well.
func (w *Walker) Glance() *Walker {
	first := w.Afresh()
	first.isGlance = true
	return first
}

// InFull is Last for use right after this look. It does not repeat the questions that this one has really sent.
func (w *Walker) InFull() *Walker {
	full := w.Last()
	// A later look may have sent a server only the one question that it drops, as others spoke for it on the rest.
	mayHaveMisjudged := w.turn > 0 && w.network.hasGivenUp()
	if !mayHaveMisjudged && w.network.restoreFullTime() {
		full.network = w.network
	}
	return full
}

// IsGlance reports whether this look may take one server's word for all of its zone.
func (w *Walker) IsGlance() bool { return w.isGlance }

// TakeShortCut notes that this look leaves out a question, which the look in full will ask.
func (w *Walker) TakeShortCut() { w.tookShortCut.Store(true) }

// TakeForAll notes that a glance takes this server's word for that of the zone's others.
func (w *Walker) TakeForAll(server netip.Addr, zone string) {
	w.TakeShortCut()
	w.standIns.Store(serverOfZone{server, zone}, true)
}

// MayBeMisled reports whether a server that stood for all of its zone has since failed on a question, such as
// that for the keys. A resolver would have asked another.
func (w *Walker) MayBeMisled() bool { return w.hasFailedStandIn.Load() }

// Distrust takes servers from which a resolver would go on to another with a question about the name. That
// says nothing of a zone that does not hold the name.
func (w *Walker) Distrust(name string, servers ...netip.Addr) {
	for _, zone := range append(dnsname.PathBelow(name, ""), "") {
		for _, server := range servers {
			if _, isStandIn := w.standIns.Load(serverOfZone{server, zone}); isStandIn {
				w.hasFailedStandIn.Store(true)
			}
		}
	}
}

func (w *Walker) watchStandIn(q Question, reply *dns.Msg, err error) {
	if err != nil || !isAnswerOrDenial(reply) || q.isAboutKeys() && !reply.Authoritative {
		w.Distrust(q.Name, q.Server.Addr())
	}
}
