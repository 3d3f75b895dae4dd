package client

import (
	"context"
	"errors"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

const (
	// DefaultTimeout is how long a post is retried, unless told otherwise.
	DefaultTimeout = 30 * time.Second
	// lookupTimeout is how long any other request is retried.
	lookupTimeout = 3 * time.Second

	// firstPatience outlasts the time for which a server holds a request. It
	// doubles after each silence, so a slow link still gets there.
	firstPatience = 3 * time.Second
	firstPause    = 5 * time.Millisecond
	longestPause  = 250 * time.Millisecond
)

// transient reports whether the same request may yet succeed.
func transient(err error) bool {
	return errors.Is(err, board.ErrUnreachable) || errors.Is(err, board.ErrBusy) || errors.Is(err, board.ErrMisrouted)
}

// retry runs attempt until it succeeds, fails for good or the deadline passes.
func (c *Client) retry(ctx context.Context, deadline time.Time, attempt func(patience time.Duration) error) error {
	patience := firstPatience
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := c.network.Now()
		err := attempt(patience)
		now := c.network.Now()
		if !transient(err) || !now.Add(pause).Before(deadline) {
			return err
		}
		if now.Sub(began) >= patience {
			patience *= 2
		}
		if err := c.network.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// call makes one request and learns the routes that come back with it.
func (c *Client) call(ctx context.Context, to board.PeerID, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	response, err := c.network.Call(ctx, to, request, patience)
	if err != nil {
		return nil, err
	}
	return response, c.receive(response)
}

func (c *Client) receive(response *wire.Response) error {
	for _, contact := range response.GetContacts() {
		c.network.Learn(board.ContactFrom(contact))
	}
	for _, seal := range response.GetRosters() {
		if err := c.memory.learnRoster(c.identity.Network, seal); err != nil {
			return board.Errorf(board.ErrContradiction, "a server sent a false member list: %v", err)
		}
	}
	return response.Err()
}

// askManager retries a request to the manager until the deadline.
func (c *Client) askManager(ctx context.Context, deadline time.Time, request *wire.Request) (response *wire.Response, err error) {
	err = c.retry(ctx, deadline, func(patience time.Duration) error {
		response, err = c.call(ctx, c.manager.Peer, request, c.within(deadline, patience))
		return err
	})
	if !errors.Is(err, board.ErrUnreachable) {
		return response, err
	}
	unreachable := board.Errorf(board.ErrUnreachable, "cannot reach the network's manager: %v", err)
	if c.identity.Certificate.Peer == c.manager.Peer {
		return nil, unreachable.WithHint("the manager is this home's own peer; start it with `kairan peer`")
	}
	return nil, unreachable.WithHint("check your connection, and ask the owner whether the manager's `kairan peer` is running")
}

// within shortens patience so as not to overrun the deadline.
func (c *Client) within(deadline time.Time, patience time.Duration) time.Duration {
	return min(patience, deadline.Sub(c.network.Now()))
}

func (c *Client) lookupDeadline() time.Time { return c.network.Now().Add(lookupTimeout) }

// toGroup addresses a request to the members of a roster.
func toGroup(roster board.Roster, request *wire.Request) *wire.Request {
	return &wire.Request{Group: uint32(roster.Group), Epoch: uint64(roster.Epoch), Kind: request.GetKind()}
}
