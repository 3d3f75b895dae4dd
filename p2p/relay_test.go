package p2p

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func (v *village) relay(listen board.Address) *Host {
	config := v.resident(listen)
	config.Relay = true
	return v.serve(config, stub{})
}

// lodgeAt reserves a place for a host, and returns the contact that leads there.
func lodgeAt(t *testing.T, relay, host *Host) board.Contact {
	t.Helper()
	require.NoError(t, tryReserve(t, relay, host))
	return board.Contact{Peer: host.ID(), Addresses: []board.Address{through(relay)}}
}

func tryReserve(t *testing.T, relay, host *Host) error {
	host.Learn(contactOf(relay))
	require.NoError(t, host.dial(bounded(t), relay.node.ID()))
	return host.reserve(bounded(t), relay.node.ID())
}

func through(relay *Host) board.Address {
	return relay.Listening()[0] + board.Address(circuitThrough(relay.node.ID()).String())
}

func TestRelayCarriesFarMoreThanLibp2psDefault(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		relay, hidden, command := v.relay(listen), v.serve(v.resident(), stub{}), v.start(v.command())
		command.Learn(lodgeAt(t, relay, hidden))
		reply, err := command.Call(bounded(t), hidden.ID(), make([]byte, MaxFrame))
		require.NoError(t, err)
		assert.Len(t, reply, MaxFrame)

		conn := command.node.Network().ConnsToPeer(hidden.node.ID())[0]
		assert.False(t, conn.Stat().Limited, "it would end after some minutes")
		assert.Equal(t, relay.node.ID(), relayOf(conn))
		assert.False(t, hidden.RemoteIP(command.ID()).IsValid(), "the relay's address is not the caller's")
		assert.Equal(t, board.ReachRelayed, hidden.Reach(command.ID()))
	})
}

func TestOnlyVolunteersAndManagersRelay(t *testing.T) {
	v := newVillage(t)
	resting, hidden := v.serve(v.resident(overTCP), stub{}), v.start(v.resident())
	require.ErrorContains(t, tryReserve(t, resting, hidden), "PERMISSION_DENIED")
	resting.SetManagers([]board.PeerID{resting.ID()})
	require.NoError(t, tryReserve(t, resting, hidden))
}

func TestRelayThatIsGoneDoesNotHoldUpAnother(t *testing.T) {
	v := newVillage(t)
	gone, relay := v.relay(overQUIC), v.relay(overTCP) // a dial to a dead QUIC port takes dialTimeout
	hidden, command := v.serve(v.resident(), stub{}), v.start(v.command())
	command.Learn(lodgeAt(t, relay, hidden))
	command.Learn(lodgeAt(t, gone, hidden))
	require.NoError(t, gone.Close())
	ctx, cancel := context.WithTimeout(t.Context(), dialTimeout)
	defer cancel()
	require.NoError(t, command.dial(ctx, hidden.node.ID()))
}

func TestPeerThatNoRelayReachesIsSaidToBeSo(t *testing.T) {
	v := newVillage(t)
	command, absent := v.start(v.command()), board.NewKey().Peer()
	command.Learn(board.Contact{Peer: absent, Addresses: []board.Address{through(v.relay(overTCP))}})
	requireProblem(t, tryPing(t, command, absent), board.ErrUnreachable, "no relay reaches it")
}

func TestRelayLimitsTheCircuitsToOnePeer(t *testing.T) {
	v := newVillage(t)
	v.tuning.circuits = 2
	relay, hidden := v.relay(overTCP), v.serve(v.resident(), stub{})
	contact := lodgeAt(t, relay, hidden)
	call := func() error {
		command := v.start(v.command())
		command.Learn(contact)
		return tryPing(t, command, hidden.ID())
	}
	for range v.tuning.circuits {
		require.NoError(t, call())
	}
	require.ErrorIs(t, call(), board.ErrUnreachable)
}

func TestOutsidersNeitherReserveNorPassThroughARelay(t *testing.T) {
	v := newVillage(t)
	relay, hidden := v.relay(overTCP), v.serve(v.resident(), stub{})
	contact := lodgeAt(t, relay, hidden)
	for name, outsider := range map[string]*Host{"stranger": v.start(v.stranger()), "foreigner": v.start(newVillage(t).resident())} {
		outsider.Learn(contact)
		require.ErrorIs(t, tryReserve(t, relay, outsider), board.ErrDenied, name)
		require.ErrorIs(t, tryPing(t, outsider, hidden.ID()), board.ErrUnreachable, name)
		assert.False(t, hidden.connected(outsider.node.ID()), name)
		assert.ErrorIs(t, tryHello(t, outsider, relay, proto.ProtoIDv2Hop), board.ErrDenied, name)
	}
}

