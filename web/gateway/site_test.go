package gateway_test

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/japanese"

	"kairan/board"
	"kairan/groups/client"
	"kairan/groups/home"
	"kairan/groups/peer"
	"kairan/web"
)

const token = "the-token-of-this-test"

var loopback = []board.Address{"/ip4/127.0.0.1/tcp/0"}

// A site is a running peer with its gateway.
type site struct {
	testing.TB
	home   home.Home
	client *client.Client
	root   string
	stop   func()
	http   *http.Transport
}

func newSite(t testing.TB) *site {
	s := &site{TB: t, home: home.At(t.TempDir())}
	require.NoError(t, peer.Found(s.home, "町内会 <b>"))
	s.start(home.Options{})
	return s
}

// join adds a peer to the site's network.
func (s *site) join(options home.Options) *site {
	invite, err := s.client.Invite(s.Context(), 1, client.DefaultInviteLifetime)
	require.NoError(s, err)
	other := &site{TB: s.TB, home: home.At(s.TempDir())}
	require.NoError(s, peer.Join(s.Context(), other.home, invite, loopback))
	other.start(options)
	return other
}

func (s *site) start(options home.Options) {
	options.Listen = loopback
	running, err := peer.Start(s.home, options, slog.New(slog.DiscardHandler))
	require.NoError(s, err)
	apiListener, _, err := web.APIDoor.Listen("", "")
	require.NoError(s, err)
	listener, _, err := web.GatewayDoor.Listen("127.0.0.1:0", "")
	require.NoError(s, err)
	server := web.Serve(apiListener, running, s.home.Owner, token)
	gateway := server.OpenGateway(listener, running, s.home, token)
	s.client, s.root, s.http = running.Client(), gateway.URL(), &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	s.stop = func() {
		s.stop = func() {}
		s.http.CloseIdleConnections()
		assert.NoError(s, cmp.Or(gateway.Close(), server.Close(), running.Close()))
	}
	s.Cleanup(func() { s.stop() })
}

func (s *site) restart() {
	s.stop()
	s.start(home.Options{})
}

// An exchange is a reply, byte for byte.
type exchange struct {
	status int
	header http.Header
	raw    string
}

func (e exchange) text() string { return fromCP932(e.raw) }

func fromCP932(raw string) string {
	text, _ := japanese.ShiftJIS.NewDecoder().String(raw) // it replaces what it cannot decode
	return text
}

func (s *site) call(method, address, body string, header ...string) exchange {
	request, err := http.NewRequestWithContext(s.Context(), method, address, strings.NewReader(body))
	require.NoError(s, err)
	for _, line := range header {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	response, err := s.http.RoundTrip(request)
	require.NoError(s, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s, err)
	return exchange{response.StatusCode, response.Header, string(reply)}
}

func (s *site) get(path string, header ...string) exchange {
	return s.call(http.MethodGet, s.root+path, "", header...)
}

// submit posts pairs of names and values in CP932, and returns the page.
func (s *site) submit(pairs ...string) string {
	form := url.Values{"bbs": {"general"}}
	for i := 0; i < len(pairs); i += 2 {
		value, err := japanese.ShiftJIS.NewEncoder().String(pairs[i+1])
		require.NoError(s, err)
		form.Set(pairs[i], value)
	}
	got := s.call(http.MethodPost, s.root+"test/bbs.cgi?guid=ON", form.Encode())
	require.Equal(s, http.StatusOK, got.status)
	return got.text()
}

// A thread is one on the board "general".
type thread struct {
	*site
	alias    board.Alias
	key, dat string
}

func (s *site) newThread(title string, texts ...string) thread {
	receipt, err := s.client.NewThread(s.Context(), board.General, title, client.Draft{Content: board.Content{Text: texts[0]}})
	require.NoError(s, err)
	key := strings.TrimPrefix(receipt.Thread.String(), "general/")
	t := thread{s, receipt.Thread, key, "general/dat/" + key + ".dat"}
	t.post(texts[1:]...)
	return t
}

func (t thread) post(texts ...string) {
	for _, text := range texts {
		_, err := t.client.Post(t.Context(), t.alias, client.Draft{Content: board.Content{Text: text}})
		require.NoError(t, err)
	}
}

func (t thread) posts() (posts []board.Post) {
	require.NoError(t, t.client.Read(t.Context(), t.alias, client.ReadOptions{}, func(page client.Page) error {
		posts = append(posts, page.Posts...)
		return nil
	}))
	return posts
}

func (t thread) moderate(kind board.ActKind, number board.Number) {
	_, err := t.client.Moderate(t.Context(), client.Order{Kind: kind, Thread: t.alias, Number: number})
	require.NoError(t, err)
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func lengths(raw string) (each []int) {
	for _, line := range lines(raw) {
		each = append(each, len(line))
	}
	return each
}
