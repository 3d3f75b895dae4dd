package p2p

import (
	"context"
	"sync"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/core/transport"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	identifypb "github.com/libp2p/go-libp2p/p2p/protocol/identify/pb"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	"github.com/libp2p/go-msgio/pbio"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/multiformats/go-multistream"

	"kairan/board"
)

// A scout makes trial connections. It has throwaway keys, so that the other end
// does not take one for a way to this host and open streams on it.
type scout struct {
	overTCP, overQUIC func() (transport.Transport, error)
}

// newScout shares the node's UDP sockets, whose outside addresses it is to learn.
func newScout(sockets *quicreuse.ConnManager) scout {
	return scout{
		overTCP: sync.OnceValues(func() (transport.Transport, error) {
			muxers := []upgrader.StreamMuxer{{ID: yamux.ID, Muxer: yamux.DefaultTransport}}
			security, err := tls.New(tls.ID, libp2pKey(board.NewKey()), muxers)
			if err != nil {
				return nil, err
			}
			upgrade, err := upgrader.New([]sec.SecureTransport{security}, muxers, nil, nil, nil)
			if err != nil {
				return nil, err
			}
			return tcp.NewTCPTransport(upgrade, nil, nil, tcp.DisableReuseport())
		}),
		overQUIC: sync.OnceValues(func() (transport.Transport, error) {
			return quic.NewTransport(libp2pKey(board.NewKey()), sockets, nil, nil, nil)
		}),
	}
}

func (s scout) dial(ctx context.Context, id peer.ID, at ma.Multiaddr) (transport.CapableConn, error) {
	way := s.overTCP
	if quicPattern.Matches(at) {
		way = s.overQUIC
	}
	dialer, err := way()
	if err != nil {
		return nil, err
	}
	return dialer.Dial(ctx, at, id)
}

// answers reports whether that very peer is at an address.
func (s scout) answers(ctx context.Context, id peer.ID, at ma.Multiaddr) bool {
	conn, err := s.dial(ctx, id, at)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// observed asks a peer, by libp2p's Identify, where a new connection seems to come from.
func (s scout) observed(ctx context.Context, id peer.ID, at ma.Multiaddr) (ma.Multiaddr, error) {
	const maxIdentify = 8 << 10
	conn, err := s.dial(ctx, id, at)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	stream, err := conn.OpenStream(ctx)
	if err != nil {
		return nil, err
	}
	if err := multistream.SelectProtoOrFail(identify.ID, stream); err != nil {
		return nil, err
	}
	var answer identifypb.Identify
	if err := pbio.NewDelimitedReader(stream, maxIdentify).ReadMsg(&answer); err != nil {
		return nil, err
	}
	return ma.NewMultiaddrBytes(answer.GetObservedAddr())
}
