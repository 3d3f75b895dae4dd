package p2p

import (
	"context"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"kairan/board"
)

// Send queues a message and returns at once. Messages to one peer arrive in
// order, but are dropped while that peer is unreachable or its queue is full.
func (h *Host) Send(to board.PeerID, message []byte) {
	if err := checkSize("message", len(message), MaxFrame); err != nil {
		h.log.Error("dropped a message", "to", to.Short(), "cause", err)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	outbox, running := h.outboxes[to]
	if !running {
		outbox = newQueue()
		if !h.tasks.start(func() { h.deliver(to, outbox) }) {
			return
		}
		h.outboxes[to] = outbox
	}
	outbox.push(frame{body: message})
}

// deliver empties an outbox, over as many streams as that takes.
func (h *Host) deliver(to board.PeerID, outbox *queue) {
	if to == h.ID() {
		h.deliverLocally(outbox)
		return
	}
	// A stream that breaks is reopened even with nothing to send, since that
	// is the quickest way to learn that its peer has died.
	for wasOpen := false; ; {
		var backlog []frame
		if !wasOpen {
			if backlog = h.takeOrRetire(to, outbox); len(backlog) == 0 {
				return
			}
		}
		began := time.Now()
		w, err := h.open(h.tasks.ctx, to, messageProtocol)
		if wasOpen = err == nil; wasOpen {
			err = h.streamMessages(w, backlog, outbox)
		} else {
			h.reportUnreachable(to)
		}
		pause := redialPause
		if isRefusal(err) {
			h.warnOnce(err)
			pause, wasOpen = refusedPause, false
		}
		if board.Sleep(h.tasks.ctx, pause-time.Since(began)) != nil {
			return
		}
	}
}

func (h *Host) reportUnreachable(peer board.PeerID) {
	select {
	case <-h.serving:
		h.handler.Unreachable(peer)
	default:
	}
}

// takeOrRetire takes the waiting messages. If there are none it forgets the
// outbox, so that peers who have left cost nothing.
func (h *Host) takeOrRetire(to board.PeerID, outbox *queue) []frame {
	h.mu.Lock()
	defer h.mu.Unlock()
	backlog := outbox.take()
	if len(backlog) == 0 {
		delete(h.outboxes, to)
	}
	return backlog
}

// streamMessages sends the backlog and then the outbox, for as long as one stream lasts.
func (h *Host) streamMessages(w *wire, backlog []frame, outbox *queue) error {
	defer w.close()
	h.tasks.start(w.awaitEnd)
	_ = w.write(append(backlog, outbox.take()...)...)
	sending, stop := context.WithCancel(w.ctx)
	defer stop()
	defer context.AfterFunc(w.bypassed, stop)()
	for outbox.await(sending) {
		_ = w.write(outbox.take()...)
	}
	// The receiver hangs up once it has read this far, so a change of path loses nothing.
	if w.write(frame{kind: endFrame}) == nil {
		pause(w.ctx, drainTimeout, nil)
		w.close()
	}
	return w.err()
}

// An inbox is the one stream whose messages from a peer reach the handler.
type inbox struct {
	wire    *wire
	drained chan struct{}
}

func (h *Host) serveMessages(stream network.Stream) {
	h.accept(stream, admittedOnly, h.receiveMessages)
}

func (h *Host) receiveMessages(w *wire) {
	release := h.takeOverInbox(w)
	defer release()
	for {
		f, err := w.read(MaxFrame)
		if err != nil || f.kind != dataFrame {
			return
		}
		h.handler.Message(w.remote, f.body)
	}
}

// takeOverInbox ends the sender's previous stream and waits for the handler to
// finish with it, so that order holds across a reconnection.
func (h *Host) takeOverInbox(w *wire) (release func()) {
	from, current := w.remote.Peer, &inbox{wire: w, drained: make(chan struct{})}
	h.mu.Lock()
	previous := h.inboxes[from]
	h.inboxes[from] = current
	h.mu.Unlock()
	if previous != nil {
		previous.wire.close()
		<-previous.drained
	}
	return func() {
		close(current.drained)
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.inboxes[from] == current {
			delete(h.inboxes, from)
		}
	}
}
