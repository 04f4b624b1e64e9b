package dnswalk

import "time"

// This file is for questions whose reply is late, and which have not timed out yet.

// lateAt leaves a question that is sent then the time to be answered before the server is given up.
func (w *Walker) lateAt() time.Duration { return min(w.network.shortTime(), resendAfter) }

// WhenLate calls ask after a short time, unless done is called first.
func (w *Walker) WhenLate(ask func()) (done func()) {
	timer := time.AfterFunc(w.lateAt(), ask)
	return func() { timer.Stop() }
}

// UnlessLate returns what ask does, or the zero value after a short time. Its question then stays open.
func UnlessLate[T any](w *Walker, ask func() T) (result T) {
	asked := make(chan T, 1)
	go func() { asked <- ask() }()
	select {
	case result = <-asked:
	case <-time.After(w.lateAt()):
	}
	return result
}
