package storage

import (
	"fmt"
	"math/rand/v2"
	"os"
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
	table := sample.tree.tables.files[0]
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

func TestDecayOfAValueIsNeverAWrongOne(t *testing.T) {
	for _, packed := range []bool{false, true} {
		store, pattern := storeOfTables(t, "k"), segments
		if packed {
			require.NoError(t, store.Erase())
			pattern = packs
		}
		decay(t, glob(t, store.dir, pattern)[0], flip(20_050))
		seen := 0
		require.ErrorIs(t, store.Scan(nil, nil, func(_, value []byte) bool {
			seen++
			return assert.Equal(t, strings.Repeat("k", 100), string(value))
		}), board.ErrDamaged)
		assert.Positive(t, seen)
		require.ErrorIs(t, store.Write(put("a", "1")), board.ErrDamaged)
	}
}

func TestScrubReadsValuesToo(t *testing.T) {
	store := storeOfTables(t, "k")
	require.NoError(t, store.scrub())
	decay(t, glob(t, store.dir, segments)[0], zeroed)
	assert.ErrorIs(t, store.scrub(), board.ErrDamaged)
}

func TestCompactionOfDecayDropsNothing(t *testing.T) {
	store := storeOfTables(t, "a", "b")
	path := glob(t, store.dir, sstables)[0]
	decay(t, path, flip(6<<10))
	require.NoError(t, store.Write(deletePrefix("b")))
	require.NoError(t, store.catchUp())
	require.ErrorIs(t, compacting(store).maintain(), board.ErrDamaged)
	require.NoError(t, store.Close())
	assert.ErrorContains(t, refused(t, store.dir, board.ErrDamaged), path)

	decay(t, path, flip(6<<10))
	assert.Equal(t, tableKeys, count(t, open(t, store.dir), ""))
}

// memtableKeys is more than a memtable holds, and fewer than two.
const memtableKeys = 55_000

func TestPowerCutMayLoseAllSinceTheCheckpoint(t *testing.T) {
	store := storeOfTables(t, "a")
	store.rewriting.Lock()
	defer store.rewriting.Unlock()
	require.NoError(t, store.Write(bulk("z", memtableKeys, 1)))
	require.Eventually(t, func() bool { return len(store.tree.db.Tables()) == 2 }, time.Minute, time.Millisecond)

	image := crashImage(t, store)
	decay(t, glob(t, image, sstables)[1], zeroed)
	assert.Equal(t, tableKeys+memtableKeys, count(t, open(t, image), ""))

	require.NoError(t, store.tree.checkpoint())
	image = crashImage(t, store)
	assert.Equal(t, tableKeys+memtableKeys, count(t, open(t, crashImage(t, store)), ""))
	decay(t, glob(t, image, sstables)[1], zeroed)
	assert.ErrorContains(t, refused(t, image, board.ErrDamaged), ".sst")
}
