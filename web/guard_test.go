package web_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/internal/loopback"
	"kairan/web"
)

func TestGuard(t *testing.T) {
	s := newSite(t)
	const body = `{"text":"let me in"}`
	for _, given := range []string{"", "Bearer", "Bearer wrong", "Bearer " + token + "x", "Basic " + token, token} {
		s.refuses(s.call("POST", s.posts, body, "Authorization: "+given), http.StatusUnauthorized, board.ErrDenied, "token")
		s.refuses(s.call("GET", "/status", "", "Authorization: "+given), http.StatusUnauthorized, board.ErrDenied, "token")
	}
	for _, host := range []string{"rebound.example", "localhost.example:80", "127.0.0.1.example", "192.0.2.7"} {
		s.refuses(s.call("GET", "/status", "", "Host: "+host), http.StatusForbidden, board.ErrDenied, "Host")
	}
	for _, header := range []string{"Origin: https://other.example", "Origin: null", "Sec-Fetch-Site: cross-site"} {
		s.refuses(s.call("POST", s.posts, body, header), http.StatusForbidden, board.ErrDenied, "another site")
	}
	assert.Equal(t, []string{"first"}, s.texts())

	for _, header := range []string{"Host: localhost:1", "Host: [::1]:1", "Origin: " + s.server.URL(), "Authorization: bearer " + token} {
		assert.Equal(t, http.StatusOK, s.call("POST", s.posts, body, header).status, header)
	}
}

func TestOnlyLoopbackAddressesParse(t *testing.T) {
	for _, address := range []string{"127.0.0.1:80", "localhost:0", "[::1]:80"} {
		_, err := web.APIDoor.Parse(address)
		assert.NoError(t, err, address)
	}
	for _, address := range []string{"", "80", ":80", "0.0.0.0:80", "[::]:80", "192.0.2.7:80", "board.example:80", "127.0.0.1", "127.0.0.1:65536"} {
		_, err := web.APIDoor.Parse(address)
		assert.ErrorIs(t, err, board.ErrInvalid, address)
	}
}

func TestListenKeepsItsPort(t *testing.T) {
	anyPort := loopback.IP().String() + ":0"
	first, chosen, err := web.APIDoor.Listen(anyPort, "")
	require.NoError(t, err)
	assert.Equal(t, first.Addr().String(), chosen)
	assert.Regexp(t, `^127\.[\d.]+:[12]\d{4}$`, chosen, "outgoing connections could take it")

	_, _, err = web.APIDoor.Listen(chosen, chosen)
	assert.ErrorContains(t, err, chosen+": the port is taken")
	for _, text := range []string{"", anyPort} {
		standIn, keep, err := web.APIDoor.Listen(text, chosen)
		require.NoError(t, err)
		assert.Equal(t, chosen, keep)
		assert.NotEqual(t, chosen, standIn.Addr().String())
		require.NoError(t, standIn.Close())
	}

	require.NoError(t, first.Close())
	again, _, err := web.APIDoor.Listen("", chosen)
	require.NoError(t, err)
	defer again.Close()
	assert.Equal(t, chosen, again.Addr().String())
}
