package p2p

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	ma "github.com/multiformats/go-multiaddr"
)

var errNoCircuit = errors.New("no relay reaches the peer")

// serveRelay starts carrying connections between admitted peers. It sets no
// limit of time or bytes on one: with any, libp2p would open no streams on it.
func (h *Host) serveRelay(volunteer bool) error {
	service, err := relay.New(h.guarded(),
		relay.WithACL(relayDuty{host: h, volunteer: volunteer}),
		relay.WithResources(relay.Resources{
			ReservationTTL:        reservationLife,
			MaxReservations:       maxConnections, // one ends with its connection, whose limits will do
			MaxReservationsPerIP:  maxConnections,
			MaxReservationsPerASN: maxConnections,
			MaxCircuits:           h.circuits,
			BufferSize:            circuitBufferSize,
		}))
	if err != nil {
		return fmt.Errorf("starting the relay: %w", err)
	}
	h.services = append(h.services, service)
	return nil
}

// A relayDuty says whether this host relays at all. The hello has settled for whom.
type relayDuty struct {
	host      *Host
	volunteer bool
}

func (d relayDuty) AllowReserve(peer.ID, ma.Multiaddr) bool {
	return d.volunteer || d.host.hints.isManager(d.host.node.ID())
}

func (d relayDuty) AllowConnect(from peer.ID, at ma.Multiaddr, _ peer.ID) bool {
	return d.AllowReserve(from, at)
}

// useRelays lets the host dial, and be dialled, through relays.
func (h *Host) useRelays() error {
	if err := client.AddTransport(relayUser{h.guarded()}, h.node.upgrader); err != nil {
		return fmt.Errorf("starting the relay client: %w", err)
	}
	return nil
}

// A relayUser is the node as the relay client sees it.
type relayUser struct{ guardedNode }

// NewStream holds the relay to an answer, whoever gives up meanwhile. libp2p
// tries one relay at a time, so a dead one must not stay connected.
func (u relayUser) NewStream(_ context.Context, to peer.ID, ids ...protocol.ID) (network.Stream, error) {
	h := u.guard
	asked, _ := boardID(to) // a key of another type fails the hello
	h.Expect(asked)
	stream, err := u.guardedNode.NewStream(h.tasks.ctx, to, ids...)
	if !isTimeout(err) {
		h.pulseOf(asked).answered()
	}
	return stream, err
}

// relaysTo lists the relays that may lead to a peer: those that it has named,
// and the managers on the Internet, at which every peer reserves a place.
func (h *Host) relaysTo(to peer.ID, known []ma.Multiaddr) []peer.ID {
	if !h.self.Admitted() {
		return nil
	}
	var named []peer.ID
	for _, address := range ma.FilterAddrs(known, relayedPattern.Matches) {
		if id, at := splitRelayed(address); len(named) < maxRelaysTried && !slices.Contains(named, id) {
			named = append(named, id)
			h.node.Peerstore().AddAddr(id, at, peerstore.TempAddrTTL)
		}
	}
	managers := slices.DeleteFunc(h.hints.managerIDs(), func(id peer.ID) bool { return !h.onInternet(id) })
	return slices.DeleteFunc(h.others(named, managers), func(id peer.ID) bool { return id == to })
}

// onInternet reports whether a peer has a public address that this host may dial.
func (h *Host) onInternet(id peer.ID) bool {
	return !h.gate.loopbackOnly && slices.ContainsFunc(slices.Concat(h.node.Peerstore().Addrs(id), h.hints.of(id)), isPublic)
}

// dialThrough asks for a circuit only once its relay is connected, since libp2p
// tries one relay at a time and would wait for a dead one.
func (h *Host) dialThrough(ctx context.Context, relay, to peer.ID) error {
	if err := h.dialDirect(ctx, relay); err != nil {
		return err
	}
	h.gate.circuits.count(circuit{relay, to}, +1)
	defer h.gate.circuits.count(circuit{relay, to}, -1)
	h.node.Peerstore().AddAddr(to, circuitThrough(relay), peerstore.TempAddrTTL)
	_, err := h.node.Network().DialPeer(ctx, to)
	return err
}

type circuit struct{ relay, to peer.ID }

// circuits counts the dials that are under way through relays.
type circuits struct {
	mu     sync.Mutex
	wanted map[circuit]int
}

func (c *circuits) count(way circuit, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wanted[way] += change; c.wanted[way] == 0 {
		delete(c.wanted, way)
	}
}

func (c *circuits) isWanted(way circuit) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wanted[way] > 0
}

// circuitThrough is the only form of relayed address that libp2p gets to dial.
// It names no place, so the relay is reached as any other peer is.
func circuitThrough(relay peer.ID) ma.Multiaddr {
	return ma.StringCast("/p2p/" + relay.String() + "/p2p-circuit")
}

// splitRelayed takes apart an address that ends in /p2p/RELAY/p2p-circuit.
func splitRelayed(address ma.Multiaddr) (relay peer.ID, at ma.Multiaddr) {
	last := len(address) - 2
	return peer.ID(address[last].RawValue()), address[:last:last]
}

func isRelayed(conn network.Conn) bool { return hasCircuit(conn.RemoteMultiaddr()) }

func hasCircuit(address ma.Multiaddr) bool {
	return slices.ContainsFunc(address, func(part ma.Component) bool { return part.Code() == ma.P_CIRCUIT })
}

// relayOf names the peer that carries a connection, or is empty for a direct one.
func relayOf(conn network.Conn) (relay peer.ID) {
	if address := conn.RemoteMultiaddr(); relayedPattern.Matches(address) {
		relay, _ = splitRelayed(address)
	}
	return relay
}

// directConn returns the newest connection to a peer that is not relayed, or nil.
func (h *Host) directConn(to peer.ID) network.Conn {
	for _, conn := range slices.Backward(h.node.Network().ConnsToPeer(to)) {
		if !isRelayed(conn) && !conn.IsClosed() {
			return conn
		}
	}
	return nil
}
