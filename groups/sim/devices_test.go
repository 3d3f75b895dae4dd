package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/groups/wire"
)

func TestAnAuthorAddsOnlySoManyDevices(t *testing.T) {
	s := newScene(t, 1)
	first := s.authority.Certify(board.Certificate{Author: s.newKey().Author(), Invite: board.InviteID{7}, JoinedMs: 5})
	add := func(certificate board.Certificate, device byte) *wire.Response {
		from := board.Caller{Peer: board.PeerID{device}, Certificate: certificate}
		return s.answer(s.manager, from, &wire.Request{Kind: &wire.Request_AddDevice{AddDevice: &wire.AddDevice{}}})
	}
	require.ErrorIs(t, add(board.Certificate{}, 1).Err(), board.ErrDenied)
	for device := range byte(16) {
		added, err := board.OpenCertificate(s.authority.Network, add(first, device).GetWelcome().GetCertificate())
		require.NoError(t, err)
		want := first
		want.Peer, want.Seal = board.PeerID{device}, added.Seal
		assert.Equal(t, want, added)
	}
	s.manager.crash()
	s.manager.start()
	s.conclude()
	require.ErrorIs(t, add(first, 16).Err(), board.ErrFull)
	require.NoError(t, add(first, 15).Err(), "a retry takes no new place")
}
