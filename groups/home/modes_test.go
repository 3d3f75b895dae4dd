//go:build unix

package home

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertPrivate(t *testing.T, h Home) {
	require.NoError(t, filepath.WalkDir(h.Dir(), func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm()&0o077, "%s has mode %v", path, info.Mode())
		return nil
	}))
}

func TestEverythingIsPrivate(t *testing.T) {
	h, _ := joinedHome(t)
	_, err := h.Token()
	require.NoError(t, err)
	require.NoError(t, h.SaveOptions(Options{}))
	require.NoError(t, claim(t, h).Publish(someURL))
	require.NoError(t, h.Cache().Update("overview", appending("x")))
	require.NoError(t, h.NoteContacts(Sightings{Met: numbered(1, 2)}))
	assertPrivate(t, h)
}

func TestExposedSecretsAreTightened(t *testing.T) {
	h, _ := joinedHome(t)
	_, err := h.Token()
	require.NoError(t, err)
	require.NoError(t, os.Chmod(h.path("peer.key"), 0o644))
	require.NoError(t, os.Chmod(h.path("api.token"), 0o660))

	_, err = h.Key(PeerKey)
	require.NoError(t, err)
	_, err = h.Token()
	require.NoError(t, err)
	assertPrivate(t, h)
}

func TestLinkToAnAbsentKeyIsNotReplaced(t *testing.T) {
	h := At(t.TempDir())
	require.NoError(t, os.Symlink("unplugged", h.path("owner.key")))
	_, err := h.EnsureKey(OwnerKey)
	require.Error(t, err)
	assert.NoFileExists(t, h.path("unplugged"))
	target, err := os.Readlink(h.path("owner.key"))
	require.NoError(t, err)
	assert.Equal(t, "unplugged", target)
}
