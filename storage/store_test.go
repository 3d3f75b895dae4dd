package storage

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/storage/kv"
)

// randomKey draws from few keys, so that changes often meet.
func randomKey(random *rand.Rand, shortest int) []byte {
	const alphabet = "\x00!a\xff"
	key := make([]byte, shortest+random.IntN(4))
	for i := range key {
		key[i] = alphabet[random.IntN(len(alphabet))]
	}
	return key
}

func randomBatch(random *rand.Rand) (batch kv.Batch) {
	for range random.IntN(12) {
		switch roll := random.IntN(200); {
		case roll == 0:
			batch.DeletePrefix(nil)
		case roll < 15:
			batch.DeletePrefix(randomKey(random, 1))
		case roll < 50:
			batch.Delete(randomKey(random, 1))
		default:
			batch.Put(randomKey(random, 1), randomKey(random, 0))
		}
	}
	return batch
}

func TestBehavesLikeMemoryAcrossRestarts(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random, store := rand.New(rand.NewPCG(seed, 0)), open(t, t.TempDir())
			var model kv.Memory
			for step := 1; step <= 300; step++ {
				batch := randomBatch(random)
				model.Write(batch)
				require.NoError(t, store.Write(batch))
				switch random.IntN(60) {
				case 0:
					takeStock(t, store)
				case 1:
					require.NoError(t, store.Erase())
				}
				switch step % 150 {
				case 50:
					require.NoError(t, store.Close())
					store = open(t, store.dir)
				case 100:
					store = open(t, crashImage(t, store))
				}
				require.Equal(t, contents(t, &model), contents(t, store), "step %d", step)

				key, from := randomKey(random, 0), randomKey(random, 0)
				require.Equal(t, scanned(t, &model, key, from), scanned(t, store, key, from), "step %d", step)
				want, wantFound, _ := model.Get(key)
				got, found, err := store.Get(key)
				require.NoError(t, err)
				require.Equal(t, wantFound, found, "step %d", step)
				require.Equal(t, string(want), string(got), "step %d", step)
			}
		})
	}
}

func TestIDIsMadeWithTheStore(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "home", "store")
	require.False(t, Exists(dir))
	store := open(t, dir)
	require.True(t, Exists(dir))
	require.NoError(t, store.Close())
	assert.Equal(t, store.ID(), open(t, dir).ID())
	assert.NotEqual(t, store.ID(), open(t, t.TempDir()).ID())
}

func TestSecondOpenIsRefused(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	assert.ErrorContains(t, refused(t, store.dir, board.ErrExists), store.dir)
	require.NoError(t, store.Write(put("b", "2")))
	assert.Equal(t, []string{"a=1", "b=2"}, contents(t, store))
}

func TestScanStopsWhenTold(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("k", 5, 1)))
	visits := 0
	require.NoError(t, store.Scan(nil, nil, func(_, _ []byte) bool { visits++; return visits < 2 }))
	assert.Equal(t, 2, visits)
}

func TestScanKeepsItsSnapshot(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("k", 10, 1)))
	visits := 0
	require.NoError(t, store.Scan(nil, nil, func(_, _ []byte) bool {
		visits++
		require.NoError(t, store.Write(kv.Batch{{Kind: kv.DeletePrefix}}))
		assert.Empty(t, contents(t, store))
		return true
	}))
	assert.Equal(t, 10, visits)
}

func TestReadersSeeLargeBatchesWhole(t *testing.T) {
	store := open(t, t.TempDir())
	keys := int(store.tree.db.MaxBatchCount()) + 100
	written := make(chan struct{})
	go func() {
		defer close(written)
		assert.NoError(t, store.Write(bulk("k", keys, 1)))
		assert.NoError(t, store.Write(kv.Batch{{Kind: kv.DeletePrefix, Key: []byte("k")}}))
	}()
	for {
		select {
		case <-written:
			assert.Zero(t, count(t, store, "k"))
			return
		default:
			assert.Contains(t, []int{0, keys}, count(t, store, "k"))
		}
	}
}

func TestConcurrentWritersThenClose(t *testing.T) {
	const writers, each = 4, 20
	store := open(t, t.TempDir())
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			for i := range each {
				assert.NoError(t, store.Write(put(fmt.Sprint(writer, "/", i), "v")))
			}
		})
	}
	all.Wait()
	require.NoError(t, store.Close())

	_, _, err := store.Get([]byte("0/0"))
	assert.ErrorIs(t, err, errClosed)
	assert.ErrorIs(t, store.Scan(nil, nil, nil), errClosed)
	assert.ErrorIs(t, store.Write(put("a", "1")), errClosed)
	assert.Equal(t, writers*each, count(t, open(t, store.dir), ""))
}

