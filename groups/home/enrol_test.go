package home

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

func TestOnlyADenialTakesBackNewKeys(t *testing.T) {
	h := At(t.TempDir())
	fail := func(kind board.Kind, name KeyName) {
		require.ErrorIs(t, h.Enrol(func() error {
			_, err := h.EnsureKey(name)
			require.NoError(t, err)
			return board.Errorf(kind, "no")
		}), kind)
	}
	fail(board.ErrDenied, AuthorKey)
	require.NoError(t, h.CheckEmpty())

	fail(board.ErrUnreachable, AuthorKey) // the manager may have certified it
	fail(board.ErrDenied, PeerKey)
	assert.FileExists(t, h.path(AuthorKey.file()))
	assert.NoFileExists(t, h.path(PeerKey.file()))
}
