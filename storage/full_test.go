//go:build linux && strace

package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"kairan/board"
)

// smallDisk mounts a disk in memory, which needs root.
func smallDisk(t *testing.T) string {
	disk := t.TempDir()
	require.NoError(t, unix.Mount("tmpfs", disk, "tmpfs", 0, "size=320m"))
	t.Cleanup(func() { require.NoError(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	return disk
}

// eat writes a file until only so much of the disk is free.
func eat(t *testing.T, disk string, leave uint64) {
	file, err := os.OpenFile(filepath.Join(disk, "eater"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(t, err)
	defer file.Close()
	bite := make([]byte, 1<<20)
	for free, _ := freeSpace(disk); free > leave; free, _ = freeSpace(disk) {
		if _, err := file.Write(bite); err != nil {
			require.ErrorIs(t, err, unix.ENOSPC)
		}
	}
}

func TestFullDiskGivesNoticeAndTakesDeletion(t *testing.T) {
	disk := smallDisk(t)
	store := open(t, filepath.Join(disk, "store"))
	room, err := store.Room()
	require.NoError(t, err)
	require.Positive(t, room)

	eat(t, disk, spaceForRoom)
	room, err = store.Room()
	require.NoError(t, err)
	require.LessOrEqual(t, room, int64(0))
	require.NoError(t, store.Write(bulk("k", 100, 100<<10)))

	eat(t, disk, 40<<20)
	require.ErrorIs(t, store.Write(put("a", "1")), board.ErrBusy)
	require.NoError(t, store.Write(append(deletePrefix("k"), put("b", "2")...)))
	assert.Equal(t, []string{"b=2"}, contents(t, store))
}

func TestFullDiskUnderLoadKillsNothing(t *testing.T) {
	for _, start := range []int{5000, 20000, 27000, 35000, 50000} {
		t.Run(fmt.Sprint("after ", start, " posts"), func(t *testing.T) {
			disk, poster := smallDisk(t), newPoster()
			store, acknowledged := open(t, filepath.Join(disk, "store")), 0
			started, ended := make(chan struct{}), make(chan error)
			go func() {
				var err error
				for err == nil {
					if acknowledged = poster.posted; acknowledged == start {
						close(started)
					}
					err = store.Write(poster.batch(50))
				}
				ended <- err
			}()
			select {
			case <-started:
			case err := <-ended:
				require.NoError(t, err)
			}
			eat(t, disk, 0)
			require.ErrorIs(t, <-ended, board.ErrBusy)
			assert.Never(t, func() bool { return count(t, store, "i") != acknowledged }, time.Second, 200*time.Millisecond)
			require.NoError(t, store.Close())

			require.NoError(t, os.Remove(filepath.Join(disk, "eater")))
			assert.Equal(t, acknowledged, count(t, open(t, store.dir), "p"))
		})
	}
}

// Each segment is half dead, and there is no room for a copy of all that is live.
func TestFullDiskIsFreedAndErasedAFileAtATime(t *testing.T) {
	const batches, values, size = 16, 40, 100 << 10
	disk := smallDisk(t)
	store := open(t, filepath.Join(disk, "store"))
	for batch := range batches {
		require.NoError(t, store.Write(append(bulk(fmt.Sprint("a", batch), values, size), bulk(fmt.Sprint("b", batch, "/"), values, size)...)))
	}
	eat(t, disk, spaceToCopy+25<<20)
	require.NoError(t, store.Write(deletePrefix("b")))
	maintain(t, store)
	free, err := freeSpace(disk)
	require.NoError(t, err)
	assert.Greater(t, free, uint64(spaceToCopy+batches*values*size))

	eat(t, disk, spaceToCopy+25<<20)
	require.NoError(t, store.Erase())
	eat(t, disk, spaceToCopy-1<<20)
	require.ErrorIs(t, store.Erase(), board.ErrBusy)
	assert.Len(t, glob(t, store.dir, treePrefix+"*"), 1)
	assert.Equal(t, batches*values, count(t, reopen(t, store), ""))
}

func TestFullDiskDuringALongScanKillsNothingAndLeavesNothingOpen(t *testing.T) {
	disk := smallDisk(t)
	store := open(t, filepath.Join(disk, "store"))
	require.NoError(t, store.Write(bulk("k", 10000, 10)))
	fillBehind := func(tree *tree, wait func() error) error {
		ended := make(chan error, 1)
		require.NoError(t, store.Scan(nil, nil, func(_, _ []byte) bool {
			go func() { ended <- wait() }()
			require.Eventually(t, func() bool {
				tree.snapshots.mu.Lock()
				defer tree.snapshots.mu.Unlock()
				return tree.snapshots.closed
			}, time.Minute, time.Millisecond)
			eat(t, disk, 0)
			return false
		}))
		defer func() { require.NoError(t, os.Remove(filepath.Join(disk, "eater"))) }()
		return <-ended
	}

	old := store.tree
	require.ErrorIs(t, fillBehind(old, store.Erase), board.ErrBusy)
	maintain(t, store)
	assert.True(t, old.db.IsClosed())
	assert.Len(t, glob(t, store.dir, treePrefix+"*"), 1)

	require.NoError(t, store.Write(put("a", "1")))
	require.ErrorIs(t, fillBehind(store.tree, store.Close), board.ErrBusy)
	assert.Equal(t, 10001, count(t, open(t, store.dir), ""))
}
