package p2p

import (
	"context"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"
	"golang.org/x/sync/semaphore"
)

// An answerer runs the calls that come in on one stream.
type answerer struct {
	wire    *wire
	handler Handler
	window  *semaphore.Weighted
	running sync.WaitGroup
	jobs    chan func() // to a worker that is idle

	mu      sync.Mutex
	cancels map[uint64]context.CancelFunc
}

func (h *Host) serveCalls(stream network.Stream) { h.accept(stream, anyone, h.answerCalls) }

func (h *Host) answerCalls(w *wire) {
	from, conn := w.remote, w.stream.Conn()
	a := &answerer{
		wire:    w,
		handler: h.handler,
		window:  semaphore.NewWeighted(maxCallBytes),
		jobs:    make(chan func()),
		cancels: map[uint64]context.CancelFunc{},
	}
	defer a.running.Wait()
	defer close(a.jobs)
	defer a.wire.close()
	for {
		request, err := a.wire.read(requestLimit(from))
		switch {
		case err != nil:
			return
		case request.kind != dataFrame:
			a.cancel(request.id)
		case from.Admitted() || h.conns.allowStrangerCall(conn):
			a.begin(request)
		default:
			_ = conn.Close()
			return
		}
	}
}

// begin starts a call as soon as the window has room. A call stays in the
// window until its reply is written, so a caller who does not read is held back.
func (a *answerer) begin(request frame) {
	share := weight(request.body)
	if a.window.Acquire(a.wire.ctx, share) != nil {
		return
	}
	held := a.wire.allowance
	if held.calls.Acquire(a.wire.ctx, share) != nil {
		return // and the window ends with the wire
	}
	ctx, cancel := context.WithCancel(a.wire.ctx)
	a.mu.Lock()
	a.cancels[request.id] = cancel
	a.mu.Unlock()
	a.run(func() {
		defer a.window.Release(share)
		defer held.calls.Release(share)
		encode := a.handler.Call(ctx, a.wire.remote, request.body)
		a.cancel(request.id)
		a.buffer(request.id, encode)
		awaitCompany()
		_ = a.wire.write()
	})
}

func (a *answerer) buffer(id uint64, encode Reply) {
	body := borrowBuffer()
	defer buffers.Put(body)
	*body = encode(*body)
	reply := frame{id: id, body: *body}
	if len(reply.body) > MaxFrame {
		reply = frame{kind: oversizeFrame, id: id}
	}
	unsent, size := &a.wire.allowance.unsent, int64(len(reply.body))
	defer unsent.Add(-size)
	if unsent.Add(size) > maxMemberUnsent {
		a.wire.close()
	}
	a.wire.buffer(reply)
}

// run prefers a goroutine that has answered before, whose stack is already grown.
func (a *answerer) run(job func()) {
	select {
	case a.jobs <- job:
	default:
		a.running.Go(func() {
			for open := true; open; job, open = <-a.jobs {
				job()
			}
		})
	}
}

// cancel ends a call's context and forgets the call.
func (a *answerer) cancel(id uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if cancel, ok := a.cancels[id]; ok {
		cancel()
		delete(a.cancels, id)
	}
}
