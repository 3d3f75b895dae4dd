package peer

import (
	"context"
	"sync"
	"time"

	"kairan/groups/outbox"
)

// deliveryPatience is how long a command waits for a post to leave the outbox.
const deliveryPatience = 1500 * time.Millisecond

// Outbox posts as the home's author, and keeps what cannot be confirmed yet.
func (p *Peer) Outbox() *outbox.Outbox { return p.outbox }

// Deliver sends the outbox's posts from now until Close. A running peer does so
// from its start. The function returned waits until all have been tried, but only
// for as long as they are getting through.
func (p *Peer) Deliver() (wait func(context.Context)) {
	tried := make(chan struct{})
	p.running.Go(func() { p.outbox.Run(p.alive, sync.OnceFunc(func() { close(tried) })) })
	return func(ctx context.Context) {
		for {
			select {
			case <-p.outbox.Progress():
				continue
			case <-tried:
			case <-time.After(deliveryPatience):
			case <-ctx.Done():
			}
			return
		}
	}
}
