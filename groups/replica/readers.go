package replica

import (
	"slices"
	"time"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

const (
	maxReaders = 8192 // reads and followers that a member holds unanswered
	// holdReader is how long a read waits for the fate of unconfirmed posts.
	holdReader = time.Second
	// holdFollower is how long a follower waits for news before it is sent an
	// empty page, which shows that the member is still there.
	holdFollower = 4 * time.Second
)

// A reader is a read or a listing that may have to wait.
type reader struct {
	groups.Question
	until time.Time
	fate  uint64       // the last batch held when it came
	seen  board.Number // posts that the client knows to be confirmed
	main  *lead        // for a fresh read: the main, and the lap that must come back to it
	lap   uint64

	follows board.ThreadID // zero unless it waits for news
	under   regime         // when it came
}

// A regime changes with whatever could turn a follower away from a thread that is still here.
type regime struct {
	epoch   board.Epoch
	rulings int
}

func (m *member) regime() regime { return regime{m.roster.Epoch, len(m.docket.Rulings())} }

func (m *member) takeReader(now time.Time, question groups.Question) {
	read := question.Request.GetRead()
	r := &reader{Question: question, until: now.Add(holdReader), fate: m.tip().seq}
	for _, seen := range read.GetSeen() {
		r.seen = max(r.seen, seen.Value().Count)
	}
	if read != nil && m.threads[read.ThreadID()] != nil {
		m.meter.count(read.ThreadID())
	}
	if read.GetAwait() {
		r.until, r.follows, r.under = now.Add(holdFollower), read.ThreadID(), m.regime()
	}
	if main, ok := m.role.(*lead); ok && read.GetFresh() {
		r.main, r.lap = main, main.callLap()
	}
	switch {
	case m.answerReader(now, r):
	case len(m.readers) >= maxReaders:
		m.refuse(question, m.errCrowded())
	default:
		m.readers = append(m.readers, r)
	}
}

func (m *member) errCrowded() error {
	return board.Errorf(board.ErrBusy, "peer %s has too many clients waiting", m.self.Short())
}

func (m *member) answerReaders(now time.Time) {
	m.readersDue = false
	regime := m.regime()
	m.readers = slices.DeleteFunc(m.readers, func(r *reader) bool {
		return (r.under != regime || !m.isQuietFor(now, r)) && m.answerReader(now, r)
	})
}

// isQuietFor reports whether a follower's thread is as it has seen it. Every batch
// and tick asks that for thousands, which must not slow the posts of other threads.
func (m *member) isQuietFor(now time.Time, r *reader) bool {
	t := m.threads[r.follows]
	return t != nil && t.Head.Count == r.seen && !t.Ended() && !t.hollow && m.owns(&t.stage) && now.Before(r.until)
}

// answerReader answers unless the reader should wait longer.
func (m *member) answerReader(now time.Time, r *reader) (answered bool) {
	var response *wire.Response
	switch late, removed := !now.Before(r.until), m.docket.CheckCaller(r.From); {
	case removed != nil: // since it began to wait
		m.Answer(r.Ticket, wire.Refusal(removed))
		return true
	case !m.isFull() && !m.isArchive():
		response = wire.Refusal(m.misrouted("a full member"))
	case r.Request.GetRead() != nil:
		response = m.grant(now, r, late)
	case late || !m.isFull() || (m.base.seq >= min(r.fate, m.tip().seq) && !m.votes.anyUpTo(r.fate)):
		response = m.browse(r.Request, late || !m.inTouch(now))
	}
	if response != nil {
		m.answer(r.Question, response)
	}
	return response != nil
}

// browse lists the group's threads, also for a search, or looks for one on behalf of a manager that is away.
func (m *member) browse(request *wire.Request, stale bool) *wire.Response {
	if search := request.GetSearch(); search != nil {
		return m.searchable(search, stale)
	}
	listing := &wire.Listing{}
	if list := request.GetList(); list != nil {
		listing = m.catalog.List(list, &m.docket)
	}
	listing.Stale = stale
	response := &wire.Response{Kind: &wire.Response_Listing{Listing: listing}}
	if locate := request.GetLocate(); locate != nil {
		alias := locate.Alias()
		if at := slices.IndexFunc(m.catalog, func(card *groups.Card) bool { return card.Placement.Alias == alias }); at >= 0 {
			response.Placement, listing.Stale = m.catalog[at].Placement.Seal, false
		}
	}
	return response
}

// grant signs how far a thread is confirmed, or returns nil if it is too soon to say.
func (m *member) grant(now time.Time, r *reader, late bool) *wire.Response {
	read := r.Request.GetRead()
	t, ok := m.threads[read.ThreadID()]
	if !ok {
		t = &thread{}
	}
	// An author may hold a receipt for any post that was here when the read came,
	// and a transaction may have committed. The archive will never hear of their fate.
	pinned := m.isFull() && m.votes.mayChange(read.ThreadID(), r.fate)
	settled := !pinned && (!t.unsettled() || m.base.seq >= r.fate || !m.isFull())
	served := m.serves(&t.stage, r.Request) && !t.hollow
	fresh := read.GetFresh() && !m.roster.Closed
	proven := !fresh || (r.main != nil && m.role == r.main && r.main.opened() && r.main.lapBack >= r.lap)
	hasNews := !read.GetAwait() || t.Head.Count > r.seen || t.Ended()
	switch {
	case fresh && m.place() != 0:
		return wire.Refusal(m.misrouted("the main"))
	case !served && !pinned && (t.Placement.Seal != nil || r.Request.GetOwnership() > 1): // a thread that has moved is not a new one
		return m.redirect(&t.stage)
	case late && pinned && (fresh || !served):
		return wire.Refusal(errPinned)
	case m.roster.Closed && t.Head.Count < r.seen && !read.GetAwait():
		return wire.Refusal(errArchiveBehind(board.ErrClosed, t.Head.Count, r.seen))
	case !late && (!settled || !proven || !hasNews || t.Head.Count < r.seen):
		return nil
	case !proven:
		return wire.Refusal(board.Errorf(board.ErrBusy, "the main of group %d cannot get a lap round its ring, so it cannot prove a read fresh", m.group))
	case t.Head.Count < r.seen && !m.isFull():
		return wire.Refusal(errArchiveBehind(board.ErrBusy, t.Head.Count, r.seen))
	case t.Head.Count < r.seen || (t.Head.Count == 0 && (!settled || !m.inTouch(now))):
		return wire.Refusal(board.Errorf(board.ErrBusy, "peer %s has not heard that the thread's last posts are confirmed", m.self.Short()))
	case t.Head.Count == 0 || !served:
		return wire.Refusal(errNoFirstPost)
	}
	if t.signature == nil {
		t.signature = m.Key.Sign(t.Head.Digest(m.network, t.ID))
	}
	return m.page(t, r.Request, !settled || !m.inTouch(now))
}

// page is all of the answer to a read but the posts.
func (m *member) page(t *thread, request *wire.Request, stale bool) *wire.Response {
	page := &wire.Page{
		Head: wire.HeadOf(t.Head), Signature: t.signature, Stale: stale, Revision: m.revision(),
		Closed: t.Ended(), Closing: t.Closing, Successor: t.Successor,
	}
	response := &wire.Response{Kind: &wire.Response_Page{Page: page}}
	if t.Placement.Erasure != nil && t.Placement.Ownership >= board.Ownership(request.GetOwnership()) {
		response.Placement = t.Placement.Seal // the reader's home may still have the title
	}
	if t.Placement.Deleted {
		page.Closing = t.Placement.Erasure
	}
	return response
}

var (
	errNoFirstPost = board.Errorf(board.ErrNotFound, "the thread's first post has not arrived").WithHint("`kairan list` shows the threads")
	errPinned      = board.Errorf(board.ErrBusy, "a transaction holds the thread until the manager gives its decision")
)

// serves reports whether a request for a thread has come to the right group. An
// archive may never hear that a thread has arrived, but the request shows it.
func (m *member) serves(s *stage, request *wire.Request) bool {
	return m.owns(s) || (!m.isFull() && board.Ownership(request.GetOwnership()) > s.Placement.Ownership)
}

// redirect refuses a request for another group's thread, and says whose it is.
func (m *member) redirect(s *stage) *wire.Response {
	response := wire.Refusal(board.Errorf(board.ErrMisrouted, "group %d does not hold the thread", m.group))
	response.Placement = s.Placement.Seal
	return response
}

func errArchiveBehind(kind board.Kind, archived, seen board.Number) error {
	err := board.Errorf(kind, "the archive has %d of the %d posts that you have seen, and the peers with the rest are away", archived, seen)
	if archived == 0 {
		return err.WithHint("`kairan status` shows who is away")
	}
	return err.WithHint("to read what there is, give the range 1-%d", archived)
}
