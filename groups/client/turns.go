package client

import (
	"slices"
	"sync"
	"time"

	"kairan/board"
)

// shunFor is how long a member that did not answer is asked last.
const shunFor = 10 * time.Second

// turns spreads a client's reads over the members of a group, and learns how
// soon members answer.
type turns struct {
	mu      sync.Mutex
	next    uint32
	shunned map[board.PeerID]time.Time // until when
	usual   time.Duration              // a moving average of the time that an answer takes
}

func newTurns(first uint32) *turns {
	return &turns{next: first, shunned: map[board.PeerID]time.Time{}}
}

// order returns the members in the order in which to ask them this time.
func (t *turns) order(now time.Time, members []board.PeerID) []board.PeerID {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.next++
	first := t.next % uint32(len(members))
	var trusted, shunned []board.PeerID
	for _, member := range slices.Concat(members[first:], members[:first]) {
		if now.Before(t.shunned[member]) {
			shunned = append(shunned, member)
		} else {
			trusted = append(trusted, member)
		}
	}
	return append(trusted, shunned...)
}

func (t *turns) shun(now time.Time, member board.PeerID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shunned[member] = now.Add(shunFor)
}

func (t *turns) answered(after time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.usual += (after - t.usual) / 16
}

// slow returns how long an answer may take before something seems amiss.
func (t *turns) slow() time.Duration {
	const least, most = 100 * time.Millisecond, time.Second
	t.mu.Lock()
	defer t.mu.Unlock()
	return min(max(4*t.usual, least), most)
}
