package dnswalk

import (
	"slices"

	"github.com/miekg/dns"
)

// This file lets a wait see that a fault at a few servers is still there, without a second look at all of them.

// Recheck is Last for a fault that this look in full has found, and that the look sound had missed. It asks each
// server again whose reply may be a part of the fault, or that gave none. For any other reply, one server speaks for all.
func (w *Walker) Recheck(sound *Walker) *Walker {
	wasInSoundLook := map[agreement]bool{}
	for q, reply := range sound.takenReplies() {
		wasInSoundLook[agreementOf(q, reply)] = true
	}

	next := w.Last()
	next.earlier = map[Question]*dns.Msg{}
	for q, reply := range w.takenReplies() {
		if wasInSoundLook[agreementOf(q, reply)] {
			next.earlier[q] = reply
		}
	}
	next.agreeing = groupByReply(next.earlier)
	return next
}

// takenReplies leaves out those from which a resolver goes on to another server: lame ones, and those of an unsigned
// copy. A few of them do no harm, but they can add up to a fault.
func (w *Walker) takenReplies() map[Question]*dns.Msg {
	w.mu.Lock()
	defer w.mu.Unlock()
	isSignedSomewhere := map[Question]bool{}
	for q, reply := range w.kept {
		if reply != nil && hasSignatures(reply) {
			isSignedSomewhere[q.toAnyServer()] = true
		}
	}

	taken := map[Question]*dns.Msg{}
	for q, reply := range w.kept {
		if reply == nil || w.isLame(q, reply) {
			continue
		}
		if hasSignatures(reply) || !isSignedSomewhere[q.toAnyServer()] {
			taken[q] = reply
		}
	}
	return taken
}

// isLame goes by the walks where it can. A referral is sound from a parent, and lame from a server of the zone itself.
func (h *history) isLame(q Question, reply *dns.Msg) bool {
	if wasThrownAway, wasJudged := h.thrownAway[q]; wasJudged {
		return wasThrownAway
	}
	return !reply.Authoritative || !isAnswerOrDenial(reply)
}

// noteJudgement keeps the worse one, as a server may be asked both for a parent and for its child.
func (h *history) noteJudgement(q Question, isThrownAway bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.thrownAway == nil {
		h.thrownAway = map[Question]bool{}
	}
	h.thrownAway[q] = h.thrownAway[q] || isThrownAway
}

func hasSignatures(reply *dns.Msg) bool {
	return slices.ContainsFunc(slices.Concat(reply.Answer, reply.Ns), isSignature)
}

func isSignature(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeRRSIG }
