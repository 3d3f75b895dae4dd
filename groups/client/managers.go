package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// Mandate returns the newest word on who the managers are.
func (c *Client) Mandate() board.Mandate { return c.memory.outline().mandate }

// Heed takes a mandate that has been checked, unless a newer one is known.
func (c *Client) Heed(mandate board.Mandate) { c.memory.learnOutline(outline{mandate: mandate}) }

// managers returns them in the order in which to ask them: the last leader first.
func (c *Client) managers() []board.PeerID {
	known := c.memory.outline()
	managers := known.mandate.Managers
	if managers == nil {
		managers = c.seeds
	}
	if at := slices.Index(managers, known.leader); at > 0 {
		return slices.Concat(managers[at:], managers[:at])
	}
	return managers
}

func (c *Client) isManager(peer board.PeerID) bool { return slices.Contains(c.managers(), peer) }

// askManager retries a request to the leading manager until the deadline. It makes
// one attempt even if that has passed.
func (c *Client) askManager(ctx context.Context, deadline time.Time, request *wire.Request) (response *wire.Response, err error) {
	var consulted time.Time
	err = c.retry(ctx, deadline, func(patience time.Duration) error {
		response, err = c.findLeader(ctx, request, c.within(deadline, patience))
		if response != nil || !errors.Is(err, board.ErrUnreachable) || c.network.Now().Sub(consulted) < missFor {
			return err
		}
		// There may be managers that this home has not heard of. A newcomer's invite has named all it can ask.
		known := c.Mandate()
		if known.Seal != nil && c.consult(ctx, leastPatience) && c.Mandate().Edition != known.Edition {
			response, err = c.findLeader(ctx, request, c.within(deadline, patience))
		}
		consulted = c.network.Now()
		return err
	})
	return response, err
}

// askWhenReady gives up soon on a manager that is away, but waits for one that is
// busy: a restored one first listens for newer settings and revoked invites.
func (c *Client) askWhenReady(ctx context.Context, request *wire.Request) (*wire.Response, error) {
	response, err := c.askManager(ctx, c.lookupDeadline(), request)
	if errors.Is(err, board.ErrBusy) {
		return c.askManager(ctx, c.network.Now().Add(DefaultTimeout), request)
	}
	return response, err
}

// IsRemoved reports whether a manager itself says that this member has been removed.
func (c *Client) IsRemoved(ctx context.Context) bool {
	_, err := c.findLeader(ctx, &wire.Request{Kind: &wire.Request_Survey{Survey: c.newSurvey(wire.Survey_EXTENT_NEWS)}}, leastPatience)
	return errors.Is(err, board.ErrRemoved)
}

// findLeader asks each manager once, also those that it hears of on the way.
func (c *Client) findLeader(ctx context.Context, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	var (
		asked    []board.PeerID
		silence  error
		answered int
	)
	for {
		next := slices.DeleteFunc(slices.Clone(c.managers()), func(peer board.PeerID) bool { return slices.Contains(asked, peer) })
		if len(next) == 0 {
			c.memory.missManager(c.network.Now())
			return nil, c.errNoLeader(answered, silence)
		}
		asked = append(asked, next[0])
		others := func() (hedges []Hedge) {
			for _, other := range next[1:] {
				hedges = append(hedges, Hedge{To: other, Request: request})
			}
			return hedges
		}
		response, err := c.call(ctx, Call{To: next[0], Request: request, Patience: patience, Slow: 3 * c.turns.slow(), Hedge: others})
		if leader := response.GetLeader(); leader != nil {
			c.memory.learnLeader(board.From[board.PeerID](leader))
		}
		switch {
		case errors.Is(err, board.ErrUnreachable) && response.GetLeader() == nil:
			silence = err
		case !errors.Is(err, board.ErrMisrouted):
			return response, err
		case c.isManager(next[0]):
			answered++
		}
	}
}

func (c *Client) errNoLeader(answered int, silence error) error {
	switch managers := c.managers(); {
	case len(c.Mandate().Managers) > 1:
		return board.Errorf(board.ErrUnreachable, "no manager leads: %d of the %d answered, and it takes %d that reach one another", answered, len(managers), board.Majority(len(managers))).
			WithHint("check your connection, and ask the owner whether the managers' `kairan peer` are running")
	case c.isStopped(managers[0]):
		return errManagerStopped
	case silence == nil:
		return board.Errorf(board.ErrUnreachable, "the network's manager is starting, or cannot save its records").
			WithHint("try again in a moment; if it lasts, ask the owner whether the manager's disk is full")
	default:
		return board.Errorf(board.ErrUnreachable, "cannot reach the network's manager: %v", silence).
			WithHint("check your connection, and ask the owner whether the manager's `kairan peer` is running; " +
				"if it has moved and no other peer knows where, `kairan join` with a new invite finds it")
	}
}

// isStopped reports whether a peer is this home's own, and is not running.
func (c *Client) isStopped(peer board.PeerID) bool {
	return c.visitor && peer == c.identity.Certificate.Peer
}

// needsOwnPeer reports whether the only manager is this home's own peer, which is not running.
func (c *Client) needsOwnPeer(peer board.PeerID) bool {
	return c.isStopped(peer) && slices.Equal(c.managers(), []board.PeerID{peer})
}

var errManagerStopped = hopeless{board.Errorf(board.ErrUnreachable, "this home's own peer is the network's manager, and it is not running").
	WithHint("start it with `kairan peer`")}
