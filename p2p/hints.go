package p2p

import (
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// hints are the addresses that we were given for other peers. They stay out of
// libp2p's address book, which forgets, until a dial needs them.
type hints struct {
	given  map[peer.ID][]board.Address // at the start; not parsed, since a command needs few
	listed []peer.ID                   // the keys of given, in the order given
	recent *lru.Cache[peer.ID, struct{}]

	mu       sync.Mutex
	managers []peer.ID
	learned  *lru.Cache[peer.ID, []ma.Multiaddr] // newest first
}

func newHints(managers, known []board.Contact) *hints {
	h := &hints{given: map[peer.ID][]board.Address{}, learned: newPeerCache[peer.ID, []ma.Multiaddr]()}
	h.recent, _ = lru.New[peer.ID, struct{}](maxAcquaintances) // fails only for a size below one
	for _, contact := range slices.Concat(known, managers) {
		id := libp2pID(contact.Peer)
		h.given[id] = board.Contact{Addresses: h.given[id]}.With(contact.Addresses).Addresses
		h.listed = append(h.listed, id)
	}
	for _, manager := range managers {
		h.managers = append(h.managers, libp2pID(manager.Peer))
	}
	return h
}

// add reports whether any of the addresses is news.
func (h *hints) add(id peer.ID, addresses []ma.Multiaddr) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	known, _ := h.learned.Peek(id)
	h.learned.Add(id, shortlist(addresses, known))
	news := slices.ContainsFunc(addresses, func(address ma.Multiaddr) bool { return !ma.Contains(known, address) })
	if news {
		h.recent.Add(id, struct{}{})
	}
	return news
}

func (h *hints) of(id peer.ID) []ma.Multiaddr {
	learned, _ := h.learned.Get(id)
	return slices.Concat(learned, usableAddresses(h.given[id]))
}

// lately lists the peers of which there has been news, newest first.
func (h *hints) lately() []peer.ID {
	ids := h.recent.Keys()
	slices.Reverse(ids)
	return ids
}

// peers lists those that are worth a try, likeliest first, perhaps with repeats.
func (h *hints) peers() []peer.ID { return append(h.lately(), h.listed...) }

func (h *hints) managerIDs() []peer.ID {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.managers)
}

func (h *hints) isManager(id peer.ID) bool { return slices.Contains(h.managerIDs(), id) }

func (h *hints) setManagers(managers []board.PeerID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.managers = nil
	for _, manager := range managers {
		h.managers = append(h.managers, libp2pID(manager))
	}
}
