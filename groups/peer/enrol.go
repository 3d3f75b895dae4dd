package peer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"

	"kairan/board"
	"kairan/groups/cabinet"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/p2p"
	"kairan/storage"
)

// Found makes a home the owner and manager of a new network. On a home that has
// founded that network already, it does nothing.
func Found(h home.Home, name string) error {
	if err := board.CheckNetworkName(name); err != nil {
		return err
	}
	return h.Enrol(func() error { return found(h, name) })
}

func found(h home.Home, name string) error {
	switch membership, err := h.Membership(); {
	case err == nil && membership.Name == name && isOwner(membership):
		return nil
	case err == nil:
		return errHomeTaken(h, membership)
	case !errors.Is(err, board.ErrNotFound):
		return err
	}
	owner, ownerErr := h.EnsureKey(home.OwnerKey)
	peer, peerErr := h.EnsureKey(home.PeerKey)
	author, authorErr := h.EnsureKey(home.AuthorKey)
	if err := cmp.Or(ownerErr, peerErr, authorErr); err != nil {
		return err
	}
	// The store comes first, so that a manager without one has surely lost it.
	mandate := board.FirstMandate(owner, 0, board.Lineage(rand.Uint64()), peer.Peer())
	store, err := storage.Open(h.ManagerDir(), slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	if err := errors.Join(store.Write(cabinet.Found(mandate, store.ID())), store.Close()); err != nil {
		return err
	}
	authority, _ := mandate.Authority(owner.Network(), peer) // it has just been named
	return h.SaveMembership(home.Membership{
		Name:        name,
		Network:     authority.Network,
		Certificate: authority.Certify(board.Certificate{Author: author.Author(), Peer: peer.Peer(), Owner: true}).Seal,
		Managers:    []board.Contact{{Peer: peer.Peer()}},
		Mandate:     mandate,
	})
}

func isOwner(membership home.Membership) bool {
	certificate, _ := board.OpenCertificate(board.Stored{}, membership.Certificate) // one that is damaged is nobody's
	return certificate.Owner
}

// Join makes a home a member of the invite's network. A home that is one
// already only takes note of the invite's addresses. Listen is where the
// home's peer is going to listen, if that is known.
func Join(ctx context.Context, h home.Home, invite board.Invite, listen []board.Address) error {
	return h.Enrol(func() error { return join(ctx, h, invite, listen) })
}

func join(ctx context.Context, h home.Home, invite board.Invite, listen []board.Address) error {
	switch membership, err := h.Membership(); {
	case err == nil && membership.Network == invite.Network:
		return noteInvite(h, membership, invite)
	case err == nil:
		return errHomeTaken(h, membership)
	case !errors.Is(err, board.ErrNotFound):
		return err
	}
	peer, peerErr := h.EnsureKey(home.PeerKey)
	author, authorErr := h.EnsureKey(home.AuthorKey)
	if err := cmp.Or(peerErr, authorErr); err != nil {
		return err
	}
	managers := []board.Contact{invite.Manager}
	host, err := p2p.New(p2p.Config{Network: invite.Network, Key: peer, Managers: managers, Known: invite.Others, LoopbackOnly: loopbackOnly(listen)})
	if err != nil {
		return err
	}
	defer host.Close()
	seeds := []board.PeerID{invite.Manager.Peer}
	for _, other := range invite.Others {
		seeds = append(seeds, other.Peer)
	}
	stranger := client.New(client.Config{
		Identity: board.Identity{Network: invite.Network, Key: author},
		Seeds:    seeds,
		Network:  overlay{Host: host},
		Cache:    h.Cache(),
	})
	name, certificate, err := stranger.Join(ctx, invite.Secret, peer.Peer())
	if err != nil {
		return err
	}
	// The invite is spent, so only the membership must not fail.
	_ = errors.Join(stranger.Remember(), noteAddresses(h, host, invite.Others...))
	return h.SaveMembership(home.Membership{Name: name, Network: invite.Network, Certificate: certificate.Seal, Managers: managers, Mandate: stranger.Mandate()})
}

func errHomeTaken(h home.Home, membership home.Membership) error {
	return board.Errorf(board.ErrExists, "%s already belongs to the network %q", h.Dir(), membership.Name).
		WithHint("resume it with `kairan peer`, or give another network a home of its own with `--home DIR`")
}
