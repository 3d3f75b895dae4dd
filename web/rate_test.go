package web_test

import (
	"log/slog"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web"
)

// guest returns the site as the API of an author who has just joined.
func (s site) guest() site {
	invite, err := s.peer.Client().Invite(s.Context(), 1, time.Hour)
	require.NoError(s, err)
	h, loopback := home.At(s.TempDir()), []board.Address{"/ip4/127.0.0.1/tcp/0"}
	require.NoError(s, peer.Join(s.Context(), h, invite, loopback))
	running, err := peer.Start(h, home.Options{Listen: loopback, NoServe: true}, slog.New(slog.DiscardHandler))
	require.NoError(s, err)
	listener, _, err := web.APIDoor.Listen("", "")
	require.NoError(s, err)
	server := web.Serve(listener, running, h.Owner, token)
	s.Cleanup(func() {
		assert.NoError(s, server.Close())
		assert.NoError(s, running.Close())
	})
	return site{TB: s.TB, peer: running, server: server, thread: s.thread, posts: s.posts}
}

func TestARefusalSaysWhenToRetry(t *testing.T) {
	s := newSite(t)
	_, err := s.peer.Client().Set(t.Context(), "rate", "3")
	require.NoError(t, err)
	guest := s.guest()
	for path, body := range map[string]string{s.posts: `{"text":"hello"}`, "/boards/general/threads": `{"title":"Tea","text":"hello"}`} {
		require.Equal(t, http.StatusOK, guest.call(http.MethodPost, path, body).status)
		refusal := guest.call(http.MethodPost, path, body)
		guest.refuses(refusal, http.StatusTooManyRequests, board.ErrTooFast, "1 a minute in your first day")
		seconds, err := strconv.Atoi(refusal.header.Get("Retry-After"))
		require.NoError(t, err)
		assert.Positive(t, seconds)
		assert.Contains(t, refusal.body, "try again in "+(time.Duration(seconds)*time.Second).String())
	}
}
