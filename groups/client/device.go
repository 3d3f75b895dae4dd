package client

import (
	"context"

	"kairan/board"
	"kairan/groups/wire"
)

// AddDevice has the manager certify the calling peer as one more of this author's.
func (c *Client) AddDevice(ctx context.Context, peer board.PeerID) (board.Certificate, error) {
	response, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_AddDevice{AddDevice: &wire.AddDevice{}}})
	if err != nil {
		return board.Certificate{}, err
	}
	return c.welcomed(response, peer)
}
