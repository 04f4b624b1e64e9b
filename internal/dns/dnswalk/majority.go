package dnswalk

// This file keeps a wait for a few odd servers from asking all the others twice: once to find the fault, and once to report it.

// ballot is a question to the servers of one zone. The zones on the way give it different replies, and that is no dispute.
type ballot struct {
	question Question
	// level is nil for a server that no walk has met, which is one of the zone that is being judged.
	level any
}

func (w *Walker) ballotOf(q Question) ballot {
	level, _ := w.levels.Load(q.Server.Addr())
	return ballot{q.toAnyServer(), level}
}

// SpareMajorities is for a last look that has not been used yet. Where most of a zone's servers gave one reply in
// the looks before, it will ask just one of those, and the rest only if that one's reply has changed.
//
// If no servers differed, those looks were cheap, and this one takes nothing over.
func (w *Walker) SpareMajorities(before *Walker) {
	before.mu.Lock()
	defer before.mu.Unlock()
	replies := before.latestReplies()
	heard := map[ballot]int{}
	for q := range replies {
		heard[w.ballotOf(q)]++
	}

	agreeing := groupByReply(replies)
	for q, reply := range replies {
		alike, all := len(agreeing[q]), heard[w.ballotOf(q)]
		if alike < all {
			w.sparesMajorities = true
		}
		// One server that has come back can mend a zone, however many others still fail.
		if 2*alike <= all || !isAnswerOrDenial(reply) {
			delete(agreeing, q)
		}
	}
	if w.sparesMajorities {
		w.earlier, w.agreeing = replies, agreeing
	}
}

// HasHeardAll reports whether every server was asked and had its full time, in this look or earlier in its wait.
func (w *Walker) HasHeardAll() bool { return w.sparesMajorities || !w.TookShortCuts() }
