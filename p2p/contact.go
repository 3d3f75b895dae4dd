package p2p

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"kairan/board"
)

// Learn keeps a contact's addresses for the life of the host. Past
// [board.MaxAddresses] for one peer, the oldest give way.
func (h *Host) Learn(contact board.Contact) {
	id := libp2pID(contact.Peer)
	if h.hints.add(id, usableAddresses(contact.Addresses)) {
		h.conns.interruptDials(id)
	}
}

// Contact says where a peer listens, as far as is known, best address first.
func (h *Host) Contact(of board.PeerID) board.Contact {
	if of == h.ID() {
		return board.Contact{Peer: of, Addresses: formatAddresses(shortlist(h.announce, bestFirst(h.node.Addrs())))}
	}
	id := libp2pID(of)
	addresses := bestFirst(h.node.Peerstore().Addrs(id))
	// What a connected peer says of itself is better than any hint.
	if len(addresses) == 0 || !h.connected(id) {
		addresses = append(addresses, h.hints.of(id)...)
	}
	return board.Contact{Peer: of, Addresses: formatAddresses(shortlist(addresses))}
}

// Listening returns the listen addresses with the ports that they really got,
// fit to be given to the next start.
func (h *Host) Listening() []board.Address { return slices.Clone(h.listening) }

// RemoteIP says where a connected peer's packets come from. It is zero for a
// peer that is not connected.
func (h *Host) RemoteIP(of board.PeerID) netip.Addr {
	conns := h.node.Network().ConnsToPeer(libp2pID(of))
	if len(conns) == 0 {
		return netip.Addr{}
	}
	ip, _ := manet.ToIP(conns[len(conns)-1].RemoteMultiaddr()) // TCP and QUIC always have one
	address, _ := netip.AddrFromSlice(ip)
	return address.Unmap()
}

func (h *Host) connected(id peer.ID) bool {
	return h.node.Network().Connectedness(id) == network.Connected
}

// hints are the addresses that we were given for other peers. They stay out of
// libp2p's address book, which forgets, until a dial needs them.
type hints struct {
	managers map[peer.ID][]ma.Multiaddr

	mu      sync.Mutex
	learned map[peer.ID][]ma.Multiaddr // newest first
}

func newHints(managers []board.Contact) *hints {
	h := &hints{managers: map[peer.ID][]ma.Multiaddr{}, learned: map[peer.ID][]ma.Multiaddr{}}
	for _, manager := range managers {
		id := libp2pID(manager.Peer)
		h.managers[id] = shortlist(h.managers[id], usableAddresses(manager.Addresses))
	}
	return h
}

// add reports whether any of the addresses is news.
func (h *hints) add(id peer.ID, addresses []ma.Multiaddr) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	known := h.learned[id]
	h.learned[id] = shortlist(addresses, known)
	return slices.ContainsFunc(addresses, func(address ma.Multiaddr) bool { return !ma.Contains(known, address) })
}

func (h *hints) of(id peer.ID) []ma.Multiaddr {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Concat(h.learned[id], h.managers[id])
}
