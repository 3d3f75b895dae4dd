package web_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/web/api"
)

func (s site) ticket(wanted api.LinkRequest) (body string) {
	link, err := s.client.Link(s.Context(), wanted)
	require.NoError(s, err)
	_, ticket, _ := strings.Cut(link.Page, "?ticket=")
	return `{"ticket":"` + ticket + `"}`
}

func objectIn[T any](s site, got exchange) (object T) {
	s.Helper()
	require.Equal(s, http.StatusOK, got.status, got.body)
	require.NoError(s, json.Unmarshal([]byte(got.body), &object))
	return object
}

func TestATicketWorksOnceAndOnlyFromThePage(t *testing.T) {
	s := newSite(t)
	const nobody = "Authorization: "
	for _, launch := range []bool{false, true} {
		ticket := s.ticket(api.LinkRequest{Launch: launch})
		s.refuses(s.call("POST", "/session", ticket, nobody, "Origin: http://127.0.0.1:1"), http.StatusForbidden, board.ErrDenied, "another site")
		s.refuses(s.call("POST", "/session", ticket, nobody, "Host: rebound.example"), http.StatusForbidden, board.ErrDenied, "Host")
		session := objectIn[api.Session](s, s.call("POST", "/session", ticket, nobody))
		assert.NotContains(t, session.Key, token)
		assert.True(t, session.Owner)
		s.refuses(s.call("POST", "/session", ticket, nobody), http.StatusForbidden, board.ErrDenied, "has been used")
	}
	s.refuses(s.call("POST", "/session", `{"ticket":""}`, nobody), http.StatusForbidden, board.ErrDenied, "has been used")
	s.refuses(s.call("POST", "/links", "", nobody), http.StatusUnauthorized, board.ErrDenied, "token")
}

func TestALinkNamesItsThread(t *testing.T) {
	s := newSite(t)
	link, err := s.client.Link(t.Context(), api.LinkRequest{Thread: s.thread})
	require.NoError(t, err)
	thread, err := s.client.Resolve(t.Context(), link.Page, 0)
	require.NoError(t, err)
	assert.Equal(t, s.thread, thread)
}

func TestThePagesKeyOpensLessThanTheToken(t *testing.T) {
	s := newSite(t)
	key := "Authorization: Bearer " + objectIn[api.Session](s, s.call("POST", "/session", s.ticket(api.LinkRequest{}))).Key
	assert.Equal(t, http.StatusOK, s.call("POST", s.posts, `{"text":"from the page"}`, key).status)
	for _, route := range []string{
		"GET /stores", "GET /contacts", "POST /retire", "POST /erase", "POST /managers", "POST /links", "POST /transactions", "POST /groups/1/recover",
	} {
		method, path, _ := strings.Cut(route, " ")
		s.refuses(s.call(method, path, "", key), http.StatusForbidden, board.ErrDenied, "the page's key")
	}
	s.refuses(s.call("POST", s.posts, `{"text":"forged"}`, key, "Sec-Fetch-Site: same-site"), http.StatusForbidden, board.ErrDenied, "another site")
	assert.Equal(t, []string{"first", "from the page"}, s.texts())
}

func TestThePageAndAllThatItNamesAreServedWithoutAToken(t *testing.T) {
	s := newSite(t)
	get := func(path string) string {
		response, err := http.Get(s.server.URL() + path)
		require.NoError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, response.StatusCode, path)
		assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'", path)
		assert.Equal(t, "no-referrer", response.Header.Get("Referrer-Policy"), path)
		assert.Empty(t, response.Cookies())
		return string(body)
	}
	named := regexp.MustCompile(`/page/\w+/[\w/]+\.\w+`).FindAllString(get("/")+get("/worker.js"), -1)
	require.NotEmpty(t, named)
	for _, path := range named {
		get(path)
	}
}

func TestNewsTellsEachDeletionOnce(t *testing.T) {
	s := newSite(t)
	after := func(cursor string) api.News { return objectIn[api.News](s, s.call("GET", "/news?after="+cursor, "")) }
	remove := func(text string) api.Deletion {
		receipt := s.post(text)
		outcome, err := s.client.Moderate(t.Context(), api.Order{Act: board.ActDelete, Thread: s.thread, Number: receipt.Number})
		require.NoError(t, err)
		return api.Deletion{Act: board.ActDelete, Thread: s.thread, Number: receipt.Number, ID: receipt.ID, Author: outcome.Author}
	}
	quiet := after("")
	assert.Empty(t, quiet.Deletions)
	assert.True(t, quiet.Moderator)

	first := remove("one")
	once := after(quiet.Cursor)
	assert.Equal(t, []api.Deletion{first}, once.Deletions)
	assert.Empty(t, after(once.Cursor).Deletions)

	second := remove("two")
	assert.Equal(t, []api.Deletion{second}, after(once.Cursor).Deletions)
	assert.Equal(t, []api.Deletion{first, second}, after("unknown").Deletions)
}
