package client

import (
	"context"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

var errRetired = hopeless{board.Errorf(board.ErrMisrouted, "the group has handed its threads to others")}

// A way leads to a group, or to whichever group holds a thread.
type way struct {
	*Client
	group     board.GroupID
	alias     board.Alias // zero for a way to the group itself
	ownership board.Ownership
}

func (c *Client) wayTo(thread board.Placement) *way {
	return &way{Client: c, group: thread.Group, alias: thread.Alias, ownership: thread.Ownership}
}

// route returns the newest known roster of the group.
func (w *way) route(ctx context.Context, deadline time.Time) (board.Roster, error) {
	roster, known := w.memory.roster(w.group)
	if !known || (roster.Retired && w.alias != board.Alias{}) {
		if err := w.refresh(ctx, deadline); err != nil {
			return board.Roster{}, err
		}
		roster, known = w.memory.roster(w.group)
	}
	if !known && w.alias != (board.Alias{}) {
		_, _ = w.charter(ctx, deadline) // a restored manager may know less of the thread than we do
		roster, known = w.memory.roster(w.group)
	}
	switch {
	case known && !roster.Retired:
		return roster, nil
	case w.alias == board.Alias{}:
		return board.Roster{}, errRetired
	default:
		return board.Roster{}, board.Errorf(board.ErrMisrouted, "it is not known yet which peers hold %s", w.alias)
	}
}

// refresh asks the way of the manager, or else of other peers.
func (w *way) refresh(ctx context.Context, deadline time.Time) (err error) {
	if w.alias == (board.Alias{}) {
		_, err = w.charter(ctx, deadline)
	} else {
		_, err = w.findThread(ctx, deadline, w.alias)
	}
	w.catchUp()
	return err
}

// catchUp follows the thread to wherever it was last heard to be.
func (w *way) catchUp() {
	if w.alias == (board.Alias{}) {
		return
	}
	if thread, ok := w.memory.thread(w.alias); ok {
		w.group, w.ownership = thread.placement.Group, thread.placement.Ownership
	}
}

// reroute looks for a better roster than one that has failed us, and reports
// whether there is one. A member's refusal may have brought it already.
func (w *way) reroute(ctx context.Context, failed board.Roster) bool {
	if !w.superseded(failed) {
		_ = w.refresh(ctx, w.network.Now()) // if nobody answers, the old roster is still our best hope
	}
	return w.superseded(failed)
}

func (w *way) superseded(roster board.Roster) bool {
	w.catchUp()
	return w.group != roster.Group || w.memory.supersedes(roster)
}

// leftClosedGroup reports whether the way has led to a closed group, which
// never heard that the thread had moved on.
func (w *way) leftClosedGroup(ctx context.Context) bool {
	closed := w.group
	return w.alias != board.Alias{} && w.memory.isClosed(closed) && w.refresh(ctx, w.network.Now()) == nil && w.group != closed
}

// address directs a request to the members of a roster.
func (w *way) address(roster board.Roster, request *wire.Request) *wire.Request {
	return &wire.Request{Group: uint32(roster.Group), Epoch: uint64(roster.Epoch), Ownership: uint32(w.ownership), Kind: request.GetKind()}
}

// mainOf returns the peer that has the last word on a group's threads.
func (c *Client) mainOf(roster board.Roster) board.PeerID {
	if roster.Closed {
		return c.managers()[0]
	}
	return roster.Main()
}

// locate returns what is known of a thread. It asks only for a thread that this
// home has never seen, and spares the manager if a listing has shown the way.
func (c *Client) locate(ctx context.Context, deadline time.Time, alias board.Alias) (view, error) {
	if known, ok := c.memory.thread(alias); ok {
		return known, nil
	}
	if group := c.memory.listedIn(alias); group != 0 {
		c.askWhere(ctx, group, alias, leastPatience)
		if known, ok := c.memory.thread(alias); ok {
			return known, nil
		}
	}
	return c.findThread(ctx, deadline, alias)
}

var errFalsePlacement = board.Errorf(board.ErrContradiction, "a server sent a false record of the thread")

func (c *Client) learnPlacement(seal board.Seal) (view, error) {
	placement, err := board.OpenPlacement(c.identity.Network, seal)
	if err != nil {
		return view{}, errFalsePlacement
	}
	return c.memory.learnThread(newView(placement)), nil
}

// successor returns the thread that carries on a closed one, or the zero alias
// if the manager knows of none by the deadline.
func (c *Client) successor(ctx context.Context, deadline time.Time, closed board.Alias) board.Alias {
	for {
		response, err := c.askManager(ctx, deadline, locateRequest(closed))
		if key := response.GetSuccessor(); key != 0 {
			return board.Alias{Board: closed.Board, Key: board.ThreadKey(key)}
		}
		if err != nil || !c.network.Now().Before(deadline) || c.network.Sleep(ctx, longestPause) != nil {
			return board.Alias{}
		}
	}
}
