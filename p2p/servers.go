package p2p

import (
	"context"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"

	"kairan/board"
)

// Servers names up to 16 admitted peers that listen and are believed to be up:
// connected ones, then the DHT's, and managers last. It returns once it is
// connected to one that is no manager, or all known peers have failed, or after
// 2 s. It goes on looking in the background, so a later call may name more.
// A stranger cannot use the DHT, and gets the peers that it was told of.
func (h *Host) Servers(ctx context.Context) []board.PeerID {
	ctx, cancel := context.WithTimeout(ctx, serversTimeout)
	defer cancel()
	managers := h.hints.managerIDs()
	ordinary := func(id peer.ID) bool { return !slices.Contains(managers, id) }
	some := func() bool { return slices.ContainsFunc(h.listeners(), ordinary) }
	if len(h.listeners()) < maxServers && h.self.Admitted() {
		if !some() {
			await(ctx, h.finder.enter(), some)
		}
		// The search for oneself meets one's neighbours in the DHT.
		if exploring := h.finder.lookUp(h.node.ID()); h.finder.inTouch() {
			await(ctx, exploring, some)
		}
	}
	believed := h.finder.table
	if !h.self.Admitted() {
		believed = h.hints.peers
	}
	var servers, last []board.PeerID
	for _, id := range h.others(h.listeners(), believed()) {
		if server, err := boardID(id); err == nil && ordinary(id) {
			servers = append(servers, server)
		} else if err == nil {
			last = append(last, server)
		}
		if len(servers) == maxServers {
			break
		}
	}
	servers = append(servers, last...)
	return servers[:min(len(servers), maxServers)]
}
