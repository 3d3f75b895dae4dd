package storage

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"kairan/board"
	"kairan/storage/kv"
)

const (
	segments  = "log/*.log"
	packs     = "log/*.pack"
	memtables = "badger-1/*.mem"
	sstables  = "badger-1/*.sst"
)

// crashedStore returns the image of a store with a=1 in its tables, and b=2,
// c=3 and d=4 only in its log. There each of the four takes recordSize bytes.
func crashedStore(t *testing.T) string {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	require.NoError(t, store.Close())
	store = open(t, store.dir)
	for _, batch := range []kv.Batch{put("b", "2"), put("c", "3"), put("d", "4")} {
		require.NoError(t, store.Write(batch))
	}
	return crashImage(t, store)
}

var recordSize = len(encodeRecord(nil, bookmark{}, put("k", "v")))

func TestPowerCutLosesNothingAcknowledged(t *testing.T) {
	for name, lose := range map[string]func(t *testing.T, dir string){
		"memtable gone":   func(t *testing.T, dir string) { remove(t, dir, memtables) },
		"memtable empty":  func(t *testing.T, dir string) { edit(t, dir, memtables, emptied) },
		"memtable holed":  func(t *testing.T, dir string) { edit(t, dir, memtables, flip(30)) },
		"value log empty": func(t *testing.T, dir string) { edit(t, dir, "badger-1/*.vlog", emptied) },
		"manifest zeroed": func(t *testing.T, dir string) { edit(t, dir, "badger-1/MANIFEST", zeroed) },
		"registry zeroed": func(t *testing.T, dir string) { edit(t, dir, "badger-1/KEYREGISTRY", zeroed) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := crashedStore(t)
			lose(t, dir)
			assert.Equal(t, []string{"a=1", "b=2", "c=3", "d=4"}, contents(t, open(t, dir)))
		})
	}
}

func TestTornWriteIsCutAndWritingGoesOn(t *testing.T) {
	dir := crashedStore(t)
	edit(t, dir, segments, func(segment []byte) []byte { return segment[:4*recordSize-1] })
	store := open(t, dir)
	assert.Equal(t, []string{"a=1", "b=2", "c=3"}, contents(t, store))
	require.NoError(t, store.Write(put("e", "5")))
	assert.Equal(t, []string{"a=1", "b=2", "c=3", "e=5"}, contents(t, open(t, crashImage(t, store))))
}

func TestDamageIsRefused(t *testing.T) {
	for _, damage := range []struct {
		name, pattern string
		change        func([]byte) []byte // nil removes
	}{
		{"middle record's header", segments, flip(2*recordSize + lengthAt)},
		{"middle record's body", segments, flip(3*recordSize - 1)},
		{"segment gone", segments, nil},
		{"log gone", logDir, nil},
		{"Badger gone", treePrefix + "1", nil},
		{"value that a table locates", segments, flip(recordSize - 1)},
		{"segment cut before the tables' end", segments, emptied},
		{"generation gone", generationFile, nil},
		{"checkpoint gone", "badger-1/" + checkpointFile, nil},
		{"checkpoint empty", "badger-1/" + checkpointFile, emptied},
		{"checkpoint's entry", "badger-1/" + checkpointFile, flip(-1)},
		{"checkpoint cut short", "badger-1/" + checkpointFile, func(manifest []byte) []byte { return manifest[:len(manifest)-1] }},
		{"table gone", sstables, nil},
		{"table empty", sstables, emptied},
		{"table zeroed", sstables, zeroed},
		{"table's block", sstables, flip(10)},
		{"table's index", sstables, flip(-30)},
		{"table's footer", sstables, flip(-3)},
		{"format gone", formatFile, nil},
		{"format empty", formatFile, emptied},
		{"format's ID", formatFile, func(format []byte) []byte { copy(format[20:], "00000000"); return format }},
	} {
		t.Run(damage.name, func(t *testing.T) {
			dir := crashedStore(t)
			if damage.change == nil {
				remove(t, dir, damage.pattern)
			} else {
				edit(t, dir, damage.pattern, damage.change)
			}
			for range 2 { // the first try must not pass the damage off as a clean store
				assert.ErrorContains(t, refused(t, dir, board.ErrDamaged), dir)
			}
		})
	}
}

