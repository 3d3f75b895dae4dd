package p2p

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// A lodger keeps a listening host reachable from behind a router. It holds a
// reservation at every manager and, unless a manager could dial it, at a few
// volunteers. libp2p's AutoRelay cannot show a pass.
type lodger struct {
	host *Host
	news chan struct{} // a connection or a lodging has changed

	mu       sync.Mutex
	lodgings map[network.Conn]*lodging
}

// A lodging is what a host has at one relay, for as long as one connection lasts.
type lodging struct {
	renew    chan struct{}
	reserved bool
	refused  bool
	seen     *sighting // nil until a manager has checked
}

func newLodger(h *Host) *lodger {
	return &lodger{host: h, news: make(chan struct{}, 1), lodgings: map[network.Conn]*lodging{}}
}

func (l *lodger) start() {
	changed := func(network.Network, network.Conn) { nudge(l.news) }
	l.host.node.Network().Notify(&network.NotifyBundle{ConnectedF: changed, DisconnectedF: changed})
	l.host.tasks.start(func() {
		for ctx := l.host.tasks.ctx; board.Sleep(ctx, redialPause) == nil; {
			l.tend()
			pause(ctx, l.host.rejoin, l.news)
		}
	})
}

// tend matches the lodgings to the connections, and publishes what has come of them.
func (l *lodger) tend() {
	h := l.host
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn, at := range l.lodgings {
		if conn.IsClosed() {
			delete(l.lodgings, conn)
			nudge(at.renew) // which ends its task
		}
	}
	for _, manager := range h.others(h.hints.managerIDs()) {
		if conn := h.directConn(manager); conn != nil && l.lodgings[conn] == nil {
			// This host may have moved, and then its other connections are dead.
			for _, other := range l.lodgings {
				nudge(other.renew)
			}
			l.lodge(conn)
		}
	}
	open, relayed := l.addresses()
	if h.hints.isManager(h.node.ID()) {
		relayed = nil // they would only lengthen invites
	} else if len(open) == 0 {
		l.lodgeAtVolunteers()
	}
	h.node.whereabouts.set(&h.node.whereabouts.lodged, append(open, relayed...))
}

// addresses returns the public ones at which a manager has reached this host,
// or else those that lead through its relays.
func (l *lodger) addresses() (open, relayed []ma.Multiaddr) {
	for conn, at := range l.lodgings {
		if at.seen != nil {
			open = append(open, ma.FilterAddrs(at.seen.open, isPublic)...)
		}
		relay := conn.RemotePeer()
		best := bestFirst(ma.FilterAddrs(append(l.host.node.Peerstore().Addrs(relay), conn.RemoteMultiaddr()), isDirect))
		shut := at.seen != nil && len(at.seen.open) == 0
		if at.reserved && len(best) > 0 && (isPublic(best[0]) || shut) {
			relayed = append(relayed, best[0].Encapsulate(circuitThrough(relay)))
		}
	}
	if len(open) > 0 {
		return bestFirst(open), nil
	}
	return nil, bestFirst(relayed)
}

// lodgeAtVolunteers picks at random among the peers that this host has dialled
// across the Internet, which others therefore can too.
func (l *lodger) lodgeAtVolunteers() {
	h, wanted := l.host, volunteerRelays
	asked := map[peer.ID]bool{}
	for conn, at := range l.lodgings {
		asked[conn.RemotePeer()] = true
		if !at.refused && !h.hints.isManager(conn.RemotePeer()) {
			wanted--
		}
	}
	conns := h.node.Network().Conns()
	rand.Shuffle(len(conns), func(i, j int) { conns[i], conns[j] = conns[j], conns[i] })
	for _, conn := range conns {
		if id := conn.RemotePeer(); wanted > 0 && !asked[id] && isPublic(conn.RemoteMultiaddr()) && h.conns.admitted(conn) && h.conns.dialled(conn) {
			asked[id] = true
			wanted--
			l.lodge(conn)
		}
	}
}

func (l *lodger) lodge(conn network.Conn) {
	at := &lodging{renew: make(chan struct{}, 1)}
	l.lodgings[conn] = at
	l.host.tasks.start(func() {
		ctx, retry := l.host.tasks.ctx, l.host.rejoin
		for ctx.Err() == nil && !conn.IsClosed() {
			// A manager that has just been appointed may still refuse.
			if retry = min(2*retry, reservationRenewal); l.refresh(ctx, conn.RemotePeer(), at) {
				retry = l.host.rejoin
				pause(ctx, reservationRenewal, at.renew)
			} else {
				pause(ctx, retry, at.renew)
			}
		}
	})
}

// refresh reserves a place and, at a manager, has it check this host.
func (l *lodger) refresh(ctx context.Context, relay peer.ID, at *lodging) (done bool) {
	note := func(change func()) {
		l.mu.Lock()
		defer l.mu.Unlock()
		change()
		nudge(l.news)
	}
	err := l.host.reserve(ctx, relay)
	note(func() { at.reserved, at.refused = err == nil, err != nil })
	if err == nil && l.host.hints.isManager(relay) {
		var seen sighting
		if seen, err = l.host.askToDialBack(ctx, relay); err == nil {
			note(func() { at.seen = &seen })
		}
	}
	if err != nil {
		l.host.log.Debug("a relay did not take this peer", "relay", relay, "cause", err)
	}
	return err == nil
}

func (h *Host) reserve(ctx context.Context, relay peer.ID) error {
	_, err := client.Reserve(ctx, relayUser{h.guarded()}, peer.AddrInfo{ID: relay})
	return err
}

// relays lists the connections on which this host holds a reservation, oldest first.
func (l *lodger) relays() []network.Conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	conns := slices.SortedFunc(maps.Keys(l.lodgings), func(a, b network.Conn) int { return a.Stat().Opened.Compare(b.Stat().Opened) })
	return slices.DeleteFunc(conns, func(conn network.Conn) bool { return !l.lodgings[conn].reserved || conn.IsClosed() })
}

// sightings returns how the managers have seen this host.
func (l *lodger) sightings() (all []sighting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for conn, at := range l.lodgings {
		if at.seen != nil && !conn.IsClosed() {
			all = append(all, *at.seen)
		}
	}
	return all
}
