package peer

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/p2p"
)

var bothFamilies = []board.Address{"/ip4/0.0.0.0/tcp/1", "/ip4/0.0.0.0/udp/2/quic-v1", "/ip6/::/tcp/3"}

func TestAnnounced(t *testing.T) {
	for given, want := range map[board.Address][]board.Address{
		"board.example":            {"/dns4/board.example/tcp/1", "/dns4/board.example/udp/2/quic-v1", "/dns6/board.example/tcp/3"},
		"board.example:4001":       {"/dns/board.example/tcp/4001", "/dns/board.example/udp/4001/quic-v1"},
		"192.0.2.7":                {"/ip4/192.0.2.7/tcp/1", "/ip4/192.0.2.7/udp/2/quic-v1"},
		"2001:db8::7":              {"/ip6/2001:db8::7/tcp/3"},
		"[2001:db8::7]:9":          {"/ip6/2001:db8::7/tcp/9", "/ip6/2001:db8::7/udp/9/quic-v1"},
		"/dns/board.example/tcp/9": {"/dns/board.example/tcp/9"},
	} {
		got, err := announced([]board.Address{given, given}, bothFamilies)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, bad := range []board.Address{"192.0.2", "192.0.2.256", "https://board.example", "board.example:", "board.example:65536", "a b", "/dns/board.example", "::1"} {
		_, err := announced([]board.Address{bad}, bothFamilies[:2])
		assert.ErrorIs(t, err, board.ErrInvalid, bad)
	}
}

func FuzzAnnounced(f *testing.F) {
	for _, seed := range []string{"board.example", "192.0.2.7:4001", "[::1]:1", "/ip4/192.0.2.7/tcp/1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, given string) {
		addresses, err := announced([]board.Address{board.Address(given)}, bothFamilies)
		require.Equal(t, err == nil, len(addresses) > 0)
		for _, address := range addresses {
			require.NoError(t, p2p.CheckAddress(address))
		}
	})
}
