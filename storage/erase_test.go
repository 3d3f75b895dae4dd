package storage

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"kairan/board"
	"kairan/storage/kv"
	"kairan/storage/residue"
)

const secret = "the words that must go"

func holders(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := residue.Find(dir, secret)
	require.NoError(t, err)
	return paths
}

func reopen(t *testing.T, store *Store) *Store {
	t.Helper()
	require.NoError(t, store.Close())
	return open(t, store.dir)
}

func TestEraseRemovesWhatDeletingLeaves(t *testing.T) {
	places := map[string]func(*testing.T, *Store) *Store{
		"in the log":  func(_ *testing.T, store *Store) *Store { return store },
		"in a table":  reopen,
		"in the copy": func(t *testing.T, store *Store) *Store { require.NoError(t, store.Erase()); return store },
	}
	for how, removal := range map[string]struct{ write, remove kv.Batch }{
		"deleted":     {put("p/1", secret), kv.Batch{{Kind: kv.Delete, Key: []byte("p/1")}}},
		"overwritten": {put("p/1", secret), put("p/1", "stub")},
		"buried":      {put("p/1", secret), deletePrefix("p/")},
		"a key":       {put("p/"+secret, "1"), kv.Batch{{Kind: kv.Delete, Key: []byte("p/" + secret)}}},
	} {
		for where, settle := range places {
			t.Run(how+" "+where, func(t *testing.T) {
				store := open(t, t.TempDir())
				require.NoError(t, store.Write(slices.Concat(put("a", "1"), removal.write, put("z", "2"))))
				store = settle(t, store)
				require.NoError(t, store.Write(removal.remove))
				want, id := contents(t, store), store.ID()
				require.NotEmpty(t, holders(t, store.dir))

				require.NoError(t, store.Erase())
				assert.Empty(t, holders(t, store.dir))
				assert.Equal(t, want, contents(t, store))
				assert.Equal(t, want, contents(t, open(t, crashImage(t, store))))
				store = reopen(t, store)
				assert.Empty(t, holders(t, store.dir))
				assert.Equal(t, want, contents(t, store))
				assert.Equal(t, id, store.ID())
			})
		}
	}
}

func TestEraseOfAnEmptyStore(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Erase())
	require.NoError(t, store.Write(put("a", "1")))
	assert.Equal(t, []string{"a=1"}, contents(t, open(t, crashImage(t, store))))
	require.NoError(t, store.Close())
	require.ErrorIs(t, store.Erase(), errClosed)
}

func TestEraseKeepsTheLargestValues(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("k", 12, MaxValue)))
	want := contents(t, store)
	require.NoError(t, store.Erase())
	assert.Greater(t, len(store.tree.db.Tables()), 1)
	assert.True(t, slices.Equal(want, contents(t, reopen(t, store))))
}

func TestEraseBesideReadsAndWrites(t *testing.T) {
	const filler, erasures, mostWritesEach = 4000, 5, 10_000
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("f", filler, 2000)))
	var (
		written atomic.Int64
		ended   atomic.Bool
		others  errgroup.Group
	)
	// Without a bound, a fast disk would have each erasure find more to copy than the last.
	writeUntil := func(erased *atomic.Bool) error {
		for i := 0; i < mostWritesEach && !erased.Load(); i++ {
			number := strconv.FormatInt(written.Load()+1, 10)
			if err := store.Write(slices.Concat(put("n/"+number, ""), deletePrefix("last/"), put("last/"+number, number))); err != nil {
				return err
			}
			written.Add(1)
		}
		return nil
	}
	others.Go(func() error {
		for !ended.Load() {
			least, seen := written.Load(), []int64{}
			if err := store.Scan([]byte("last/"), nil, func(_, value []byte) bool {
				n, _ := strconv.ParseInt(string(value), 10, 64)
				seen = append(seen, n)
				return true
			}); err != nil {
				return err
			}
			if least > 0 && (len(seen) != 1 || seen[0] < least) {
				return fmt.Errorf("read %v after batch %d", seen, least)
			}
		}
		return nil
	})
	for range erasures {
		var (
			erased atomic.Bool
			writer errgroup.Group
		)
		before := written.Load()
		writer.Go(func() error { return writeUntil(&erased) })
		assert.Eventually(t, func() bool { return written.Load() > before }, time.Minute, time.Millisecond)
		assert.NoError(t, store.Write(put("post", secret)))
		assert.NoError(t, store.Write(put("post", "")))
		assert.NoError(t, store.Erase())
		assert.Empty(t, holders(t, store.dir))
		erased.Store(true)
		assert.NoError(t, writer.Wait())
	}
	ended.Store(true)
	require.NoError(t, others.Wait())
	store = reopen(t, store)
	assert.EqualValues(t, written.Load(), count(t, store, "n/"))
	assert.Equal(t, filler, count(t, store, "f"))
}

