package client

import (
	"context"

	"kairan/board"
	"kairan/groups/wire"
)

// Progress is how far a split, merge or move has come.
type Progress struct {
	From        board.GroupID
	To          []board.GroupID
	Moved, Left int    // threads
	Waiting     string // for what, if it is held up
	Finished    bool
}

// Split replaces a group by two that share its load. Like [Client.Merge] and
// [Client.Move], it is for the owner only, and passes on its progress until it
// has finished. Once begun, the manager sees it through whatever the client does.
func (c *Client) Split(ctx context.Context, group board.GroupID, each func(Progress) error) error {
	return c.reshape(ctx, &wire.Reshape{Kind: wire.Reshape_KIND_SPLIT, Source: uint32(group)}, each)
}

// Merge moves all threads of one group into another, and frees its peers.
func (c *Client) Merge(ctx context.Context, into, from board.GroupID, each func(Progress) error) error {
	return c.reshape(ctx, &wire.Reshape{Kind: wire.Reshape_KIND_MERGE, Source: uint32(from), Target: uint32(into)}, each)
}

// Move moves one thread to another group.
func (c *Client) Move(ctx context.Context, alias board.Alias, to board.GroupID, each func(Progress) error) error {
	thread, err := c.locate(ctx, c.lookupDeadline(), alias)
	if err != nil {
		return err
	}
	return c.reshape(ctx, &wire.Reshape{Kind: wire.Reshape_KIND_MOVE, Thread: thread.id[:], Target: uint32(to)}, each)
}

func (c *Client) reshape(ctx context.Context, reshape *wire.Reshape, each func(Progress) error) error {
	id := board.Random[board.Hash]()
	reshape.Id = id[:]
	for begun := false; ; begun = true {
		response, err := c.askManager(ctx, c.network.Now().Add(DefaultTimeout), &wire.Request{Kind: &wire.Request_Reshape{Reshape: reshape}})
		if begun && transient(err) {
			return board.Errorf(board.ErrUnconfirmed, "it has begun, and will go on by itself: %v", err).WithHint("`kairan status` shows how far it is")
		} else if err != nil {
			return err
		}
		sent := response.GetProgress()
		progress := Progress{
			From: board.GroupID(sent.GetSource()), To: board.Renumber[board.GroupID](sent.GetTargets()),
			Moved: int(sent.GetMoved()), Left: int(sent.GetLeft()), Waiting: sent.GetWaiting(), Finished: sent.GetFinished(),
		}
		if err := each(progress); err != nil || progress.Finished {
			return err
		}
	}
}
