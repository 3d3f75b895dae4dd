package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// recruit is the role of a peer that copies a group's confirmed history from
// outside the ring, so that posting does not wait for it.
type recruit struct {
	mirror
	turn     int
	caughtUp bool
}

func newRecruit(m *member) *recruit { return &recruit{mirror: newMirror(m)} }

func (r *recruit) state() wire.Holding_State {
	if r.caughtUp && r.fault == "" {
		return wire.Holding_STATE_COPIED
	}
	return wire.Holding_STATE_UNSPECIFIED
}

func (r *recruit) receive(now time.Time, from board.PeerID, ring *wire.Ring) {
	fetched := ring.GetFetched()
	if fetched == nil || !slices.Contains(r.roster.Full(), from) {
		return
	}
	r.takeFetched(fetched)
	if !fetched.GetMore() {
		// It goes on fetching at leisure, so as to enter the ring with little to do.
		r.caughtUp, r.fetchDue = true, now.Add(firstFetchPatience)
	}
}

// flush asks the members in turn, last first, which spares a busy main. It
// keeps to one for as long as that one answers.
func (r *recruit) flush(now time.Time) {
	sources := r.roster.Full()
	turn := r.turn
	if !r.fetchDue.IsZero() {
		turn++
	}
	if r.fetch(now, sources[len(sources)-1-turn%len(sources)]) {
		r.turn = turn
	}
}
