package p2p

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// Learn keeps a contact's addresses. Past [board.MaxAddresses] for one peer, or
// past the number of peers that a host remembers, the oldest give way.
func (h *Host) Learn(contact board.Contact) {
	id := libp2pID(contact.Peer)
	if h.hints.add(id, usableAddresses(contact.Addresses)) {
		h.conns.dials.interrupt(id)
		h.news.Add(1)
	}
}

// Contact says where a peer listens, as far as is known, best address first.
func (h *Host) Contact(of board.PeerID) board.Contact {
	if of == h.ID() {
		return board.Contact{Peer: of, Addresses: formatAddresses(shortlist(h.node.whereabouts.given(), bestFirst(h.node.Addrs())))}
	}
	id := libp2pID(of)
	addresses := bestFirst(h.node.Peerstore().Addrs(id))
	// What a connected peer says of itself is better than any hint.
	if len(addresses) == 0 || !h.connected(id) {
		addresses = append(addresses, h.hints.of(id)...)
	}
	return board.Contact{Peer: of, Addresses: formatAddresses(shortlist(addresses))}
}

// Met says where the admitted peers that are connected now listen: up to 256,
// managers first and then those connected longest.
func (h *Host) Met() []board.Contact {
	listeners := h.listeners()
	managers := slices.DeleteFunc(h.hints.managerIDs(), func(id peer.ID) bool { return !slices.Contains(listeners, id) })
	return contacts(h.others(managers, listeners), func(id peer.ID) []ma.Multiaddr {
		// A peer behind a forwarded port may not know the address that leads to it.
		var dialled []ma.Multiaddr
		for _, conn := range h.node.Network().ConnsToPeer(id) {
			if h.conns.dialled(conn) {
				dialled = append(dialled, conn.RemoteMultiaddr())
			}
		}
		return shortlist(bestFirst(h.node.Peerstore().Addrs(id)), dialled)
	})
}

// Heard returns the last 256 contacts that [Host.Learn] had news of, newest first.
func (h *Host) Heard() []board.Contact { return contacts(h.others(h.hints.lately()), h.hints.of) }

// News counts the events that are likely to change [Host.Met] or [Host.Heard].
func (h *Host) News() uint64 { return h.news.Load() }

// Managers returns the managers that the host was last given.
func (h *Host) Managers() (managers []board.PeerID) {
	for _, id := range h.hints.managerIDs() {
		managers = append(managers, knownID(id))
	}
	return managers
}

// SetManagers replaces the managers. A host that listens keeps in touch with them.
func (h *Host) SetManagers(managers []board.PeerID) {
	h.hints.setManagers(managers)
	h.finder.attend()
}

func contacts(ids []peer.ID, addresses func(peer.ID) []ma.Multiaddr) (listed []board.Contact) {
	for _, id := range ids[:min(len(ids), maxAcquaintances)] {
		if of, err := boardID(id); err == nil {
			listed = append(listed, board.Contact{Peer: of, Addresses: formatAddresses(shortlist(addresses(id)))})
		}
	}
	return listed
}

// listeners lists the admitted peers that are connected and listen, those
// connected longest first.
func (h *Host) listeners() []peer.ID {
	since := map[peer.ID]time.Time{}
	for _, conn := range h.node.Network().Conns() {
		id := conn.RemotePeer()
		if _, listed := since[id]; !listed && h.conns.admitted(conn) && len(h.node.Peerstore().Addrs(id)) > 0 {
			since[id] = conn.Stat().Opened
		}
	}
	return slices.SortedFunc(maps.Keys(since), func(a, b peer.ID) int { return since[a].Compare(since[b]) })
}

// Listening returns the listen addresses with the ports that they really got,
// fit to be given to the next start.
func (h *Host) Listening() []board.Address { return slices.Clone(h.listening) }

// RemoteIP says where a connected peer's packets come from. It is zero for a
// peer that is not connected, or only through a relay.
func (h *Host) RemoteIP(of board.PeerID) netip.Addr {
	if conn := h.directConn(libp2pID(of)); conn != nil {
		return ipOf(conn.RemoteMultiaddr())
	}
	return netip.Addr{}
}

func (h *Host) connected(id peer.ID) bool {
	return h.node.Network().Connectedness(id) == network.Connected
}

// others joins lists of peers, without repeats and without this host.
func (h *Host) others(lists ...[]peer.ID) []peer.ID {
	seen := map[peer.ID]bool{h.node.ID(): true}
	return slices.DeleteFunc(slices.Concat(lists...), func(id peer.ID) bool {
		repeat := seen[id]
		seen[id] = true
		return repeat
	})
}
