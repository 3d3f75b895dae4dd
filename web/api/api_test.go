package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/web/api"
)

func TestDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"30s": 30 * time.Second, "1h30m": 90 * time.Minute, "7d": 7 * 24 * time.Hour} {
		var duration api.Duration
		require.NoError(t, duration.Set(text))
		assert.Equal(t, want, time.Duration(duration))
	}
	for _, text := range []string{"", "30", "0s", "-1h", "0d", "1.5d", "d", "999999d"} {
		assert.ErrorIs(t, new(api.Duration).Set(text), board.ErrInvalid, text)
	}
}

func FuzzDuration(f *testing.F) {
	f.Add("48h")
	f.Add("2400000h")
	f.Fuzz(func(t *testing.T, text string) {
		var first, second api.Duration
		if first.Set(text) == nil {
			require.NoError(t, second.Set(first.String()))
			assert.Equal(t, first, second)
		}
	})
}

var thread = board.Alias{Board: board.General, Key: 1767225600}

func serve(t *testing.T, handler http.HandlerFunc) (*httptest.Server, *api.Client) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server, api.NewClient(server.URL, "token", nil)
}

func TestAPostWithoutAnAnswerBlamesThePeer(t *testing.T) {
	server, client := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	_, err := client.Post(t.Context(), thread, api.Draft{Text: "x"}, api.Delivery{})
	assert.ErrorIs(t, err, api.ErrPeerGone)

	server.Close()
	_, err = client.Post(t.Context(), thread, api.Draft{Text: "x"}, api.Delivery{})
	assert.ErrorIs(t, err, api.ErrPeerGone)
}

func TestAListThatBreaksOffIsAnError(t *testing.T) {
	for _, sent := range []string{"{\"board\":\"a\"}\n", "{\"board\":\"a\"}\n{\"bo"} {
		_, client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, sent)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		})
		_, err := client.Boards(t.Context())
		assert.ErrorIs(t, err, api.ErrPeerGone)
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	_, client := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) })
	_, err := client.Status(t.Context())
	assert.ErrorContains(t, err, "302 Found")
}
