package client

import (
	"context"
	"errors"
	"math"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// ReadOptions say what to read, and from whom.
type ReadOptions struct {
	Range  board.Range
	Fresh  bool   // see every post confirmed before the read began, whatever has failed
	Follow bool   // go on as posts arrive
	From   string // the member to ask, or the manager for its archive: a peer ID, or the end of one
}

// A Page is consecutive posts that have passed their checks.
type Page struct {
	Thread   board.Alias
	Title    string       // empty once it is deleted
	Deleted  bool         // the whole thread is
	Count    board.Number // posts in the thread
	Posts    []board.Post
	Stale    bool        // it came from the archive, or a member out of touch with its ring, so there may be more
	Archived bool        // it came from the archive
	Closed   bool        // the thread takes no more posts
	Next     board.Alias // the thread that carries on a closed one, if that is known
	Previous board.Alias // the thread that this one carries on, if any

	MaxPosts board.Number // the count at which the thread is full
	Source   Source       // of the first page of the read
}

// A Source is a member's copy of its threads, between two deletions. While it stays
// the same, a post that was read from it need not be read again.
type Source struct {
	Member   board.PeerID
	Revision uint64
}

// Read passes a thread's posts to each, in one page or several. Following a
// thread that is or becomes closed ends with [board.ErrClosed].
func (c *Client) Read(ctx context.Context, alias board.Alias, options ReadOptions, each func(Page) error) error {
	thread, err := c.locate(ctx, c.lookupDeadline(), alias)
	if err != nil {
		return err
	}
	return c.newReading(thread, each).read(ctx, options)
}

func (c *Client) newReading(thread view, each func(Page) error) *reading {
	return &reading{way: c.wayTo(thread.placement), thread: thread, each: each}
}

func (r *reading) read(ctx context.Context, options ReadOptions) (err error) {
	c, thread, alias := r.Client, r.thread, r.alias
	r.choose, r.asked = c.anyMember, options.Range
	read := &wire.Read{Thread: thread.id[:], From: uint32(options.Range.From), To: uint32(options.Range.To), Last: uint32(options.Range.Last)}
	switch {
	case options.From != "":
		r.choose = c.namedMember(options.From)
		if options.Fresh {
			// Only the main can prove a head fresh. The member must then reach it.
			nothing := &wire.Read{Thread: thread.id[:], From: math.MaxInt32, Fresh: true}
			_, err = r.fetch(ctx, c.onlyMain, nothing)
		}
	case options.Fresh:
		r.choose, read.Fresh = c.onlyMain, true
	}
	if err != nil {
		return err
	}
	first, err := r.fetch(ctx, r.choose, read)
	if _, behind := errors.AsType[archiveBehind](err); (behind || errors.Is(err, board.ErrClosed)) && options.Range.To != 0 {
		// The archive lacks posts that this home has seen, but may have all that it asks for.
		// A member that has come back meanwhile is not excused from them.
		r.thread.progress = progress{disowned: r.thread.disowned}
		if some, someErr := r.fetch(ctx, r.choose, read); some.head.Count >= options.Range.To && r.isArchive(r.group, some.member) {
			first, err = some, someErr
		}
	}
	r.lookForNext(ctx, c.network.Now())
	if errors.Is(err, board.ErrClosed) {
		return board.Errorf(board.ErrClosed, "%s is closed (%s), and %v", alias, whereNext(r.next), err).WithHint("%s", board.Explain(err).Hint)
	} else if err != nil {
		return err
	}
	if len(first.posts) == 0 && !options.Follow {
		return board.Errorf(board.ErrNotFound, "%s has no post %d", alias, read.GetFrom()).WithHint("its last post is %d", first.head.Count)
	}
	if _, err := r.deliver(ctx, first); err != nil || !options.Follow {
		return err
	}
	if options.From == "" {
		r.choose = c.anyMember
	}
	return r.follow(ctx, read)
}

// A reading is one call of Read.
type reading struct {
	*way
	thread view
	choose choice
	each   func(Page) error
	closed bool // as a member says; a closed group's threads are too
	next   board.Alias

	asked    board.Range
	lies     []lie // that it has caught, one for each liar
	dissents int   // how many of them may be this home's own mistake
	onTrial  bool  // it accuses nobody, and leaves no trace in the home
}

// lookForNext finds out where the thread goes on, if its group is closed.
func (r *reading) lookForNext(ctx context.Context, deadline time.Time) {
	if r.next == (board.Alias{}) && r.memory.isClosed(r.group) {
		r.next = r.successor(ctx, deadline, r.alias)
	}
}

func readRequest(read *wire.Read) *wire.Request {
	return &wire.Request{Kind: &wire.Request_Read{Read: read}}
}

// fetch asks for a page that links through all that this home has seen.
func (r *reading) fetch(ctx context.Context, choose choice, read *wire.Read) (checked chain, err error) {
	read.Seen = r.thread.heads()
	err = r.askHonest(ctx, choose, read, func(got answer) (err error) {
		checked, err = r.accept(got, read)
		return err
	})
	return checked, err
}

// accept checks a page's links and signatures, and takes its head as seen.
func (r *reading) accept(got answer, read *wire.Read) (chain, error) {
	checked, err := r.checkChain(got, read)
	if err != nil {
		return chain{}, r.blame(got.member, err)
	}
	if seal := got.GetPage().GetSuccessor(); seal != nil {
		next, err := board.OpenPointer(r.identity.Network, seal)
		if err != nil || next.Predecessor() != r.alias {
			return chain{}, r.blame(got.member, errFalseSuccessor)
		}
		r.next = next.Alias
	}
	if page := got.GetPage(); page.GetClosed() {
		if err := board.CheckClosing(r.identity.Network, r.thread.id, page.GetClosing(), page.GetSuccessor()); err != nil {
			return chain{}, r.blame(got.member, err)
		}
	}
	if err := r.checkAuthors(checked.posts[:wholePosts(checked.posts)]); err != nil {
		return chain{}, r.blame(got.member, err)
	}
	if checked.head != r.thread.read {
		r.thread.voucher = checked.voucher
	}
	r.closed = r.closed || got.GetPage().GetClosed()
	r.thread.read, r.thread.linked = checked.head, r.thread.posted.Count
	r.remember()
	if got.GetPlacement() != nil { // it has deleted the title
		known, _ := r.memory.thread(r.alias)
		r.thread.placement = known.placement
	}
	return checked, nil
}

// deliver passes on a chain's posts, fetching the content of those that did
// not fit in its page. It returns how many it has passed on.
func (r *reading) deliver(ctx context.Context, from chain) (delivered int, _ error) {
	for pending := from.posts; ; {
		ready := pending[:wholePosts(pending)]
		placement := r.thread.placement
		for i := range ready {
			ready[i].CheckImport(r.identity.Network, placement)
		}
		err := r.each(Page{
			Thread: placement.Alias, Title: placement.Title, Deleted: placement.Deleted, Count: from.head.Count, Posts: ready,
			Stale: from.stale, Archived: r.isArchive(r.group, from.member),
			Closed: r.closed || r.memory.isClosed(r.group), Next: r.next, Previous: placement.Predecessor(),
			MaxPosts: r.memory.maxPosts(r.group), Source: Source{from.member, from.revision},
		})
		if pending, delivered = pending[len(ready):], delivered+len(ready); err != nil || len(pending) == 0 {
			return delivered, err
		}
		err = r.askHonest(ctx, r.choose, r.contentRequest(pending, from.head), func(got answer) error {
			if err := r.fill(pending, got.GetPage(), r.checkAuthors); err != nil {
				return r.blame(got.member, err)
			}
			return nil
		})
		if err != nil {
			return delivered, err
		}
		r.remember()
	}
}

// contentRequest asks for the posts of which a chain had only outlines.
func (r *reading) contentRequest(outlines []board.Post, head board.Head) *wire.Read {
	return &wire.Read{
		Thread: r.thread.id[:],
		From:   uint32(outlines[0].Number),
		To:     uint32(outlines[len(outlines)-1].Number),
		Seen:   []*wire.Head{wire.HeadOf(head)},
		Bare:   true,
	}
}
