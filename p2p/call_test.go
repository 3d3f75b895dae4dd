package p2p

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestCallCarriesAnySizeUpToTheLimit(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		client, server := connect(stub{})
		for _, size := range []int{0, 1, wireBufferSize - headerSize, wireBufferSize, 200_000, MaxFrame} {
			request := bytes.Repeat([]byte("kairanban"), size/9+1)[:size]
			reply, err := client.Call(bounded(t), server.ID(), request)
			require.NoError(t, err)
			require.True(t, bytes.Equal(request, reply), "an echo of %d bytes differs", size)
		}
	})
}

func TestCallsRunAtOnceAndGetTheirOwnReplies(t *testing.T) {
	const calls = 500
	onEachPath(t, func(t *testing.T, connect connector) {
		var arrived atomic.Int32
		proceed := make(chan struct{})
		client, server := connect(stub{call: func(ctx context.Context, _ board.Caller, request []byte) []byte {
			if arrived.Add(1) == calls {
				close(proceed)
			}
			select {
			case <-proceed:
			case <-ctx.Done():
			}
			return request
		}})
		ctx := bounded(t)
		together(calls, func(i int) {
			reply, err := client.Call(ctx, server.ID(), fmt.Append(nil, i))
			assert.NoError(t, err)
			assert.Equal(t, fmt.Sprint(i), string(reply))
		})
	})
}

func TestCallsPastTheWindowWaitTheirTurn(t *testing.T) {
	const fit = maxCallBytes / MaxFrame
	handler := newStaller()
	client, server := newVillage(t).pair(overTCP, handler.stub)
	ctx, giveUp := context.WithCancel(bounded(t))
	large := make([]byte, MaxFrame)
	for range fit {
		go func() { _, _ = client.Call(ctx, server.ID(), large) }()
		receive(t, handler.began)
	}

	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := client.Call(brief, server.ID(), []byte(ping))
	requireProblem(t, err, board.ErrUnreachable, "did not answer in time")

	giveUp()
	require.NoError(t, tryPing(t, client, server.ID()))
}

func TestCancellingACallEndsItsHandlerAndNoOther(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		handler := newStaller()
		client, server := connect(handler.stub)
		bystander := callInBackground(bounded(t), client, server)
		receive(t, handler.began)
		ctx, cancel := context.WithCancel(t.Context())
		cancelled := callInBackground(ctx, client, server)
		receive(t, handler.began)

		cancel()
		require.ErrorIs(t, receive(t, cancelled), context.Canceled)
		receive(t, handler.ended)
		require.NoError(t, tryPing(t, client, server.ID()))
		assert.Empty(t, bystander)
		assert.Empty(t, handler.ended)
	})
}

func TestCallPastItsDeadlineIsUnreachable(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		client, server := connect(newStaller().stub)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		_, err := client.Call(ctx, server.ID(), nil)
		requireProblem(t, err, board.ErrUnreachable, "did not answer in time")
	})
}

func TestOversizeCallsFailAlone(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		client, server := connect(stub{call: func(_ context.Context, _ board.Caller, request []byte) []byte {
			return append(request, '!')
		}})
		_, err := client.Call(bounded(t), server.ID(), make([]byte, MaxFrame+1))
		requireProblem(t, err, board.ErrInvalid, "the request is too large")
		_, err = client.Call(bounded(t), server.ID(), make([]byte, MaxFrame))
		requireProblem(t, err, board.ErrInternal, "the reply is too large")
		require.NoError(t, tryPing(t, client, server.ID()))
	})
}

func TestEachSideOwnsWhatItReceives(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		request, cached := []byte("request"), []byte("cached")
		client, server := connect(stub{call: func(_ context.Context, _ board.Caller, request []byte) []byte {
			clear(request)
			return cached
		}})
		reply, err := client.Call(bounded(t), server.ID(), request)
		require.NoError(t, err)
		clear(reply)
		assert.Equal(t, "request", string(request))
		assert.Equal(t, "cached", string(cached))
	})
}

func TestCallGoesBackOverTheCallersConnection(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		client, server := newVillage(t).pair(listen, stub{})
		client.Serve(stub{})
		require.NoError(t, tryPing(t, client, server.ID()))
		require.NoError(t, tryPing(t, server, client.ID()))
	})
}

func TestHostIsUnreachableUntilItServes(t *testing.T) {
	v := newVillage(t)
	server := v.start(v.resident(overTCP))
	client := v.start(v.resident(), server)
	requireProblem(t, tryPing(t, client, server.ID()), board.ErrUnreachable, "is not serving")
	requireProblem(t, tryPing(t, server, server.ID()), board.ErrUnreachable, "is not serving")

	server.Serve(stub{})
	require.NoError(t, tryPing(t, client, server.ID()))
}
