package replica

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/edit"
	"kairan/groups/wire"
)

const (
	maxWriters    = 8192 // posts that a main holds unanswered
	maxBatchPosts = 512
	// maxBatchBytes is a second of a poor uplink, since pings queue behind a batch.
	maxBatchBytes = 128 << 10
	// holdWriter is how long a post is held before its author is told to ask again.
	holdWriter = 2 * time.Second
	// holdInTrouble is shorter, so that even an impatient author hears the cause.
	holdInTrouble = 500 * time.Millisecond
)

// A writer is a post whose author waits for the receipt.
type writer struct {
	groups.Question
	came  time.Time
	turn  uint64 // in the queue
	entry entry
	slot  slot
	cargo *cargo // nil unless it brings imported posts, of which entry is the last
}

type writers struct {
	queued  []*writer // not yet in the journal
	parked  []*writer // waiting for a transaction
	docked  []*writer // with cargo that is not yet in the journal
	ordered []*writer // waiting for their batch to be confirmed
}

func (w *writers) count() int { return len(w.queued) + len(w.parked) + len(w.docked) + len(w.ordered) }

func (m *member) takeWriter(now time.Time, question groups.Question) {
	submitted, err := decodeEntry(m.network, question.Request.GetSubmit().GetEntry())
	switch {
	case err != nil:
		m.refuse(question, err)
	case submitted.IsErased():
		m.refuse(question, submitted.Check())
	case submitted.IsImported():
		m.refuse(question, board.ErrPosingAsImported)
	case m.roster.Closed && m.keepsArchive():
		m.answerClosed(question, &submitted.Post)
	case m.hasLostStore():
		m.refuse(question, board.Errorf(board.ErrMisrouted, "%s", m.trouble(now)))
	case m.place() != 0:
		m.refuse(question, m.misrouted("the main"))
	case m.writers.count() >= maxWriters:
		m.refuse(question, board.Errorf(board.ErrBusy, "the main of group %d has too many posts waiting", m.group))
	default:
		m.writers.enqueue(&writer{Question: question, came: now, entry: submitted})
		m.stir()
	}
}

// answerClosed still gives a retry its receipt, if the first try reached the archive.
func (m *member) answerClosed(question groups.Question, post *board.Post) {
	t := m.tipOf(post.Thread)
	if !m.serves(t, question.Request) && t.Placement.Seal != nil {
		m.answer(question, m.redirect(t))
		return
	}
	switch earlier, isRetry, err := m.find(post); {
	case err != nil:
		m.refuse(question, m.noteDamage(err))
	case isRetry && earlier.seq == 0:
		m.answer(question, receipt(earlier.head, 1))
	case t.Placement.Deleted:
		m.refuse(question, board.Errorf(board.ErrClosed, "it has been deleted"))
	default:
		m.refuse(question, board.Errorf(board.ErrClosed, "the thread was closed when its group, %d, went silent", m.group))
	}
}

func receipt(head board.Head, copies int) *wire.Response {
	return &wire.Response{Kind: &wire.Response_Receipt{Receipt: &wire.Receipt{Head: wire.HeadOf(head), Copies: uint32(copies)}}}
}

// order turns the first queued posts into a batch.
func (l *lead) order(now time.Time) {
	queued := l.writers.queued
	claims := make([]board.Claim, 0, min(len(queued), maxBatchPosts))
	for size := 0; len(claims) < min(len(queued), maxBatchPosts) && size < maxBatchBytes; {
		next := &queued[len(claims)].entry
		claims, size = append(claims, next.Claim()), size+next.size()
	}
	entries := make([]entry, 0, len(claims))
	for i, signed := range board.Verify(claims) {
		switch w := queued[i]; {
		case !signed:
			l.refuse(w.Question, board.Errorf(board.ErrDenied, "the post was not signed by its author"))
		case !l.site.admits(w.entry.Thread):
			l.writers.parked = append(l.writers.parked, w)
		case l.slot(now, w):
			entries = append(entries, w.entry)
		}
	}
	l.writers.queued = slices.Delete(queued, 0, len(claims))
	if len(entries) > 0 {
		l.append(newBatch(l.tip(), l.roster.Epoch, nil, entries))
	}
}

