package p2p

import (
	"bufio"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p/core/network"

	"kairan/board"
)

const wireBufferSize = 16<<10 - 12 // with yamux's header, one TLS record

// A wire is a stream past its hello. Both ends send heartbeats, so one deadline
// catches a silent peer as well as a frame that is never finished. One
// goroutine may read, and any number may write.
type wire struct {
	stream network.Stream
	remote board.Caller
	ctx    context.Context // ends with the wire
	fail   context.CancelCauseFunc
	// bypassed ends when the stream is relayed and a direct connection has opened.
	bypassed context.Context

	allowance *allowance // nil on a stream that this host opened
	borrowed  int64      // from the allowance, for the last frame read

	reader *bufio.Reader
	readBy deadline

	writing sync.Mutex
	writer  *bufio.Writer
	writeBy deadline
}

// newWire takes over a stream. The wire must be closed.
func (h *Host) newWire(stream network.Stream, remote board.Caller) *wire {
	var via board.PeerID
	if relay := relayOf(stream.Conn()); relay != "" {
		via, _ = boardID(relay) // it has shown a pass
	}
	w := &wire{
		bypassed: h.untilBypassed(stream.Conn()),
		stream:   stream,
		remote:   remote,
		reader:   bufio.NewReaderSize(meter{stream, h, remote.Peer, via}, wireBufferSize),
		readBy:   deadline{patience: h.patience, set: stream.SetReadDeadline},
		writer:   bufio.NewWriterSize(stream, wireBufferSize),
		writeBy:  deadline{patience: h.patience, set: stream.SetWriteDeadline},
	}
	w.ctx, w.fail = context.WithCancelCause(h.tasks.ctx)
	h.tasks.start(func() {
		for board.Sleep(w.ctx, h.heartbeat) == nil {
			_ = w.write(frame{kind: heartbeatFrame})
		}
	})
	trimmer, id := h.node.ConnManager(), stream.Conn().RemotePeer()
	trimmer.Protect(id, stream.ID())
	context.AfterFunc(w.ctx, func() {
		trimmer.Unprotect(id, stream.ID())
		_ = stream.Reset()
	})
	return w
}

// untilBypassed allows for a direct connection that has opened during the hello.
func (h *Host) untilBypassed(conn network.Conn) context.Context {
	bypassed := h.conns.stateOf(conn).bypassed
	if isRelayed(conn) && h.directConn(conn.RemotePeer()) != nil {
		return ended()
	}
	return bypassed
}

// accept welcomes a stream, and serves it within its opener's allowance.
func (h *Host) accept(stream network.Stream, test func(board.Caller) error, serve func(*wire)) {
	var held *allowance
	release := func() {}
	defer func() { release() }()
	from, ok := h.welcome(stream, func(from board.Caller) error {
		if err := test(from); err != nil {
			return err
		}
		taken, giveBack, err := h.allowances.take(from)
		if err == nil {
			held, release = taken, giveBack
		}
		return err
	})
	if !ok {
		return
	}
	w := h.newWire(stream, from)
	w.allowance = held
	defer w.repay()
	defer w.close()
	serve(w)
}

// allocate makes a large frame wait until its sender's allowance has room.
func (w *wire) allocate(length int) ([]byte, error) {
	if w.allowance != nil && length > wireBufferSize {
		if err := w.allowance.arriving.Acquire(w.ctx, int64(length)); err != nil {
			return nil, err
		}
		w.borrowed = int64(length)
		w.readBy.extend()
	}
	return make([]byte, length), nil
}

func (w *wire) repay() {
	if w.borrowed > 0 {
		w.allowance.arriving.Release(w.borrowed)
		w.borrowed = 0
	}
}

func (w *wire) close() { w.fail(nil) }

// err says why the wire ended, in words fit for users.
func (w *wire) err() error { return streamError(w.remote.Peer, context.Cause(w.ctx)) }

// read returns the next frame that is not a heartbeat. A failure ends the wire.
func (w *wire) read(limit int) (frame, error) {
	for w.ctx.Err() == nil {
		w.repay()
		w.readBy.extend()
		f, err := readFrameInto(w.reader, limit, w.allocate)
		if err == nil && f.kind != heartbeatFrame {
			return f, nil
		}
		if isTimeout(err) {
			// Not even a heartbeat came, so the next stream needs a new connection.
			_ = w.stream.Conn().Close()
		}
		if err != nil {
			w.fail(err)
		}
	}
	return frame{}, w.err()
}

// awaitEnd reads a wire on which only heartbeats are due, until it ends.
func (w *wire) awaitEnd() {
	if _, err := w.read(0); err == nil {
		w.fail(errBadFrame)
	}
}

// write sends frames, after any that were buffered. A failure ends the wire.
func (w *wire) write(frames ...frame) error {
	w.buffer(frames...)
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := w.writer.Flush(); err != nil {
		w.fail(err)
	}
	if w.ctx.Err() != nil {
		return w.err()
	}
	return nil
}

// buffer adds frames to the next write. The writer remembers a failure until then.
func (w *wire) buffer(frames ...frame) {
	w.writing.Lock()
	defer w.writing.Unlock()
	for _, f := range frames {
		// A handler that was cut short must not seem to have finished.
		if w.ctx.Err() != nil {
			return
		}
		w.writeBy.extend()
		_, _ = w.writer.Write(f.appendHeader(w.writer.AvailableBuffer()))
		_, _ = w.writer.Write(f.body)
	}
}

// awaitCompany lets the goroutines that are ready run first, so that their
// frames share a write. The system call costs more than all else in a small call.
func awaitCompany() { runtime.Gosched() }

// A deadline is moved only once a hundredth of it is used up, since a timer
// for every frame would cost more than the frame.
type deadline struct {
	patience time.Duration
	set      func(time.Time) error
	moved    time.Time
}

func (d *deadline) extend() {
	if time.Since(d.moved) > d.patience/100 {
		d.moved = time.Now()
		_ = d.set(d.moved.Add(d.patience)) // a broken stream shows in the read or write
	}
}
