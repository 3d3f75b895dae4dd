package client

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// locate returns what is known of a thread. It asks the manager only for a
// thread that this home has never seen.
func (c *Client) locate(ctx context.Context, deadline time.Time, alias board.Alias) (view, error) {
	if known, ok := c.memory.thread(alias); ok {
		return known, nil
	}
	return c.askPlacement(ctx, deadline, locateRequest(alias), func(placement board.Placement) bool { return placement.Alias == alias })
}

func locateRequest(alias board.Alias) *wire.Request {
	return &wire.Request{Kind: &wire.Request_Locate{Locate: &wire.Locate{Board: string(alias.Board), Key: int64(alias.Key)}}}
}

func (c *Client) askPlacement(ctx context.Context, deadline time.Time, request *wire.Request, fits func(board.Placement) bool) (view, error) {
	response, err := c.askManager(ctx, deadline, request)
	if err != nil {
		return view{}, err
	}
	placement, err := board.OpenPlacement(c.identity.Network, response.GetPlacement())
	if err != nil || !fits(placement) {
		return view{}, board.Errorf(board.ErrContradiction, "the manager sent a false record of the thread")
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

// route returns the newest known roster of a group.
func (c *Client) route(ctx context.Context, deadline time.Time, group board.GroupID) (board.Roster, error) {
	if roster, ok := c.memory.roster(group); ok {
		return roster, nil
	}
	if _, err := c.survey(ctx, deadline); err != nil {
		return board.Roster{}, err
	}
	roster, ok := c.memory.roster(group)
	if !ok {
		return roster, board.Errorf(board.ErrNotFound, "the manager knows no group %d", group)
	}
	return roster, nil
}

// reroute looks for a newer roster than one that has failed us, and reports
// whether there is one. A member's refusal may have brought it already.
func (c *Client) reroute(ctx context.Context, failed board.Roster) bool {
	if !c.superseded(failed) {
		_, _ = c.survey(ctx, c.network.Now()) // without the manager, the old roster is still our best hope
	}
	return c.superseded(failed)
}

func (c *Client) superseded(roster board.Roster) bool {
	newest, _ := c.memory.roster(roster.Group)
	return newest.Epoch > roster.Epoch
}

// mainOf returns the peer that has the last word on a group's threads.
func (c *Client) mainOf(roster board.Roster) board.PeerID {
	if roster.Closed {
		return c.manager
	}
	return roster.Main()
}

// survey asks the manager for its boards, settings and rosters.
func (c *Client) survey(ctx context.Context, deadline time.Time) (*wire.Overview, error) {
	response, err := c.askManager(ctx, deadline, &wire.Request{Kind: &wire.Request_Survey{Survey: &wire.Survey{}}})
	if err != nil {
		return nil, err
	}
	c.memory.learnOverview(response.GetOverview())
	return response.GetOverview(), nil
}

// overview is survey, but when the manager is away it returns the last overview
// seen, if there is one, along with the error.
func (c *Client) overview(ctx context.Context, deadline time.Time) (*wire.Overview, error) {
	last := c.memory.lastOverview()
	if last != nil {
		deadline = c.network.Now()
	}
	overview, err := c.survey(ctx, deadline)
	if errors.Is(err, board.ErrUnreachable) {
		return last, err
	}
	return overview, err
}
