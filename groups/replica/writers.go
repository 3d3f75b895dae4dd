package replica

import (
	"cmp"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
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
	entry entry
	slot  slot
}

type writers struct {
	queued  []*writer // not yet in the journal
	ordered []*writer // waiting for their batch to be confirmed
}

func (m *member) takeWriter(now time.Time, question groups.Question) {
	submitted, err := decodeEntry(m.network, question.Request.GetSubmit().GetEntry())
	switch {
	case err != nil:
		m.refuse(question, err)
	case m.roster.Closed && m.keepsArchive():
		m.answerClosed(question, &submitted.Post)
	case m.place() != 0:
		m.refuse(question, m.misrouted("the main"))
	case len(m.writers.queued)+len(m.writers.ordered) >= maxWriters:
		m.refuse(question, board.Errorf(board.ErrBusy, "the main of group %d has too many posts waiting", m.group))
	default:
		m.writers.queued = append(m.writers.queued, &writer{Question: question, came: now, entry: submitted})
		m.stir()
	}
}

// answerClosed still gives a retry its receipt, if the first try reached the archive.
func (m *member) answerClosed(question groups.Question, post *board.Post) {
	switch earlier, isRetry, err := m.find(post); {
	case err != nil:
		m.refuse(question, m.noteDamage(err))
	case isRetry && earlier.seq == 0:
		m.answer(question, receipt(earlier.head, 1))
	default:
		m.refuse(question, board.Errorf(board.ErrClosed, "the thread was closed when its group, %d, went silent", m.group))
	}
}

func receipt(head board.Head, copies int) *wire.Response {
	return &wire.Response{Kind: &wire.Response_Receipt{Receipt: &wire.Receipt{Head: wire.HeadOf(head), Copies: uint32(copies)}}}
}

// order turns the first queued posts into a batch.
func (m *member) order(now time.Time) {
	claims := make([]board.Claim, 0, min(len(m.writers.queued), maxBatchPosts))
	for size := 0; len(claims) < min(len(m.writers.queued), maxBatchPosts) && size < maxBatchBytes; {
		next := &m.writers.queued[len(claims)].entry
		claims, size = append(claims, next.Claim()), size+next.size()
	}
	entries := make([]entry, 0, len(claims))
	for i, signed := range board.Verify(claims) {
		w := m.writers.queued[i]
		if !signed {
			m.refuse(w.Question, board.Errorf(board.ErrDenied, "the post was not signed by its author"))
			continue
		}
		earlier, isRetry, err := m.find(&w.entry.Post)
		if err != nil {
			err = m.noteDamage(err)
		} else if !isRetry {
			err = m.number(now, w)
		}
		if err != nil {
			m.refuse(w.Question, err)
			continue
		}
		if w.slot = earlier; !isRetry {
			entries, w.slot = append(entries, w.entry), m.slots[w.entry.ID]
		}
		m.writers.ordered = append(m.writers.ordered, w)
	}
	m.writers.queued = slices.Delete(m.writers.queued, 0, len(claims))
	if len(entries) > 0 {
		m.append(newBatch(m.tip(), m.roster.Epoch, entries))
	}
}

// number gives a new post its place in the next batch, if the rules allow it one.
func (m *member) number(now time.Time, w *writer) error {
	e := &w.entry
	author, err := m.authors.Admit(e.Author, w.Request.GetSubmit().GetCertificate())
	if err != nil {
		return err
	}
	if err := m.checkRoom(e); err != nil {
		return err
	}
	if err := author.Charge(now, m.roster.Rules); err != nil {
		return err
	}
	tip := m.tipOf(e.Thread)
	if tip.Head.Count > 0 {
		e.placement = nil
	}
	if now.Before(tip.Updated) {
		now = tip.Updated // another main's clock was ahead
	}
	tip.Head.Append(&e.Post, now)
	e.encoded = e.Encode()
	m.track(m.tip().seq+1, e)
	return nil
}

// checkRoom makes sure that a post's thread is here and is not full.
func (m *member) checkRoom(e *entry) error {
	t, exists := m.threads[e.Thread]
	limit := board.Number(m.roster.Rules.MaxPosts)
	switch {
	case !exists && e.placement == nil:
		return errNoFirstPost
	case !exists:
		return checkPlacement(m.network, m.group, e)
	case t.Head.Count >= limit:
		return board.Errorf(board.ErrFull, "%s is full: it ends at post %d", t.Placement.Alias, t.Head.Count).
			WithHint("start the next thread with `kairan new`")
	case t.tip.Head.Count >= limit:
		return board.Errorf(board.ErrBusy, "the last posts of %s are not confirmed yet", t.Placement.Alias)
	default:
		return nil
	}
}

var errNoFirstPost = board.Errorf(board.ErrNotFound, "the thread's first post has not arrived").WithHint("`kairan list` shows the threads")

func (m *member) answerWriters() {
	m.writers.ordered = slices.DeleteFunc(m.writers.ordered, func(w *writer) bool {
		if w.slot.seq > m.base.seq || !m.isOpenMain() {
			return false
		}
		m.answer(w.Question, receipt(w.slot.head, len(m.roster.Members)))
		return true
	})
}

// isOpenMain reports whether every member of the roster holds all that is confirmed.
func (m *member) isOpenMain() bool {
	main, ok := m.role.(*lead)
	return ok && main.opened()
}

func (m *member) expireWriters(now time.Time) {
	trouble := func() string { return m.trouble(now) }
	m.dropWriters(func(w *writer) error {
		if held := now.Sub(w.came); held < holdInTrouble || (held < holdWriter && trouble() == "") {
			return nil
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
	m.writers.ordered = slices.DeleteFunc(m.writers.ordered, drop)
}
