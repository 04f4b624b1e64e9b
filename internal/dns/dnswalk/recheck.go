package dnswalk

import (
	"maps"
	"slices"

	"github.com/miekg/dns"
)

// This file lets a wait see that a fault at a few servers is still there, without a second look at all of them.

// Recheck is Last for a fault that the look sound missed, and that a look in full then found. It asks each server again
// whose reply may be a part of that fault, or that gave none. One server speaks for those that gave any other reply.
func (w *Walker) Recheck(sound *Walker) *Walker {
	isHarmless := sound.harmlessReplies()
	next := w.Last()
	w.mu.Lock()
	defer w.mu.Unlock()
	next.earlier = w.latestReplies()
	maps.DeleteFunc(next.earlier, func(q Question, reply *dns.Msg) bool { return !isHarmless[agreementOf(q, reply)] })
	next.agreeing = groupByReply(next.earlier)
	return next
}

// harmlessReplies is for a look that found all well. It leaves out those of lame servers and of unsigned copies. A
// resolver gets past a few of them, but they can add up to a fault with others that this look did not see.
func (w *Walker) harmlessReplies() map[agreement]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	replies := w.latestReplies()
	isSignedSomewhere := map[Question]bool{}
	for q, reply := range replies {
		if hasSignatures(reply) {
			isSignedSomewhere[q.toAnyServer()] = true
		}
	}

	harmless := map[agreement]bool{}
	for q, reply := range w.kept {
		if reply == nil || isSignedSomewhere[q.toAnyServer()] && !hasSignatures(reply) {
			continue
		}
		if _, err := judge(reply, "", q.Name); err == nil {
			harmless[agreementOf(q, reply)] = true
		}
	}
	return harmless
}

func hasSignatures(reply *dns.Msg) bool {
	return slices.ContainsFunc(slices.Concat(reply.Answer, reply.Ns), isSignature)
}

func isSignature(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeRRSIG }
