package peer

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups"
	"kairan/groups/wire"
)

// A hoarder is a machine that holds every question.
type hoarder struct {
	groups.Machine
	held []groups.Question
}

func (h *hoarder) Ask(_ time.Time, question groups.Question) { h.held = append(h.held, question) }

func TestHangingUpDoesNotFreeAShare(t *testing.T) {
	machine := &hoarder{}
	d := newDriver(machine, nil, &Peer{})
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	letIn := func(author byte) bool {
		from := board.Caller{Peer: board.Random[board.PeerID](), Certificate: board.Certificate{Author: board.AuthorID{author}, Seal: board.Seal{1}}}
		defer d.drain()
		return !errors.Is(d.ask(gone, from, &wire.Request{}).Err(), board.ErrBusy)
	}
	for range 5000 {
		letIn(1)
	}
	require.Len(t, machine.held, 1024)
	require.True(t, letIn(2))

	require.NoError(t, d.carryOut(groups.Output{Answers: []groups.Answer{{Ticket: machine.held[0].Ticket, Response: &wire.Response{}}}}))
	require.True(t, letIn(1))
	require.False(t, letIn(1))
}
