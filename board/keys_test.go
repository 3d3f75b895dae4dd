package board

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNewKeysDiffer(t *testing.T) {
	assert.NotEqual(t, NewKey().Peer(), NewKey().Peer())
}

func TestPeerIDAsText(t *testing.T) {
	peer := manager.Peer()
	text, err := peer.MarshalText()
	require.NoError(t, err)
	assert.Regexp(t, `^12D3KooW\w{36}`+peer.Short()+`$`, string(text))

	var parsed PeerID
	require.NoError(t, parsed.UnmarshalText(text))
	assert.Equal(t, peer, parsed)
	for _, bad := range []string{"", peer.Short(), string(text[:len(text)-1]), string(text) + "1", strings.Repeat("0", len(text)), "猫"} {
		assert.ErrorIs(t, parsed.UnmarshalText([]byte(bad)), ErrInvalid, bad)
	}
}

func TestAuthorIDsNeverLookLikeFlags(t *testing.T) {
	for i := range 256 {
		require.Regexp(t, `^[\w.]{9}$`, AuthorID{byte(i)}.String())
	}
}

func TestFieldOfTheWrongLengthIsZero(t *testing.T) {
	sixteen := []byte("0123456789abcdef")
	assert.Equal(t, Nonce(sixteen), From[Nonce](sixteen))
	assert.Zero(t, From[Nonce](sixteen[1:]))
	assert.Zero(t, From[Nonce](append(sixteen, 'g')))
	assert.Zero(t, From[Hash](sixteen))
}

func TestDigestKeepsFieldsAndPurposesApart(t *testing.T) {
	sum := func(purpose, first, second string) Hash {
		return NewDigest(purpose).Bytes([]byte(first)).Bytes([]byte(second)).Sum()
	}
	assert.NotEqual(t, sum("a", "bc", "d"), sum("a", "b", "cd"))
	assert.NotEqual(t, sum("a", "bc", "d"), sum("ab", "c", "d"))
	assert.NotEqual(t, sum("a", "bc", "d"), sum("z", "bc", "d"))
}
