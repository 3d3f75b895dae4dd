package peer

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/p2p"
)

// overlay carries Kairan's messages over a host. It is a client's real network.
type overlay struct{ *p2p.Host }

func (o overlay) Call(ctx context.Context, call client.Call) (*wire.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, call.Patience)
	defer cancel()
	var news atomic.Pointer[wire.Response]
	if hedge := call.Hedge; hedge != nil {
		ask := func(to board.PeerID) {
			if response, _ := o.exchange(ctx, to, hedge.Request); len(response.GetRosters()) > 0 {
				news.Store(response)
				cancel()
			}
		}
		defer time.AfterFunc(hedge.After, func() {
			for _, to := range hedge.To {
				go ask(to)
			}
		}).Stop()
	}
	response, err := o.exchange(ctx, call.To, call.Request)
	if hedged := news.Load(); hedged != nil && err != nil {
		return hedged, nil
	}
	return response, err
}

func (o overlay) exchange(ctx context.Context, to board.PeerID, request *wire.Request) (*wire.Response, error) {
	reply, err := o.Host.Call(ctx, to, board.Encode(request))
	if err != nil {
		return nil, err
	}
	return decodeResponse(to, reply)
}

func (o overlay) Subscribe(ctx context.Context, call client.Call, each func(*wire.Response) error) error {
	feed, cancel := context.WithCancel(ctx)
	defer cancel()
	silence := time.AfterFunc(call.Patience, cancel)
	defer silence.Stop()
	err := o.Host.Subscribe(feed, call.To, board.Encode(call.Request), func(frame []byte) error {
		silence.Stop()
		defer silence.Reset(call.Patience)
		response, err := decodeResponse(call.To, frame)
		if err != nil {
			return err
		}
		return each(response)
	})
	if feed.Err() != nil && ctx.Err() == nil && errors.Is(err, context.Canceled) {
		return board.Errorf(board.ErrUnreachable, "peer %s has fallen silent", call.To.Short())
	}
	return err
}

func decodeResponse(from board.PeerID, frame []byte) (*wire.Response, error) {
	var response wire.Response
	if err := board.Decode(frame, &response); err != nil {
		return nil, board.Errorf(board.ErrUnreachable, "peer %s sent nonsense: %v", from.Short(), err)
	}
	return &response, nil
}

func (overlay) Now() time.Time { return time.Now() }

func (overlay) Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
