package replica

import (
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

const (
	batchesInFlight = 4
	longestRipening = 10 * time.Millisecond
	// After two batches this close together, a third is likely.
	briskPace = 4 * time.Millisecond
	// A lap calls for stamps: now and then to keep in touch, and sooner when
	// some are overdue, which also shows a sub what it has missed.
	idleLap    = time.Second
	overdueLap = 200 * time.Millisecond
)

// lead is the main's role.
type lead struct {
	*member
	site    *site
	opening uint64 // the batch that opens this epoch
	sent    uint64 // batches sent round
	told    uint64 // the count of confirmed batches last sent round
	stamped uint64 // batches that every sub has synced

	ordered time.Time // when the last batch of posts was made
	brisk   bool      // it followed the one before at a brisk pace

	lap, lapBack uint64 // the latest lap begun, and the latest that came back
	lapWanted    bool
	lapBegun     time.Time
}

// openEpoch starts an epoch with an empty batch. It differs from whatever else
// a sub holds in that place, so confirming it settles all earlier history.
func openEpoch(m *member) *lead {
	before := m.tip()
	m.append(newBatch(before, m.roster.Epoch, nil, nil))
	l := &lead{member: m, opening: before.seq + 1, sent: before.seq}
	l.site = newSite(l)
	return l
}

func (l *lead) opened() bool { return l.base.seq >= l.opening }

func (l *lead) alone() bool { return len(l.roster.Members) == 1 }

func (l *lead) state() wire.Holding_State {
	if l.opened() {
		return wire.Holding_STATE_OPENED
	}
	return wire.Holding_STATE_UNSPECIFIED
}

// callLap returns a lap that begins after this call.
func (l *lead) callLap() uint64 {
	l.lapWanted = true
	return l.lap + 1
}

func (l *lead) receive(now time.Time, from board.PeerID, ring *wire.Ring) {
	stamp := ring.GetStamp()
	if stamp == nil || from != l.neighbour(-1) {
		return
	}
	// The final check: what came back must be this journal, in this epoch.
	at := positionFrom(stamp.GetPosition())
	if at.seq < l.opening || !l.holds(at) {
		return
	}
	l.stamped, l.lapped = max(l.stamped, at.seq), now
	if lap := min(stamp.GetLap(), l.lap); lap > l.lapBack {
		l.lapBack, l.readersDue = lap, true
	}
}

func (l *lead) flush(now time.Time) {
	if l.alone() {
		l.stamped, l.lapped = l.tip().seq, now
	}
	if durable := min(l.stamped, l.saved()); durable >= l.opening {
		l.confirmed = durable
		l.confirm(durable)
	}
	if l.opened() {
		l.site.listen(now)
		l.unpark()
		for l.room() > 0 && l.batchIsRipe(now) {
			l.order(now)
			l.ordered, l.brisk = now, now.Sub(l.ordered) < briskPace
			l.sendRound(now)
		}
		l.site.loadCargo()
		l.site.serve()
	}
	l.sendRound(now)
}

// batchIsRipe reports whether to send the queued posts now. A batch costs each
// member a sync and makes each signature cheaper, so while the ring is busy a
// small one is left to grow for a moment.
func (l *lead) batchIsRipe(now time.Time) bool {
	queued := l.writers.queued
	if len(queued) == 0 || l.isCrowded() {
		return false
	}
	return len(queued) >= len(l.slots) || now.Sub(queued[0].came) >= longestRipening
}

// isCrowded reports whether the ring has its fill of posts. Votes and decisions do
// not count, since the manager bounds those, and they must not keep posts out.
func (l *lead) isCrowded() bool {
	batches := 0
	for _, b := range l.window {
		if b.deed == nil {
			batches++
		}
	}
	return batches >= batchesInFlight
}

func (l *lead) sendRound(now time.Time) {
	interval := idleLap
	if len(l.window) > 0 || l.lapBack < l.lap {
		interval = overdueLap
	}
	beginLap := l.lapWanted || now.Sub(l.lapBegun) >= interval
	if beginLap {
		l.lap, l.lapWanted, l.lapBegun = l.lap+1, false, now
	}
	if l.alone() {
		l.lapBack, l.readersDue = l.lap, l.readersDue || beginLap
		return
	}
	// While batches are in flight or about to be, word of a confirmation can wait for
	// company. If none comes, it leaves at the next tick.
	busy := len(l.window) > 0 || (l.brisk && now.Sub(l.ordered) < briskPace)
	if !beginLap && l.sent == l.tip().seq && (l.told == l.confirmed || busy) {
		return
	}
	round := &wire.Round{
		Stretch: &wire.Stretch{After: l.at(l.sent).proto(), Confirmed: l.confirmed},
		Lap:     l.lap,
		Whole:   l.inTouch(now),
	}
	for _, b := range l.after(l.sent) {
		round.Stretch.Batches = append(round.Stretch.Batches, b.proto())
	}
	ring := &wire.Ring{Kind: &wire.Ring_Round{Round: round}}
	if !l.opened() {
		ring.Roster = l.roster.Seal
	}
	l.sent, l.told = l.tip().seq, l.confirmed
	l.sendRing(l.neighbour(+1), ring)
}
