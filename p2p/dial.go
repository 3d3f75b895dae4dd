package p2p

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"kairan/board"
)

// open connects to a peer, if need be, and opens a stream to it. Its errors
// are fit for users.
func (h *Host) open(ctx context.Context, to board.PeerID, id protocol.ID) (*wire, error) {
	target := libp2pID(to)
	failed := func(err error) error { return cmp.Or(context.Cause(h.tasks.ctx), dialError(to, err)) }
	if err := h.connect(ctx, target); err != nil {
		return nil, failed(err)
	}
	stream, remote, err := h.greet(ctx, target, id)
	if err != nil {
		return nil, failed(err)
	}
	return h.newWire(stream, remote), nil
}

// connect makes sure of a connection to a peer. It waits for the DHT only when
// it has no address to try. Otherwise a lookup serves the next attempt, so that
// a dead peer fails quickly.
func (h *Host) connect(ctx context.Context, to peer.ID) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout+dialTimeout)
	defer cancel()
	h.tasks.start(func() {
		for board.Sleep(ctx, slowDial) == nil {
			h.finder.lookUp(to)
		}
	})
	return h.untilSettled(ctx, to, h.dialOrFind)
}

// untilSettled starts a dial afresh whenever there is news of its peer.
func (h *Host) untilSettled(ctx context.Context, to peer.ID, dial func(context.Context, peer.ID) error) error {
	for {
		attempt, done := h.conns.untilNews(ctx, to)
		err := dial(attempt, to)
		interrupted := attempt.Err() != nil && ctx.Err() == nil
		done()
		if err == nil {
			h.finder.found(to)
		}
		if err == nil || !interrupted {
			return err
		}
	}
}

func (h *Host) dialOrFind(ctx context.Context, to peer.ID) error {
	err := h.dial(ctx, to)
	if err == nil || ctx.Err() != nil {
		return err
	}
	finished := h.finder.lookUp(to)
	if !errors.Is(err, swarm.ErrNoAddresses) {
		return err
	}
	select {
	case <-finished:
		return h.dial(ctx, to)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dial tries the addresses that are known now.
func (h *Host) dial(ctx context.Context, to peer.ID) error {
	if h.connected(to) {
		return nil
	}
	book := h.node.Peerstore()
	book.AddAddrs(to, h.hints.of(to), peerstore.TempAddrTTL)
	if known := book.Addrs(to); len(known) > 0 && !slices.ContainsFunc(known, h.gate.allows) {
		return errOffLoopback
	}
	_, err := h.node.Network().DialPeer(ctx, to)
	return err
}
