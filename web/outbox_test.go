package web_test

import (
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web"
	"kairan/web/api"
)

// newLoneSite serves a home whose manager is not running.
func newLoneSite(t *testing.T) site {
	h := home.At(t.TempDir())
	require.NoError(t, peer.Found(h, "Test"))
	require.NoError(t, h.SaveOptions(home.Options{Listen: []board.Address{"/ip4/127.0.0.1/tcp/0"}}))
	visitor, err := peer.Visit(h)
	require.NoError(t, err)
	listener, _, err := web.APIDoor.Listen("", "")
	require.NoError(t, err)
	server := web.Serve(listener, visitor, nil, token)
	t.Cleanup(func() {
		assert.NoError(t, server.Close())
		assert.NoError(t, visitor.Close())
	})
	return site{TB: t, server: server}
}

func TestAPostThatMustWaitIsAccepted(t *testing.T) {
	s := newLoneSite(t)
	got := s.call("POST", "/boards/general/threads/1767225600/posts?timeout=1ms", `{"text":"later","name":"Aki#secret"}`)
	require.Equal(t, http.StatusAccepted, got.status, got.body)
	var entry api.Entry
	require.NoError(t, json.Unmarshal([]byte(got.body), &entry))
	assert.Equal(t, api.StateWaiting, entry.State)
	assert.Equal(t, api.Draft{Text: "later", Name: "Aki"}, entry.Draft)
	assert.Contains(t, entry.Hint, "will be sent")

	assert.Equal(t, got.body, s.call("GET", "/outbox", "").body)
	assert.Equal(t, got.body, s.call("POST", "/outbox/posts/"+entry.ID+"/cancel", "").body)
	s.refuses(s.call("GET", "/outbox/posts/"+entry.ID, ""), http.StatusConflict, board.ErrAborted, "was cancelled")
	s.refuses(s.call("GET", "/outbox/posts/0123abcd", ""), http.StatusNotFound, board.ErrNotFound, "no post")
}
