package api

import (
	"context"
	"time"

	"kairan/board"
)

// An Order is the body of a request to moderate. Which fields count depends on the act.
type Order struct {
	Act    board.ActKind `json:"act"`
	Thread board.Alias   `json:"thread,omitzero"`
	Number board.Number  `json:"number,omitzero"`
	Author string        `json:"author,omitzero"` // for a removal, also a peer
	Invite string        `json:"invite,omitzero"`
}

// An Act is one line of the log of moderation. Its author is that of a deleted post, too.
type Act struct {
	Time time.Time `json:"time"`
	By   string    `json:"by"`
	Order
	Peer  board.PeerID `json:"peer,omitzero"`
	Words string       `json:"words"` // what was done, to follow the name of whoever did it
}

// An Outcome is the act that an order has led to.
type Outcome struct {
	Act
	Earlier bool `json:"earlier"` // it had been done before
	Lagging int  `json:"lagging"` // running servers that have not confirmed it yet
	// OpenInvite is the one that a banned or removed author joined by, if it still lets people in.
	OpenInvite string `json:"open_invite,omitzero"`
}

// An InviteStatus is one line of the list of invites.
type InviteStatus struct {
	ID      string            `json:"id"`
	State   board.InviteState `json:"state"`
	Uses    uint32            `json:"uses"` // 0 for any number
	Joined  uint32            `json:"joined"`
	Expires time.Time         `json:"expires"`
}

// An Erasure says where deleted text may be left, if anywhere.
type Erasure struct {
	Warnings []string `json:"warnings"`
}

// Moderate signs an act, and returns once the servers enforce it.
func (c *Client) Moderate(ctx context.Context, order Order) (Outcome, error) {
	return one[Outcome](ctx, c, request{path: "/acts", body: order})
}

// Acts lists all that has been moderated, oldest first.
func (c *Client) Acts(ctx context.Context) ([]Act, error) {
	return all[Act](ctx, c, request{path: "/acts"})
}

// Invites lists the invites. Only moderators may.
func (c *Client) Invites(ctx context.Context) ([]InviteStatus, error) {
	return all[InviteStatus](ctx, c, request{path: "/invites"})
}

// Erase wipes deleted text from the home's files.
func (c *Client) Erase(ctx context.Context) (Erasure, error) {
	return one[Erasure](ctx, c, request{path: "/erase", body: noBody{}})
}
