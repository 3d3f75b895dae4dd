package home

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestFillGivesAllOrNothing(t *testing.T) {
	h, key, broken := At(t.TempDir()), board.NewKey(), errors.New("broken")
	require.ErrorIs(t, h.Fill(func(draft Home) error { return errors.Join(draft.PutKey(PeerKey, key), broken) }), broken)
	require.NoError(t, h.CheckEmpty())
	assert.NoDirExists(t, h.path(draftDir))

	// What a killed attempt has left is not taken over.
	require.NoError(t, At(h.path(draftDir)).PutKey(PeerKey, board.NewKey()))
	require.NoError(t, h.Fill(func(draft Home) error {
		return errors.Join(draft.PutKey(PeerKey, key), os.WriteFile(draft.path(membershipFile), nil, 0o600))
	}))
	found, err := h.Key(PeerKey)
	require.NoError(t, err)
	assert.Equal(t, key.Peer(), found.Peer())
	assert.ErrorIs(t, h.Fill(nil), board.ErrExists)
}
