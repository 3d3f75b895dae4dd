package p2p

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// A path leads to a host, and can swallow all that its connections so far carry
// without closing them, as a change of address does.
type path struct {
	address board.Address
	era     atomic.Int32
}

type pathWriter struct {
	io.Writer
	path *path
	era  int32
}

func (w pathWriter) Write(chunk []byte) (int, error) {
	if w.path.era.Load() != w.era {
		return len(chunk), nil
	}
	return w.Writer.Write(chunk)
}

func pathTo(t *testing.T, host *Host) *path {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &path{address: board.Address(fmt.Sprint("/ip4/127.0.0.1/tcp/", listener.Addr().(*net.TCPAddr).Port))}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", strings.Replace(string(host.Listening()[0]), "/ip4/127.0.0.1/tcp/", "127.0.0.1:", 1))
			if err != nil {
				return
			}
			era := p.era.Load()
			go func() { _, _ = io.Copy(pathWriter{far, p, era}, near) }()
			go func() {
				_, _ = io.Copy(pathWriter{near, p, era}, far)
				_, _ = near.Close(), far.Close()
			}()
		}
	}()
	return p
}

func TestBothEndsLeaveAConnectionThatHasFallenSilent(t *testing.T) {
	v := newVillage(t)
	v.tuning.silence = 200 * time.Millisecond
	var heard atomic.Pointer[string]
	var server *Host
	server = v.serve(v.resident(overTCP), stub{message: func(from board.Caller, frame []byte) { server.Send(from.Peer, frame) }})
	mover := v.serve(v.resident(), stub{message: func(_ board.Caller, frame []byte) { heard.Store(new(string(frame))) }})
	way := pathTo(t, server)
	mover.Learn(board.Contact{Peer: server.ID(), Addresses: []board.Address{way.address}})
	echoes := func(word string) func() bool {
		return func() bool {
			mover.Send(server.ID(), []byte(word))
			mover.Expect(server.ID())
			return heard.Load() != nil && *heard.Load() == word
		}
	}
	eventually(t, echoes("before"))
	way.era.Add(1)
	// Without a hang-up, the first to notice would be yamux, after 40 s.
	eventually(t, echoes("after"))
	assert.Positive(t, mover.pulseOf(server.ID()).hangUps.Load())
}

// After a change of address, a reset often reaches only the end that has moved.
func TestFarEndLeavesAConnectionThatOnlyTheNearEndHasLost(t *testing.T) {
	v := newVillage(t)
	server, mover := v.serve(v.resident(overTCP), stub{}), v.start(v.resident())
	way := pathTo(t, server)
	mover.Learn(board.Contact{Peer: server.ID(), Addresses: []board.Address{way.address}})
	require.NoError(t, tryPing(t, mover, server.ID()))
	old := server.directConn(mover.node.ID())

	way.era.Add(1)
	require.NoError(t, mover.directConn(server.node.ID()).Close())
	eventually(t, func() bool { return tryPing(t, mover, server.ID()) == nil })
	assert.True(t, old.IsClosed())
}
