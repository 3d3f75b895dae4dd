package replica

import (
	"fmt"
	"slices"
	"time"

	"kairan/board"
	"kairan/coord/detect"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// outOfTouchAfter is how long a member goes without a whole lap of the ring
	// before it calls its answers stale.
	outOfTouchAfter = 2500 * time.Millisecond
	// stuckAfter is how long one write may take.
	stuckAfter = 10 * time.Second
)

// room returns how many more bytes the peer may store.
func (l *local) room() int64 {
	if l.Quota == 0 {
		return l.diskRoom
	}
	return min(l.diskRoom, l.Quota-l.stored)
}

// noteDamage has the manager told that the store cannot be trusted, and returns
// the refusal for whoever asked. The peer serves on as best it can until it is
// replaced, since it may hold the only copy and readers check what they get.
func (l *local) noteDamage(err error) error {
	if l.damage == nil {
		l.damage = err
		l.Note(groups.Note{Event: groups.StoreDamaged, Why: err.Error()},
			"this peer's store is damaged; it will be copied afresh once others hold its threads: %v", err)
	}
	return unreadable(err)
}

func unreadable(err error) error {
	return board.Errorf(board.ErrMisrouted, "a member cannot read its copy: %v", err)
}

func (l *local) ailment() wire.Report_Ailment {
	switch {
	case l.damage != nil:
		return wire.Report_AILMENT_DAMAGED
	case l.clock.At()-l.lastSaved > stuckAfter:
		return wire.Report_AILMENT_STUCK
	case l.room() <= 0:
		return wire.Report_AILMENT_FULL
	default:
		return wire.Report_AILMENT_UNSPECIFIED
	}
}

// inTouch reports whether the member's confirmed posts are all that there are.
func (m *member) inTouch(now time.Time) bool {
	// Only the wall clock shows that a laptop has been asleep.
	silence := max(now.Sub(m.lapped), now.Round(0).Sub(m.lapped))
	return m.roster.Closed || (m.isFull() && silence < outOfTouchAfter)
}

// trouble says in plain words why a post would not be confirmed now.
func (m *member) trouble(now time.Time) string {
	switch ailment := m.ailment(); {
	case m.hasLostStore():
		return fmt.Sprintf("peer %s has lost the store with which it served group %d", m.self.Short(), m.group)
	case m.place() < 0:
		return ""
	case m.fault != "":
		return fmt.Sprintf("peer %s refuses what the main sends it: %s", m.self.Short(), m.fault)
	case m.role == restarted{}:
		return fmt.Sprintf("the main of group %d has restarted, and needs the manager's word to carry on", m.group)
	case ailment == wire.Report_AILMENT_FULL || ailment == wire.Report_AILMENT_STUCK:
		return fmt.Sprintf("peer %s %s, and has not been replaced yet", m.self.Short(), ailment.Words())
	}
	for place, link := range m.links {
		if m.isDown(place) && !slices.Contains(m.relayed, link.peer) {
			return fmt.Sprintf("peer %s does not answer, and only the manager can take it out of group %d", link.peer.Short(), m.group)
		} else if m.isDown(place) && !m.inTouch(now) {
			return fmt.Sprintf("peer %s can be reached only through the manager, which is not passing group %d's posts on", link.peer.Short(), m.group)
		}
	}
	if m.isFull() && !m.inTouch(now) {
		return fmt.Sprintf("posts are not coming back round the ring of group %d", m.group)
	}
	if len(m.votes) > 0 && m.clock.At()-m.oldestVote.since > outOfTouchAfter {
		return fmt.Sprintf("a transaction holds some threads of group %d until the manager gives its decision", m.group)
	}
	return ""
}

// aging is a vote, and since when it has been the oldest without a decision.
type aging struct {
	vote  *vote
	since detect.Instant
}

func (m *member) timeVotes() {
	if len(m.votes) == 0 {
		m.oldestVote = aging{since: m.clock.At()}
	} else if m.oldestVote.vote != m.votes[0] {
		m.oldestVote = aging{vote: m.votes[0], since: m.clock.At()}
	}
}
