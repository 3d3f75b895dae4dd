package storage

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

const tableKeys = 500

// storeOfTables returns an open store with a table for each prefix.
func storeOfTables(t *testing.T, prefixes ...string) *Store {
	dir := t.TempDir()
	for _, prefix := range prefixes {
		store := open(t, dir)
		require.NoError(t, store.Write(bulk(prefix, tableKeys, 100)))
		require.NoError(t, store.Close())
	}
	return open(t, dir)
}

// decay changes a file in place, as a failing disk would.
func decay(t *testing.T, path string, change func([]byte) []byte) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.Write(change(content))
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

func TestDecayIsNeverAMiss(t *testing.T) {
	reads := map[string]func(*testing.T, *Store) error{
		"get": func(t *testing.T, store *Store) error {
			for _, want := range bulk("k", tableKeys, 100) {
				value, _, err := store.Get(want.Key)
				if err != nil {
					return err
				}
				require.Equal(t, want.Value, value)
			}
			return nil
		},
		"scan": func(_ *testing.T, store *Store) error {
			return store.Scan(nil, nil, func(_, _ []byte) bool { return true })
		},
		"scrub": func(_ *testing.T, store *Store) error { return store.scrub() },
	}
	sample := storeOfTables(t, "k")
	table := sample.tree.tables.files[1]
	_, _, blockSize := table.block(0)
	index, indexSize := int(table.indexAt), len(table.index.Table().Bytes)
	changes := map[string]func([]byte) []byte{
		"all":              zeroed,
		"checksum's size":  flip(blockSize - 1),
		"count of entries": flip(blockSize - 14),
		"index":            func(content []byte) []byte { clear(content[index:][:indexSize]); return content },
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 5 {
		for _, offset := range []int{random.IntN(index), index + random.IntN(indexSize)} {
			changes[fmt.Sprint("byte ", offset)] = flip(offset)
		}
	}
	for part, change := range changes {
		for name, read := range reads {
			t.Run(part+"/"+name, func(t *testing.T) {
				store := open(t, crashImage(t, sample))
				decay(t, glob(t, store.dir, sstables)[0], change)
				require.ErrorIs(t, read(t, store), board.ErrDamaged)
				require.ErrorIs(t, store.Write(put("a", "1")), board.ErrDamaged)
				require.NoError(t, store.Close())
				_, err := SetAside(store.dir)
				require.NoError(t, err)
			})
		}
	}
}

func TestScanThatStopsEarlyNoticesWhatItSkipped(t *testing.T) {
	store := storeOfTables(t, "a", "b")
	decay(t, glob(t, store.dir, sstables)[0], flip(100))
	assert.ErrorIs(t, store.Scan(nil, nil, func(_, _ []byte) bool { return false }), board.ErrDamaged)
}

func TestVisitorsPanicIsNotTakenForDamage(t *testing.T) {
	store := storeOfTables(t, "k")
	assert.PanicsWithValue(t, "bug", func() { _ = store.Scan(nil, nil, func(_, _ []byte) bool { panic("bug") }) })
	assert.Equal(t, tableKeys, count(t, store, "k"))
}

// storeNearCompaction returns a store that one more table will make compact.
// Its first has the prefix "a".
func storeNearCompaction(t *testing.T) *Store {
	return storeOfTables(t, strings.Split("abcdefghijklmnop", "")[:looseTables-1]...)
}

// flush writes more than a memtable, and so adds a table.
func flush(t *testing.T, store *Store) { require.NoError(t, store.Write(bulk("z", 70, 100<<10))) }

func awaitCompaction(t *testing.T, store *Store) {
	require.Eventually(t, func() bool { return shapeOf(store.tree.db)[levels-1] > 0 }, time.Minute, time.Millisecond)
}

func TestCompactionOfDecayDropsNothing(t *testing.T) {
	store := storeNearCompaction(t)
	path := glob(t, store.dir, sstables)[0]
	decay(t, path, flip(20<<10))
	flush(t, store)
	awaitCompaction(t, store)

	// This key's own block is sound, but comes after the bad one.
	_, _, err := store.Get([]byte("a000499"))
	require.ErrorIs(t, err, board.ErrDamaged)
	require.NoError(t, store.Close())
	assert.ErrorContains(t, refused(t, store.dir, board.ErrDamaged), path)

	decay(t, path, flip(20<<10))
	assert.Equal(t, (looseTables-1)*tableKeys+70, count(t, open(t, store.dir), ""))
}

func TestPowerCutMayLoseAllSinceTheCheckpoint(t *testing.T) {
	store := storeNearCompaction(t)
	store.checkpointing.Lock()
	defer store.checkpointing.Unlock()
	flush(t, store)
	awaitCompaction(t, store)
	require.Equal(t, tableKeys, count(t, store, "a"))

	image := crashImage(t, store)
	for _, path := range glob(t, image, sstables)[looseTables-1:] {
		decay(t, path, zeroed)
	}
	assert.Equal(t, (looseTables-1)*tableKeys+70, count(t, open(t, image), ""))
}

func TestBrakeHoldsCompaction(t *testing.T) {
	store := storeNearCompaction(t)
	store.tree.brake.held.Store(true)
	flush(t, store)
	require.Eventually(t, func() bool {
		stacks := make([]byte, 1<<20)
		return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("(*brake).waitAfter"))
	}, time.Minute, 10*time.Millisecond)
	assert.Len(t, glob(t, store.dir, sstables), looseTables)
	store.tree.brake.held.Store(false)
	awaitCompaction(t, store)
}
