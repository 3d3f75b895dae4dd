package peer

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/p2p"
)

// overlay carries Kairan's messages over a host. It is a client's real network.
type overlay struct{ *p2p.Host }

func (o overlay) Call(ctx context.Context, call client.Call) (*wire.Response, error) {
	w := o.newWait(ctx, call)
	defer w.end()
	response, err := o.exchange(w, call.To, call.Request)
	if hedged := w.news.Load(); hedged != nil && err != nil {
		return hedged, nil
	}
	return response, err
}

func (o overlay) exchange(ctx context.Context, to board.PeerID, request *wire.Request) (*wire.Response, error) {
	o.Expect(to)
	reply, err := o.Host.Call(ctx, to, board.Encode(request))
	if err != nil {
		return nil, err
	}
	return decodeResponse(to, reply)
}

func (o overlay) Subscribe(ctx context.Context, call client.Call, each func(*wire.Response) error) error {
	w := o.newWait(ctx, call)
	defer w.end()
	return o.Host.Subscribe(w, call.To, board.Encode(call.Request), func(frame []byte) error {
		w.busy.Store(true)
		defer w.restart()
		response, err := decodeResponse(call.To, frame)
		if err != nil {
			return err
		}
		return each(response)
	})
}

func decodeResponse(from board.PeerID, frame []byte) (*wire.Response, error) {
	response, err := wire.DecodeResponse(frame)
	if err != nil {
		return nil, board.Errorf(board.ErrUnreachable, "peer %s sent nonsense: %v", from.Short(), err)
	}
	return response, nil
}

func (overlay) Together(count int, do func(int)) {
	const atOnce = 32
	var running errgroup.Group
	running.SetLimit(atOnce)
	for i := range count {
		running.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = running.Wait() // nothing fails
}

func (overlay) Now() time.Time { return time.Now() }

func (overlay) Sleep(ctx context.Context, pause time.Duration) error { return board.Sleep(ctx, pause) }
