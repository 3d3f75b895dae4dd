package p2p

import (
	"io"
	"slices"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/protocol/holepunch"
	"github.com/libp2p/go-libp2p/p2p/protocol/identify"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/p2p/p2ppb"
)

// The list of protocols comes from the host, so one that is added is tried too.
func TestEveryProtocolButIdentifyTurnsOutsidersAway(t *testing.T) {
	v := newVillage(t)
	server := v.relay(overQUIC)
	require.NoError(t, server.puncher.start())
	eventually(t, func() bool { return slices.Contains(server.node.Mux().Protocols(), holepunch.Protocol) })
	member, stranger, foreigner := v.start(v.resident(), server), v.start(v.stranger(), server), v.start(newVillage(t).resident(), server)

	for _, id := range server.node.Mux().Protocols() {
		if id == identify.ID || id == identify.IDPush {
			continue
		}
		require.NotErrorIs(t, tryHello(t, member, server, id), board.ErrDenied, id) // hole punching hangs up without a relay
		if id != callProtocol {                                                     // by which a newcomer joins
			require.ErrorIs(t, tryHello(t, stranger, server, id), board.ErrDenied, id)
		}
		for _, hello := range []*p2ppb.Hello{{}, {Version: standard.version, Network: foreigner.network[:], Pass: foreigner.pass}} {
			said := allSaidTo(t, foreigner, server, id, hello)
			assert.Contains(t, said, "different networks", id)
			assert.NotContains(t, said, string(server.network[:]), id)
			assert.NotContains(t, said, string(server.self.Certificate.Author[:]), id)
		}
	}
}

// allSaidTo returns every byte that a hello brings back.
func allSaidTo(t *testing.T, from, to *Host, id protocol.ID, hello *p2ppb.Hello) string {
	require.NoError(t, from.dial(bounded(t), to.node.ID()))
	stream, err := from.node.NewStream(bounded(t), to.node.ID(), id)
	require.NoError(t, err)
	defer stream.Close()
	require.NoError(t, stream.SetDeadline(time.Now().Add(tooLong)))
	require.NoError(t, writeRecord(stream, hello))
	said, err := io.ReadAll(stream)
	require.NoError(t, err)
	return string(said)
}