// unpark puts the posts that need wait no longer back at the head of the queue.
func (l *lead) unpark() {
	var freed []*writer
	l.writers.parked = slices.DeleteFunc(l.writers.parked, func(w *writer) bool {
		free := l.site.admits(w.entry.Thread)
		if free {
			freed = append(freed, w)
		}
		return free
	})
	l.writers.queued = slices.Insert(l.writers.queued, 0, freed...)
}

// slot finds a post its place in the journal, or else answers its writer. It
// reports whether that place is new.
func (m *member) slot(now time.Time, w *writer) (isNew bool) {
	tip := m.tipOf(w.entry.Thread)
	if !m.owns(tip) {
		m.answer(w.Question, m.redirect(tip))
		return false
	}
	m.meter.count(w.entry.Thread)
	earlier, isRetry, err := m.find(&w.entry.Post)
	if err != nil {
		err = m.noteDamage(err)
	} else if !isRetry {
		earlier, err = m.number(now, w)
	}
	if err != nil {
		m.refuse(w.Question, err)
		return false
	}
	w.slot, m.writers.ordered = earlier, append(m.writers.ordered, w)
	return !isRetry
}

// number gives a new post its place in the next batch, if the rules allow it one.
func (m *member) number(now time.Time, w *writer) (slot, error) {
	e, t := &w.entry, m.threads[w.entry.Thread]
	author, err := m.authors.Admit(e.Author, w.Request.GetSubmit().GetCertificate())
	if err != nil {
		return slot{}, err
	}
	if err := cmp.Or(m.docket.CheckWriter(e.Author), m.checkRoom(t)); err != nil {
		return slot{}, err
	}
	if err := author.Charge(now, m.roster.Rules, 1); err != nil {
		return slot{}, err
	}
	if now = m.docket.Unpurged(e.Author, now); now.Before(t.tip.Updated) {
		now = t.tip.Updated // another's clock was ahead
	}
	placed := slot{seq: m.tip().seq + 1, head: t.tip.Head.Append(&e.Post, now)}
	e.encoded = e.Encode()
	m.track(placed.seq, e)
	return placed, nil
}

// checkRoom makes sure that a thread is neither closed nor full.
func (m *member) checkRoom(t *thread) error {
	switch limit := board.Number(m.roster.Rules.MaxPosts); {
	case t.tip.Placement.Deleted:
		return edit.Deleted(t.tip.Placement.Alias)
	case t.tip.Closed: // the manager has decided that, so it cannot be cut for good
		return edit.Ended(t.tip.Placement.Alias, t.tip.Head.Count, limit, true, t.tip.Successor)
	case t.Head.Count >= limit:
		return edit.Ended(t.tip.Placement.Alias, t.Head.Count, limit, false, nil)
	case t.tip.Head.Count >= limit:
		return board.Errorf(board.ErrBusy, "the last posts of %s are not confirmed yet", t.tip.Placement.Alias)
	default:
		return nil
	}
}

func (m *member) answerWriters() {
	m.writers.ordered = slices.DeleteFunc(m.writers.ordered, func(w *writer) bool {
		if w.slot.seq > m.base.seq || m.site() == nil {
			return false
		}
		m.answer(w.Question, receipt(w.slot.head, len(m.roster.Members)))
		return true
	})
}

func (m *member) expireWriters(now time.Time) {
	trouble := func() string { return m.trouble(now) }
	m.dropWriters(func(w *writer) error {
		if held := now.Sub(w.came); held < holdInTrouble || (held < holdWriter && trouble() == "") {
			return nil
		}
		if m.votes.mayChange(w.entry.Thread, m.tip().seq) && trouble() == "" {
			return errPinned
		}
		return board.Errorf(board.ErrBusy, "%s", cmp.Or(trouble(), "the group is slow to confirm posts"))
	})
}

// dismissWriters sends them to the new main, which knows what became of their posts.
func (m *member) dismissWriters() {
	m.dropWriters(func(*writer) error { return m.misrouted("the main") })
}

func (m *member) dropWriters(why func(*writer) error) {
	drop := func(w *writer) bool {
		err := why(w)
		if err != nil {
			m.refuse(w.Question, err)
		}
		return err != nil
	}
	m.writers.queued = slices.DeleteFunc(m.writers.queued, drop)
	m.writers.parked = slices.DeleteFunc(m.writers.parked, drop)
	m.writers.docked = slices.DeleteFunc(m.writers.docked, drop)
	m.writers.ordered = slices.DeleteFunc(m.writers.ordered, drop)
}
