package peer

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/wire"
	"kairan/p2p"
)

// replier answers a read with a large page, and nothing else at all.
type replier struct{ p2p.Handler }

const pageBytes = 2 << 20

func (replier) Call(ctx context.Context, _ board.Caller, frame []byte) p2p.Reply {
	var request wire.Request
	if board.Decode(frame, &request) != nil || request.GetRead() == nil {
		<-ctx.Done()
	}
	return replyOf(&wire.Response{Kind: &wire.Response_Page{Page: &wire.Page{Posts: [][]byte{make([]byte, pageBytes)}}}})
}

type throttled struct {
	io.Writer
	limiter *rate.Limiter
}

func (t throttled) Write(chunk []byte) (int, error) {
	if err := t.limiter.WaitN(context.Background(), len(chunk)); err != nil {
		return 0, err
	}
	return t.Writer.Write(chunk)
}

// overSlowLink connects to a replier whose replies come at a mebibyte a second.
func overSlowLink(t *testing.T) (overlay, board.PeerID) {
	owner, key := board.NewKey(), board.NewKey()
	authority := board.Authority{Network: owner.Network(), Key: key, Warrant: board.Appoint(owner, key.Peer())}
	identity := board.Identity{Network: owner.Network(), Key: key, Certificate: authority.Certify(board.Certificate{Author: key.Author()})}
	start := func(listen ...board.Address) *p2p.Host {
		key := board.NewKey()
		host, err := p2p.New(p2p.Config{Network: identity.Network, Key: key, Pass: identity.Pass(key.Peer()), Listen: listen, LoopbackOnly: true})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, host.Close()) })
		return host
	}
	server, caller := start("/ip4/127.0.0.1/tcp/0"), start()
	server.Serve(replier{})

	link, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = link.Close() })
	far, err := net.Dial("tcp", strings.Replace(string(server.Listening()[0]), "/ip4/127.0.0.1/tcp/", "127.0.0.1:", 1))
	require.NoError(t, err)
	t.Cleanup(func() { _ = far.Close() })
	go func() {
		if near, err := link.Accept(); err == nil {
			defer near.Close()
			go func() { _, _ = io.Copy(far, near) }()
			_, _ = io.Copy(throttled{near, rate.NewLimiter(1<<20, 32<<10)}, far)
		}
	}()
	caller.Learn(board.Contact{Peer: server.ID(), Addresses: []board.Address{board.Address(fmt.Sprintf("/ip4/127.0.0.1/tcp/%d", link.Addr().(*net.TCPAddr).Port))}})
	return overlay{caller}, server.ID()
}

func TestAReplyThatIsStillArrivingOutlastsThePatience(t *testing.T) {
	o, server := overSlowLink(t)
	response, err := o.Call(t.Context(), client.Call{To: server, Request: &wire.Request{Kind: &wire.Request_Read{Read: &wire.Read{}}}, Patience: 1500 * time.Millisecond})
	require.NoError(t, err)
	assert.Len(t, response.GetPage().GetPosts()[0], pageBytes)
}

func TestSilenceEndsACall(t *testing.T) {
	o, server := overSlowLink(t)
	_, err := o.Call(t.Context(), client.Call{To: server, Request: &wire.Request{}, Patience: 100 * time.Millisecond})
	require.ErrorIs(t, err, board.ErrUnreachable)
	assert.ErrorContains(t, err, "did not answer in time")
}
