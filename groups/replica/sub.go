package replica

import (
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// A stamp says that subs have synced so many batches, and seen so many laps.
type stamp struct{ seq, lap uint64 }

func (s stamp) max(other stamp) stamp { return stamp{max(s.seq, other.seq), max(s.lap, other.lap)} }

// sub is the role of every member after the main.
type sub struct {
	mirror
	arrived, passedOn []*wire.Round // since the last flush, and before it
	vouched           stamp         // for all subs before this one
	passed            stamp         // the last that this one sent on
}

func newSub(m *member) *sub { return &sub{mirror: newMirror(m)} }

func (s *sub) state() wire.Holding_State {
	if !s.isFull() && s.savedEpoch() == s.roster.Epoch && !s.lacks() {
		return wire.Holding_STATE_STAMPED
	}
	return wire.Holding_STATE_UNSPECIFIED
}

func (s *sub) receive(_ time.Time, from board.PeerID, ring *wire.Ring) {
	switch {
	case ring.GetFetched() != nil && from == s.roster.Main():
		s.object(s.takeFetched(ring.GetFetched()))
	case from != s.neighbour(-1):
	case ring.GetRound() != nil:
		s.takeRound(ring.GetRound(), ring.GetRoster())
	case ring.GetStamp() != nil:
		at := positionFrom(ring.GetStamp().GetPosition())
		if checkable := at.seq >= s.base.seq && at.seq <= s.matched; !checkable || s.holds(at) {
			s.vouched = s.vouched.max(stamp{at.seq, ring.GetStamp().GetLap()})
		}
	}
}

func (s *sub) takeRound(round *wire.Round, roster board.Seal) {
	if next := s.neighbour(+1); next != s.roster.Main() {
		s.sendRing(next, &wire.Ring{Kind: &wire.Ring_Round{Round: round}, Roster: roster})
	}
	s.arrived = append(s.arrived, round)
}

// absorbRounds checks what has come, but only once it has been passed on, so
// that the subs check it side by side.
func (s *sub) absorbRounds(now time.Time) {
	for _, round := range s.passedOn {
		s.absorbRound(now, round)
	}
	s.passedOn, s.arrived = s.arrived, nil
	if s.neighbour(+1) == s.roster.Main() && len(s.passedOn) > 0 {
		s.absorbRounds(now)
	}
	if len(s.passedOn) > 0 {
		s.Continue()
	}
}

func (s *sub) absorbRound(now time.Time, round *wire.Round) {
	s.object(s.absorb(round.GetStretch()))
	if len(round.GetStretch().GetBatches()) > 0 {
		s.stir()
	}
	if s.place() == 1 {
		// The main checks its own sync when the stamp comes back.
		s.vouched = s.vouched.max(stamp{s.known, round.GetLap()})
	}
	if round.GetWhole() && s.fault == "" {
		s.lapped = now
	}
}

func (s *sub) flush(now time.Time) {
	s.absorbRounds(now)
	s.confirmed = s.certain()
	if s.matched >= s.known {
		s.fetchDue = time.Time{} // the gap has closed by itself, and the next must not wait for its fetch
	} else if s.mayFetch(now) {
		s.fetch(now, s.roster.Main())
	}
	ready := stamp{min(s.vouched.seq, s.matched, s.saved()), s.vouched.lap}
	if ready == s.passed || s.fault != "" || s.lacks() {
		return
	}
	s.passed = ready
	at := s.at(max(ready.seq, s.base.seq))
	s.sendRing(s.neighbour(+1), &wire.Ring{Kind: &wire.Ring_Stamp{Stamp: &wire.Stamp{Position: at.proto(), Lap: ready.lap}}})
}
