package client

import (
	"context"

	"kairan/board"
	"kairan/groups/wire"
)

// AddBoard adds a board. Only the owner may.
func (c *Client) AddBoard(ctx context.Context, added board.Board) error {
	if err := added.Check(); err != nil {
		return err
	}
	_, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_AddBoard{AddBoard: added.Proto()}})
	return err
}

// Settings returns the network's settings.
func (c *Client) Settings(ctx context.Context) (board.Settings, error) {
	charter, err := c.charter(ctx, c.lookupDeadline())
	return charter.Settings, err
}

// Set changes a setting and returns them all. Only the owner may.
func (c *Client) Set(ctx context.Context, key, value string) (board.Settings, error) {
	if _, err := board.DefaultSettings().With(key, value); err != nil {
		return board.Settings{}, err
	}
	_, err := c.askWhenReady(ctx, &wire.Request{Kind: &wire.Request_Set{Set: &wire.Set{Key: key, Value: value}}})
	return c.memory.outline().charter.Settings, err
}
