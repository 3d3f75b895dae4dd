package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/script"
	"kairan/web/api"
)

func TestTransactionCommitsOnceForItsKey(t *testing.T) {
	s := newSite(t)
	const body = `{"script": "expect お茶 1\npost お茶 second\nclose お茶"}`
	first := s.call("POST", "/transactions", body, "Idempotency-Key: k")
	assert.Regexp(t, fmt.Sprintf(`^\{"line":2,"action":"posted","thread":"%s","number":2,"id":"\w{64}","copies":1\}
\{"line":3,"action":"closed","thread":"%[1]s","number":2,"copies":1\}
$`, s.thread), first.body)
	assert.Equal(t, first.body, s.call("POST", "/transactions", body, "Idempotency-Key: k").body)
	s.refuses(s.call("POST", "/transactions", body), http.StatusConflict, board.ErrAborted, "line 1: ")
	assert.Equal(t, []string{"first", "second"}, s.texts())
}

func TestTransactionLimits(t *testing.T) {
	s := newSite(t)
	text := strings.Repeat("\x01", board.MaxTextBytes) // each is six bytes of JSON
	effects, err := s.client.Transact(t.Context(), strings.Repeat("post お茶 "+text+"\n", board.MaxScriptBytes/len(text)), "", 0)
	require.NoError(t, err)
	assert.Len(t, effects, board.MaxScriptBytes/len(text))

	s.refuses(s.call("POST", "/transactions", `{}`), http.StatusBadRequest, board.ErrInvalid, "no statements")
	s.refuses(s.call("POST", "/transactions", `{"script": "close Cocoa"}`), http.StatusNotFound, board.ErrNotFound, "line 1: no thread matches")
	s.refuses(s.call("POST", "/transactions", strings.Repeat(" ", 8*script.MaxBytes+1)), http.StatusRequestEntityTooLarge, board.ErrInvalid, "too large")
}

func TestSuccessorIsLinkedBothWays(t *testing.T) {
	s := newSite(t)
	_, err := s.client.Set(t.Context(), api.Change{Key: "max-posts", Value: "1"})
	require.NoError(t, err)
	successor, err := s.client.Next(t.Context(), s.thread, api.ThreadDraft{}, "", 0)
	require.NoError(t, err)
	assert.True(t, successor.Opened)
	assert.JSONEq(t, fmt.Sprintf(`{"thread": "%s", "previous": "%s", "opened": false}`, successor.Thread, s.thread),
		s.call("POST", strings.TrimSuffix(s.posts, "posts")+"next", "").body)

	assert.Equal(t, successor.Thread.String(), s.call("GET", s.posts, "").header.Get(api.HeaderNext))
	next := s.call("GET", fmt.Sprintf("/boards/general/threads/%d/posts", successor.Thread.Key), "")
	assert.Equal(t, s.thread.String(), next.header.Get(api.HeaderPrevious))
}
