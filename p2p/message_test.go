package p2p

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestMessagesArriveInOrder(t *testing.T) {
	const count = 5000
	onEachPath(t, func(t *testing.T, connect connector) {
		handler, messages := mailbox()
		client, server := connect(handler)
		for i := range count {
			client.Send(server.ID(), fmt.Append(nil, i))
		}
		for i := range count {
			require.Equal(t, strconv.Itoa(i), receive(t, messages))
		}
	})
}

func TestMessageNamesItsSender(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		senders := make(chan board.Caller, 1)
		client, server := connect(stub{message: func(from board.Caller, _ []byte) { senders <- from }})
		client.Send(server.ID(), nil)
		from := receive(t, senders)
		assert.Equal(t, client.ID(), from.Peer)
		assert.True(t, from.Resident())
	})
}

func TestOversizeMessageIsDroppedAlone(t *testing.T) {
	onEachPath(t, func(t *testing.T, connect connector) {
		handler, messages := mailbox()
		client, server := connect(handler)
		client.Send(server.ID(), make([]byte, MaxFrame+1))
		client.Send(server.ID(), make([]byte, MaxFrame))
		require.Equal(t, MaxFrame, len(receive(t, messages)))
	})
}

func TestBlockedMessageHoldsBackNeitherCallsNorOtherSenders(t *testing.T) {
	arrived, unblock := make(chan string, 2), make(chan struct{})
	defer close(unblock)
	v := newVillage(t)
	client, server := v.pair(overTCP, stub{message: func(_ board.Caller, frame []byte) {
		arrived <- string(frame)
		<-unblock
	}})
	client.Send(server.ID(), []byte("first"))
	require.Equal(t, "first", receive(t, arrived))

	require.NoError(t, tryPing(t, client, server.ID()))
	v.start(v.resident(), server).Send(server.ID(), []byte("other"))
	require.Equal(t, "other", receive(t, arrived))
}

func TestOrderHoldsAcrossAReconnection(t *testing.T) {
	arrived, unblock := make(chan string, maxQueuedFrames), make(chan struct{})
	client, server := newVillage(t).pair(overTCP, stub{message: func(_ board.Caller, frame []byte) {
		if string(frame) == "old" {
			arrived <- "old began"
			<-unblock
		}
		arrived <- string(frame)
	}})
	inbox := func() *inbox {
		server.mu.Lock()
		defer server.mu.Unlock()
		return server.inboxes[client.ID()]
	}
	client.Send(server.ID(), []byte("old"))
	require.Equal(t, "old began", receive(t, arrived))
	first := inbox()

	require.NoError(t, client.node.Network().ClosePeer(libp2pID(server.ID())))
	eventually(t, func() bool {
		client.Send(server.ID(), []byte("new"))
		return inbox() != first
	})
	require.NoError(t, tryPing(t, client, server.ID()))
	close(unblock)
	assert.Equal(t, "old", receive(t, arrived))
	assert.Equal(t, "new", receive(t, arrived))
}

func TestSenderLearnsAtOnceThatItsPeerHasDied(t *testing.T) {
	v, gone := newVillage(t), make(chan board.PeerID, 1)
	handler, messages := mailbox()
	server := v.serve(v.resident(overTCP), handler)
	sender := v.serve(v.resident(overTCP), stub{unreachable: func(peer board.PeerID) { gone <- peer }})
	sender.Learn(contactOf(server))
	sender.Send(server.ID(), []byte("hello"))
	receive(t, messages)
	require.Empty(t, gone)

	require.NoError(t, server.Close())
	assert.Equal(t, server.ID(), receive(t, gone))
}

func TestMessagesToADeadPeerAreForgotten(t *testing.T) {
	client, server := newVillage(t).pair(overTCP, stub{})
	require.NoError(t, server.Close())
	client.Send(server.ID(), []byte("lost"))
	eventually(t, func() bool {
		client.mu.Lock()
		defer client.mu.Unlock()
		return len(client.outboxes) == 0
	})
}

func TestQueueRefusesPastItsLimits(t *testing.T) {
	for size, fit := range map[int]int{1: maxQueuedFrames, MaxFrame: maxQueuedBytes / MaxFrame} {
		q, f := newQueue(), frame{body: make([]byte, size)}
		for range fit {
			require.True(t, q.push(f))
		}
		assert.False(t, q.push(f))
		assert.Equal(t, fit, len(q.take()))
		assert.True(t, q.push(f))
	}
}
