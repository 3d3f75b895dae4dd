package p2p

import (
	"context"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"kairan/board"
)

// A guardedNode is the node as libp2p's services see it: every stream, in or
// out, opens with the hello of an admitted peer. That keeps outsiders from the
// DHT, the relays and hole punching. It opens streams only to connected peers.
type guardedNode struct {
	host.Host
	guard *Host
}

func (h *Host) guarded() guardedNode { return guardedNode{Host: h.node, guard: h} }

func (g guardedNode) NewStream(ctx context.Context, to peer.ID, ids ...protocol.ID) (network.Stream, error) {
	stream, _, err := g.guard.greet(ctx, to, ids[0])
	return stream, err
}

func (g guardedNode) SetStreamHandler(id protocol.ID, serve network.StreamHandler) {
	g.guard.handle(id, func(stream network.Stream) {
		if _, ok := g.guard.welcome(stream, g.guard.inGoodStanding); ok {
			serve(stream)
		}
	})
}

func (h *Host) inGoodStanding(caller board.Caller) error {
	if err := admittedOnly(caller); err != nil {
		return err
	}
	return h.vet(caller)
}

// keepVetting hangs up on removed members, which ends their circuits and reservations.
func (h *Host) keepVetting() {
	for board.Sleep(h.tasks.ctx, h.vetting) == nil {
		for _, conn := range h.node.Network().Conns() {
			if caller := h.conns.stateOf(conn).caller; caller.Admitted() && h.vet(caller) != nil {
				_ = conn.Close()
			}
		}
	}
}
