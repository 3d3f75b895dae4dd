package client

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

var (
	errRangeComplete = errors.New("the range is complete")
	errTryAnother    = board.Errorf(board.ErrBusy, "the member has stopped sending news")
)

const (
	// followPatience outlasts the pause between a quiet member's empty pages. It
	// grows after each silence, so a slow link still gets there.
	followPatience     = 6 * time.Second
	longestFollowPause = time.Second
)

// follow delivers what members push, moving to another whenever one fails,
// until the range is complete, the thread is closed or ctx ends.
func (r *reading) follow(ctx context.Context, read *wire.Read) error {
	pause, patience := firstPause, followPatience
	for {
		before, began := r.thread.read, r.network.Now()
		switch err := r.subscribe(ctx, read, patience); {
		case errors.Is(err, errRangeComplete):
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !transient(err) && !errors.Is(err, board.ErrUnreachable): // a follower outwaits any silence
			return err
		case r.thread.read != before:
			pause, patience = firstPause, followPatience
		case r.network.Now().Sub(began) < patience:
			pause = min(2*pause, longestFollowPause)
		default:
			pause, patience = firstPause, min(patience+followPatience, time.Minute)
		}
		if err := r.network.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// subscribe follows one member for as long as it has news.
func (r *reading) subscribe(ctx context.Context, read *wire.Read, patience time.Duration) error {
	complete := func() bool { return read.GetTo() != 0 && uint32(r.thread.read.Count) >= read.GetTo() }
	if complete() {
		return errRangeComplete
	}
	roster, err := r.route(ctx, r.lookupDeadline())
	if err != nil {
		return err
	}
	if r.leftClosedGroup(ctx) {
		return errTryAnother
	} else if roster.Closed {
		return r.finish(ctx, read)
	}
	members, _, err := r.withoutLiars(r.choose)(roster)
	if err != nil {
		return err
	}
	member := r.turns.order(r.network.Now(), members)[0]
	next := func() *wire.Read { return read.Beyond(wire.HeadOf(r.thread.read)) }
	err = r.network.Subscribe(ctx, Call{To: member, Request: r.address(roster, readRequest(next())), Patience: patience}, func(response *wire.Response) error {
		if err := r.vet(roster, member, response, r.receive(response)); err != nil {
			return err
		}
		before := r.thread.read
		news, err := r.accept(answer{response, member}, next())
		if err == nil {
			err = r.deliverNews(ctx, before, news)
		}
		switch {
		case err != nil:
			return err
		case complete():
			return errRangeComplete
		case r.closed:
			return r.errClosed()
		case news.stale:
			return errTryAnother
		}
		return nil
	})
	if err = r.catch(ctx, err); err == nil {
		err = errTryAnother
	}
	if transient(err) {
		r.turns.shun(r.network.Now(), member)
		r.reroute(ctx, roster)
	}
	return err
}

// deliverNews delivers the posts after a head. If it fails, the reading steps
// back to the last one delivered, so that the next try leaves no gap.
func (r *reading) deliverNews(ctx context.Context, before board.Head, news chain) error {
	if len(news.posts) == 0 {
		return nil
	}
	delivered, err := r.deliver(ctx, news)
	if err != nil {
		if r.thread.read, r.thread.voucher = before, (voucher{}); delivered > 0 {
			r.thread.read = news.posts[delivered-1].Head()
		}
	}
	return err
}

// finish delivers the rest of a closed thread, and says where it goes on.
func (r *reading) finish(ctx context.Context, read *wire.Read) error {
	r.lookForNext(ctx, r.lookupDeadline()) // a continuation comes a moment after the closing
	rest := read.Beyond(wire.HeadOf(r.thread.read))
	rest.Await, r.choose = false, r.onlyMain
	before := r.thread.read
	last, err := r.fetch(ctx, r.choose, rest)
	if err == nil {
		err = r.deliverNews(ctx, before, last)
	}
	if err != nil && !errors.Is(err, board.ErrClosed) { // which says that this home has seen more than the archive has
		return err
	}
	return r.errClosed()
}

func (r *reading) errClosed() error {
	return board.Errorf(board.ErrClosed, "%s is closed", r.alias).WithHint("%s", whereNext(r.next))
}
