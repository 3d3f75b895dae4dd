package p2p

import (
	"context"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
)

// connections follows each connection from its dial to its end.
type connections struct {
	admission time.Duration

	mu    sync.Mutex
	open  map[network.Conn]*connection
	dials map[*pendingDial]struct{}
}

type connection struct {
	eviction      *time.Timer // stopped by a valid pass
	run           uint64      // of the process at the other end; zero until admitted
	strangerCalls int
}

type pendingDial struct {
	to        peer.ID
	interrupt context.CancelFunc
}

func newConnections(admission time.Duration) *connections {
	return &connections{
		admission: admission,
		open:      map[network.Conn]*connection{},
		dials:     map[*pendingDial]struct{}{},
	}
}

func (c *connections) notifiee() network.Notifiee {
	return &network.NotifyBundle{ConnectedF: c.opened, DisconnectedF: c.closed}
}

func (c *connections) opened(_ network.Network, conn network.Conn) {
	c.mu.Lock()
	c.track(conn)
	c.mu.Unlock()
	c.interruptDials(conn.RemotePeer())
}

// track returns a connection's state, or nil once it has closed. A hello can
// outrun libp2p's news of its connection, so either may be first to ask.
func (c *connections) track(conn network.Conn) *connection {
	if c.open[conn] == nil && !conn.IsClosed() {
		c.open[conn] = &connection{eviction: time.AfterFunc(c.admission, func() { _ = conn.Close() })}
	}
	return c.open[conn]
}

func (c *connections) closed(_ network.Network, conn network.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state, ok := c.open[conn]; ok {
		state.eviction.Stop()
		delete(c.open, conn)
	}
}

// admit lets a connection stay. It returns those of the peer's older
// connections that lead to an earlier run of it: QUIC is slow to notice that
// a process has died.
func (c *connections) admit(conn network.Conn, run uint64, siblings []network.Conn) (stale []network.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.track(conn)
	if state == nil {
		return nil
	}
	state.eviction.Stop()
	state.run = run
	for _, sibling := range siblings { // oldest first
		if sibling == conn {
			break
		}
		if older, ok := c.open[sibling]; ok && older.run != 0 && older.run != run {
			stale = append(stale, sibling)
		}
	}
	return stale
}

// admitted reports whether a valid pass has been shown on a connection.
func (c *connections) admitted(conn network.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.open[conn]
	return state != nil && state.run != 0
}

// allowStrangerCall counts a call against a stranger's allowance.
func (c *connections) allowStrangerCall(conn network.Conn) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.track(conn)
	if state == nil {
		return false
	}
	state.strangerCalls++
	return state.strangerCalls <= maxStrangerCalls
}

// untilNews derives a context for a dial. It ends when waiting for that dial
// is no longer the best way to the peer: it has connected, or has a new address.
func (c *connections) untilNews(ctx context.Context, of peer.ID) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	dial := &pendingDial{to: of, interrupt: cancel}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dials[dial] = struct{}{}
	return ctx, func() {
		cancel()
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.dials, dial)
	}
}

func (c *connections) interruptDials(to peer.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for dial := range c.dials {
		if dial.to == to {
			dial.interrupt()
		}
	}
}
