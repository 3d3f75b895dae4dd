package storage

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// files returns the content of every file in a directory, by path.
func files(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found[path] = string(content)
		return err
	}))
	return found
}

func TestAnotherFormatIsLeftUntouched(t *testing.T) {
	for _, version := range []int{formatVersion - 1, formatVersion + 1} {
		dir := crashedStore(t)
		remove(t, dir, lockFile)
		edit(t, dir, formatFile, func([]byte) []byte { return fmt.Appendf(nil, versionLine+"anything else\n", version) })
		before := files(t, dir)
		assert.ErrorContains(t, refused(t, dir, board.ErrVersion), fmt.Sprint("has version ", version))
		assert.True(t, assert.ObjectsAreEqual(before, files(t, dir)), "the directory changed")
	}
}

func TestInterruptedCreationStartsAgain(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Close())
	require.NoError(t, os.Rename(filepath.Join(store.dir, formatFile), filepath.Join(store.dir, draftFile)))
	edit(t, store.dir, "badger-1/MANIFEST", emptied)

	require.False(t, Exists(store.dir))
	require.NoError(t, open(t, store.dir).Write(put("a", "1")))
}

func TestEmptyStoreWithoutBadgerIsDamaged(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Close())
	remove(t, store.dir, "badger-1/*")
	assert.ErrorContains(t, refused(t, store.dir, board.ErrDamaged), checkpointFile)
}
