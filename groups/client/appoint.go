package client

import (
	"context"
	"slices"
	"strings"

	"kairan/board"
	"kairan/groups/wire"
)

// AddManager makes a running peer a manager, and returns them all once it has a
// vote. It is named by its ID, or the end of that. Only the owner's key can do it.
func (c *Client) AddManager(ctx context.Context, owner board.Key, name string) ([]board.PeerID, error) {
	return c.changeManagers(ctx, owner, func(managers []board.PeerID, overview *wire.Overview) ([]board.PeerID, error) {
		peers := slices.Clone(managers)
		for _, peer := range slices.Concat(overview.GetIdle(), overview.GetResting()) {
			peers = append(peers, board.From[board.PeerID](peer))
		}
		for _, group := range overview.GetGroups() {
			if roster, _ := c.memory.roster(board.GroupID(group.GetGroup())); !roster.Closed {
				peers = append(peers, roster.Peers()...)
			}
		}
		peer, err := pickPeer(peers, name, "running peer")
		if err != nil || slices.Contains(managers, peer) {
			return managers, err
		}
		return append(managers, peer), nil
	})
}

// RemoveManager is the reverse of [Client.AddManager]. The manager need not be running.
func (c *Client) RemoveManager(ctx context.Context, owner board.Key, name string) ([]board.PeerID, error) {
	return c.changeManagers(ctx, owner, func(managers []board.PeerID, _ *wire.Overview) ([]board.PeerID, error) {
		peer, err := pickPeer(managers, name, "manager")
		if err == nil && len(managers) == 1 {
			err = board.Errorf(board.ErrInvalid, "peer %s is the only manager", peer.Short()).WithHint("add another first, with `kairan admin add-manager PEER`")
		}
		return slices.DeleteFunc(managers, func(other board.PeerID) bool { return other == peer }), err
	})
}

func (c *Client) changeManagers(ctx context.Context, owner board.Key, change func([]board.PeerID, *wire.Overview) ([]board.PeerID, error)) ([]board.PeerID, error) {
	if err := board.CheckOwner(c.identity.Network, owner); err != nil {
		return nil, err
	}
	overview, err := c.survey(ctx, c.lookupDeadline())
	if err != nil {
		return nil, err
	}
	mandate := c.Mandate()
	managers, err := change(slices.Clone(mandate.Managers), overview)
	if err != nil {
		return nil, err
	}
	if !slices.Equal(managers, mandate.Managers) {
		mandate = mandate.Next(owner, managers)
	}
	_, err = c.askManager(ctx, c.network.Now().Add(DefaultTimeout), &wire.Request{Kind: &wire.Request_Appoint{Appoint: mandate.Seal}})
	if transient(err) {
		return nil, board.Errorf(board.ErrUnconfirmed, "the change is not finished, though it may go on by itself: %v", err).WithHint("`kairan status` shows the managers")
	}
	return managers, err
}

// pickPeer finds the one peer whose ID ends in some text.
func pickPeer(peers []board.PeerID, name, what string) (picked board.PeerID, _ error) {
	const shortest = 4
	for _, peer := range peers {
		switch {
		case len(name) < shortest || !strings.HasSuffix(peer.String(), name) || peer == picked:
		case picked != board.PeerID{}:
			return picked, board.Errorf(board.ErrAmbiguous, "%.60q names more than one peer", name).WithHint("give more of its ID, which `kairan status --json` shows")
		default:
			picked = peer
		}
	}
	if picked == (board.PeerID{}) {
		return picked, board.Errorf(board.ErrNotFound, "no %s is called %.60q", what, name).WithHint("`kairan status` on that machine shows its peer's ID")
	}
	return picked, nil
}
