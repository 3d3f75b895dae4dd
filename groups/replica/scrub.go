package replica

import (
	"time"

	"kairan/board"
	"kairan/coord/detect"
)

const (
	// DefaultScrubEvery is how often a running peer rereads all that it holds.
	DefaultScrubEvery = 6 * time.Hour
	// firstScrub comes soon, since many machines never run that long.
	firstScrub = 10 * time.Minute
	// scrubSlice is how many bytes are checked in one tick, and in each napPerSlice more.
	scrubSlice  = 48 << 10
	napPerSlice = 150 * time.Millisecond
)

// A scrub rereads the confirmed journal from the disk, a slice at a time, and
// checks it as if it had just come from a stranger.
type scrub struct {
	due   detect.Instant
	at    position
	heads map[board.ThreadID]board.Head
}

func (s *scrub) isDue(at detect.Instant) bool { return at >= s.due }

func (m *member) scrubSome() {
	if !m.scrub.isDue(m.clock.At()) || m.damage != nil || m.scrubbed {
		return
	}
	m.scrubbed = true
	var batches []*batch
	for size := 0; size < scrubSlice*int(1+m.clock.Nap/napPerSlice) && m.scrub.at.seq < m.base.seq; {
		b, err := m.scrubBatch()
		if err != nil {
			_ = m.noteDamage(err) // nobody is waiting for an answer
			return
		}
		batches, size = append(batches, b), size+b.size()
	}
	finished := m.scrub.at.seq == m.base.seq
	if checkSignatures(m.network, batches...) != nil || (finished && !m.scrubAddsUp()) {
		_ = m.noteDamage(m.damaged("its posts are not those that were confirmed"))
	}
	if finished {
		m.scrub = scrub{due: m.clock.At() + m.ScrubEvery}
	}
}

func (m *member) scrubBatch() (*batch, error) {
	s := &m.scrub
	b, err := m.readBatch(s.at)
	if err != nil {
		return nil, err
	}
	if s.at = b.position; s.heads == nil {
		s.heads = map[board.ThreadID]board.Head{}
	}
	for _, a := range b.deed.amends() {
		if a.drop {
			delete(s.heads, a.thread)
		}
	}
	for i := range b.entries {
		e := &b.entries[i]
		if !e.follows(s.head(e.Thread)) {
			return nil, m.damaged("a post does not match its link")
		}
		s.heads[e.Thread] = e.Head()
	}
	return b, nil
}

func (s *scrub) head(thread board.ThreadID) board.Head {
	if head, started := s.heads[thread]; started {
		return head
	}
	return board.EmptyHead(thread)
}

// scrubAddsUp reports whether the whole journal leads to the heads that are served.
func (m *member) scrubAddsUp() bool {
	for id := range m.scrub.heads {
		if m.threads[id] == nil {
			return false
		}
	}
	for id, t := range m.threads {
		if m.scrub.head(id) != t.Head {
			return false
		}
	}
	return m.scrub.at == m.base
}
