package storage

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
)

// stored counts the keys that Badger has, hidden or not.
func stored(t *testing.T, store *Store, prefix string) (keys int) {
	tree, at, err := store.view()
	require.NoError(t, err)
	defer tree.snapshots.release()
	require.NoError(t, tree.items(at.version, []byte(prefix), nil, func(*badger.Item) (bool, error) {
		keys++
		return true, nil
	}))
	return keys
}

func maintain(t *testing.T, store *Store) {
	t.Helper()
	require.NoError(t, store.catchUp())
	require.NoError(t, compacting(store).maintain())
}

func TestGraveOutlastsARestartAndSparesLaterKeys(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(append(bulk("k", 100, 1), put("other", "1")...)))
	require.NoError(t, store.Write(append(deletePrefix("k"), put("k000050", "new")...)))
	store = reopen(t, store)
	want := []string{"k000050=new", "other=1"}
	assert.Equal(t, want, contents(t, store))
	assert.Equal(t, 100, stored(t, store, "k"))

	maintain(t, store)
	assert.Equal(t, want, contents(t, store))
	assert.Equal(t, 1, stored(t, store, "k"))
	assert.Zero(t, stored(t, store, string(gravePrefix)))
}

func TestLooseTablesAreMergedWithoutCopyingValues(t *testing.T) {
	prefixes := strings.Split("abcdefghijklmnop", "")[:looseTables]
	store := storeOfTables(t, prefixes[1:]...)
	maintain(t, store)
	require.Len(t, glob(t, store.dir, "*/*.sst"), looseTables-1)

	require.NoError(t, store.Write(bulk(prefixes[0], tableKeys, 100)))
	store = reopen(t, store)
	maintain(t, store)
	assert.Len(t, glob(t, store.dir, "*/*.sst"), 1)
	assert.Empty(t, glob(t, store.dir, packs))
	assert.Equal(t, looseTables*tableKeys, count(t, open(t, crashImage(t, store)), ""))
}

func TestLargeDeletionFreesTheDiskByItself(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(append(bulk("k", 100, slack/50), put("other", "1")...)))
	require.NoError(t, compacting(store).Write(deletePrefix("k")))
	require.Eventually(t, func() bool { return logSize(t, store) < slack/50 }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, []string{"other=1"}, contents(t, store))
}

func TestOnlyWastefulFilesAreCopied(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("full", 10, 100<<10)))
	require.NoError(t, store.log.endSegment())
	require.NoError(t, store.Write(slices.Concat(bulk("gone", 100, slack/50), put("left", "1"), deletePrefix("gone"))))
	maintain(t, store)
	assert.FileExists(t, segment(1).path(store.log.dir))
	assert.NoFileExists(t, segment(2).path(store.log.dir))
	assert.Equal(t, 11, count(t, open(t, crashImage(t, store)), ""))
}

func TestOverwritingDoesNotGrowTheLogWithoutEnd(t *testing.T) {
	const keys, size = 20, 100 << 10
	store := open(t, t.TempDir())
	for round := range 30 {
		require.NoError(t, store.Write(append(bulk("k", keys, size), put("round", fmt.Sprint(round))...)))
		maintain(t, store)
		require.Less(t, logSize(t, store), int64(2*(keys*size+slack)+size))
	}
	assert.Less(t, store.tree.Number, uint64(10), "nor is it copied at every turn")
	assert.Equal(t, []string{"round=29"}, scanned(t, store, []byte("r"), nil))
	assert.Equal(t, keys, count(t, store, "k"))
}

func TestCompactionWithoutRoomChangesNothing(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(append(put("a", "1"), deletePrefix("b")...)))
	require.NoError(t, store.catchUp())
	store.reserve = math.MaxInt64
	require.ErrorIs(t, compacting(store).maintain(), board.ErrBusy)
	assert.Equal(t, []string{firstGeneration.dir(store.dir)}, glob(t, store.dir, treePrefix+"*"))
	assert.Equal(t, []string{"a=1"}, contents(t, store))
}
