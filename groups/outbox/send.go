package outbox

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
)

const (
	threadsAtOnce = 32
	retryPause    = 250 * time.Millisecond
	// Run tries for roundLength, and rests for up to roundPause.
	roundLength = 5 * time.Second
	roundPause  = time.Second
)

// Run sends whatever waits, now or later, until ctx ends. It calls roundDone
// each time that it has tried everything.
func (o *Outbox) Run(ctx context.Context, roundDone func()) {
	for warned := false; ctx.Err() == nil; _ = board.Beat(ctx, roundPause) {
		err := o.eachThread(func(last Entry) error { return o.persist(ctx, time.Now().Add(roundLength), last) })
		if err != nil && !warned {
			o.log.Warn("cannot use the outbox", "cause", err)
		}
		warned = err != nil
		roundDone()
	}
}

// Progress signals when this process has had a waiting post sent or refused.
func (o *Outbox) Progress() <-chan struct{} { return o.progress }

// Send tries the waiting posts until none is left or the timeout has passed. It
// returns each with its fate, and takes their author as told.
func (o *Outbox) Send(ctx context.Context, timeout time.Duration) (tried []Entry, err error) {
	deadline := time.Now().Add(timeout)
	if err := o.eachThread(func(last Entry) error { return o.persist(ctx, deadline, last) }); err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	err = o.amend(func(e *Entry) {
		if tell(e) || e.Fate == home.Waiting {
			tried = append(tried, *e)
		}
	})
	return tried, err
}

// eachThread calls send with the last waiting post of each thread.
func (o *Outbox) eachThread(send func(last Entry) error) error {
	entries, err := o.load()
	if err != nil {
		return err
	}
	var sending errgroup.Group
	sending.SetLimit(threadsAtOnce)
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return e.Fate != home.Waiting })
	for i, entry := range entries {
		if !slices.ContainsFunc(entries[i+1:], func(later Entry) bool { return sameThread(entry, later) }) {
			sending.Go(func() error { return send(entry) })
		}
	}
	return sending.Wait()
}

// sameThread is false of two posts that each start a thread.
func sameThread(a, b Entry) bool {
	return a.ID == b.ID || (a.Thread != 0 && a.Thread == b.Thread && a.Board == b.Board)
}

// persist repeats sendUpTo until nothing is held up, or the deadline passes.
func (o *Outbox) persist(ctx context.Context, deadline time.Time, last Entry) error {
	for ctx.Err() == nil && time.Now().Before(deadline) {
		if held, err := o.sendUpTo(ctx, deadline, last); held == nil || err != nil {
			return err
		}
		_ = board.Sleep(ctx, min(retryPause, time.Until(deadline)))
	}
	return nil
}

// sendUpTo sends a thread's waiting posts in order, as far as last if that is
// among them. It returns the one that holds up the rest, if any does.
func (o *Outbox) sendUpTo(ctx context.Context, deadline time.Time, last Entry) (held *Entry, _ error) {
	for {
		var (
			next        *Entry
			uncancelled context.Context
			passed      bool
		)
		err := o.amend(func(e *Entry) {
			if next == nil && !passed && e.Fate == home.Waiting && sameThread(*e, last) {
				next, uncancelled = new(*e), o.uncancelled
			}
			passed = passed || e.ID == last.ID
		})
		if err != nil || next == nil {
			return nil, err
		}
		if err := o.sendEntry(ctx, uncancelled, deadline, next); err != nil {
			return nil, err
		}
		if next.Fate == home.Waiting && (uncancelled.Err() == nil || ctx.Err() != nil) {
			return next, nil
		}
	}
}

// sendEntry tries one waiting post, and notes its fate in entry and on disk.
func (o *Outbox) sendEntry(ctx, uncancelled context.Context, deadline time.Time, entry *Entry) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(uncancelled, stop)()
	receipt, err := o.submit(ctx, deadline, entry.Message, entry.Keys[0])
	if err != nil && ctx.Err() != nil {
		return nil
	}
	note(entry, receipt, err)
	return o.amend(func(e *Entry) {
		// Another process may have settled it meanwhile. Only a receipt says more.
		if e.ID == entry.ID && (e.Fate == home.Waiting || (e.Fate == home.Refused && err == nil)) {
			note(e, receipt, err)
			o.announce(*e)
		}
	})
}

func note(e *Entry, receipt client.Receipt, err error) {
	switch {
	case err == nil:
		e.Fate, e.Reason, e.Kind, e.Hint = home.Sent, "", "", ""
		e.DropWords()
		e.Receipt = home.Receipt{Thread: receipt.Thread, Number: receipt.Number, ID: receipt.ID[:], Copies: receipt.Copies}
	case isRefusal(err):
		refusal := board.Explain(err)
		e.Fate, e.Reason, e.Kind, e.Hint = home.Refused, refusal.Message, refusal.Kind, refusal.Hint
	default:
		e.Reason = reasonOf(err)
		return
	}
	e.Settled, e.Told = time.Now(), time.Time{}
}

func (o *Outbox) announce(e Entry) {
	switch e.Fate {
	case home.Waiting:
		return
	case home.Sent:
		o.log.Info("sent a post from the outbox", "thread", e.Receipt.Thread, "number", e.Receipt.Number)
	case home.Refused:
		o.log.Warn("a post in the outbox was refused, and its text is kept", "id", e.ID, "cause", e.Reason)
	}
	select {
	case o.progress <- struct{}{}:
	default: // one signal is enough
	}
}

func (o *Outbox) submit(ctx context.Context, deadline time.Time, m home.Message, key []byte) (client.Receipt, error) {
	// The client makes one try however short the timeout, but takes 0 for its default.
	draft := client.Draft{Content: contentOf(m), Key: string(key), Timeout: max(time.Until(deadline), 1)}
	if m.Thread == 0 {
		return o.poster.NewThread(ctx, m.Board, m.Title, draft)
	}
	return o.poster.Post(ctx, board.Alias{Board: m.Board, Key: m.Thread}, draft)
}

func contentOf(m home.Message) board.Content {
	return board.Content{Text: m.Text, Name: m.Name, Trip: m.Trip, Sage: m.Sage}
}

// isStall reports whether a first try ended without an answer.
func isStall(err error) bool {
	return isAny(err, board.ErrUnconfirmed, board.ErrUnreachable, board.ErrBusy, board.ErrMisrouted, context.Canceled, context.DeadlineExceeded)
}

// isRefusal reports whether the post itself is unwanted. A post that waits
// outlasts every other failure, such as the rate limit or a release too old.
func isRefusal(err error) bool {
	return isAny(err, board.ErrInvalid, board.ErrNotFound, board.ErrFull, board.ErrClosed, board.ErrDenied)
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func reasonOf(stall error) string {
	if errors.Is(stall, context.Canceled) {
		return "the wait for its receipt was cut short"
	}
	return stall.Error()
}
