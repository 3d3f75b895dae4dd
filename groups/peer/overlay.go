package peer

import (
	"context"
	"time"

	"kairan/board"
	"kairan/board/boardpb"
	"kairan/groups/wire"
	"kairan/p2p"
)

// overlay carries Kairan's messages over a host. It is a client's real network.
type overlay struct{ *p2p.Host }

func (o overlay) Call(ctx context.Context, to board.PeerID, request *wire.Request, patience time.Duration) (*wire.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	reply, err := o.Host.Call(ctx, to, board.Encode(request))
	if err != nil {
		return nil, err
	}
	return decodeResponse(to, reply)
}

func (o overlay) Subscribe(ctx context.Context, to board.PeerID, request *wire.Request, each func(*wire.Response) error) error {
	return o.Host.Subscribe(ctx, to, board.Encode(request), func(frame []byte) error {
		response, err := decodeResponse(to, frame)
		if err != nil {
			return err
		}
		return each(response)
	})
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

// address fills in the contacts that a machine has only named.
func (o overlay) address(contacts []*boardpb.Contact) {
	for i, contact := range contacts {
		contacts[i] = o.Contact(board.ContactFrom(contact).Peer).Proto()
	}
}
