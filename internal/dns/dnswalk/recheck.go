package dnswalk

import (
	"maps"

	"github.com/miekg/dns"
)

// This file lets a wait see that a fault at a few servers is still there, without a second look at all of them.

// Recheck is Last for a fault that the look sound missed, and that a look in full then found. Its cause lies in replies
// that sound did not get, so each server that gave such a reply, or none, is asked again. One server speaks for those
// whose answer sound got too.
func (w *Walker) Recheck(sound *Walker) *Walker {
	isHarmless := sound.answers()
	next := w.Last()
	w.mu.Lock()
	defer w.mu.Unlock()
	next.earlier = w.latestReplies()
	maps.DeleteFunc(next.earlier, func(q Question, reply *dns.Msg) bool { return !isHarmless[agreementOf(q, reply)] })
	next.agreeing = groupByReply(next.earlier)
	return next
}

// answers returns those of this look, denials included.
func (w *Walker) answers() map[agreement]bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	answers := map[agreement]bool{}
	for q, reply := range w.kept {
		if reply != nil && isAnswerOrDenial(reply) {
			answers[agreementOf(q, reply)] = true
		}
	}
	return answers
}
