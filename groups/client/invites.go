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

// How long an invite is good for.
const (
	DefaultInviteLifetime = 7 * board.Day
	MaxInviteLifetime     = 3650 * board.Day
)

// Invite makes an invite for so many people (0 for any number). Only the owner may.
func (c *Client) Invite(ctx context.Context, uses uint32, lifetime time.Duration) (board.Invite, error) {
	if lifetime < time.Millisecond || lifetime > MaxInviteLifetime {
		return board.Invite{}, board.Errorf(board.ErrInvalid, "an invite lasts from a millisecond to %d days", MaxInviteLifetime/board.Day).
			WithHint("give a time such as 24h or 30d")
	}
	secret := board.Random[board.InviteSecret]()
	id := secret.ID()
	add := &wire.AddInvite{Id: id[:], Uses: uses, LifetimeMs: lifetime.Milliseconds()}
	if _, err := c.askManager(ctx, c.lookupDeadline(), &wire.Request{Kind: &wire.Request_AddInvite{AddInvite: add}}); err != nil {
		return board.Invite{}, err
	}
	_, _ = c.survey(ctx, c.network.Now()) // for the newest rosters, though old ones will do
	managers := c.managers()
	invite := board.Invite{Network: c.identity.Network, Manager: c.network.Contact(managers[0]), Secret: secret}
	for _, peer := range slices.Concat(managers[1:], slices.DeleteFunc(c.knownServers(), c.isManager)) {
		invite.Others = append(invite.Others, c.network.Contact(peer))
	}
	return invite, nil
}
