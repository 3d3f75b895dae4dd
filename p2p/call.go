package p2p

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"

	"kairan/board"
)

var errOversizeReply = board.Errorf(board.ErrInternal, "the reply is too large: the limit is %d bytes", MaxFrame)

// Call sends a request and waits for the reply. After [board.ErrUnreachable]
// the request may or may not have been handled.
func (h *Host) Call(ctx context.Context, to board.PeerID, request []byte) ([]byte, error) {
	if err := checkSize("request", len(request), requestLimit(h.self)); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, gaveUp(ctx, to)
	}
	if to == h.ID() {
		return h.callLocally(ctx, request)
	}
	l, err := h.lineTo(to)
	if err != nil {
		return nil, err
	}
	reply, err := l.call(ctx, request)
	if err != nil && ctx.Err() != nil {
		return nil, gaveUp(ctx, to)
	}
	return reply, err
}

func requestLimit(from board.Caller) int {
	if from.Admitted() {
		return MaxFrame
	}
	return maxStrangerRequest
}

// weight is a request's share of maxCallBytes. Its floor makes one semaphore
// bound the number of calls too.
func weight(request []byte) int64 { return int64(max(len(request), maxCallBytes/maxCalls)) }

// A line carries all our calls to one peer, on one stream.
type line struct {
	settled chan struct{} // closed once the stream has opened or failed to
	window  *semaphore.Weighted
	outbox  *queue

	mu      sync.Mutex
	lastID  uint64
	pending map[uint64]pendingCall
	err     error // why the line is down
}

// A pendingCall keeps its share of the window until the reply, even if its
// caller has given up, because so does the server.
type pendingCall struct {
	weight int64
	reply  chan frame // closed if the line goes down
}

// lineTo returns the line to a peer. A new one dials in the background, so
// that no caller's context decides the fate of another's call.
func (h *Host) lineTo(to board.PeerID) (*line, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l, ok := h.lines[to]; ok {
		return l, nil
	}
	l := &line{
		settled: make(chan struct{}),
		window:  semaphore.NewWeighted(maxCallBytes),
		outbox:  newQueue(),
		pending: map[uint64]pendingCall{},
	}
	if !h.tasks.start(func() { h.runLine(to, l) }) {
		return nil, errClosed
	}
	h.lines[to] = l
	return l, nil
}

func (h *Host) runLine(to board.PeerID, l *line) {
	retire := func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.lines[to] == l {
			delete(h.lines, to)
		}
	}
	hangUp := func(cause error) {
		retire()
		l.failAll(cause)
	}
	w, err := h.open(h.tasks.ctx, to, callProtocol)
	if err != nil {
		hangUp(err)
		close(l.settled)
		return
	}
	defer w.close()
	// New calls then go the direct way, while those under way finish here.
	defer context.AfterFunc(w.bypassed, retire)()
	close(l.settled)
	h.tasks.start(func() {
		for l.outbox.await(w.ctx) {
			awaitCompany()
			_ = w.write(l.outbox.take()...)
		}
	})
	for {
		reply, err := w.read(MaxFrame)
		if err != nil {
			hangUp(err)
			return
		}
		l.finish(reply)
	}
}

func (l *line) call(ctx context.Context, request []byte) ([]byte, error) {
	select {
	case <-l.settled:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	call := pendingCall{weight: weight(request), reply: make(chan frame, 1)}
	if err := l.window.Acquire(ctx, call.weight); err != nil {
		return nil, err
	}
	id, err := l.begin(call, request)
	if err != nil {
		l.window.Release(call.weight)
		return nil, err
	}
	select {
	case reply, answered := <-call.reply:
		if !answered {
			return nil, l.err
		}
		if reply.kind != dataFrame {
			return nil, errOversizeReply
		}
		return reply.body, nil
	case <-ctx.Done():
		l.outbox.push(frame{kind: endFrame, id: id})
		return nil, ctx.Err()
	}
}

func (l *line) begin(call pendingCall, request []byte) (id uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		return 0, l.err
	}
	l.lastID++
	// The window is smaller than the queue, which therefore fills only if the
	// peer answers calls that it has not read.
	if !l.outbox.push(frame{id: l.lastID, body: request}) {
		return 0, board.Errorf(board.ErrBusy, "too many calls are waiting for one peer")
	}
	l.pending[l.lastID] = call
	return l.lastID, nil
}

func (l *line) finish(reply frame) {
	l.mu.Lock()
	call, ok := l.pending[reply.id]
	delete(l.pending, reply.id)
	l.mu.Unlock()
	if ok {
		l.window.Release(call.weight)
		call.reply <- reply
	}
}

func (l *line) failAll(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = cause
	for _, call := range l.pending {
		l.window.Release(call.weight)
		close(call.reply)
	}
}
