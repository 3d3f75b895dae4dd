package board

import (
	"encoding/hex"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// The owner's and the author's are the first two test keys of RFC 8032.
	owner   = KeyFromSeed(Seed(unhex("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")))
	author  = KeyFromSeed(Seed(unhex("4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb")))
	manager = KeyFromSeed(Seed{3})
	other   = KeyFromSeed(Seed{4})

	network   = owner.Network()
	authority = Authority{Network: network, Key: manager, Warrant: Appoint(owner, manager.Peer())}
	thread    = Thread{Author: author.Author(), Title: "回覧板", Nonce: Nonce{1}}
	greeting  = Content{Text: " ∧＿∧ hello\n", Name: "名無し", Sage: true}
)

func unhex(text string) []byte {
	decoded, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return decoded
}

func newPost(t testing.TB, content Content) Post {
	post, err := NewPost(network, thread.ID(), author, content, Nonce{2})
	require.NoError(t, err)
	return post
}

// assertRefused checks that input was refused with its cause and a next step.
func assertRefused(t *testing.T, err error, says string) {
	t.Helper()
	if assert.ErrorIs(t, err, ErrInvalid, says) {
		assert.ErrorContains(t, err, says)
		assert.NotEmpty(t, Explain(err).Hint, says)
	}
}
