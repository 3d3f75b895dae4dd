package p2p

import (
	"context"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// again describes the next run of a host, on the same ports.
func again(config Config, host *Host) Config {
	config.Listen = host.Listening()
	return config
}

func awaitDisconnection(t *testing.T, host, from *Host) {
	eventually(t, func() bool {
		host.mu.Lock()
		defer host.mu.Unlock()
		return host.lines[from.ID()] == nil && !host.connected(libp2pID(from.ID()))
	})
}

func TestDeadPeerIsRefusedAndARestartedOneAnswersAtOnce(t *testing.T) {
	v := newVillage(t)
	config := v.resident(overTCP, overQUIC)
	server := v.serve(config, stub{})
	client := v.start(v.resident(), server)
	require.NoError(t, tryPing(t, client, server.ID()))
	require.NoError(t, server.Close())
	awaitDisconnection(t, client, server)

	for range 10 {
		// A refusal, not a timeout: the dial did not wait for QUIC.
		err := tryPing(t, client, server.ID())
		requireProblem(t, err, board.ErrUnreachable, "refused the connection at "+string(server.Listening()[0]))
	}
	v.serve(again(config, server), stub{})
	require.NoError(t, tryPing(t, client, server.ID()))
}

func TestMessagesAndCallsResumeAfterARestart(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		handler, messages := mailbox()
		config := v.resident(listen)
		server := v.serve(config, handler)
		client := v.start(v.resident(), server)
		client.Send(server.ID(), []byte("before"))
		require.Equal(t, "before", receive(t, messages))
		require.NoError(t, server.Close())
		awaitDisconnection(t, client, server)

		v.serve(again(config, server), handler)
		require.NoError(t, tryPing(t, client, server.ID()))
		eventually(t, func() bool {
			client.Send(server.ID(), []byte("after"))
			return len(messages) > 0
		})
		assert.Equal(t, "after", receive(t, messages))
	})
}

// A killed process sends no farewell over QUIC, so its connection looks alive.
// Here the first run stands in for that by really staying alive.
func TestNewRunOfAPeerReplacesTheOldConnection(t *testing.T) {
	v, firstRun := newVillage(t), newStaller()
	config := v.resident(overQUIC)
	old := v.serve(config, firstRun.stub)
	client := v.serve(v.resident(overQUIC), stub{}, old)
	stuck := callInBackground(bounded(t), client, old)
	receive(t, firstRun.began)

	restarted := v.serve(config, stub{call: func(context.Context, board.Caller, []byte) []byte { return []byte("second run") }}, client)
	require.NoError(t, tryPing(t, restarted, client.ID()))
	require.ErrorIs(t, receive(t, stuck), board.ErrUnreachable)
	reply, err := client.Call(bounded(t), restarted.ID(), []byte(ping))
	require.NoError(t, err)
	assert.Equal(t, "second run", string(reply))
}

func TestPeersMayDialEachOtherAtOnce(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		hosts := []*Host{v.serve(v.resident(listen), stub{}), v.serve(v.resident(listen), stub{})}
		together(len(hosts), func(i int) {
			hosts[i].Learn(contactOf(hosts[1-i]))
			assert.NoError(t, tryPing(t, hosts[i], hosts[1-i].ID()))
		})
	})
}

func TestAnotherPeerAtTheAddressIsNamed(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		client, server := newVillage(t).pair(listen, stub{})
		gone := board.Contact{Peer: board.NewKey().Peer(), Addresses: server.Listening()}
		client.Learn(gone)
		requireProblem(t, tryPing(t, client, gone.Peer), board.ErrUnreachable, "another peer answers")
	})
}

func TestNewAddressCutsASlowDialShort(t *testing.T) {
	v := newVillage(t)
	config := v.resident(overQUIC)
	old := v.serve(config, stub{})
	client := v.start(v.resident(), old)
	require.NoError(t, old.Close())
	call := callInBackground(bounded(t), client, old)
	eventually(t, func() bool { return len(client.node.Peerstore().Addrs(libp2pID(old.ID()))) > 0 })

	config.Listen = []board.Address{overTCP}
	client.Learn(contactOf(v.serve(config, stub{})))
	require.NoError(t, receive(t, call))
}

func TestHandlerKnowsWhereItsCallerListens(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		server := v.start(v.resident(listen))
		contacts := make(chan board.Contact, 1)
		server.Serve(stub{call: func(_ context.Context, from board.Caller, _ []byte) []byte {
			assert.Equal(t, netip.MustParseAddr("127.0.0.1"), server.RemoteIP(from.Peer))
			contacts <- server.Contact(from.Peer)
			return nil
		}})
		for _, config := range []Config{v.resident(listen), v.stranger(listen)} {
			client := v.start(config, server)
			assert.Zero(t, server.RemoteIP(client.ID()))
			require.NoError(t, tryPing(t, client, server.ID()))
			assert.Equal(t, client.Listening(), receive(t, contacts).Addresses)
		}
	})
}
