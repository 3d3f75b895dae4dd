package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"kairan/board"
)

// NewThread starts a thread with its first post.
func (c *Client) NewThread(ctx context.Context, name board.Name, title string, draft Draft) (Receipt, error) {
	receipt, _, err := c.startThread(ctx, c.deadlineAfter(draft.Timeout), board.Statement{Board: name, Title: title}, draft)
	return receipt, err
}

// Next opens the successor of a full thread, with a title and a text made from
// that thread's if they are empty. If someone else was first, it returns only
// the alias of theirs, and posts nothing.
func (c *Client) Next(ctx context.Context, full board.Alias, title string, draft Draft) (_ Receipt, opened bool, _ error) {
	deadline := c.deadlineAfter(draft.Timeout)
	if title == "" {
		// The title that this home remembers may have been deleted since.
		thread, err := c.findThread(ctx, deadline, full)
		if err != nil {
			return Receipt{}, false, err
		}
		title = board.NextTitle(cmp.Or(thread.placement.Title, "Untitled"))
	}
	draft.Text = cmp.Or(draft.Text, fmt.Sprintf("This continues %s.", full))
	return c.startThread(ctx, deadline, board.Statement{Thread: full, Board: full.Board, Title: title}, draft)
}

func (c *Client) startThread(ctx context.Context, deadline time.Time, start board.Statement, draft Draft) (_ Receipt, opened bool, _ error) {
	start.Verb, start.Content = board.Start, draft.Content
	t, err := c.compile(ctx, deadline, Script{Statements: []board.Statement{start}, Key: draft.Key})
	if err != nil {
		return Receipt{}, false, err
	}
	effects, response, err := t.run(ctx, deadline)
	switch {
	case err == nil:
		return effects[0].Receipt, true, nil
	case errors.Is(err, board.ErrPartial):
		return Receipt{}, false, board.Errorf(board.ErrClosed, "the new thread's group was given up before it had confirmed the first post").WithHint("start it again")
	case !errors.Is(err, board.ErrExists):
		return Receipt{}, false, err
	}
	thread, err := c.learnPlacement(response.GetPlacement())
	if thread.placement.Deleted {
		return Receipt{}, false, board.Errorf(board.ErrClosed, "that thread was started as %s, and has been deleted", thread.placement.Alias).
			WithHint("start another with `kairan new`")
	}
	if err != nil || thread.id != t.posts[0].Thread {
		return Receipt{Thread: thread.placement.Alias}, false, err
	}
	// The first try was so long ago that only the group remembers it.
	receipt, err := c.submit(ctx, deadline, thread, &t.posts[0])
	return receipt, err == nil, err
}
