package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/storage"
)

var entries = []Entry{
	{Records, []byte("ma"), []byte("mandate")},
	{Archive, []byte("a"), bytes.Repeat([]byte("tea "), 100)},
	{Archive, []byte("b"), []byte{}},
}

func quiet(Stage, int64) {}

func manifestOf(owner byte) Manifest {
	m := Manifest{Made: time.Unix(1767225600, 0).UTC(), Network: "お茶", Owner: board.Seed{owner}, Peer: board.Seed{2}, Author: board.Seed{3}}
	m.Mandate = board.FirstMandate(board.KeyFromSeed(m.Owner), 0, 1, board.KeyFromSeed(m.Peer).Peer()).Seal
	m.Reached, m.Contacts = []board.Address{"/ip4/127.0.0.1/tcp/1"}, []board.Contact{}
	return m
}

func sourceOf(entries ...Entry) Source {
	return func(visit func(Entry) error) error {
		for _, e := range entries {
			if err := visit(e); err != nil {
				return err
			}
		}
		return nil
	}
}

func saved(t testing.TB) (path string, content []byte) {
	path = filepath.Join(t.TempDir(), "saved")
	_, err := Save(t.Context(), path, manifestOf(1), sourceOf(entries...), quiet)
	require.NoError(t, err)
	content, err = os.ReadFile(path)
	require.NoError(t, err)
	return path, content
}

func check(t testing.TB, path string, content []byte) error {
	require.NoError(t, os.WriteFile(path, content, 0o600))
	file, err := Open(t.Context(), path, quiet)
	if err != nil {
		return err
	}
	return file.Close()
}

func TestABackupReadsAsItWasWritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "saved")
	all := append(slices.Clone(entries), Entry{Archive, bytes.Repeat([]byte("k"), storage.MaxKey), make([]byte, storage.MaxValue)})
	summary, err := Save(t.Context(), path, manifestOf(1), sourceOf(all...), quiet)
	require.NoError(t, err)
	file, err := Open(t.Context(), path, quiet)
	require.NoError(t, err)
	defer file.Close()
	assert.Equal(t, summary, file.Summary)
	assert.Equal(t, manifestOf(1), file.Manifest)
	assert.Equal(t, Sizes{Records: 9, Archive: 402 + storage.MaxKey + storage.MaxValue}, file.Sizes)

	var read []Entry
	require.NoError(t, file.Entries(t.Context(), Restoring, quiet)(func(e Entry) error {
		read = append(read, Entry{e.Store, slices.Clone(e.Key), slices.Clone(e.Value)})
		return nil
	}))
	assert.Equal(t, all, read)
	if info, err := os.Stat(path); assert.NoError(t, err) && runtime.GOOS != "windows" {
		assert.EqualValues(t, 0o600, info.Mode().Perm())
	}
}

func TestAnyCutOrFlippedBitIsNoticed(t *testing.T) {
	path, content := saved(t)
	for at := range content {
		require.ErrorIs(t, check(t, path, content[:at]), board.ErrDamaged, "cut at %d", at)
		flipped := slices.Clone(content)
		flipped[at] ^= 1 << (at % 8)
		require.ErrorIs(t, check(t, path, flipped), board.ErrDamaged, "flipped at %d", at)
	}
	assert.ErrorIs(t, check(t, path, append(content, '\n')), board.ErrDamaged)
}

func TestANewerBackupAsksForAnUpgrade(t *testing.T) {
	path, content := saved(t)
	content = content[:len(content)-sha256.Size]
	content[headBytes-1]++
	checksum := sha256.Sum256(content)
	err := check(t, path, append(content, checksum[:]...))
	require.ErrorIs(t, err, board.ErrVersion)
	assert.Equal(t, "upgrade kairan", board.Explain(err).Hint)
}

func TestAFailedSaveLeavesTheOldBackupAlone(t *testing.T) {
	path, content := saved(t)
	broken := errors.New("the source broke")
	ended, end := context.WithCancel(t.Context())
	end()
	for _, try := range []struct {
		ctx    context.Context
		owner  byte
		source Source
		want   error
	}{
		{t.Context(), 1, func(visit func(Entry) error) error { return errors.Join(visit(entries[0]), broken) }, broken},
		{t.Context(), 1, sourceOf(entries[1], entries[0]), board.ErrInternal},
		{t.Context(), 1, sourceOf(entries[1:]...), board.ErrDamaged},
		{t.Context(), 9, sourceOf(entries...), board.ErrExists},
		{ended, 1, sourceOf(entries...), context.Canceled},
	} {
		_, err := Save(try.ctx, path, manifestOf(try.owner), try.source, quiet)
		assert.ErrorIs(t, err, try.want)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, content, after)
		files, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, files, 1)
	}
}

// FuzzOpen also puts its input in a sound envelope, since the checksum would
// keep nearly all of it from the parser.
func FuzzOpen(f *testing.F) {
	_, content := saved(f)
	manifest, err := json.Marshal(manifestOf(1))
	require.NoError(f, err)
	f.Add(content)
	f.Add(append(appendField(nil, manifest), "\x01\x02ma\x01v\x02\x01a\x00\x00"...))
	path := filepath.Join(f.TempDir(), "fuzzed")
	f.Fuzz(func(t *testing.T, input []byte) {
		var sound bytes.Buffer
		require.NoError(t, envelop(&sound, func(stream io.Writer) error {
			_, err := stream.Write(input)
			return err
		}))
		for _, content := range [][]byte{input, sound.Bytes()} {
			if err := check(t, path, content); err != nil {
				assert.Contains(t, []board.Kind{board.ErrDamaged, board.ErrInvalid, board.ErrVersion}, board.Explain(err).Kind)
				assert.NotEmpty(t, board.Explain(err).Hint)
			}
		}
	})
}
