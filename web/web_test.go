package web_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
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

const token = "the-token-of-this-test"

// A site is a network of one peer with one thread, and its API.
type site struct {
	testing.TB
	peer   *peer.Peer
	server *web.Server
	client *api.Client
	thread board.Alias
	posts  string // the path of the thread's posts
}

func newSite(t testing.TB) site {
	h := home.At(t.TempDir())
	require.NoError(t, peer.Found(h, "Test"))
	running, err := peer.Start(h, home.Options{Listen: []board.Address{"/ip4/127.0.0.1/tcp/0"}}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	listener, _, err := web.APIDoor.Listen("", "")
	require.NoError(t, err)
	server := web.Serve(listener, running, h.Owner, token)
	s := site{TB: t, peer: running, server: server, client: api.NewClient(server.URL(), token, nil)}
	t.Cleanup(func() {
		s.client.Close()
		assert.NoError(t, server.Close())
		assert.NoError(t, running.Close())
	})
	receipt, err := s.client.NewThread(t.Context(), board.General, api.ThreadDraft{Title: "お茶 100%\x1b", Draft: api.Draft{Text: "first"}}, api.Delivery{})
	require.NoError(t, err)
	s.thread, s.posts = receipt.Thread, fmt.Sprintf("/boards/general/threads/%d/posts", receipt.Thread.Key)
	return s
}

// An exchange is a reply as curl would see it.
type exchange struct {
	status int
	header http.Header
	body   string
}

// call makes a request that bears the token, unless a header replaces it.
func (s site) call(method, path, body string, header ...string) exchange {
	request, err := http.NewRequestWithContext(s.Context(), method, s.server.URL()+api.Prefix+path, strings.NewReader(body))
	require.NoError(s, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	for _, line := range header {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(s, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return exchange{response.StatusCode, response.Header, string(reply)}
}

func (s site) refuses(got exchange, status int, kind board.Kind, cause string) {
	s.Helper()
	var problem api.Problem
	require.NoError(s, json.Unmarshal([]byte(got.body), &problem), got.body)
	assert.Equal(s, status, got.status, got.body)
	assert.Equal(s, kind, problem.Kind)
	assert.Contains(s, problem.Message, cause)
}

func (s site) post(text string) api.Receipt {
	receipt, err := s.client.Post(s.Context(), s.thread, api.Draft{Text: text}, api.Delivery{})
	require.NoError(s, err)
	return receipt
}

func (s site) texts() (texts []string) {
	require.NoError(s, s.client.Read(s.Context(), s.thread, api.ReadOptions{}, ignore[api.Heading], func(post api.Post) error {
		texts = append(texts, post.Text)
		return nil
	}))
	return texts
}

func ignore[T any](T) error { return nil }

// follow returns the posts as they are pushed, and then why the reply ended.
func (s site) follow(ctx context.Context, client *api.Client, posts board.Range) (<-chan api.Post, <-chan error) {
	pushed, ended := make(chan api.Post, 10), make(chan error, 1)
	go func() {
		defer close(pushed)
		ended <- client.Read(ctx, s.thread, api.ReadOptions{Range: posts, Follow: true}, ignore[api.Heading], func(post api.Post) error {
			pushed <- post
			return nil
		})
	}()
	return pushed, ended
}
