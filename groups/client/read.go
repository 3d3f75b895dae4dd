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
}

// Read passes a thread's posts to each, in one page or several. Following a
// thread that is or becomes closed ends with [board.ErrClosed].
func (c *Client) Read(ctx context.Context, alias board.Alias, options ReadOptions, each func(Page) error) error {
	thread, err := c.locate(ctx, c.lookupDeadline(), alias)
	if err != nil {
		return err
	}
	r := &reading{way: c.wayTo(thread.placement), thread: thread, choose: c.anyMember, each: each}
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
		r.thread.progress = progress{}
		if some, someErr := r.fetch(ctx, r.choose, read); some.head.Count >= options.Range.To {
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
func (r *reading) fetch(ctx context.Context, choose choice, read *wire.Read) (chain, error) {
	read.Seen = r.thread.heads()
	got, err := r.askMembers(ctx, choose, readRequest(read))
	if err != nil {
		return chain{}, err
	}
	return r.accept(got, read)
}

// accept checks a page's links and takes its head as seen.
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
		r.closed = true
	}
	r.thread.read, r.thread.linked = checked.head, r.thread.posted.Count
	r.thread.placement = r.memory.learnThread(r.thread).placement // the answer may have deleted the title
	return checked, nil
}

// deliver passes on a chain's posts, fetching the content of those that did
// not fit in its page. It returns how many it has passed on.
func (r *reading) deliver(ctx context.Context, from chain) (delivered int, _ error) {
	for pending, member := from.posts, from.member; ; {
		ready := pending[:wholePosts(pending)]
		if err := r.checkAuthors(ready); err != nil {
			return delivered, r.blame(member, err)
		}
		r.memory.learnThread(r.thread)
		placement := r.thread.placement
		err := r.each(Page{
			Thread: placement.Alias, Title: placement.Title, Deleted: placement.Deleted, Count: from.head.Count, Posts: ready,
			Stale: from.stale, Archived: r.isArchive(r.group, from.member),
			Closed: r.closed || r.memory.isClosed(r.group), Next: r.next, Previous: placement.Predecessor(),
		})
		if pending, delivered = pending[len(ready):], delivered+len(ready); err != nil || len(pending) == 0 {
			return delivered, err
		}
		got, err := r.askMembers(ctx, r.choose, readRequest(r.contentRequest(pending, from.head)))
		if err != nil {
			return delivered, err
		}
		if member = got.member; !r.fill(pending, got.GetPage()) {
			return delivered, r.blame(member, errNotAsLinked)
		}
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

func (r *reading) blame(member board.PeerID, lie error) error {
	return board.Errorf(board.ErrContradiction, "peer %s served a false copy of %s: %v", member.Short(), r.thread.placement.Alias, lie).
		WithHint("tell the network's owner, and read from another member with `--from PEER`")
}
