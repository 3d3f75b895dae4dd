package p2p

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"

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
		attempt, done := h.conns.dials.untilNews(ctx, to)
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
	if hadNone := errors.Is(err, swarm.ErrNoAddresses) || onlyCircuits(h.node.Peerstore().Addrs(to)); !hadNone {
		return err
	}
	select {
	case <-finished:
		return h.dial(ctx, to)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// dial tries the addresses that are known now, and after a head start the relays.
// If all fail, the error is that of the addresses.
func (h *Host) dial(ctx context.Context, to peer.ID) error {
	if h.connected(to) {
		return nil
	}
	relays := h.relaysTo(to, slices.Concat(h.node.Peerstore().Addrs(to), h.hints.of(to)))
	if len(relays) == 0 {
		return h.dialDirect(ctx, to)
	}
	var dials sync.WaitGroup
	defer dials.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		directErr  error
		directOver = make(chan struct{})
		results    = make(chan error, 1+len(relays))
	)
	dials.Go(func() {
		defer close(directOver)
		directErr = h.dialDirect(ctx, to)
		results <- directErr
	})
	for _, relay := range relays {
		dials.Go(func() {
			if pause(ctx, relayDelay, directOver); h.connected(to) {
				results <- nil
			} else {
				results <- h.dialThrough(ctx, relay, to)
			}
		})
	}
	for range cap(results) {
		if <-results == nil {
			return nil
		}
	}
	return errors.Join(directErr, errNoCircuit)
}

// dialDirect is dial without relays, though content with any connection that is open.
func (h *Host) dialDirect(ctx context.Context, to peer.ID) error {
	if h.connected(to) {
		return nil
	}
	book := h.node.Peerstore()
	book.AddAddrs(to, h.hints.of(to), peerstore.TempAddrTTL)
	if known := slices.DeleteFunc(book.Addrs(to), circuitPattern.Matches); len(known) > 0 && !slices.ContainsFunc(known, h.gate.allows) {
		return errOffLoopback
	}
	_, err := h.node.Network().DialPeer(ctx, to)
	return err
}

// onlyCircuits reports whether addresses are only what [Host.dialThrough] leaves behind.
func onlyCircuits(addresses []ma.Multiaddr) bool {
	return len(ma.FilterAddrs(addresses, circuitPattern.Matches)) == len(addresses)
}
