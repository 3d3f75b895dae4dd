package web_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/web"
	"kairan/web/api"
)

// FuzzAPI sends a running peer any path, query, key and body. Each reply must be
// JSON, and none may blame the peer.
func FuzzAPI(f *testing.F) {
	s := newSite(f)
	const thread = "/THREAD"
	for _, seed := range [][3]string{
		{thread + "/posts", "range=l50&fresh&from=abcd", ""},
		{thread + "/posts", "timeout=1s&typed=2026-01-01T09:00:00Z", `{"text":"\u304a茶","name":"a#b","sage":true}`},
		{thread + "/next", "", `{"title":"2"}`},
		{thread + "/move", "", `{"to":2}`},
		{"/boards/general/threads", "", `{"title":"Tea","text":"x"}`},
		{"/boards", "", `{"board":"tea","title":"Tea"}`},
		{"/transactions", "", `{"script":"begin\nexpect お茶 1\nabort"}`},
		{"/resolve", "thread=http://localhost/general/1767225600", ""},
		{"/verify", "thread=general/1767225600", ""},
		{"/settings", "", `{"key":"rate","value":"5"}`},
		{"/invites", "", `{"uses":1,"expires":"7d"}`},
		{"/managers", "", `{"peer":"abcd"}`},
		{"/groups/1/merge", "", `{"from":1}`},
		{"/outbox/posts/1/cancel", "", "{}"},
	} {
		f.Add(seed[0], seed[1], "key", seed[2])
	}
	transport := new(http.Transport)
	f.Cleanup(transport.CloseIdleConnections)
	f.Fuzz(func(t *testing.T, path, query, key, body string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond) // a reply may rightly go on for ever
		defer cancel()
		method := http.MethodPost
		if body == "" {
			method = http.MethodGet
		}
		request, err := http.NewRequestWithContext(ctx, method, s.server.URL(), strings.NewReader(body))
		require.NoError(t, err)
		request.URL.Path, request.URL.RawQuery = api.Prefix+strings.Replace(path, thread, strings.TrimSuffix(s.posts, "/posts"), 1), query
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(api.HeaderIdempotencyKey, key)
		response, err := transport.RoundTrip(request)
		if err != nil {
			require.NotErrorIs(t, err, io.EOF, "the handler has panicked")
			return
		}
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		require.NotEqual(t, http.StatusInternalServerError, response.StatusCode, "%s", reply)
		if err == nil && strings.Contains(response.Header.Get("Content-Type"), "json") {
			for line := range strings.Lines(string(reply)) {
				require.True(t, json.Valid([]byte(line)), line)
			}
		}
	})
}

func FuzzParseAddress(f *testing.F) {
	for _, text := range []string{"localhost:80", "[::1]:0", "[::ffff:127.0.0.1]:1", "0.0.0.0:80"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := web.APIDoor.Parse(text); err != nil {
			require.NotEmpty(t, board.Explain(err).Hint)
		} else {
			require.True(t, address.Addr().IsLoopback())
		}
	})
}
