package p2p

import (
	"context"
	"slices"

	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
	madns "github.com/multiformats/go-multiaddr-dns"
	manet "github.com/multiformats/go-multiaddr/net"
)

// A gate decides what may be dialled, by us or by the DHT. It is also libp2p's
// resolver, because looking up a name is traffic too.
type gate struct {
	loopbackOnly bool
	circuits     *circuits
}

func (g gate) allows(address ma.Multiaddr) bool {
	return !g.loopbackOnly || manet.IsIPLoopback(address)
}

// InterceptAddrDial lets libp2p dial no circuit of its own accord.
func (g gate) InterceptAddrDial(to peer.ID, address ma.Multiaddr) bool {
	if circuitPattern.Matches(address) {
		relay, _ := splitRelayed(address)
		return g.circuits.isWanted(circuit{relay, to})
	}
	return g.allows(address) && !hasCircuit(address)
}

func (gate) InterceptPeerDial(peer.ID) bool { return true }

func (gate) InterceptAccept(network.ConnMultiaddrs) bool { return true }

func (gate) InterceptSecured(network.Direction, peer.ID, network.ConnMultiaddrs) bool { return true }

func (gate) InterceptUpgraded(network.Conn) (bool, control.DisconnectReason) { return true, 0 }

func (g gate) ResolveDNSComponent(ctx context.Context, address ma.Multiaddr, limit int) ([]ma.Multiaddr, error) {
	if !g.allows(address) {
		return nil, swarm.ErrGaterDisallowedConnection
	}
	return swarm.ResolverFromMaDNS{Resolver: madns.DefaultResolver}.ResolveDNSComponent(ctx, address, limit)
}

func (gate) ResolveDNSAddr(context.Context, peer.ID, ma.Multiaddr, int, int) ([]ma.Multiaddr, error) {
	return nil, swarm.ErrNoTransport
}

// preferTCP plans the dials to one peer. TCP goes first, because a dead peer
// refuses it at once while QUIC must time out. Nearby, where no firewall is
// likely to tell the two apart, QUIC is not even tried beside TCP.
func preferTCP(addresses []ma.Multiaddr) []network.AddrDelay {
	overTCP := ma.FilterAddrs(addresses, tcpPattern.Matches)
	var plan []network.AddrDelay
	// A circuit is asked for only after the direct addresses have had their head start.
	for _, address := range slices.Concat(overTCP, ma.FilterAddrs(addresses, circuitPattern.Matches)) {
		plan = append(plan, network.AddrDelay{Addr: address})
	}
	for _, address := range ma.FilterAddrs(addresses, quicPattern.Matches) {
		sameIP := func(other ma.Multiaddr) bool { return other[0].Equal(&address[0]) }
		if scopeOf(address) == publicScope || !slices.ContainsFunc(overTCP, sameIP) {
			// libp2p skips the delay when no other dial is under way.
			plan = append(plan, network.AddrDelay{Addr: address, Delay: quicDelay})
		}
	}
	return plan
}
