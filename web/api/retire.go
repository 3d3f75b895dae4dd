package api

import (
	"context"

	"kairan/board"
)

// A Retirement is how far a peer has come in giving up what it holds.
type Retirement struct {
	Wiped       bool            `json:"wiped"`
	Groups      []board.GroupID `json:"groups"`
	Damaged     bool            `json:"damaged"`
	ManagerAway bool            `json:"manager_away"`
}

// Retire has a running peer stop serving. Repeat it until the store is wiped.
func (c *Client) Retire(ctx context.Context) (Retirement, error) {
	return one[Retirement](ctx, c, request{path: "/retire", body: noBody{}})
}