func TestLimits(t *testing.T) {
	store := open(t, t.TempDir())
	for name, bad := range map[string]kv.Batch{
		"empty key":    put("", "v"),
		"long key":     put(strings.Repeat("k", MaxKey+1), "v"),
		"Badger's key": put("!badger!head", "v"),
		"our key":      put(string(appliedKey), "v"),
		"long value":   bulk("k", 1, MaxValue+1),
		"large batch":  bulk("k", MaxBatch/MaxValue+1, MaxValue),
		"no kind":      {{Key: []byte("k")}},
	} {
		assert.ErrorIs(t, store.Write(append(put("good", "v"), bad...)), board.ErrInvalid, name)
	}
	assert.Empty(t, contents(t, open(t, crashImage(t, store))))

	key, value := strings.Repeat("k", MaxKey), strings.Repeat("v", MaxValue)
	require.NoError(t, store.Write(put(key, value)))
	require.NoError(t, store.Close())
	assert.Equal(t, []string{key + "=" + value}, contents(t, open(t, store.dir)))
}

func TestNearlyFullDiskRefusesWritesUntilThereIsRoom(t *testing.T) {
	store := open(t, t.TempDir())
	store.reserve = math.MaxInt64
	err := store.Write(put("a", "1"))
	require.ErrorIs(t, err, board.ErrBusy)
	assert.ErrorContains(t, err, "nearly full")

	store.reserve = 0
	require.NoError(t, store.Write(put("b", "2")))
	assert.Equal(t, []string{"b=2"}, contents(t, open(t, crashImage(t, store))))
}

func TestNearlyFullDiskTakesDeletion(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	store.reserve = math.MaxInt64
	deletion := append(deletePrefix("a"), put("b", "2")...)
	require.ErrorIs(t, store.Write(append(deletion, bulk("c", 1, largestDeletion)...)), board.ErrBusy)
	require.NoError(t, store.Write(deletion))
	assert.Equal(t, []string{"b=2"}, contents(t, store))
}

func TestCloseLeavesBadgerIfItCannotFlush(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	away := filepath.Join(t.TempDir(), "away")
	require.NoError(t, os.Rename(store.dir, away))
	assert.ErrorIs(t, store.Write(put("b", "2")), board.ErrDamaged)
	require.NoError(t, store.Close())
	assert.Equal(t, []string{"a=1"}, contents(t, open(t, away)))
}

func TestCloseOutwaitsNoReader(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	store.closeLimit = time.Millisecond
	require.NoError(t, store.Scan(nil, nil, func(_, _ []byte) bool {
		return assert.ErrorContains(t, store.Close(), "too long")
	}))
	require.Eventually(t, func() bool { return !store.lock.Locked() }, time.Minute, time.Millisecond)
	assert.Equal(t, []string{"a=1"}, contents(t, open(t, store.dir)))
}

func TestSetAsideAndDiscard(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "store")
	for _, want := range []string{dir + ".damaged-1", dir + ".damaged-2"} {
		store := open(t, dir)
		require.Empty(t, contents(t, store))
		require.NoError(t, store.Write(put("a", "1")))
		_, err := SetAside(dir)
		require.ErrorIs(t, err, board.ErrExists)
		require.NoError(t, store.Close())
		kept, err := SetAside(dir)
		require.NoError(t, err)
		require.Equal(t, want, kept)
		require.True(t, Exists(kept))
	}
	others := []string{filepath.Join(home, "manager.damaged-1"), dir, dir + ".damaged-1.notes"}
	for _, other := range others {
		require.NoError(t, os.Mkdir(other, 0o700))
	}
	removed, err := DiscardSetAside(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{dir + ".damaged-1", dir + ".damaged-2"}, removed)
	assert.Equal(t, others, glob(t, home, "*"))
}

func TestFailedWriteEndsWritingButNotReading(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	working := store.log.file
	store.log.file = nil
	require.ErrorIs(t, store.Write(put("b", "2")), board.ErrInternal)
	store.log.file = working
	require.ErrorIs(t, store.Write(put("c", "3")), board.ErrInternal)
	assert.Equal(t, []string{"a=1"}, contents(t, store))

	require.NoError(t, store.Close())
	assert.Equal(t, []string{"a=1"}, contents(t, open(t, store.dir)))
}

func TestNewerRecordIsRefused(t *testing.T) {
	store := open(t, t.TempDir())
	txn := store.tree.db.NewTransactionAt(0, true)
	require.NoError(t, txn.SetEntry(badger.NewEntry([]byte("new"), nil).WithMeta(recordVersion+1)))
	store.applying.Lock()
	store.tree.pending = txn
	store.applying.Unlock()
	require.NoError(t, store.Write(put("old", "1")))

	_, _, err := store.Get([]byte("new"))
	assert.ErrorIs(t, err, board.ErrVersion)
	assert.ErrorIs(t, store.Scan(nil, nil, func(_, _ []byte) bool { return true }), board.ErrVersion)
}
