package storage

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/storage/kv"
)

var quiet = slog.New(slog.DiscardHandler)

func open(t testing.TB, dir string) *Store {
	t.Helper()
	store, err := Open(dir, quiet)
	require.NoError(t, err)
	store.rewriting.Lock()
	defer store.rewriting.Unlock()
	store.closeLimit, store.nextCompaction = time.Minute, time.Now().Add(time.Hour)
	t.Cleanup(func() { require.NoError(t, store.Close()) })
	return store
}

// compacting lets a store compact by itself, which open has put off.
func compacting(store *Store) *Store {
	store.rewriting.Lock()
	defer store.rewriting.Unlock()
	store.nextCompaction = time.Time{}
	return store
}

func takeStock(t *testing.T, store *Store) {
	t.Helper()
	store.rewriting.Lock()
	defer store.rewriting.Unlock()
	require.NoError(t, store.rewrite(nil))
}

func logSize(t testing.TB, store *Store) int64 {
	t.Helper()
	files, err := sizesIn(store.log.dir)
	require.NoError(t, err)
	return files.total()
}

// refused opens a store that must fail with a kind of error and a hint.
func refused(t *testing.T, dir string, kind board.Kind) error {
	t.Helper()
	store, err := Open(dir, quiet)
	if err == nil {
		require.NoError(t, store.Close())
	}
	require.ErrorIs(t, err, kind)
	require.NotEmpty(t, board.Explain(err).Hint)
	return err
}

func put(key, value string) kv.Batch {
	return kv.Batch{{Kind: kv.Put, Key: []byte(key), Value: []byte(value)}}
}

func deletePrefix(prefix string) kv.Batch {
	return kv.Batch{{Kind: kv.DeletePrefix, Key: []byte(prefix)}}
}

// bulk puts count values of a size under a prefix.
func bulk(prefix string, count, size int) (batch kv.Batch) {
	value := bytes.Repeat([]byte(prefix[:1]), size)
	for i := range count {
		batch.Put(fmt.Appendf(nil, "%s%06d", prefix, i), value)
	}
	return batch
}

// scanned returns "key=value" for all that a scan visits.
func scanned(t *testing.T, reader kv.Reader, prefix, from []byte) (pairs []string) {
	t.Helper()
	require.NoError(t, reader.Scan(prefix, from, func(key, value []byte) bool {
		pairs = append(pairs, string(key)+"="+string(value))
		return true
	}))
	return pairs
}

func contents(t *testing.T, reader kv.Reader) []string { return scanned(t, reader, nil, nil) }

func count(t *testing.T, reader kv.Reader, prefix string) (keys int) {
	t.Helper()
	require.NoError(t, reader.Scan([]byte(prefix), nil, func(_, _ []byte) bool { keys++; return true }))
	return keys
}

// crashImage copies an open store as a killed process would leave it. The store
// must not be flushing or compacting meanwhile.
func crashImage(t *testing.T, store *Store) string {
	t.Helper()
	image := t.TempDir()
	require.NoError(t, os.CopyFS(image, os.DirFS(store.dir)))
	return image
}

func glob(t *testing.T, dir, pattern string) (paths []string) {
	t.Helper()
	names, err := fs.Glob(os.DirFS(dir), pattern)
	require.NoError(t, err)
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

// edit rewrites each file that matches a pattern, of which there must be some.
func edit(t *testing.T, dir, pattern string, change func(content []byte) []byte) {
	t.Helper()
	paths := glob(t, dir, pattern)
	require.NotEmpty(t, paths, pattern)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, change(content), 0o600))
	}
}

func remove(t *testing.T, dir, pattern string) {
	t.Helper()
	paths := glob(t, dir, pattern)
	require.NotEmpty(t, paths, pattern)
	for _, path := range paths {
		require.NoError(t, os.RemoveAll(path))
	}
}

func flip(offset int) func([]byte) []byte {
	return func(content []byte) []byte {
		content[(offset+len(content))%len(content)] ^= 0x40
		return content
	}
}

func zeroed(content []byte) []byte { return make([]byte, len(content)) }
func emptied([]byte) []byte        { return nil }
