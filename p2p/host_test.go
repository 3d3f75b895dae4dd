package p2p

import (
	"bytes"
	"context"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestTakenPortIsRefusedUntilItIsFree(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		client, first := v.pair(listen, stub{})
		require.NoError(t, tryPing(t, client, first.ID()))
		taken := first.Listening()[0]

		// One address that works must not hide one that does not.
		_, err := New(v.resident(overTCP, taken))
		hint := requireProblem(t, err, board.ErrInvalid, "cannot listen on "+string(taken)+": the port is taken")
		assert.Contains(t, hint, "--listen")

		require.NoError(t, first.Close())
		assert.Equal(t, []board.Address{taken}, v.start(v.resident(taken)).Listening())
	})
}

func TestAPortThatIsTakenAsItIsOfferedIsPassedOver(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		v := newVillage(t)
		var free board.Address
		config := v.resident(listen)
		config.Ports = func(yield func(uint16) bool) {
			taken, leaving := v.start(v.resident(listen)), v.start(v.resident(listen))
			free = leaving.Listening()[0]
			require.NoError(t, leaving.Close())
			ports := portsOf(usableAddresses(append(taken.Listening(), free)))
			_ = yield(uint16(ports[0])) && yield(uint16(ports[1]))
		}
		listening := v.start(config).Listening()
		assert.Equal(t, []board.Address{free}, listening)

		// With none to be had, the system chooses.
		config.Ports = slices.Values([]uint16{portOf(usableAddresses(listening)[0])})
		other := v.start(config).Listening()
		require.Len(t, other, 1)
		assert.NotContains(t, []board.Address{free, listen}, other[0])
	})
}

func TestBadListenAddressesAreRefused(t *testing.T) {
	for address, says := range map[board.Address]string{
		"127.0.0.1:4001":          "is not a multiaddr",
		"/ip4/127.0.0.1/udp/0":    "is not a TCP or QUIC address",
		"/dns4/localhost/tcp/0":   "it is a name, not an IP address",
		"/ip4/127.0.0.1/tcp/0/ws": "is not a TCP or QUIC address",
	} {
		_, err := New(newVillage(t).resident(address))
		assert.NotEmpty(t, requireProblem(t, err, board.ErrInvalid, says))
	}
}

func TestListeningGivesTheRealPortsInOrder(t *testing.T) {
	v := newVillage(t)
	listening := v.start(v.resident(overQUIC, overTCP, overQUIC)).Listening()
	require.Len(t, listening, 2)
	assert.Regexp(t, `^/ip4/127.0.0.1/udp/[1-9]\d+/quic-v1$`, listening[0])
	assert.Regexp(t, `^/ip4/127.0.0.1/tcp/[1-9]\d+$`, listening[1])
}

func TestClosingAHostEndsItsCallsAndFeeds(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		handler := newStaller()
		client, server := connect(handler.stub)
		call, feed := callInBackground(bounded(t), client, server), subscribeInBackground(bounded(t), client, server)
		receive(t, handler.began)
		receive(t, handler.began)

		require.NoError(t, client.Close())
		for _, err := range []error{
			receive(t, call),
			receive(t, feed),
			tryPing(t, client, server.ID()),
			client.Subscribe(bounded(t), server.ID(), nil, ignoreFrame),
		} {
			requireProblem(t, err, board.ErrUnreachable, "shutting down")
		}
		receive(t, handler.ended)
		receive(t, handler.ended)
	})
}

func TestCloseWaitsForTheHandler(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		handler := newStaller()
		client, server := connect(handler.stub)
		call, feed := callInBackground(bounded(t), client, server), subscribeInBackground(bounded(t), client, server)
		receive(t, handler.began)
		receive(t, handler.began)

		require.NoError(t, server.Close())
		assert.Len(t, handler.ended, 2)
		assert.ErrorIs(t, receive(t, call), board.ErrUnreachable)
		assert.ErrorIs(t, receive(t, feed), board.ErrUnreachable, "a feed that is cut off has not ended")
	})
}

func TestCloseLeavesNoGoroutines(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		// Goroutines inherit a label from the one that starts them.
		pprof.Do(t.Context(), pprof.Labels("test", t.Name()), func(ctx context.Context) {
			v, handler := newVillage(t), newStaller()
			manager := v.serve(v.resident(listen), handler.stub)
			config := v.resident(listen)
			config.Managers = []board.Contact{contactOf(manager)}
			member, command := v.serve(config, handler.stub), v.start(v.command(contactOf(manager)))
			for _, from := range []*Host{manager, member, command} {
				from.Send(manager.ID(), nil)
				from.Send(board.NewKey().Peer(), nil)
				callInBackground(ctx, from, manager)
				subscribeInBackground(ctx, from, manager)
				receive(t, handler.began)
				receive(t, handler.began)
			}
			require.NotEmpty(t, goroutinesLabelled(t.Name()))
			for _, host := range []*Host{member, manager, command} {
				require.NoError(t, host.Close())
			}
		})
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			assert.Empty(collect, goroutinesLabelled(t.Name()))
		}, tooLong, pollEvery)
	})
}

func goroutinesLabelled(label string) (stacks []string) {
	var profile bytes.Buffer
	_ = pprof.Lookup("goroutine").WriteTo(&profile, 1)
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, label) {
			stacks = append(stacks, stack)
		}
	}
	return stacks
}
