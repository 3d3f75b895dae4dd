package replica

import (
	"bytes"
	"slices"

	"kairan/board"
	"kairan/groups/wire"
)

// offerable returns how many batches this member can give the archive. One that
// held all of a closed group gives its window too: with the ring gone, nobody
// can say which of those posts have receipts.
func (m *member) offerable() uint64 {
	if m.roster.Closed && !m.keepsArchive() && m.heldAll() {
		return m.tip().seq
	}
	return m.base.seq
}

// heldAll reports whether this store had a closed group's whole history. A restored manager
// may have closed the group at an old roster, and then so had any store of a later epoch.
func (m *member) heldAll() bool {
	if m.roster.Closes != 0 && m.savedEpoch() > m.roster.Closes {
		return true
	}
	return m.roster.Holds(m.self, m.Store) && (!m.roster.Members[m.roster.Place(m.self)].Joining || m.savedEpoch() == m.roster.Closes)
}

// offer invites the archives to fetch. The end of a closed group goes to one of
// them, and from there to the rest, so that they agree on it.
func (m *member) offer() {
	for _, manager := range m.atlas.mandate.Managers {
		wanted := m.roster.Place(manager) < 0 && manager != m.self
		if m.roster.Closed {
			wanted = manager != m.self && (manager == m.atlas.leader || m.keepsArchive())
		}
		if wanted {
			m.sendRing(manager, &wire.Ring{Kind: &wire.Ring_Offer{Offer: &wire.Offer{Batches: m.offerable()}}})
		}
	}
}

// serveFetch sends confirmed batches. A main sends its subs the window too.
func (m *member) serveFetch(to board.PeerID, fetch *wire.Fetch) {
	if !m.isFull() && !m.roster.Closed && !m.isArchive() {
		return
	}
	last, confirmed := m.offerable(), m.offerable()
	if _, leading := m.role.(*lead); leading && m.Durable(m.rosterWrite) && m.roster.Place(to) > 0 {
		last = m.tip().seq
	}
	stretch, err := m.stretch(min(fetch.GetAfter().GetSeq(), last), last)
	if err != nil {
		_ = m.noteDamage(err) // the asker will turn to another member
		return
	}
	stretch.Confirmed = confirmed
	more := stretch.GetAfter().GetSeq()+uint64(len(stretch.GetBatches())) < last
	m.sendRing(to, &wire.Ring{Kind: &wire.Ring_Fetched{Fetched: &wire.Fetched{Stretch: stretch, More: more}}})
}

// serveDraw sends another group's main the confirmed posts that it lacks.
func (m *member) serveDraw(to board.PeerID, draw *wire.Draw) {
	if !m.isFull() {
		return
	}
	drawn, room := &wire.Drawn{Target: draw.GetTarget(), Serial: draw.GetSerial()}, maxBatchBytes
	take := func(t *thread, value []byte) (taken bool) {
		if drawn.More = room <= 0 || len(drawn.GetPosts()) == maxBatchPosts; !drawn.GetMore() {
			drawn.Posts, room = append(drawn.Posts, &wire.PostEntry{Thread: t.ID[:], Post: slices.Clone(value)}), room-framing-len(value)
		}
		return !drawn.GetMore()
	}
	for _, tally := range draw.GetThreads() {
		t, sent := m.threads[board.From[board.ThreadID](tally.GetThread())], board.Number(tally.GetCount())
		if t == nil || !m.owns(&t.stage) || sent >= t.Head.Count || drawn.GetMore() {
			continue
		}
		err := m.disk.Scan(m.shelf.posts(t.ID), m.shelf.post(t.ID, sent+1), func(key, value []byte) bool {
			if !bytes.Equal(key, m.shelf.post(t.ID, sent+1)) || !take(t, value) {
				return false
			}
			sent++
			return sent < t.Head.Count
		})
		if err == nil && sent < t.Head.Count && !drawn.GetMore() {
			err = m.damaged("posts are missing")
		}
		if err != nil {
			_ = m.noteDamage(err) // the asker will turn to another member
			return
		}
	}
	m.Send(to, &wire.Message{Kind: &wire.Message_Drawn{Drawn: drawn}})
}

// stretch returns the batches after one and up to another, or the first of them.
func (j *journal) stretch(after, last uint64) (*wire.Stretch, error) {
	at, err := j.locate(after)
	stretch := &wire.Stretch{After: at.proto()}
	for size := 0; err == nil && at.seq < last && size < maxBatchBytes; {
		var b *batch
		if b, err = j.next(at); err == nil {
			at, stretch.Batches, size = b.position, append(stretch.Batches, b.proto()), size+b.size()
		}
	}
	return stretch, err
}

func (j *journal) locate(seq uint64) (position, error) {
	if b := j.recent.find(seq); b != nil {
		return b.position, nil
	}
	if seq < j.base.seq {
		return j.readPosition(seq)
	}
	return j.at(seq), nil
}

func (j *journal) next(after position) (*batch, error) {
	if b := j.recent.find(after.seq + 1); b != nil {
		return b, nil
	}
	if after.seq >= j.base.seq {
		return j.after(after.seq)[0], nil
	}
	return j.readBatch(after)
}