// A copy that took a commit for each batch would never catch up with a writer on a fast disk.
func TestACopyTakesManySmallBatchesInOneCommit(t *testing.T) {
	const batches = 200
	store := open(t, t.TempDir())
	store.rewriting.Lock()
	defer store.rewriting.Unlock()
	copied, err := store.copyGeneration(nil)
	require.NoError(t, err)
	next, err := openTree(store.dir, copied, store.logger)
	require.NoError(t, err)
	defer func() { assert.NoError(t, next.release()) }()
	for n := range batches {
		require.NoError(t, store.Write(put("n/"+strconv.Itoa(n), "")))
	}
	before := next.version
	require.NoError(t, store.approach(next))
	assert.Equal(t, store.log.next, next.applied)
	assert.Equal(t, before+1, next.version)
}

func TestEraseWaitsForAScanAndHoldsUpNobody(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(slices.Concat(put("a", "1"), put("b", secret))))
	erased, seen := make(chan error, 1), []string{}
	require.NoError(t, store.Scan(nil, nil, func(key, value []byte) bool {
		if seen = append(seen, string(value)); string(key) != "a" {
			return true
		}
		require.NoError(t, store.Write(put("b", "stub")))
		go func() { erased <- store.Erase() }()
		require.Eventually(t, func() bool {
			saved, err := readGeneration(store.dir)
			return err == nil && saved.Number > 1
		}, time.Minute, time.Millisecond)
		require.NoError(t, store.Write(put("c", "3")))
		assert.Equal(t, []string{"a=1", "b=stub", "c=3"}, contents(t, store))
		assert.Empty(t, erased)

		// A crash here leaves both trees, and the next start deletes the old.
		image := open(t, crashImage(t, store))
		assert.Equal(t, []string{"a=1", "b=stub", "c=3"}, contents(t, image))
		assert.NoDirExists(t, firstGeneration.dir(image.dir))
		return true
	}))
	assert.Equal(t, []string{"1", secret}, seen)
	require.NoError(t, <-erased)
	assert.Empty(t, holders(t, store.dir))
}

func TestEraseWithoutRoomChangesNothing(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	store.reserve = math.MaxInt64
	err := store.Erase()
	require.ErrorIs(t, err, board.ErrBusy)
	assert.Contains(t, board.Explain(err).Hint, "free some space")
	assert.Len(t, glob(t, store.dir, treePrefix+"*"), 1)

	store.reserve = spaceToWrite
	require.NoError(t, store.Write(put("b", "2")))
	require.NoError(t, store.Erase())
	assert.Equal(t, []string{"a=1", "b=2"}, contents(t, store))
}

func TestEraseDoesNotPassOffDecayAsASoundCopy(t *testing.T) {
	for _, pattern := range []string{sstables, segments} {
		store := storeOfTables(t, "k")
		decay(t, glob(t, store.dir, pattern)[0], flip(5000))
		require.ErrorIs(t, store.Erase(), board.ErrDamaged)
		assert.Len(t, glob(t, store.dir, treePrefix+"*"), 1)
		assert.FileExists(t, segment(1).path(store.log.dir))
		assert.Empty(t, glob(t, store.dir, packs))
	}
}

func TestWrongGenerationIsDamageAndDeletesNothing(t *testing.T) {
	for _, spoil := range []func(dir string){
		func(dir string) { edit(t, dir, generationFile, emptied) },
		func(dir string) { edit(t, dir, generationFile, flip(0)) },
		func(dir string) { require.NoError(t, firstGeneration.save(dir)) },
		func(dir string) { remove(t, dir, packs) },
	} {
		store := open(t, t.TempDir())
		require.NoError(t, store.Write(put("a", "1")))
		require.NoError(t, store.Erase())
		require.NoError(t, store.Close())
		spoil(store.dir)
		assert.ErrorContains(t, refused(t, store.dir, board.ErrDamaged), store.dir)
		assert.DirExists(t, store.tree.dir(store.dir))
	}
}

func TestEraseDeletesNothingOnceTheGenerationIsInDoubt(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	remove(t, store.dir, generationFile)
	require.NoError(t, os.MkdirAll(filepath.Join(store.dir, generationFile, "in the way"), 0o700))
	for range 2 {
		require.ErrorIs(t, store.Erase(), board.ErrInternal)
	}
	remove(t, store.dir, generationFile)
	require.NoError(t, firstGeneration.save(store.dir))
	assert.Equal(t, []string{"a=1"}, contents(t, open(t, crashImage(t, store))))
}

func TestEraseOfAClosedStoreLeavesItsSuccessorAlone(t *testing.T) {
	store := open(t, filepath.Join(t.TempDir(), "store"))
	require.NoError(t, store.Erase())
	require.NoError(t, store.Close())
	_, err := SetAside(store.dir)
	require.NoError(t, err)
	successor := open(t, store.dir)
	require.NoError(t, successor.Write(put("a", "1")))
	require.ErrorIs(t, store.Erase(), errClosed)
	assert.Equal(t, []string{"a=1"}, contents(t, reopen(t, successor)))
}
