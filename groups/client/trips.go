package client

import (
	"context"
	"encoding/hex"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// withDeed adds a tripcode's deed, if the code is this author's. Only a home's first
// use of a code needs the manager.
func (c *Client) withDeed(ctx context.Context, deadline time.Time, content board.Content) (board.Content, error) {
	if content.Trip == "" {
		return content, nil
	}
	file := "trips/" + hex.EncodeToString([]byte(content.Trip))
	deed, err := board.OpenTripDeed(c.identity.Network, c.memory.cache.Load(file))
	if err != nil {
		response, err := c.askManager(ctx, deadline, &wire.Request{Kind: &wire.Request_ClaimTrip{ClaimTrip: string(content.Trip)}})
		if err != nil {
			return content, err
		}
		if deed, err = board.OpenTripDeed(c.identity.Network, response.GetTripDeed()); err != nil || deed.Trip != content.Trip {
			return content, board.Errorf(board.ErrContradiction, "the manager sent a false record of the tripcode")
		}
		_ = c.memory.cache.Update(file, func([]byte) []byte { return deed.Seal }) // the manager would say the same again
	}
	if deed.Author == c.identity.Key.Author() {
		content.TripDeed = deed.Seal
	}
	return content, nil
}
