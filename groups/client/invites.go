package client

import (
	"context"
	"slices"
	"strings"
	"time"

	"kairan/board"
	"kairan/groups/wire"
)

// InviteTerms are what the manager knows of an invite, which is not its secret.
type InviteTerms struct {
	ID      board.InviteID
	Uses    uint32 // 0 for any number
	Joined  uint32
	Expires time.Time
	State   board.InviteState
}

// Invites returns the network's invites, those that expire first, first. Only moderators may ask.
func (c *Client) Invites(ctx context.Context) (invites []InviteTerms, _ error) {
	list := &wire.ListInvites{}
	for range maxListingPages {
		response, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_ListInvites{ListInvites: list}})
		if err != nil {
			return nil, err
		} else if len(response.GetInvites().GetInvites()) == 0 {
			break
		}
		for _, sent := range response.GetInvites().GetInvites() {
			list.After, invites = sent.GetId(), append(invites, InviteTerms{
				ID: board.From[board.InviteID](sent.GetId()), Uses: sent.GetUses(), Joined: sent.GetJoined(),
				Expires: time.UnixMilli(sent.GetExpiresMs()), State: board.InviteState(sent.GetState()),
			})
		}
	}
	slices.SortStableFunc(invites, func(a, b InviteTerms) int { return a.Expires.Compare(b.Expires) })
	return invites, nil
}

func (c *Client) findInvite(ctx context.Context, name string) (board.InviteID, error) {
	invite, notWhole := board.ParseInvite(name)
	if notWhole == nil && invite.Network == c.identity.Network {
		return invite.Secret.ID(), nil
	}
	invites, err := c.Invites(ctx)
	if at := slices.IndexFunc(invites, func(i InviteTerms) bool { return strings.EqualFold(i.ID.String(), name) }); at >= 0 {
		return invites[at].ID, nil
	} else if err != nil {
		return board.InviteID{}, err
	}
	return board.InviteID{}, board.Errorf(board.ErrNotFound, "%.20q is not one of this network's invites", name).
		WithHint("give the invite itself, or its ID as `kairan mod invites` shows it")
}
