package p2p

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
	"kairan/p2p/p2ppb"
)

// A Route is the way to one peer.
type Route struct {
	Peer      board.PeerID
	Err       error         // why there is none
	Address   board.Address // of the peer, or else of the relay
	Relay     board.PeerID  // zero if the connection is direct
	Punched   bool          // it is direct, but began at a relay
	RoundTrip time.Duration
	SeenAs    netip.Addr // where the peer sees this host's packets come from
}

// A Standing is how this host can be reached.
type Standing struct {
	Checked   bool            // a peer across the Internet, or else a manager, has tried to dial it
	Open      []board.Address // where that worked
	SeenAs    []netip.Addr    // by those who tried
	QUIC      bool            // it listens on QUIC, which hole punching takes
	Punchable bool
	Mapped    []board.Address // forwarded by the router on request
	Relays    []board.PeerID
}

// Trace connects to a peer if need be, and tries the connection.
func (h *Host) Trace(ctx context.Context, to board.PeerID) Route {
	id := libp2pID(to)
	err := h.connect(ctx, id)
	began := time.Now()
	var seen sighting
	if err == nil {
		seen, err = h.ask(ctx, id, &p2ppb.Check{})
	}
	conn := h.directConn(id)
	if conns := h.node.Network().ConnsToPeer(id); conn == nil && len(conns) > 0 {
		conn = conns[len(conns)-1]
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return Route{Peer: to, Err: timedOut(to)}
	case err != nil || conn == nil:
		return Route{Peer: to, Err: dialError(to, err)}
	}
	const roundTrips = 2 // the hello and the check
	route, at := Route{Peer: to, Punched: h.conns.stateOf(conn).punched, RoundTrip: time.Since(began) / roundTrips, SeenAs: seen.ip}, conn.RemoteMultiaddr()
	if relay := relayOf(conn); relay != "" {
		route.Relay = knownID(relay)
		_, at = splitRelayed(at)
	}
	route.Address = board.Address(at.String())
	return route
}

// Examine has connected peers dial this host back.
func (h *Host) Examine(ctx context.Context) Standing {
	standing := Standing{
		QUIC:      len(h.puncher.sockets()) > 0,
		Punchable: h.puncher.look(ctx).punchable,
		Mapped:    formatAddresses(h.node.whereabouts.forwarded()),
	}
	for _, conn := range h.lodger.relays() {
		standing.Relays = append(standing.Relays, knownID(conn.RemotePeer()))
	}
	var (
		asking sync.WaitGroup
		mu     sync.Mutex
		open   []ma.Multiaddr
	)
	for _, examiner := range h.examiners() {
		asking.Go(func() {
			seen, err := h.askToDialBack(ctx, examiner)
			mu.Lock()
			defer mu.Unlock()
			if err == nil && seen.ip.IsValid() {
				standing.Checked, standing.SeenAs, open = true, append(standing.SeenAs, seen.ip), append(open, seen.open...)
			}
		})
	}
	asking.Wait()
	standing.Open = formatAddresses(unique(bestFirst(open)))
	return standing
}

// examiners picks a few running peers, managers first, among those farthest away.
func (h *Host) examiners() []peer.ID {
	var conns []network.Conn
	farthest := loopbackScope
	for _, id := range h.others(h.hints.managerIDs(), h.finder.table(), h.listeners()) {
		if conn := h.directConn(id); conn != nil {
			conns, farthest = append(conns, conn), max(farthest, scopeOf(conn.RemoteMultiaddr()))
		}
	}
	conns = slices.DeleteFunc(conns, func(conn network.Conn) bool { return scopeOf(conn.RemoteMultiaddr()) < farthest })
	var ids []peer.ID
	for _, conn := range conns[:min(len(conns), maxObservers)] {
		ids = append(ids, conn.RemotePeer())
	}
	return ids
}
