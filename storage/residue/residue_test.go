package residue

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/stretchr/testify/require"
)

func TestFindsWhatAPlainDeleteLeavesInACompressedTable(t *testing.T) {
	dir, text := t.TempDir(), strings.Repeat("a secret, ", 50)
	for _, change := range []func(*badger.Txn) error{
		func(txn *badger.Txn) error { return txn.Set([]byte("post"), []byte(text)) },
		func(txn *badger.Txn) error { return txn.Delete([]byte("post")) },
	} {
		db, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithCompression(options.ZSTD))
		require.NoError(t, err)
		require.NoError(t, db.Update(change))
		require.NoError(t, db.Close())
	}

	paths, err := Find(dir, text)
	require.NoError(t, err)
	require.Len(t, paths, 1)
	raw, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.NotContains(t, string(raw), text, "only decoding can have found it")

	paths, err = Find(dir, "never written")
	require.NoError(t, err)
	require.Empty(t, paths)
}

func TestMissingDirectoryIsAnError(t *testing.T) {
	_, err := Find(filepath.Join(t.TempDir(), "absent"), "text")
	require.ErrorIs(t, err, os.ErrNotExist)
}
