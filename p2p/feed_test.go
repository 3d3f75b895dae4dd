package p2p

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestFeedDeliversEveryFrameAndEnds(t *testing.T) {
	const count = 1000
	onEachPath(t, func(t *testing.T, connect connector) {
		client, server := connect(stub{feed: func(_ context.Context, request []byte, send func([]byte) error) {
			for i := range count {
				assert.NoError(t, send(fmt.Appendf(nil, "%s %d", request, i)))
			}
		}})
		received := 0
		require.NoError(t, client.Subscribe(bounded(t), server.ID(), []byte("post"), func(frame []byte) error {
			require.Equal(t, fmt.Sprint("post ", received), string(frame))
			received++
			return nil
		}))
		assert.Equal(t, count, received)
	})
}

func TestSubscribersErrorEndsTheFeed(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		lateSend := make(chan error, 1)
		client, server := connect(stub{feed: func(ctx context.Context, _ []byte, send func([]byte) error) {
			_ = send(nil)
			<-ctx.Done()
			lateSend <- send(nil)
		}})
		enough := errors.New("enough")
		err := client.Subscribe(bounded(t), server.ID(), nil, func([]byte) error { return enough })
		assert.Same(t, enough, err)
		assert.Error(t, receive(t, lateSend))
	})
}

func TestCancellingASubscriptionEndsTheFeed(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		handler := newStaller()
		client, server := connect(handler.stub)
		ctx, cancel := context.WithCancel(t.Context())
		result := subscribeInBackground(ctx, client, server)
		receive(t, handler.began)
		cancel()
		require.ErrorIs(t, receive(t, result), context.Canceled)
		receive(t, handler.ended)
	})
}

func TestOversizeFeedFramesAreRefused(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		client, server := connect(stub{feed: func(_ context.Context, _ []byte, send func([]byte) error) {
			assert.ErrorIs(t, send(make([]byte, MaxFrame+1)), board.ErrInvalid)
			assert.NoError(t, send(make([]byte, MaxFrame)))
		}})
		err := client.Subscribe(bounded(t), server.ID(), make([]byte, MaxFrame+1), ignoreFrame)
		requireProblem(t, err, board.ErrInvalid, "the request is too large")

		var sizes []int
		require.NoError(t, client.Subscribe(bounded(t), server.ID(), nil, func(frame []byte) error {
			sizes = append(sizes, len(frame))
			return nil
		}))
		assert.Equal(t, []int{MaxFrame}, sizes)
	})
}

func TestFeedsPastTheLimitAreBusy(t *testing.T) {
	onEachTransport(t, func(t *testing.T, listen board.Address) {
		handler := newStaller()
		client, server := newVillage(t).pair(listen, handler.stub)
		ctx, leaveAll := context.WithCancel(t.Context())
		defer leaveAll()
		for range maxFeeds {
			subscribeInBackground(ctx, client, server)
		}
		for range maxFeeds {
			receive(t, handler.began)
		}
		requireProblem(t, client.Subscribe(bounded(t), server.ID(), nil, ignoreFrame), board.ErrBusy, "200 feeds")
		require.NoError(t, tryPing(t, client, server.ID()))

		leaveAll()
		eventually(t, func() bool { return server.countFeeds(client.ID(), 0) == 0 })
		subscribeInBackground(bounded(t), client, server)
		receive(t, handler.began)
	})
}
