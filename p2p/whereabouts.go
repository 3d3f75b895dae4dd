package p2p

import (
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/network"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
)

// whereabouts are the addresses that a host gives out as its own.
type whereabouts struct {
	mu        sync.Mutex
	swarm     network.Network // nil while the node is being made
	changes   event.Emitter
	announced []ma.Multiaddr // by the user
	lodged    []ma.Multiaddr // at which a manager could dial this host, or else those through relays
	mapped    []ma.Multiaddr // forwarded by the router on request
}

// all is libp2p's address factory.
func (w *whereabouts) all([]ma.Multiaddr) []ma.Multiaddr {
	w.mu.Lock()
	swarm, announced, found := w.swarm, w.announced, slices.Concat(w.lodged, w.mapped)
	w.mu.Unlock()
	if swarm != nil {
		found = append(found, onInterfaces(swarm.ListenAddresses())...)
	}
	return shortlist(announced, bestFirst(found))
}

func (w *whereabouts) given() []ma.Multiaddr {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.announced
}

func (w *whereabouts) forwarded() []ma.Multiaddr {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.mapped
}

func (w *whereabouts) attach(swarm network.Network, changes event.Emitter) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.swarm, w.changes = swarm, changes
}

// set replaces one of the lists, and tells connected peers at once. libp2p would look in 5 s.
func (w *whereabouts) set(list *[]ma.Multiaddr, addresses []ma.Multiaddr) {
	w.mu.Lock()
	same := slices.EqualFunc(*list, addresses, ma.Multiaddr.Equal)
	*list = addresses
	w.mu.Unlock()
	if !same {
		_ = w.changes.Emit(event.EvtAutoRelayAddrsUpdated{}) // fails only once it is closed
	}
}

// onInterfaces puts this machine's present addresses in place of 0.0.0.0 and ::.
// libp2p's own list of them can be a minute old.
func onInterfaces(listen []ma.Multiaddr) (resolved []ma.Multiaddr) {
	var interfaces []ma.Multiaddr
	if slices.ContainsFunc(listen, manet.IsIPUnspecified) {
		interfaces, _ = manet.InterfaceMultiaddrs() // without them, only the specific addresses are known
	}
	for _, address := range listen {
		some, _ := manet.ResolveUnspecifiedAddress(address, interfaces) // fails if no interface is of its family
		resolved = append(resolved, some...)
	}
	return resolved
}
