package p2p

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// commandsOfOneHome returns a way to start hosts with new keys and one author.
func (v *village) commandsOfOneHome(server *Host) (start func() *Host) {
	identity := v.identity(board.NewKey().Peer())
	return func() *Host {
		config := v.stranger()
		config.Pass = identity.Pass(config.Key.Peer())
		return v.start(config, server)
	}
}

func (h *Host) allowanceOf(other *Host) *allowance {
	h.allowances.mu.Lock()
	defer h.allowances.mu.Unlock()
	return h.allowances.holders[other.self.Certificate.Author]
}

func openWire(t *testing.T, from, to *Host) *wire {
	w, err := from.open(bounded(t), to.ID(), callProtocol)
	require.NoError(t, err)
	t.Cleanup(w.close)
	return w
}

func TestNewKeysGetAMemberNoMoreConnections(t *testing.T) {
	v := newVillage(t)
	v.tuning.memberConnections = 2
	server := v.serve(v.resident(overTCP), stub{})
	command := v.commandsOfOneHome(server)
	first, second, third := command(), command(), command()
	require.NoError(t, tryPing(t, first, server.ID()))
	require.NoError(t, tryPing(t, second, server.ID()))
	requireProblem(t, tryPing(t, third, server.ID()), board.ErrBusy, "2 connections")
	require.NoError(t, tryPing(t, v.start(v.resident(), server), server.ID()), "another member")

	require.NoError(t, first.Close())
	eventually(t, func() bool { return tryPing(t, third, server.ID()) == nil })
}

func TestNewKeysGetAMemberNoMoreStreams(t *testing.T) {
	const each = 128
	v := newVillage(t)
	server := v.serve(v.resident(overTCP), stub{})
	command := v.commandsOfOneHome(server)
	var last *wire
	for range maxMemberStreams / each {
		host := command()
		for range each {
			last = openWire(t, host, server)
		}
	}
	late := command()
	requireProblem(t, tryPing(t, late, server.ID()), board.ErrBusy, "streams")
	require.NoError(t, tryPing(t, v.start(v.resident(), server), server.ID()), "another member")
	last.close()
	eventually(t, func() bool { return tryPing(t, late, server.ID()) == nil })
}

func TestNewKeysGetAMemberNoMoreCallsInFlight(t *testing.T) {
	const window = maxMemberCallBytes / MaxFrame
	v, handler := newVillage(t), newStaller()
	server := v.serve(v.resident(overTCP), handler.stub)
	command, request := v.commandsOfOneHome(server), make([]byte, MaxFrame)
	ctx, cancel := context.WithCancel(bounded(t))
	defer cancel()
	var host *Host
	for range window + 1 {
		host = command()
		go func(from *Host) { _, _ = from.Call(ctx, server.ID(), request) }(host)
	}
	for range window {
		receive(t, handler.began)
	}
	// The last request has arrived in full or in part, and waits.
	held := server.allowanceOf(host)
	assert.False(t, held.calls.TryAcquire(1))
	require.NoError(t, tryPing(t, v.start(v.resident(), server), server.ID()), "another member")
	assert.Empty(t, handler.began)
}

func TestUnfinishedFramesHoldBackOnlyTheirSender(t *testing.T) {
	v := newVillage(t)
	server := v.serve(v.resident(overTCP), stub{})
	slow := v.start(v.resident(), server)
	var unfinished []*wire
	for range maxMemberArriving / MaxFrame {
		w := openWire(t, slow, server)
		_, err := w.stream.Write(frame{id: 1, body: make([]byte, MaxFrame)}.appendHeader(nil))
		require.NoError(t, err)
		unfinished = append(unfinished, w)
	}
	arriving := server.allowanceOf(slow).arriving
	eventually(t, func() bool {
		room := arriving.TryAcquire(1)
		if room {
			arriving.Release(1)
		}
		return !room
	})
	large := func(from *Host) error {
		_, err := from.Call(bounded(t), server.ID(), make([]byte, MaxFrame))
		return err
	}
	waiting := inBackground(func() error { return large(slow) })
	require.NoError(t, large(v.start(v.resident(), server)))
	assert.Empty(t, waiting)
	unfinished[0].close()
	require.NoError(t, receive(t, waiting))
}

func TestCallerWhoReadsNoRepliesIsCutOff(t *testing.T) {
	v, reply := newVillage(t), make([]byte, MaxFrame)
	var answered atomic.Int32
	server := v.serve(v.resident(overTCP), stub{call: func(context.Context, board.Caller, []byte) []byte {
		answered.Add(1)
		return reply
	}})
	deaf := v.start(v.resident(), server)
	w := openWire(t, deaf, server)
	for id := range uint64(2 * maxMemberUnsent / MaxFrame) {
		_ = w.write(frame{id: id}) // the last may find the stream gone
	}
	// Without the limit it would stay for the 45 s that a write may take.
	eventually(t, func() bool { return server.allowanceOf(deaf) == nil })
	assert.Greater(t, int(answered.Load()), maxMemberUnsent/MaxFrame)
}

func TestStrangersCrowdOutOnlyEachOther(t *testing.T) {
	v := newVillage(t)
	v.tuning.lobby, v.tuning.admission = 12, 2*tooLong
	server := v.serve(v.resident(overTCP), stub{})
	inside := v.start(v.resident(), server)
	require.NoError(t, tryPing(t, inside, server.ID()))
	conn := inside.directConn(server.node.ID())

	for range v.tuning.lobby {
		require.NoError(t, tryPing(t, v.start(v.stranger(), server), server.ID()))
	}
	// Each weighs at least 3: itself, Identify and its calls.
	eventually(t, func() bool { return len(server.node.Network().Conns()) <= 1+v.tuning.lobby/3 })
	assert.False(t, conn.IsClosed())
}
