package replica

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"kairan/board"
	"kairan/groups"
)

func enqueueAll(w *writers, authors string) {
	for _, author := range []byte(authors) {
		from := board.Caller{Certificate: board.Certificate{Author: board.AuthorID{author}}}
		w.enqueue(&writer{Question: groups.Question{From: from, Ticket: groups.Ticket(len(w.queued))}})
	}
}

func TestAuthorsTakeTurns(t *testing.T) {
	var w writers
	enqueueAll(&w, "ffffffaab")
	var (
		order    []byte
		flooders []groups.Ticket
	)
	for _, queued := range w.queued {
		author := queued.From.Certificate.Author[0]
		if order = append(order, author); author == 'f' {
			flooders = append(flooders, queued.Ticket)
		}
	}
	assert.Equal(t, "ffabfafff", string(order))
	assert.True(t, slices.IsSorted(flooders))
}

func TestNewcomersDoNotStarveALongQueue(t *testing.T) {
	var w writers
	enqueueAll(&w, "~~~~")
	last := w.queued[3]
	for newcomer := 'a'; newcomer <= 'z'; newcomer++ {
		enqueueAll(&w, string(newcomer))
		w.queued = w.queued[1:]
	}
	assert.NotContains(t, w.queued, last)
}
