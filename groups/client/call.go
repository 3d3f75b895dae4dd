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
	// readTimeout is how long a read is retried while somebody answers. It
	// outlasts the slowest change of members.
	readTimeout = 10 * time.Second
	// lookupTimeout is how long any other request is retried.
	lookupTimeout = 3 * time.Second

	// firstPatience outlasts the time for which a server holds a request. It
	// doubles after each silence, so a slow link still gets there.
	firstPatience = 3 * time.Second
	leastPatience = time.Second
	firstPause    = 5 * time.Millisecond
	longestPause  = 250 * time.Millisecond
)

// hopeless wraps an error that waiting will not cure, whatever its kind.
type hopeless struct{ error }

func (h hopeless) Unwrap() error { return h.error }

// transient reports whether the same request may yet succeed.
func transient(err error) bool {
	if _, ok := errors.AsType[hopeless](err); ok {
		return false
	}
	return errors.Is(err, board.ErrUnreachable) || errors.Is(err, board.ErrBusy) || errors.Is(err, board.ErrMisrouted)
}

// retry runs attempt until it succeeds, fails for good or the deadline passes.
func (c *Client) retry(ctx context.Context, deadline time.Time, attempt func(patience time.Duration) error) error {
	patience := firstPatience
	var busy error
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := c.network.Now()
		err := attempt(patience)
		now := c.network.Now()
		switch overdue := !now.Add(pause).Before(deadline); {
		case !transient(err):
			return err
		case overdue && busy != nil && now.Sub(began) < patience:
			return busy // it says more than a last try that was cut short
		case overdue:
			return err
		case errors.Is(err, board.ErrBusy):
			busy = err
		default:
			busy = nil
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
func (c *Client) call(ctx context.Context, call Call) (*wire.Response, error) {
	response, err := c.network.Call(ctx, call)
	if err != nil {
		return nil, err
	}
	return response, c.receive(response)
}

func (c *Client) receive(response *wire.Response) error {
	for _, contact := range response.GetContacts() {
		c.network.Learn(board.ContactFrom(contact))
	}
	if err := c.memory.learnSeals(response.GetMandate(), response.GetCharter()); err != nil {
		return board.Errorf(board.ErrContradiction, "a server sent a false record of the network: %v", err)
	}
	for _, seal := range response.GetRosters() {
		if err := c.memory.learnRoster(seal); err != nil {
			return board.Errorf(board.ErrContradiction, "a server sent a false member list: %v", err)
		}
	}
	if seal := response.GetPlacement(); seal != nil {
		if _, err := c.learnPlacement(seal); err != nil {
			return err
		}
	}
	return response.Err()
}

// within shortens patience so as not to overrun the deadline by much.
func (c *Client) within(deadline time.Time, patience time.Duration) time.Duration {
	return min(patience, max(deadline.Sub(c.network.Now()), leastPatience))
}

func (c *Client) lookupDeadline() time.Time { return c.network.Now().Add(lookupTimeout) }
