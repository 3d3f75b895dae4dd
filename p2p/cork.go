package p2p

import (
	"context"
	"net"
	"sync"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
)

// corkedTLS is libp2p's TLS, except that the records of one write leave in one
// system call. A call for each 16 KiB was a tenth of the cost of reading a thread.
type corkedTLS struct{ sec.SecureTransport }

func newCorkedTLS(id protocol.ID, key crypto.PrivKey, muxers []upgrader.StreamMuxer) (*corkedTLS, error) {
	transport, err := tls.New(id, key, muxers)
	return &corkedTLS{transport}, err
}

func (t *corkedTLS) SecureInbound(ctx context.Context, raw net.Conn, id peer.ID) (sec.SecureConn, error) {
	return secureCorked(ctx, t.SecureTransport.SecureInbound, raw, id)
}

func (t *corkedTLS) SecureOutbound(ctx context.Context, raw net.Conn, id peer.ID) (sec.SecureConn, error) {
	return secureCorked(ctx, t.SecureTransport.SecureOutbound, raw, id)
}

func secureCorked(ctx context.Context, secure func(context.Context, net.Conn, peer.ID) (sec.SecureConn, error), raw net.Conn, id peer.ID) (sec.SecureConn, error) {
	below := &cork{Conn: raw}
	above, err := secure(ctx, below, id)
	if err != nil {
		return nil, err
	}
	return corker{above, below}, nil
}

// A corker is the upper side of TLS. Only the muxer's one goroutine writes to it.
type corker struct {
	sec.SecureConn
	below *cork
}

func (c corker) Write(plain []byte) (int, error) {
	const recordSize = 16 << 10
	if len(plain) <= recordSize {
		return c.SecureConn.Write(plain)
	}
	held := borrowBuffer()
	defer buffers.Put(held)
	c.below.hold(held)
	written, err := c.SecureConn.Write(plain)
	if flushErr := c.below.flush(); flushErr != nil {
		return 0, flushErr
	}
	return written, err
}

// Close cuts short a write that is stuck, as TLS does with one of its own.
func (c corker) Close() error {
	if !c.below.mu.TryLock() {
		return c.below.Close()
	}
	c.below.mu.Unlock()
	return c.SecureConn.Close()
}

// A cork is the lower side, to which TLS also writes by itself, as in closing.
type cork struct {
	net.Conn
	mu   sync.Mutex // keeps the records in order
	held *[]byte    // nil while writes pass
}

func (c *cork) hold(buffer *[]byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = buffer
}

func (c *cork) Write(records []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held == nil {
		return c.Conn.Write(records)
	}
	*c.held = append(*c.held, records...)
	return len(records), nil
}

func (c *cork) flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := c.Conn.Write(*c.held)
	c.held = nil
	return err
}
