package p2p

import (
	"context"

	"github.com/libp2p/go-libp2p/core/network"

	"kairan/board"
)

// Subscribe asks a peer for a feed and calls each with its frames, in order.
// It returns nil when the peer ends the feed, and an error from each as it is.
func (h *Host) Subscribe(ctx context.Context, to board.PeerID, request []byte, each func(frame []byte) error) error {
	if err := checkSize("request", len(request), maxFeedRequest); err != nil {
		return err
	}
	if to == h.ID() {
		return h.subscribeLocally(ctx, request, each)
	}
	explain := func(err error) error {
		if ctx.Err() != nil {
			return gaveUp(ctx, to)
		}
		return err
	}
	w, err := h.open(ctx, to, feedProtocol)
	if err != nil {
		return explain(err)
	}
	defer w.close()
	defer context.AfterFunc(ctx, w.close)()
	if err := w.write(frame{body: request}); err != nil {
		return explain(err)
	}
	for {
		f, err := w.read(MaxFrame)
		if err != nil || ctx.Err() != nil {
			return explain(err)
		}
		if f.kind != dataFrame {
			return nil
		}
		if err := each(f.body); err != nil {
			return err
		}
	}
}

func (h *Host) serveFeed(stream network.Stream) {
	release := func() {}
	defer func() { release() }()
	h.accept(stream, func(from board.Caller) error {
		if err := admittedOnly(from); err != nil {
			return err
		}
		release = func() { h.countFeeds(from.Peer, -1) }
		if h.countFeeds(from.Peer, +1) > maxFeeds {
			return board.Errorf(board.ErrBusy, "peer %s already sends this machine %d feeds, which is the limit", h.ID().Short(), maxFeeds).
				WithHint("stop following something first")
		}
		return nil
	}, h.runFeed)
}

func (h *Host) runFeed(w *wire) {
	request, err := w.read(maxFeedRequest)
	if err != nil {
		return
	}
	h.tasks.start(w.awaitEnd)
	h.handler.Feed(w.ctx, w.remote, request.body, func(body []byte) error {
		if err := checkSize("frame", len(body), MaxFrame); err != nil {
			return err
		}
		return w.write(frame{body: body})
	})
	_ = w.write(frame{kind: endFrame})
	// The subscriber hangs up first. If we did, it could lose what it has not read yet.
	<-w.ctx.Done()
}

// countFeeds changes the number of feeds that a peer has, and returns it.
func (h *Host) countFeeds(of board.PeerID, change int) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.feeds[of] += change
	count := h.feeds[of]
	if count == 0 {
		delete(h.feeds, of)
	}
	return count
}
