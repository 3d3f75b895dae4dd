package p2p

import (
	"fmt"
	"iter"
	"slices"

	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
	mafmt "github.com/multiformats/go-multiaddr-fmt"
)

// listen binds each address in turn, since libp2p is content when any one of a
// list works. Then it knows the ports, and can say where the host is.
func (h *Host) listen(addresses []ma.Multiaddr, config Config) error {
	network := h.node.Network().(*swarm.Swarm)
	var bound []ma.Multiaddr
	for _, address := range addresses {
		// A name for loopback would not close the gate as its IP address does.
		if !mafmt.IP.Matches(address[:1]) {
			return listenError(address, errNotAnIP)
		}
		if err := bind(network, address, config.Ports, portsOf(addresses)); err != nil {
			return listenError(address, err)
		}
		bound = unique(slices.Concat(bound, network.ListenAddresses()))
	}
	h.listening = formatAddresses(bound)
	if config.Announce == nil {
		return nil
	}
	announced, err := parseAddresses(config.Announce(h.listening))
	h.node.whereabouts.set(&h.node.whereabouts.announced, announced)
	return err
}

// bind gives an address with port 0 the first of the offered ports that it can
// listen on, except for those that other addresses name.
func bind(network *swarm.Swarm, address ma.Multiaddr, offered iter.Seq[uint16], named []uint32) error {
	if offered != nil && portOf(address) == 0 {
		for port := range offered {
			if !slices.Contains(named, uint32(port)) && network.AddListenAddr(onPort(address, port)) == nil {
				return nil
			}
		}
	}
	return network.AddListenAddr(address)
}

func onPort(direct ma.Multiaddr, port uint16) ma.Multiaddr {
	return slices.Concat(direct[:1], ma.StringCast(fmt.Sprintf("/%s/%d", direct[1].Protocol().Name, port)), direct[2:])
}
