package p2p

import (
	"context"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"
)

// pendingDials are the dials under way.
type pendingDials struct {
	mu  sync.Mutex
	all map[*pendingDial]struct{}
}

type pendingDial struct {
	to     peer.ID
	cancel context.CancelFunc
}

// untilNews derives a context for a dial. It ends when waiting for that dial
// is no longer the best way to the peer: it has connected, or has a new address.
func (p *pendingDials) untilNews(ctx context.Context, of peer.ID) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	dial := &pendingDial{to: of, cancel: cancel}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.all[dial] = struct{}{}
	return ctx, func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.all, dial)
	}
}

func (p *pendingDials) interrupt(to peer.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for dial := range p.all {
		if dial.to == to {
			dial.cancel()
		}
	}
}