func TestRemovedMemberLosesTheRelayAndTheDHT(t *testing.T) {
	v := newVillage(t)
	v.tuning.vetting = pollEvery
	leaver, stayer := v.serve(v.resident(), stub{}), v.serve(v.resident(), stub{})
	var removed atomic.Bool
	config := v.resident(overTCP)
	config.Relay, config.Vet = true, func(caller board.Caller) error {
		if removed.Load() && caller.Peer == leaver.ID() {
			return board.Errorf(board.ErrDenied, "removed")
		}
		return nil
	}
	relay := v.serve(config, stub{})
	leaver.Learn(lodgeAt(t, relay, stayer))
	require.NoError(t, tryPing(t, leaver, stayer.ID()))
	kept := stayer.directConn(relay.node.ID())

	removed.Store(true)
	eventually(t, func() bool { return !stayer.connected(leaver.node.ID()) })
	require.ErrorIs(t, tryPing(t, leaver, stayer.ID()), board.ErrUnreachable)
	eventually(t, func() bool { return errors.Is(tryHello(t, leaver, relay, dhtProtocol), board.ErrDenied) })
	assert.False(t, kept.IsClosed())
}

func TestDirectConnectionTakesOverWithNothingLost(t *testing.T) {
	v := newVillage(t)
	v.tuning.handover = time.Hour
	inbox, messages := mailbox()
	began, finish := make(chan struct{}), make(chan struct{})
	inbox.call = func(ctx context.Context, _ board.Caller, request []byte) []byte {
		if string(request) != ping {
			close(began)
			pause(ctx, tooLong, finish)
		}
		return request
	}
	relay, hidden, sender := v.relay(overTCP), v.serve(v.resident(overTCP), inbox), v.start(v.resident())
	sender.Learn(lodgeAt(t, relay, hidden))
	slow := callInBackground(bounded(t), sender, hidden)
	receive(t, began)

	direct := inBackground(func() error {
		sender.node.Peerstore().AddAddrs(hidden.node.ID(), usableAddresses(hidden.Listening()), time.Hour)
		_, err := sender.node.Network().DialPeer(network.WithForceDirectDial(t.Context(), "as a punch does"), hidden.node.ID())
		return err
	})
	sent := 0
	goesDirect := func() bool {
		for range 20 {
			sender.Send(hidden.ID(), []byte(strconv.Itoa(sent)))
			sent++
		}
		for i := sent - 20; i < sent; i++ {
			require.Equal(t, strconv.Itoa(i), receive(t, messages))
		}
		require.NoError(t, tryPing(t, sender, hidden.ID()))
		conn, carried := sender.directConn(hidden.node.ID()), map[string]bool{}
		if conn != nil {
			for _, stream := range conn.GetStreams() {
				carried[string(stream.Protocol())] = true
			}
		}
		return carried[string(messageProtocol)] && carried[string(callProtocol)]
	}
	for ctx := bounded(t); !goesDirect(); {
		require.NoError(t, ctx.Err())
	}
	require.NoError(t, receive(t, direct))
	close(finish)
	require.NoError(t, receive(t, slow), "a call under way finishes where it began")
}

func TestRelayedConnectionClosesAfterTheHandover(t *testing.T) {
	v := newVillage(t)
	v.tuning.handover = time.Millisecond
	relay, hidden, sender := v.relay(overTCP), v.serve(v.resident(overTCP), stub{}), v.start(v.resident())
	sender.Learn(lodgeAt(t, relay, hidden))
	require.NoError(t, sender.dial(bounded(t), hidden.node.ID()))
	relayed := sender.node.Network().ConnsToPeer(hidden.node.ID())[0]
	require.True(t, isRelayed(relayed))
	require.NoError(t, tryPing(t, sender, hidden.ID()))

	_, err := sender.node.Network().DialPeer(network.WithForceDirectDial(bounded(t), "as a punch does"), hidden.node.ID())
	require.NoError(t, err)
	eventually(t, relayed.IsClosed)
	assert.True(t, sender.conns.admitted(sender.directConn(hidden.node.ID())), "or it would be evicted while idle")
}
