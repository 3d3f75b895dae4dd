package p2p

import (
	"context"
	"fmt"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/discovery/mdns"
	ma "github.com/multiformats/go-multiaddr"

	"kairan/board"
)

// neighbours are the peers that multicast DNS finds on the LAN. Anyone there can
// claim to be one, so nothing is kept of a peer until it has shown a pass.
type neighbours struct {
	host  *Host
	calls chan struct{} // holds a token for each neighbour being tried
}

// discoverLAN announces the host on the LAN, and calls on those that do likewise.
// A machine without multicast is no reason not to run.
func (h *Host) discoverLAN() {
	// The name must not give away the network's ID, which a stranger's hello needs.
	digest := board.NewDigest("lan").Bytes(h.network[:]).Sum()
	service := mdns.NewMdnsService(h.node, fmt.Sprintf("_kairan-%x._udp", digest[:4]), neighbours{host: h, calls: make(chan struct{}, maxJoins)})
	if err := service.Start(); err != nil {
		h.log.Warn("cannot look for peers on the LAN", "cause", err)
		return
	}
	h.services = append(h.services, service)
}

// HandlePeerFound implements [mdns.Notifee].
func (n neighbours) HandlePeerFound(found peer.AddrInfo) {
	h := n.host
	found.Addrs = shortlist(ma.FilterAddrs(found.Addrs, isDirect, func(a ma.Multiaddr) bool { return scopeOf(a) == lanScope }))
	if len(found.Addrs) == 0 || !h.tasks.enter() {
		return
	}
	defer h.tasks.leave()
	select {
	case n.calls <- struct{}{}:
		defer func() { <-n.calls }()
	default:
		return
	}
	ctx, cancel := context.WithTimeout(h.tasks.ctx, dialTimeout)
	defer cancel()
	if h.node.Connect(ctx, found) == nil {
		h.finder.join(ctx, h.finder.started(), found.ID)
	}
}
