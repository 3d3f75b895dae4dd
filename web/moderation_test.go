package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/web/api"
)

func TestADeletionShowsInTheVeryNextRead(t *testing.T) {
	s := newSite(t)
	require.Equal(t, []string{"first"}, s.texts()) // which fills the caches
	assert.Regexp(t, fmt.Sprintf(`^\{"time":"\S+Z","by":"\S{9}","act":"delete","thread":"%s","number":1,"author":"\S{9}","words":"deleted >>1 of %[1]s","earlier":false,"lagging":0\}`, s.thread),
		s.call("POST", "/acts", fmt.Sprintf(`{"act": "delete", "thread": "%s", "number": 1}`, s.thread)).body)
	assert.Equal(t, []string{""}, s.texts())
	assert.Equal(t, "false", s.call("GET", s.posts, "").header.Get(api.HeaderDeleted))

	_, err := s.client.Moderate(t.Context(), api.Order{Act: board.ActDeleteThread, Thread: s.thread})
	require.NoError(t, err)
	header := s.call("GET", s.posts, "").header
	assert.Equal(t, []string{"true", "true", ""}, []string{header.Get(api.HeaderDeleted), header.Get(api.HeaderClosed), header.Get(api.HeaderTitle)})
	assert.Empty(t, s.call("GET", "/threads", "").body)
}

func TestAnOrderIsReadStrictly(t *testing.T) {
	s := newSite(t)
	for body, says := range map[string]string{
		`{}`: "not a kind of act",
		`{"act": "delete-thread", "thread": "%s", "number": 1}`: `takes "thread", and nothing else`,
		`{"act": "delete", "thread": "%s"}`:                     "number is missing",
		`{"act": "ban", "thread": "%s"}`:                        `takes "author"`,
		`{"act": "pin"}`:                                        `takes "thread"`,
		`{"act": "close", "thread": "%s"}`:                      "closed by a transaction",
	} {
		s.refuses(s.call("POST", "/acts", strings.ReplaceAll(body, "%s", s.thread.String())), http.StatusBadRequest, board.ErrInvalid, says)
	}
	assert.Empty(t, s.call("GET", "/acts", "").body)
}

// Any order is done, or refused with a cause that is the caller's.
func FuzzOrders(f *testing.F) {
	s := newSite(f)
	f.Add(fmt.Sprintf(`{"act": "delete", "thread": "%s", "number": 4294967295}`, s.thread))
	f.Add(`{"act": "revoke", "invite": "kairan1aaaa"}`)
	f.Add(`{"act": "remove", "author": "ID:\u0000"}`)
	f.Fuzz(func(t *testing.T, body string) {
		s := s
		s.TB = t
		assert.Less(t, s.call("POST", "/acts", body).status, http.StatusInternalServerError)
	})
}
