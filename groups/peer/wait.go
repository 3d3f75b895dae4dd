package peer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"kairan/groups/client"
)

// A wait is a context that ends when a peer has been silent for a call's
// patience. A large reply that is still arriving is no silence.
type wait struct {
	context.Context
	cancel context.CancelCauseFunc
	call   client.Call
	busy   atomic.Bool // the caller is at work on a reply, not waiting for one

	mu    sync.Mutex
	timer *time.Timer
}

func (o overlay) newWait(ctx context.Context, call client.Call) *wait {
	w := &wait{call: call}
	w.Context, w.cancel = context.WithCancelCause(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(call.Patience, func() {
		switch quiet := time.Since(o.LastBulk(call.To)); {
		case w.busy.Load() || w.Err() != nil:
		case quiet < call.Patience:
			w.extend(call.Patience - quiet)
		default:
			w.cancel(context.DeadlineExceeded)
		}
	})
	return w
}

func (w *wait) extend(by time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Reset(by)
}

// restart begins to wait for the next reply.
func (w *wait) restart() {
	w.extend(w.call.Patience)
	w.busy.Store(false)
}

func (w *wait) end() {
	w.timer.Stop()
	w.cancel(nil)
}
