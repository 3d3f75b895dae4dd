package replica

import "slices"

// enqueue gives authors turns, so that a post waits for at most two of each other
// author's, however many those have queued. One author's posts keep their order.
func (w *writers) enqueue(next *writer) {
	if len(w.queued) > 0 {
		next.turn = w.queued[0].turn + 1
	}
	for _, earlier := range slices.Backward(w.queued) {
		if earlier.From.Certificate.Author == next.From.Certificate.Author {
			next.turn = earlier.turn + 1
			break
		}
	}
	at := len(w.queued)
	for at > 0 && w.queued[at-1].turn > next.turn {
		at--
	}
	w.queued = slices.Insert(w.queued, at, next)
}
