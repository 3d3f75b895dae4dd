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
	// scrubSlice is how many bytes are checked in one tick.
	scrubSlice = 48 << 10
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
	for size := 0; size < scrubSlice && m.scrub.at.seq < m.base.seq; {
		b, err := m.scrubBatch()
		if err != nil {
			_ = m.noteDamage(err) // nobody is waiting for an answer
			return
		}
		batches, size = append(batches, b), size+b.size()
	}
	finished := m.scrub.at.seq == m.base.seq
	if checkSignatures(batches) != nil || (finished && !m.scrubAddsUp()) {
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
	for i := range b.entries {
		post := &b.entries[i].Post
		head, started := s.heads[post.Thread]
		if !started {
			head = board.EmptyHead(post.Thread)
		}
		if !head.Precedes(post) {
			return nil, m.damaged("a post does not match its link")
		}
		s.heads[post.Thread] = post.Head()
	}
	return b, nil
}

// scrubAddsUp reports whether the whole journal leads to the heads that are served.
func (m *member) scrubAddsUp() bool {
	for _, card := range m.catalog {
		if m.scrub.heads[card.ID] != card.Head {
			return false
		}
	}
	return m.scrub.at == m.base && len(m.scrub.heads) == len(m.catalog)
}
