package home

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestRacersAgreeOnOneKeyAndOneToken(t *testing.T) {
	const racers = 8
	h := newHome(t)
	seeds, tokens := make([]board.Seed, racers), make([]string, racers)
	race(racers, func(racer int) {
		key, err := h.EnsureKey(PeerKey)
		if assert.NoError(t, err) {
			seeds[racer] = key.Seed()
		}
		tokens[racer], err = h.Token()
		assert.NoError(t, err)
	})
	saved, err := h.Key(PeerKey)
	require.NoError(t, err)
	assert.Equal(t, []board.Seed{saved.Seed()}, slices.Compact(seeds))
	assert.Equal(t, []string{content(t, h, "api.token")}, slices.Compact(tokens))
}

func TestDamagedKeyIsNeverReplaced(t *testing.T) {
	good, err := encodeKey(board.NewKey())
	require.NoError(t, err)
	foreign, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(foreign)
	require.NoError(t, err)

	for _, text := range []string{
		"",
		string(good[:len(good)/2]),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: []byte("noise")})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
	} {
		h := newHome(t)
		overwrite(t, h, "owner.key", text)
		_, err := h.EnsureKey(OwnerKey)
		assertAbout(t, err, board.ErrDamaged, h.path("owner.key"))
		assert.Equal(t, text, content(t, h, "owner.key"))
	}
}

func TestDamagedTokenIsNeverAccepted(t *testing.T) {
	for _, text := range []string{"", " \n", "short", "long enough, but it has spaces"} {
		h := newHome(t)
		overwrite(t, h, "api.token", text)
		_, err := h.Token()
		assertAbout(t, err, board.ErrDamaged, h.path("api.token"))
		assert.Equal(t, text, content(t, h, "api.token"))
	}
}

func TestOnlyCertifiedKeysAreUsed(t *testing.T) {
	h, membership := joinedHome(t)
	identity, err := h.Identity(membership)
	require.NoError(t, err)
	assert.Equal(t, membership.Network, identity.Network)
	assert.Equal(t, identity.Certificate.Author, identity.Key.Author())
	peer, err := h.CertifiedPeerKey(identity.Certificate)
	require.NoError(t, err)
	assert.Equal(t, identity.Certificate.Peer, peer.Peer())

	for name, use := range map[KeyName]func() error{
		AuthorKey: func() error { _, err := h.Identity(membership); return err },
		PeerKey:   func() error { _, err := h.CertifiedPeerKey(identity.Certificate); return err },
	} {
		path := h.path(name.file())
		require.NoError(t, os.Remove(path))
		assertAbout(t, use(), board.ErrDamaged, path)
		_, err := h.EnsureKey(name)
		require.NoError(t, err)
		assertAbout(t, use(), board.ErrDamaged, path)
	}
}

func TestCertificateOfAnotherNetworkIsDamage(t *testing.T) {
	h, membership := joinedHome(t)
	membership.Network = board.NewKey().Network()
	_, err := h.Identity(membership)
	assertAbout(t, err, board.ErrDamaged, h.path("network.json"))
}
