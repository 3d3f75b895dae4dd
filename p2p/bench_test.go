package p2p

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

const (
	postSize   = 500
	threadSize = 200_000
)

func BenchmarkCall(b *testing.B) {
	b.Run("small", func(b *testing.B) { benchmarkCalls(b, 1, postSize) })
	b.Run("small from 64 callers", func(b *testing.B) { benchmarkCalls(b, 64, postSize) })
	b.Run("200 KB to 16 callers", func(b *testing.B) { benchmarkCalls(b, 16, threadSize) })
}

func benchmarkCalls(b *testing.B, callers, replySize int) {
	request, reply := make([]byte, postSize), make([]byte, replySize)
	client, server := newVillage(b).pair(overTCP, stub{
		call: func(context.Context, board.Caller, []byte) []byte { return reply },
	})
	require.NoError(b, tryPing(b, client, server.ID()))
	var begun atomic.Int64
	b.ReportAllocs()
	b.ResetTimer()
	together(callers, func(int) {
		for begun.Add(1) <= int64(b.N) {
			if _, err := client.Call(b.Context(), server.ID(), request); !assert.NoError(b, err) {
				return
			}
		}
	})
}

func BenchmarkMessage(b *testing.B) {
	// The sender stays within the queue, so that nothing is dropped.
	inFlight := make(chan struct{}, maxQueuedFrames/8)
	client, server := newVillage(b).pair(overTCP, stub{message: func(board.Caller, []byte) { <-inFlight }})
	require.NoError(b, tryPing(b, client, server.ID()))
	message := make([]byte, postSize)
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		inFlight <- struct{}{}
		client.Send(server.ID(), message)
	}
	for range cap(inFlight) {
		inFlight <- struct{}{}
	}
}

// BenchmarkCommand measures what a command pays when no peer is running.
func BenchmarkCommand(b *testing.B) {
	v := newVillage(b)
	server := v.serve(v.resident(overTCP), stub{})
	b.ReportAllocs()
	for b.Loop() {
		host, err := New(v.command(contactOf(server)))
		require.NoError(b, err)
		require.NoError(b, tryPing(b, host, server.ID()))
		require.NoError(b, host.Close())
	}
}

// BenchmarkCrowd has one manager hold the connections of many members, each with
// a reservation and streams of calls and messages. Both ends count in the memory.
func BenchmarkCrowd(b *testing.B) {
	const members, dialers = 4000, 8
	for b.Loop() {
		v := newVillage(b)
		manager := v.relay(overTCP)
		together(dialers, func(int) {
			for range members / dialers {
				member := v.serve(v.resident(), stub{}, manager)
				assert.NoError(b, tryPing(b, member, manager.ID()))
				assert.NoError(b, member.reserve(bounded(b), manager.node.ID()))
				member.Send(manager.ID(), nil)
				manager.Send(member.ID(), nil)
			}
		})
		require.Len(b, manager.node.Network().Conns(), members)
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.HeapInuse+memory.StackInuse)/members/1024, "KiB/member")
	}
}
