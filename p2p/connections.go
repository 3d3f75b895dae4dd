package p2p

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"

	"kairan/board"
)

// connections follows each connection from its dial to its end.
type connections struct {
	tuning
	ctx   context.Context // of the host
	swarm network.Network
	dials pendingDials

	mu      sync.Mutex
	open    map[network.Conn]*connection
	lobby   lobby
	members map[board.AuthorID]int // connections
}

type connection struct {
	ctx           context.Context // ends with it
	end           context.CancelFunc
	eviction      *time.Timer  // stopped by a valid pass
	run           uint64       // of the process at the other end; zero until admitted
	ownRun        uint64       // shared by the connections to a peer that overlap in time
	caller        board.Caller // likewise
	strangerCalls int
	reach         board.Reach
	punched       bool

	bypassed context.Context
	bypass   context.CancelFunc
}

func newConnections(ctx context.Context, tuning tuning) *connections {
	return &connections{
		tuning:  tuning,
		ctx:     ctx,
		dials:   pendingDials{all: map[*pendingDial]struct{}{}},
		open:    map[network.Conn]*connection{},
		lobby:   lobby{limit: tuning.lobby, weights: map[network.Conn]int{}},
		members: map[board.AuthorID]int{},
	}
}

// follow has the swarm report its connections, and the streams that come in.
func (c *connections) follow(swarmed *swarm.Swarm) {
	c.swarm = swarmed
	swarmed.Notify(&network.NotifyBundle{ConnectedF: c.opened, DisconnectedF: c.closed})
	serve := swarmed.StreamHandler()
	swarmed.SetStreamHandler(func(stream network.Stream) {
		c.mu.Lock()
		if c.track(stream.Conn()) != nil {
			c.lobby.charge(stream.Conn())
		}
		c.mu.Unlock()
		serve(stream)
	})
}

func (c *connections) opened(swarmed network.Network, conn network.Conn) {
	siblings := swarmed.ConnsToPeer(conn.RemotePeer())
	c.mu.Lock()
	if state := c.track(conn); state != nil && !isRelayed(conn) {
		for _, sibling := range siblings {
			if relayed := c.open[sibling]; relayed != nil && isRelayed(sibling) {
				c.handOver(sibling, relayed, conn, state)
			}
		}
	}
	c.mu.Unlock()
	c.dials.interrupt(conn.RemotePeer())
}

// handOver moves the traffic of a relayed connection to a direct one, and closes
// it a little later. The direct one may stay even if no stream moves.
func (c *connections) handOver(from network.Conn, relayed *connection, to network.Conn, direct *connection) {
	direct.punched = quicPattern.Matches(to.RemoteMultiaddr())
	if relayed.run != 0 && direct.run == 0 {
		_ = c.let(to, direct, relayed.caller, relayed.run) // past the limit, it is evicted as usual
	}
	relayed.bypass()
	relayed.bypassed, relayed.bypass = context.WithCancel(context.Background())
	time.AfterFunc(c.handover, func() { _ = from.Close() })
}

// track returns a connection's state, or nil once it has closed. A hello can
// outrun libp2p's news of its connection, so either may be first to ask.
func (c *connections) track(conn network.Conn) *connection {
	if c.open[conn] == nil && !conn.IsClosed() {
		state := &connection{ownRun: rand.Uint64(), eviction: time.AfterFunc(c.admission, func() { _ = conn.Close() })}
		for _, sibling := range c.swarm.ConnsToPeer(conn.RemotePeer()) {
			if other := c.open[sibling]; other != nil && !sibling.IsClosed() {
				state.ownRun = other.ownRun
			}
		}
		state.ctx, state.end = context.WithCancel(c.ctx)
		state.bypassed, state.bypass = context.WithCancel(context.Background())
		c.open[conn] = state
		if conn.Stat().Direction == network.DirInbound {
			c.lobby.enter(conn)
		}
	}
	return c.open[conn]
}

func (c *connections) closed(_ network.Network, conn network.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state, ok := c.open[conn]
	if !ok {
		return
	}
	state.eviction.Stop()
	state.end()
	delete(c.open, conn)
	c.lobby.leave(conn)
	if state.caller.Admitted() {
		if c.members[state.caller.Certificate.Author]--; c.members[state.caller.Certificate.Author] == 0 {
			delete(c.members, state.caller.Certificate.Author)
		}
	}
}

// admit lets a connection stay. It returns those of the peer's older
// connections that lead to an earlier run of it: QUIC is slow to notice that
// a process has died.
func (c *connections) admit(conn network.Conn, caller board.Caller, run uint64, siblings []network.Conn) (stale []network.Conn, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.track(conn)
	if state == nil {
		return nil, nil
	}
	if err := c.let(conn, state, caller, run); err != nil {
		return nil, err
	}
	for _, sibling := range siblings { // oldest first
		if sibling == conn {
			break
		}
		if older, ok := c.open[sibling]; ok && older.run != 0 && older.run != run {
			stale = append(stale, sibling)
		}
	}
	return stale, nil
}

// let takes a connection out of the lobby, unless its member has too many.
func (c *connections) let(conn network.Conn, state *connection, caller board.Caller, run uint64) error {
	if author := caller.Certificate.Author; !state.caller.Admitted() {
		if c.members[author] >= c.memberConnections {
			return board.Errorf(board.ErrBusy, "one member already has %d connections to a peer, which is the limit", c.memberConnections).
				WithHint("try again when some of this home's other commands have ended, or run `kairan peer`, which shares one")
		}
		c.members[author]++
		state.caller = caller
	}
	state.eviction.Stop()
	c.lobby.leave(conn)
	state.run = run
	return nil
}

// stateOf returns a copy of a connection's state, which is zero once it has closed.
func (c *connections) stateOf(conn network.Conn) connection {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.track(conn); state != nil {
		return *state
	}
	return connection{ctx: ended(), bypassed: context.Background()}
}

// admitted reports whether a valid pass has been shown on a connection.
func (c *connections) admitted(conn network.Conn) bool { return c.stateOf(conn).run != 0 }

// dialled reports whether a connection was made at an address that others can dial too.
func (c *connections) dialled(conn network.Conn) bool {
	return conn.Stat().Direction == network.DirOutbound && !isRelayed(conn) && !c.stateOf(conn).punched
}

func (c *connections) setReach(conn network.Conn, reach board.Reach) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if state := c.track(conn); state != nil {
		state.reach = reach
	}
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
