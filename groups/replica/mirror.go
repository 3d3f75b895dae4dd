package replica

import (
	"errors"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	// A fetch's patience doubles with each silence, so as not to flood a slow link.
	firstFetchPatience   = time.Second
	longestFetchPatience = 8 * time.Second
)

var errRewrite = errors.New("it contradicts history that this member has already accepted")

// A mirror makes the journal a copy of another's, for one epoch.
type mirror struct {
	*member
	matched uint64 // batches known to be the source's too
	known   uint64 // batches that the source is known to have
	heard   uint64 // batches that the source calls confirmed

	fetchDue time.Time // when the fetch under way is given up
	patience time.Duration
}

// newMirror starts from what is confirmed, which is in every full member's history.
func newMirror(m *member) mirror {
	return mirror{member: m, matched: m.confirmed, patience: firstFetchPatience}
}

// absorb takes a stretch of the source's journal, unless there is a gap before
// it or no room for it.
func (m *mirror) absorb(stretch *wire.Stretch) error {
	after := positionFrom(stretch.GetAfter())
	m.known = max(m.known, after.seq+uint64(len(stretch.GetBatches())))
	if m.room() <= 0 {
		return nil
	}
	if err := m.splice(after, stretch.GetBatches()); err != nil {
		return err
	}
	m.heard = max(m.heard, stretch.GetConfirmed())
	return nil
}

// certain returns how many of this journal's batches are known to be confirmed.
func (m *mirror) certain() uint64 { return max(m.confirmed, min(m.heard, m.matched)) }

// agrees reports whether the journal passes through a position.
func (m *mirror) agrees(p position) bool {
	if p.seq >= m.base.seq {
		return m.holds(p)
	}
	own, err := m.readPosition(p.seq)
	if err != nil {
		_ = m.noteDamage(err) // the source is not to blame
	}
	return own == p || err != nil
}

// object stops stamping for the rest of the epoch, and has the manager told why.
func (m *mirror) object(err error) {
	if err != nil && m.fault == "" {
		m.fault = err.Error()
		m.Note(groups.Note{Event: groups.HistoryRefused, Group: m.group, Epoch: m.roster.Epoch, Why: m.fault},
			"refusing the history sent for group %d: %v", m.group, err)
	}
}

// splice cuts the journal only from the first batch that differs. What comes
// before may be confirmed without this member's knowing.
func (m *mirror) splice(at position, sent []*wire.Batch) error {
	if !m.agrees(at) {
		if at.seq <= m.matched {
			return errRewrite
		}
		return nil
	}
	var news []*batch
	for _, sent := range sent {
		b, err := decodeBatch(m.network, at, sent)
		if err != nil {
			return err
		}
		if at = b.position; !m.agrees(at) {
			news = append(news, b)
		}
	}
	if len(news) > 0 {
		if news[0].seq <= m.matched {
			return errRewrite
		}
		if err := checkSignatures(m.network, news...); err != nil {
			return err
		}
		m.cut(news[0].seq - 1)
	}
	for _, b := range news {
		if err := m.check(b); err != nil {
			return err
		}
		m.append(b)
	}
	m.matched = max(m.matched, at.seq)
	return nil
}

// mayFetch keeps to one stretch at a time, and no faster than the disk.
func (m *mirror) mayFetch(now time.Time) bool {
	return !now.Before(m.fetchDue) && m.saved() >= m.matched && m.room() > 0
}

func (m *mirror) fetch(now time.Time, from board.PeerID) {
	if !m.fetchDue.IsZero() {
		m.patience = min(2*m.patience, longestFetchPatience)
	}
	m.fetchDue = now.Add(m.patience)
	m.sendRing(from, &wire.Ring{Kind: &wire.Ring_Fetch{Fetch: &wire.Fetch{After: m.at(m.matched).proto()}}})
}

func (m *mirror) takeFetched(fetched *wire.Fetched) error {
	before := m.matched
	if err := m.absorb(fetched.GetStretch()); err != nil {
		return err
	}
	// A repeated answer must not start a second chain of fetches.
	if m.matched > before {
		m.fetchDue = time.Time{}
	}
	if !fetched.GetMore() {
		m.patience = firstFetchPatience
	}
	return nil
}