func TestLogGoesOnFromSegmentToSegment(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(bulk("a", segmentSize/MaxValue+1, MaxValue)))
	require.NoError(t, store.Write(put("b", "2")))
	require.NoError(t, store.log.endSegment())
	require.NoError(t, store.Write(put("c", "3")))
	require.Len(t, glob(t, store.dir, segments), 3)
	image := open(t, crashImage(t, store))
	assert.Equal(t, segmentSize/MaxValue+1, count(t, image, "a"))
	assert.Equal(t, []string{"b=2", "c=3"}, scanned(t, image, nil, []byte("b")))

	t.Run("and each must be whole", func(t *testing.T) {
		dir := crashImage(t, store)
		edit(t, dir, "log/*2.log", flip(recordSize-1))
		assert.ErrorContains(t, refused(t, dir, board.ErrDamaged), "batch 2,")
	})
	t.Run("even if the next is empty", func(t *testing.T) {
		dir := crashImage(t, store)
		edit(t, dir, "log/*2.log", flip(recordSize-1))
		edit(t, dir, "log/*3.log", emptied)
		assert.ErrorContains(t, refused(t, dir, board.ErrDamaged), "batch 2,")
	})
	t.Run("and there, even if the tables cover it", func(t *testing.T) {
		require.NoError(t, store.Close())
		remove(t, store.dir, "log/*2.log")
		assert.ErrorContains(t, refused(t, store.dir, board.ErrDamaged), "missing")
	})
}

func TestHalfAppliedBatchIsCompleted(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("old", "0")))
	batch := kv.Batch{put("a", "1")[0], {Kind: kv.DeletePrefix}, put("b", "2")[0], put("c", "3")[0]}
	require.NoError(t, store.catchUp())
	store.applying.Lock()
	located, err := store.log.append(batch)
	require.NoError(t, err)
	store.refusal = assert.AnError
	store.tree.graves = store.tree.graves.clone()
	for _, change := range located[:3] {
		require.NoError(t, store.tree.change(change))
	}
	require.NoError(t, store.tree.commit())
	assert.Equal(t, []string{"old=0"}, contents(t, store))
	store.applying.Unlock()

	require.NoError(t, store.Close())
	assert.Equal(t, []string{"b=2", "c=3"}, contents(t, open(t, store.dir)))
}

// victimVariable names the store that the test binary writes to until killed.
const victimVariable = "KAIRAN_TEST_VICTIM"

func TestMain(m *testing.M) {
	if dir := os.Getenv(victimVariable); dir != "" {
		fmt.Fprintln(os.Stderr, writeGenerations(dir))
		os.Exit(1)
	}
	m.Run()
}

const generationKeys = 4000

func generationPrefix(generation int) string { return fmt.Sprintf("g%d/", generation) }

// writeGenerations replaces all the keys with each batch, which takes several
// transactions, and prints the number of each one that is acknowledged.
func writeGenerations(dir string) error {
	store, err := Open(dir, quiet)
	if err == nil && len(os.Args) > 1 {
		go eraseForever(store)
	}
	for generation := 1; err == nil && generation < 100; generation++ {
		batch := append(kv.Batch{{Kind: kv.DeletePrefix}}, bulk(generationPrefix(generation), generationKeys, 500)...)
		if err = store.Write(batch); err == nil {
			fmt.Println(generation)
			err = store.maintain()
		}
	}
	return err
}

func eraseForever(store *Store) {
	for {
		if err := store.Erase(); err != nil {
			panic(err)
		}
	}
}

func TestKilledProcessLeavesWholeBatches(t *testing.T) { killWriter(t, []int{1, 4, 12}) }

func TestKilledErasureLeavesWholeBatches(t *testing.T) {
	killWriter(t, []int{1, 2, 3, 5, 8, 13}, "erasing")
}

func killWriter(t *testing.T, batches []int, args ...string) {
	dir := t.TempDir()
	for _, killAfter := range batches {
		victim := exec.CommandContext(t.Context(), os.Args[0], args...)
		victim.Env, victim.Stderr = append(os.Environ(), victimVariable+"="+dir), os.Stderr
		output, err := victim.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, victim.Start())
		acknowledged := 0
		for lines := bufio.NewScanner(output); lines.Scan(); {
			acknowledged, err = strconv.Atoi(lines.Text())
			require.NoError(t, err)
			if acknowledged == killAfter {
				require.NoError(t, victim.Process.Kill())
			}
		}
		require.Error(t, victim.Wait())
		require.GreaterOrEqual(t, acknowledged, killAfter)

		store := open(t, dir)
		last, inFlight := count(t, store, generationPrefix(acknowledged)), count(t, store, generationPrefix(acknowledged+1))
		assert.Equal(t, generationKeys, max(last, inFlight))
		assert.Equal(t, generationKeys, count(t, store, ""))
		assert.Len(t, glob(t, dir, treePrefix+"*"), 1)
		require.NoError(t, store.Close())
	}
}

func TestASegmentThatCannotBeExaminedIsNotTakenForAbsent(t *testing.T) {
	store := open(t, t.TempDir())
	require.NoError(t, store.Write(put("a", "1")))
	image := crashImage(t, store)
	loop := segment(2).path(filepath.Join(image, logDir))
	require.NoError(t, os.Symlink(loop, loop))
	_, err := Open(image, quiet)
	assert.ErrorContains(t, err, filepath.Base(loop))
}
