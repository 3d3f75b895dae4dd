package peer

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"kairan/groups/client"
	"kairan/groups/wire"
)

// A wait is a context that ends when a peer has been silent for a call's
// patience, or a hedge has brought news. A large reply that is still arriving is no silence.
type wait struct {
	context.Context
	cancel  context.CancelCauseFunc
	overlay overlay
	call    client.Call
	busy    atomic.Bool // the caller is at work on a reply, not waiting for one
	news    atomic.Pointer[wire.Response]

	mu    sync.Mutex
	timer *time.Timer // the only one of a call that is answered soon
}

func (o overlay) newWait(ctx context.Context, call client.Call) *wait {
	w := &wait{overlay: o, call: call}
	w.Context, w.cancel = context.WithCancelCause(ctx)
	if call.Hedge == nil || call.Slow >= call.Patience {
		w.after(call.Patience, w.judge)
	} else {
		w.after(call.Slow, w.hedge)
	}
	return w
}

func (w *wait) after(pause time.Duration, do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
	}
	w.timer = time.AfterFunc(pause, do)
}

func (w *wait) judge() {
	switch quiet := time.Since(w.overlay.LastBulk(w.call.To)); {
	case w.busy.Load() || w.Err() != nil:
	case quiet < w.call.Patience:
		w.after(w.call.Patience-quiet, w.judge)
	default:
		w.cancel(context.DeadlineExceeded)
	}
}

func (w *wait) hedge() {
	w.after(w.call.Patience-w.call.Slow, w.judge)
	for _, hedge := range w.call.Hedge() {
		go func() {
			if w.overlay.Sleep(w, hedge.After) != nil {
				return
			}
			if response, _ := w.overlay.exchange(w, hedge.To, hedge.Request); len(response.GetRosters()) > 0 {
				w.news.Store(response)
				w.cancel(nil)
			}
		}()
	}
}

// restart begins to wait for the next reply.
func (w *wait) restart() {
	w.after(w.call.Patience, w.judge)
	w.busy.Store(false)
}

func (w *wait) end() {
	w.cancel(nil)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
}
