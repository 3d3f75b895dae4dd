package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// While no manager answers, a client finds its way by the sealed records that
// every peer keeps. Their versions say which is the newer, whoever sends them.

const (
	// secondOpinions is how many peers are heard, in case the first has been away.
	secondOpinions = 2
	mostConsulted  = 8
	// missFor is how long a manager that did not answer is done without.
	missFor = 2 * time.Second
)

// survey asks the manager how things stand, and learns the atlas on the way.
func (c *Client) survey(ctx context.Context, deadline time.Time) (*wire.Overview, error) {
	response, err := c.askManager(ctx, deadline, &wire.Request{Kind: &wire.Request_Survey{Survey: c.newSurvey(wire.Survey_EXTENT_UNSPECIFIED)}})
	return response.GetOverview(), err
}

// orElse asks the manager, and if it is away tries another way, which reports whether
// it has worked. The first try is brief. If there is time, patient ones follow.
func (c *Client) orElse(ctx context.Context, deadline time.Time, request *wire.Request, others func(patience time.Duration) bool) error {
	try := func(patience time.Duration) error {
		missed := c.memory.isMissed(c.network.Now())
		if missed && others(patience) {
			return nil
		}
		_, err := c.findLeader(ctx, request, patience)
		if errors.Is(err, board.ErrUnreachable) && !missed && others(patience) {
			return nil
		}
		return err
	}
	hasTime := c.network.Now().Before(deadline)
	if err := try(leastPatience); !transient(err) || !hasTime {
		return err
	}
	return c.retry(ctx, deadline, try)
}

// charter returns the newest that can be had. If nobody answers it returns the
// last one seen, if any, along with the error.
func (c *Client) charter(ctx context.Context, deadline time.Time) (board.Charter, error) {
	return c.fetchCharter(ctx, deadline, wire.Survey_EXTENT_ATLAS)
}

func (c *Client) fetchCharter(ctx context.Context, deadline time.Time, extent wire.Survey_Extent) (board.Charter, error) {
	request := &wire.Request{Kind: &wire.Request_Survey{Survey: c.newSurvey(extent)}}
	err := c.orElse(ctx, deadline, request, func(patience time.Duration) bool { return c.consult(ctx, patience) })
	return c.memory.outline().charter, err
}

func (c *Client) newSurvey(extent wire.Survey_Extent) *wire.Survey {
	return &wire.Survey{Extent: extent, Charter: uint64(c.memory.outline().charter.Version)}
}

// lastCharter is charter, but does not keep trying if it has one to fall back on.
// It leaves it to the groups to tell of their new rosters.
func (c *Client) lastCharter(ctx context.Context, deadline time.Time) (board.Charter, error) {
	if c.memory.outline().charter.Seal != nil {
		deadline = c.network.Now()
	}
	return c.fetchCharter(ctx, deadline, wire.Survey_EXTENT_NEWS)
}

// consult learns the atlas from other peers, and reports whether any had one.
func (c *Client) consult(ctx context.Context, patience time.Duration) bool {
	var (
		asked []board.PeerID
		heard int
	)
	ask := func(peers []board.PeerID) {
		for _, peer := range peers {
			if heard >= secondOpinions || len(asked) >= 2*mostConsulted || slices.Contains(asked, peer) || c.isStopped(peer) {
				continue
			}
			asked = append(asked, peer)
			response, err := c.call(ctx, Call{To: peer, Request: &wire.Request{Kind: &wire.Request_Consult{Consult: c.newSurvey(wire.Survey_EXTENT_ATLAS)}}, Patience: patience})
			if err != nil {
				c.turns.shun(c.network.Now(), peer)
			} else if len(response.GetRosters()) > 0 {
				heard++
			}
		}
	}
	if servers := c.knownServers(); len(servers) > 0 {
		ask(c.turns.order(c.network.Now(), servers)[:min(len(servers), mostConsulted)])
	}
	if heard == 0 {
		ask(c.network.Servers(ctx))
	}
	return heard > 0 && c.memory.outline().charter.Seal != nil
}

// knownServers returns the volunteers of the known rosters, and the managers if there are several.
func (c *Client) knownServers() (servers []board.PeerID) {
	for _, group := range c.memory.outline().charter.Groups {
		if roster, _ := c.memory.roster(group); !roster.Closed && !roster.Retired {
			servers = append(servers, slices.DeleteFunc(roster.Full(), c.isManager)...)
		}
	}
	if managers := c.managers(); len(managers) > 1 {
		servers = append(servers, managers...)
	}
	return servers
}

// findThread learns where a thread is now.
func (c *Client) findThread(ctx context.Context, deadline time.Time, alias board.Alias) (view, error) {
	err := c.orElse(ctx, deadline, locateRequest(alias), func(patience time.Duration) bool {
		return c.consult(ctx, patience) && c.seek(ctx, alias, patience)
	})
	thread, learned := c.memory.thread(alias)
	switch {
	case errors.Is(err, board.ErrUnreachable) && !learned && !errors.Is(err, errManagerStopped):
		// Only the manager can say for sure that there is no such thread.
		return thread, board.Errorf(board.ErrUnreachable, "no peer that answers has %s: %v", alias, err).WithHint("%s", board.Explain(err).Hint)
	case err == nil && !learned:
		return thread, errFalsePlacement
	default:
		return thread, err
	}
}

// seek asks group after group for a thread, unless the one that had it is still there.
func (c *Client) seek(ctx context.Context, alias board.Alias, patience time.Duration) (found bool) {
	deadline := c.network.Now().Add(readTimeout)
	groups := c.memory.outline().charter.Groups
	isFound := func() bool {
		thread, known := c.memory.thread(alias)
		roster, _ := c.memory.roster(thread.placement.Group)
		return known && !roster.Retired && slices.Contains(groups, thread.placement.Group)
	}
	for _, group := range groups {
		if !isFound() && c.network.Now().Before(deadline) {
			c.askWhere(ctx, group, alias, patience)
		}
	}
	return isFound()
}

// askWhere learns a thread's placement, if a group has it.
func (c *Client) askWhere(ctx context.Context, group board.GroupID, alias board.Alias, patience time.Duration) {
	for w := (&way{Client: c, group: group}); ; {
		roster, known := c.memory.roster(group)
		if !known || roster.Retired {
			return
		}
		members, archives, _ := c.anyMember(roster) // it never fails
		_, err := w.askInTurn(ctx, roster, append(c.turns.order(c.network.Now(), members), archives...), locateRequest(alias), patience)
		if err == nil || !w.superseded(roster) {
			return
		}
	}
}

func locateRequest(alias board.Alias) *wire.Request {
	return &wire.Request{Kind: &wire.Request_Locate{Locate: &wire.Locate{Board: string(alias.Board), Key: int64(alias.Key)}}}
}
